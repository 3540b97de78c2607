// Reverse copies a list of tensors into another, last member first.
#include "../op_kernel/reverse_tiling_data.h"
#include "register/op_def_registry.h"
#include "register/op_impl_registry.h"

namespace ops {
class Reverse : public OpDef {
public:
    explicit Reverse(const char* name) : OpDef(name)
    {
        Input("x").ParamType(DYNAMIC).DataType({ge::DT_FLOAT}).Format({ge::FORMAT_ND});
        Output("y").ParamType(DYNAMIC).DataType({ge::DT_FLOAT}).Format({ge::FORMAT_ND});
        Attr("reader").AttrType(OPTIONAL).Int(0);
        AICore().AddConfig("ascend910b");
    }
};
OP_ADD(Reverse);

ge::graphStatus Infer(gert::InferShapeContext* context)
{
    const size_t members = context->GetIrOutputInstanceInfo(0)->GetInstanceNum();
    for (size_t member = 0; member < members; ++member) {
        *context->GetOutputShape(member) = *context->GetDynamicInputShape(0, members - 1 - member);
    }
    return ge::GRAPH_SUCCESS;
}

ge::graphStatus Tile(gert::TilingContext* context)
{
    ReverseTilingData* data = context->GetTilingData<ReverseTilingData>();
    data->members = context->GetIrInputInstanceInfo(0)->GetInstanceNum();
    data->reader = *context->GetAttrs()->GetInt(0);
    return context->SetBlockDim(1);
}

IMPL_OP_INFERSHAPE(Reverse).InferShape(Infer);
IMPL_OP_OPTILING(Reverse).Tiling(Tile);
} // namespace ops
