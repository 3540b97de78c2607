// The host half of AscendC's high-level calls: the bytes of scratch that each needs at least, and can use at most.
#pragma once

#include <algorithm>

#include "graph/tensor.h"
#include "register/tilingdata_base.h"
#include "tiling/platform/platform_ascendc.h"

namespace simhost {
// The call works in `buffers` buffers, each of one repeat up to the size of its operand.
inline void ScratchSizes(uint32_t buffers, const ge::Shape& shape, uint32_t typeSize, uint32_t& most, uint32_t& least)
{
    constexpr uint32_t kRepeatBytes = 256;
    least = buffers * kRepeatBytes;
    most = std::max<uint32_t>(least, buffers * shape.GetShapeSize() * typeSize);
}
} // namespace simhost

namespace AscendC {
#define SIM_SCRATCH(Call, buffersForFloat, buffersForHalf)                                                         \
    inline void Get##Call##MaxMinTmpSize(const ge::Shape& shape, uint32_t typeSize,                                \
                                         [[maybe_unused]] bool isReuseSource, uint32_t& most, uint32_t& least)     \
    {                                                                                                              \
        simhost::ScratchSizes(typeSize == sizeof(float) ? buffersForFloat : buffersForHalf, shape, typeSize, most, \
                              least);                                                                              \
    }
SIM_SCRATCH(Cos, (isReuseSource ? 2 : 3), 8)
SIM_SCRATCH(Cosh, 2, 6)
SIM_SCRATCH(Erf, 3, 8)
SIM_SCRATCH(Sigmoid, 1, 1)
SIM_SCRATCH(Sinh, 1, 4)
SIM_SCRATCH(Tanh, 1, 4)
#undef SIM_SCRATCH

inline void GetGeluMaxMinTmpSize(const ge::Shape& shape, uint32_t, uint32_t& most, uint32_t& least)
{
    simhost::ScratchSizes(3, shape, sizeof(float), most, least);
}
} // namespace AscendC
