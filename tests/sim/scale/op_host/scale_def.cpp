#include "register/op_def_registry.h"

namespace ops {
class Scale : public OpDef {
public:
    explicit Scale(const char* name) : OpDef(name)
    {
        Input("x").ParamType(REQUIRED).DataType({ge::DT_FLOAT, ge::DT_FLOAT16}).Format({ge::FORMAT_ND, ge::FORMAT_ND});
        Output("y").ParamType(REQUIRED).DataType({ge::DT_FLOAT, ge::DT_FLOAT16}).Format({ge::FORMAT_ND, ge::FORMAT_ND});
        Attr("factor").AttrType(OPTIONAL).Float(3.0f);
        Attr("mistake").AttrType(OPTIONAL).String("");
        AICore().AddConfig("ascend910b");
    }
};
OP_ADD(Scale);
} // namespace ops
