#include "../op_kernel/square_plus_tiling_key.h"
#include "infershape_elewise_util.h"
#include "log/log.h"
#include "op_host/tiling_base_util.h"
#include "util/math_util.h"

static const char* const NAME = "SquarePlus"; // the definition's file has a NAME too

static ge::graphStatus Tile(gert::TilingContext* context)
{
    auto* data = context->GetTilingData<SquarePlusTilingData>();
    OP_CHECK_NULL_WITH_CONTEXT(context, data);
    OP_CHECK_IF(memset_s(data, sizeof(*data), 0, sizeof(*data)) != EOK, OP_LOGE(NAME, "no room"), return ge::GRAPH_FAILED);
    data->elements = Ops::Base::EnsureNotScalar(context->GetInputShape(0)->GetStorageShape()).GetShapeSize();
    OP_CHECK_IF(data->elements == 0, OP_LOGE(context, "it is empty"), return ge::GRAPH_FAILED);
    const int64_t cores = Ops::Base::GetAivCoreNum(context);
    data->share = Ops::Base::CeilAlign<int64_t>(Ops::Base::CeilDiv(data->elements, cores), 1024);
    data->offset = *context->GetAttrs()->GetFloat(0);
    ASCENDC_TPL_SEL_PARAM(context, context->GetInputDesc(0)->GetDataType(), data->share > 2048 ? 2 : 1);
    return context->SetBlockDim(Ops::Base::CeilDiv(data->elements, data->share));
}

IMPL_OP_INFERSHAPE(SquarePlus).InferShape(Ops::Base::InferShape4Elewise);
IMPL_OP_OPTILING(SquarePlus).Tiling(Tile);
