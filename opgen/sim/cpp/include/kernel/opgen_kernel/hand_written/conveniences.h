// Small things that hand-written kernels use, and generated ones do not. Some came with CANN 9.x.
#pragma once

#include "builtins.h"

#define ASSERT(condition) ASCENDC_ASSERT(condition)
#define ascendc_assert(...) ASCENDC_ASSERT(__VA_ARGS__, )
#define ASCEND_IS_NOT_AIV constexpr(false)
#define ASCEND_IS_NOT_AIC constexpr(true)

using float16_t = half;
using float32_t = float;

namespace AscendC {

constexpr int32_t MIX = 0;
constexpr int32_t AIC = 1;
constexpr int32_t AIV = 2;

constexpr uint64_t FULL_MASK = UINT64_MAX;
constexpr uint8_t HALF_DEFAULT_REPEAT_STRIDE = 4;
constexpr uint8_t DEFAULT_DATA_COPY_STRIDE = 0;
constexpr uint8_t B16_BYTE_SIZE = 2;
constexpr uint8_t B32_BYTE_SIZE = 4;
constexpr uint8_t B16_DATA_NUM_PER_BLOCK = 16;
constexpr uint8_t B32_DATA_NUM_PER_BLOCK = 8;
constexpr int32_t B16_DATA_NUM_PER_REPEAT = 128;
constexpr int32_t B32_DATA_NUM_PER_REPEAT = 64;
constexpr uint32_t ONE_BLK_HALF_NUM = 16;
constexpr uint32_t ONE_BLK_FLOAT_NUM = 8;
constexpr uint32_t F32_INF = 0x7F800000;
constexpr uint32_t F32_NEG_INF = 0xFF800000;

namespace Std {
template <typename A, typename B>
using is_same = IsSameType<A, B>;
template <typename A, typename B>
constexpr bool is_same_v = IsSameType<A, B>::value;
using ::max;
using ::min;
} // namespace Std

constexpr uint32_t DivCeil(uint32_t value, uint32_t divisor)
{
    return (value + divisor - 1) / divisor;
}

constexpr uint32_t AlignUp(uint32_t value, uint32_t multiple)
{
    return DivCeil(value, multiple) * multiple;
}

inline uint32_t Ceil(uint32_t value, uint32_t divisor)
{
    return DivCeil(value, divisor);
}

constexpr int32_t CeilDivision(int32_t value, int32_t divisor)
{
    return divisor == 0 ? 0 : (value + divisor - 1) / divisor;
}

constexpr int16_t GetDataBlockSizeInBytes()
{
    return ONE_BLK_SIZE;
}

// The simulator knows the workspace from the launch.
inline void SetSysWorkspace(GM_ADDR) {}

template <pipe_t source, pipe_t target>
class TQueSync {
public:
    void SetFlag(TEventID id, OPGEN_SITE)
    {
        simDevice::SetEvent(source * 8 + target, id, site);
    }

    void WaitFlag(TEventID id, OPGEN_SITE)
    {
        simDevice::WaitEvent(source * 8 + target, id, site);
    }
};

} // namespace AscendC

constexpr int32_t g_coreType = __NPU_ARCH__ == 2002 ? AscendC::MIX : AscendC::AIV;
