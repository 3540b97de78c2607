// The narrow float types, with only the scalar operations that the device compiler accepts.
#pragma once

#include "half_bits.h"
#include "language.h"

struct half {
    half() = default;
    template <typename Number, typename = decltype(static_cast<float>(Number()))>
    constexpr half(Number value) : bits(opgen::kernel::FloatToHalf(static_cast<float>(value)))
    {
    }
    constexpr operator float() const
    {
        return opgen::kernel::HalfToFloat(bits);
    }
    uint16_t bits;
};

// It converts only through ToFloat and ToBfloat16. A zero is allowed, since padding parameters need one.
struct bfloat16_t {
    bfloat16_t() = default;
    constexpr bfloat16_t(decltype(nullptr)) : bits() {}
    uint16_t bits[1];
};

#if __NPU_ARCH__ == 3510
struct fp8_e5m2_t {
    uint8_t bits[1];
};
struct fp8_e4m3fn_t {
    uint8_t bits[1];
};
struct fp8_e8m0_t {
    uint8_t bits[1];
};
#else
namespace opgen::kernel {
template <bool>
struct OnlyIf {};
template <>
struct OnlyIf<true> {
    using type = void;
};
template <typename A, typename B = A>
using IfHalf = typename OnlyIf<AscendC::SupportType<half, A, B>()>::type;
} // namespace opgen::kernel

// Before the 950 the scalar unit cannot compute with half.
#define OPGEN_FORBID_HALF(symbol)                                             \
    template <typename A, typename B, typename = opgen::kernel::IfHalf<A, B>> \
    void operator symbol(A, B) = delete;
OPGEN_FORBID_HALF(+)
OPGEN_FORBID_HALF(-)
OPGEN_FORBID_HALF(*)
OPGEN_FORBID_HALF(/)
OPGEN_FORBID_HALF(<)
OPGEN_FORBID_HALF(>)
OPGEN_FORBID_HALF(<=)
OPGEN_FORBID_HALF(>=)
OPGEN_FORBID_HALF(==)
OPGEN_FORBID_HALF(!=)
#undef OPGEN_FORBID_HALF
template <typename A, typename = opgen::kernel::IfHalf<A>>
void operator-(A) = delete;
#endif

namespace opgen::kernel {

template <typename T>
struct TypeOf;

#define OPGEN_ELEMENT_TYPE(T, code)               \
    template <>                                   \
    struct TypeOf<T> {                            \
        static constexpr Type value = Type::code; \
    }
OPGEN_ELEMENT_TYPE(bool, kBool);
OPGEN_ELEMENT_TYPE(int8_t, kInt8);
OPGEN_ELEMENT_TYPE(uint8_t, kUint8);
OPGEN_ELEMENT_TYPE(int16_t, kInt16);
OPGEN_ELEMENT_TYPE(uint16_t, kUint16);
OPGEN_ELEMENT_TYPE(int32_t, kInt32);
OPGEN_ELEMENT_TYPE(uint32_t, kUint32);
OPGEN_ELEMENT_TYPE(int64_t, kInt64);
OPGEN_ELEMENT_TYPE(uint64_t, kUint64);
OPGEN_ELEMENT_TYPE(half, kFloat16);
OPGEN_ELEMENT_TYPE(bfloat16_t, kBfloat16);
OPGEN_ELEMENT_TYPE(float, kFloat32);
#if __NPU_ARCH__ == 3510
OPGEN_ELEMENT_TYPE(fp8_e5m2_t, kFloat8E5M2);
OPGEN_ELEMENT_TYPE(fp8_e4m3fn_t, kFloat8E4M3);
OPGEN_ELEMENT_TYPE(fp8_e8m0_t, kFloat8E8M0);
#endif
#undef OPGEN_ELEMENT_TYPE

} // namespace opgen::kernel

namespace AscendC {

inline float ToFloat(const bfloat16_t& value)
{
    return simKernel::BfloatToFloat(value.bits[0]);
}

inline bfloat16_t ToBfloat16(const float& value)
{
    bfloat16_t result;
    result.bits[0] = simKernel::FloatToBfloat(value);
    return result;
}

} // namespace AscendC
