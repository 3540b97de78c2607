// The other ways to reach the tiling data and its key, and the values of FORMAT_<NAME>.
#pragma once

#include "../language.h"

#define TILING_KEY_VAR (::opgen::device::TilingKey())
// The real compiler takes the size of the tiling data from it, which the simulator has from tiling.
#define REGISTER_TILING_FOR_TILINGKEY(condition, Struct) static_assert(sizeof(Struct) > 0)

#define FORMAT_NCHW 0
#define FORMAT_NHWC 1
#define FORMAT_ND 2
#define FORMAT_NC1HWC0 3
#define FORMAT_NDHWC 27
#define FORMAT_FRACTAL_NZ 29
#define FORMAT_NCDHW 30
#define FORMAT_NDC1HWC0 32
