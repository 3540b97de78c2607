// What the device compiler builds in, and only hand-written kernels use.
#pragma once

#include "../masks.h"
#include "../synchronisation.h"

#define likely(condition) __builtin_expect(!!(condition), 1)
#define unlikely(condition) __builtin_expect(!!(condition), 0)

// These are templates, so that a kernel's own function of the name, or the standard library's, is taken first.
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

template <typename T, bool (*)[AscendC::IsSameType<T, float>::value ? 1 : -1] = nullptr>
T sqrt(T value)
{
    return __builtin_sqrtf(value);
}

// A variable that the launch sets.
template <int64_t (*read)()>
struct SimLaunchVariable {
    operator int64_t() const
    {
        return read();
    }
};

constexpr SimLaunchVariable<opgen::device::BlockIndex> block_idx;
constexpr SimLaunchVariable<opgen::device::BlockCount> block_num;

// The older spellings of PipeBarrier, SetFlag and WaitFlag.
#define pipe_barrier(pipe) ::AscendC::PipeBarrier<pipe>()
#define OPGEN_EVENT(source, target) static_cast<::AscendC::HardEvent>((source) * 8 + (target))
#define set_flag(source, target, id) ::AscendC::SetFlag<OPGEN_EVENT(source, target)>(id)
#define wait_flag(source, target, id) ::AscendC::WaitFlag<OPGEN_EVENT(source, target)>(id)

namespace AscendC {
// A kernel may name it for a dtype that it is not run with. An instruction on it is a fault.
struct int4b_t {
    uint8_t storage;
};
} // namespace AscendC

template <>
struct opgen::kernel::TypeOf<AscendC::int4b_t> {
    static constexpr Type value = Type::kInt4;
};
