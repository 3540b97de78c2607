#include "register/tilingdata_base.h"

namespace optiling {
BEGIN_TILING_DATA_DEF(CoreSplit)
TILING_DATA_FIELD_DEF(uint32_t, elements);
TILING_DATA_FIELD_DEF(uint32_t, share);
TILING_DATA_FIELD_DEF(uint8_t, cores);
END_TILING_DATA_DEF;
REGISTER_TILING_DATA_CLASS(CoreSplitOp, CoreSplit)

// It has more padding than a C++ struct would, and is larger than the 2,048 bytes that tiling gets by default.
BEGIN_TILING_DATA_DEF(PolynomialTilingData)
TILING_DATA_FIELD_DEF(uint8_t, terms);
TILING_DATA_FIELD_DEF_STRUCT(CoreSplit, split);
TILING_DATA_FIELD_DEF_ARR(float, 600, coefficients);
END_TILING_DATA_DEF;
REGISTER_TILING_DATA_CLASS(Polynomial, PolynomialTilingData)

BEGIN_TILING_DATA_DEF(ConstantTilingData)
TILING_DATA_FIELD_DEF(float, value);
TILING_DATA_FIELD_DEF_STRUCT(CoreSplit, split);
END_TILING_DATA_DEF;
REGISTER_TILING_DATA_CLASS(Polynomial_20, ConstantTilingData)
} // namespace optiling
