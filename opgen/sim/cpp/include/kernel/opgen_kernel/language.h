// What the device compiler builds in: qualifiers, the tiling macros and the identity of a core.
#pragma once

#include "runtime.h"

#define __global__
#define __aicore__
#define __ubuf__
// As with an address space, no reinterpret_cast or implicit conversion can drop this qualifier. Its spelling lets the
// build drop the `volatile` of a kernel that writes both.
#define __gm__ __volatile__
#define GM_ADDR __gm__ uint8_t*

#define ASCEND_IS_AIV constexpr(true)
#define ASCEND_IS_AIC constexpr(false)
#define ASCENDC_ASSERT(condition, ...) ((condition) ? void() : ::opgen::device::TrapKernel(::opgen::kernel::Site()))

// The values of ORIG_DTYPE_<NAME>.
#define DT_FLOAT 0
#define DT_FLOAT16 1
#define DT_INT8 2
#define DT_INT32 3
#define DT_UINT8 4
#define DT_INT16 6
#define DT_UINT16 7
#define DT_UINT32 8
#define DT_INT64 9
#define DT_UINT64 10
#define DT_DOUBLE 11
#define DT_BOOL 12
#define DT_COMPLEX64 16
#define DT_COMPLEX128 17
#define DT_BF16 27
#define DT_INT4 29
#define DT_FLOAT8_E5M2 35
#define DT_FLOAT8_E4M3FN 36
#define DT_FLOAT8_E8M0 37

#define KERNEL_TASK_TYPE_DEFAULT(type) ::opgen::device::DeclareKernelType(type)
#define KERNEL_TASK_TYPE(key, type) ::opgen::device::DeclareKernelTypeForKey(key, type)

#define TILING_KEY_IS(key) (::opgen::device::TilingKeyIs(key))
#define REGISTER_TILING_DEFAULT(Struct) using OpgenDefaultTiling [[maybe_unused]] = Struct
#define GET_TILING_DATA_WITH_STRUCT(Struct, name, address) \
    Struct name;                                           \
    ::opgen::device::LoadTiling(&name, sizeof(name), address)
#define GET_TILING_DATA_MEMBER(Struct, member, name, address) \
    decltype(Struct::member) name;                            \
    ::opgen::device::LoadTiling(&name, sizeof(name), address + __builtin_offsetof(Struct, member))
#define GET_TILING_DATA(name, address) GET_TILING_DATA_WITH_STRUCT(OpgenDefaultTiling, name, address)

namespace AscendC {

using opgen::kernel::CMPMODE;
using opgen::kernel::ReduceOrder;
using opgen::kernel::RoundMode;
using opgen::kernel::SELMODE;
using opgen::kernel::TPosition;
using QuePosition = TPosition;

// Short names for these headers. A kernel that says `using namespace AscendC` sees only the two namespaces.
namespace simKernel = opgen::kernel;
namespace simDevice = opgen::device;

constexpr uint16_t ONE_BLK_SIZE = 32;
constexpr uint16_t ONE_REPEAT_BYTE_SIZE = 256;
constexpr uint8_t MAX_REPEAT_TIMES = 255;
constexpr int32_t DEFAULT_BLK_NUM = 8;
constexpr int32_t DEFAULT_BLK_STRIDE = 1;
constexpr uint8_t DEFAULT_REPEAT_STRIDE = 8;

template <typename A, typename B>
struct IsSameType {
    static constexpr bool value = false;
};

template <typename A>
struct IsSameType<A, A> {
    static constexpr bool value = true;
};

template <bool condition, typename IfTrue, typename IfFalse>
struct Conditional {
    using type = IfTrue;
};

template <typename IfTrue, typename IfFalse>
struct Conditional<false, IfTrue, IfFalse> {
    using type = IfFalse;
};

template <typename T, typename... Choices>
constexpr bool SupportType()
{
    return (IsSameType<T, Choices>::value || ...);
}

inline int64_t GetBlockIdx()
{
    return simDevice::BlockIndex();
}

inline int64_t GetBlockNum()
{
    return simDevice::BlockCount();
}

inline GM_ADDR GetUserWorkspace(GM_ADDR)
{
    return simDevice::UserWorkspace();
}

inline void Trap(simKernel::Site site = simKernel::Site())
{
    simDevice::TrapKernel(site);
}

} // namespace AscendC
