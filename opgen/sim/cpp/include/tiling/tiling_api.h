// The host half of AscendC's high-level calls.
#pragma once

#include "graph/tensor.h"
#include "register/tilingdata_base.h"
#include "tiling/platform/platform_ascendc.h"

namespace AscendC {
}
