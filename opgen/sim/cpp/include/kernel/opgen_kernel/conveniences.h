// Small things that hand-written kernels use, and generated ones do not. Some came with CANN 9.x.
#pragma once

#include "elementwise.h"
#include "synchronisation.h"

#define ASSERT(condition) ASCENDC_ASSERT(condition)

using float16_t = half;
using float32_t = float;

template <typename T>
constexpr T min(T a, T b)
{
    return b < a ? b : a;
}

template <typename T>
constexpr T max(T a, T b)
{
    return a < b ? b : a;
}

namespace AscendC {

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

// The one high-level call that is a single basic instruction.
template <typename T>
void Log(const LocalTensor<T>& dst, const LocalTensor<T>& src, uint32_t count, OPGEN_SITE)
{
    Ln(dst, src, count, site);
}

} // namespace AscendC
