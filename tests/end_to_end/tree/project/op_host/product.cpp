// An operator of the same project that the simulator cannot build.
#include "register/op_def_registry.h"
#include "tiling/matrix/matmul_tiling.h"

namespace ops {
class Product : public OpDef {
public:
    explicit Product(const char* name) : OpDef(name) {}
};
OP_ADD(Product);
} // namespace ops
