// An operator whose one attr is its tiling data.
#include <cstring>

#include "../op_kernel/published_tiling_data.h"
#include "register/op_def_registry.h"
#include "register/op_impl_registry.h"

namespace ops {
class Published : public OpDef {
public:
    explicit Published(const char* name) : OpDef(name)
    {
        Input("x").ParamType(REQUIRED).DataType({ge::DT_FLOAT}).Format({ge::FORMAT_ND});
        Input("y").ParamType(REQUIRED).DataType({ge::DT_FLOAT}).Format({ge::FORMAT_ND});
        Output("z").ParamType(REQUIRED).DataType({ge::DT_FLOAT}).Format({ge::FORMAT_ND});
        Attr("fields").AttrType(REQUIRED).ListInt();
        AICore().AddConfig("ascend910b").AddConfig("ascend950");
    }
};
OP_ADD(Published);
} // namespace ops

namespace optiling {
ge::graphStatus Tile(gert::TilingContext* context)
{
    PublishedTilingData* data = context->GetTilingData<PublishedTilingData>();
    memcpy(data, context->GetAttrs()->GetListInt(0)->GetData(), sizeof(*data));
    return context->SetBlockDim(data->cores);
}

IMPL_OP_OPTILING(Published).Tiling(Tile);
} // namespace optiling
