// Broken copies x to y. Its attrs choose a function of the kernel, and whether that one makes its mistake.
#include "../op_kernel/broken_tiling_data.h"
#include "register/op_def_registry.h"
#include "register/op_impl_registry.h"
#include "tiling/platform/platform_ascendc.h"

namespace ops {
class Broken : public OpDef {
public:
    explicit Broken(const char* name) : OpDef(name)
    {
        Input("x").ParamType(REQUIRED).DataType({ge::DT_FLOAT}).Format({ge::FORMAT_ND});
        Output("y").ParamType(REQUIRED).DataType({ge::DT_FLOAT}).Format({ge::FORMAT_ND});
        Attr("line").AttrType(REQUIRED).Int();
        Attr("wrong").AttrType(REQUIRED).Bool();
        AICore().AddConfig("ascend910b").AddConfig("ascend310p");
    }
};
OP_ADD(Broken);
} // namespace ops

namespace optiling {
ge::graphStatus Tile(gert::TilingContext* context)
{
    const platform_ascendc::PlatformAscendC platform(context->GetPlatformInfo());
    BrokenTilingData* data = context->GetTilingData<BrokenTilingData>();
    data->line = *context->GetAttrs()->GetInt(0);
    data->wrong = *context->GetAttrs()->GetBool(1);
    context->GetWorkspaceSizes(1)[0] = platform.GetLibApiWorkSpaceSize() + kCores * kShare * sizeof(float);
    context->SetScheduleMode(1);
    return context->SetBlockDim(kCores);
}

IMPL_OP_OPTILING(Broken).Tiling(Tile);
} // namespace optiling
