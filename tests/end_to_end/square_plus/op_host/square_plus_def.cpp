#include "register/op_def_registry.h"

static const char* const NAME = "self";

namespace ops {
class SquarePlus : public OpDef {
public:
    explicit SquarePlus(const char* name) : OpDef(name)
    {
        Input(NAME).ParamType(REQUIRED).DataType({ge::DT_FLOAT, ge::DT_FLOAT16}).FormatList({ge::FORMAT_ND});
        Output("out").ParamType(REQUIRED).DataType({ge::DT_FLOAT, ge::DT_FLOAT16}).FormatList({ge::FORMAT_ND});
        Attr("offset").AttrType(OPTIONAL).Float(1.0);
        AICore().AddConfig("ascend910b");
    }
};
OP_ADD(SquarePlus);
} // namespace ops
