#include <cstdio>

#include "../op_kernel/scale_tiling_data.h"
#include "mistakes.h"
#include "register/op_impl_registry.h"
#include "tiling/platform/platform_ascendc.h"

namespace optiling {
ge::graphStatus InferShape(gert::InferShapeContext* context)
{
    *context->GetOutputShape(0) = *context->GetInputShape(0);
    if (Is(context->GetAttrs()->GetStr(1), "infer shape")) {
        context->GetOutputShape(0)->AppendDim(1);
    }
    return ge::GRAPH_SUCCESS;
}

ge::graphStatus InferDataType(gert::InferDataTypeContext* context)
{
    const bool wrong = Is(context->GetAttrs()->GetStr(1), "infer dtype");
    return context->SetOutputDataType(0, wrong ? ge::DT_INT8 : context->GetInputDataType(0));
}

ge::graphStatus Tile(gert::TilingContext* context)
{
    const char* mistake = context->GetAttrs()->GetStr(1);
    if (Is(mistake, "tiling fails")) {
        fprintf(stderr, "no tiling today\n");
        return ge::GRAPH_FAILED;
    }
    const platform_ascendc::PlatformAscendC platform(context->GetPlatformInfo());
    const uint64_t cores = platform.GetCoreNumAiv();
    ScaleTilingData* data = context->GetTilingData<ScaleTilingData>();
    data->elements = context->GetInputShape(0)->GetStorageShape().GetShapeSize();
    data->elementsPerCore = data->elements / (cores * kTileElements) * kTileElements + kTileElements;
    data->factor = *context->GetAttrs()->GetFloat(0);
    data->spins = Is(mistake, "kernel hangs");
    data->elements += Is(mistake, "kernel overruns");
    context->SetTilingKey(7);
    context->GetWorkspaceSizes(1)[0] = platform.GetLibApiWorkSpaceSize();
    return context->SetBlockDim(Is(mistake, "no blocks") ? 0 : data->elements / data->elementsPerCore + 1);
}

IMPL_OP_INFERSHAPE(Scale).InferShape(InferShape).InferDataType(InferDataType);
IMPL_OP_OPTILING(Scale).Tiling(Tile);
} // namespace optiling
