// The narrow float types, and conversions by the formula's number rules. For AI CPU kernels and example programs.

#ifndef OPGEN_HOST_SCALARS_H
#define OPGEN_HOST_SCALARS_H

#include <cstdint>
#include <cstring>
#include <limits>
#include <type_traits>

namespace aicpu {
namespace opgen {

template <typename To, typename From>
inline To BitCast(From value)
{
    static_assert(sizeof(To) == sizeof(From), "a view keeps the width");
    To result;
    std::memcpy(static_cast<void*>(&result), &value, sizeof(To));
    return result;
}

// The base of the floats that are only stored. Each has `bits`, `ToFloat` and `FromFloat`.
struct NarrowFloat {};

template <typename T>
using IsNarrow = std::is_base_of<NarrowFloat, T>;

// The type that the formula computes in.
template <typename T>
using Widened = typename std::conditional<IsNarrow<T>::value, float, T>::type;

template <typename T>
inline typename std::enable_if<!IsNarrow<T>::value, T>::type Widen(T value)
{
    return value;
}

template <typename T>
inline typename std::enable_if<IsNarrow<T>::value, float>::type Widen(T value)
{
    return value.ToFloat();
}

constexpr uint32_t kFloatSign = 0x80000000U;
constexpr uint32_t kFloatInfinity = 0x7F800000U;
constexpr uint32_t kFloatQuietNan = 0x7FC00000U;
constexpr uint32_t kFloatMantissaBits = 23;
constexpr uint32_t kFloatBias = 127;

// Without a branch, into which the compiler would move float arithmetic and then not vectorise the loop.
inline uint32_t Choose(bool condition, uint32_t ifTrue, uint32_t ifFalse)
{
    const uint32_t mask = 0U - static_cast<uint32_t>(condition);
    return (ifTrue & mask) | (ifFalse & ~mask);
}

// A float with a shorter exponent than float32's. The last three parameters are codes without their sign: what a
// finite value that is too large becomes, what an infinity becomes, and a NaN. A NaN keeps its payload both ways, so
// that one which is only moved has the same bits afterwards.
template <typename Bits, uint32_t kMantissaBits, uint32_t kOverflow, uint32_t kInfinity, uint32_t kNan>
struct SmallFloat : NarrowFloat {
    static constexpr uint32_t kSignShift = 32 - 8 * sizeof(Bits);
    static constexpr uint32_t kExponentBits = 8 * sizeof(Bits) - 1 - kMantissaBits;
    static constexpr uint32_t kDroppedBits = kFloatMantissaBits - kMantissaBits;
    static constexpr uint32_t kRebias = (kFloatBias + 1 - (1U << (kExponentBits - 1))) << kFloatMantissaBits;
    static constexpr uint32_t kSmallestNormal = kRebias + (1U << kFloatMantissaBits);
    // A float32 whose last bit weighs as much as the smallest subnormal, so that adding it rounds to a subnormal.
    static constexpr uint32_t kSubnormalBase = kSmallestNormal + (kDroppedBits << kFloatMantissaBits);

    Bits bits;

    float ToFloat() const
    {
        const uint32_t code = bits & (~kFloatSign >> kSignShift);
        const float subnormal = BitCast<float>(kSubnormalBase + code) - BitCast<float>(kSubnormalBase);
        uint32_t result = (code << kDroppedBits) + kRebias;
        result = Choose(code < (1U << kMantissaBits), BitCast<uint32_t>(subnormal), result);
        result = Choose(code >= kInfinity, kFloatInfinity | (code << kDroppedBits), result);
        return BitCast<float>(result | ((static_cast<uint32_t>(bits) << kSignShift) & kFloatSign));
    }

    static SmallFloat FromFloat(float value)
    {
        const uint32_t magnitude = BitCast<uint32_t>(value) & ~kFloatSign;
        const uint32_t tieToEven = (1U << (kDroppedBits - 1)) - 1 + ((magnitude >> kDroppedBits) & 1);
        const float subnormal = BitCast<float>(magnitude) + BitCast<float>(kSubnormalBase);
        uint32_t code = (magnitude - kRebias + tieToEven) >> kDroppedBits;
        code = Choose(code > kOverflow, kOverflow, code);
        code = Choose(magnitude < kSmallestNormal, BitCast<uint32_t>(subnormal) - kSubnormalBase, code);
        code = Choose(magnitude == kFloatInfinity, kInfinity, code);
        const uint32_t payload = (magnitude & ~kFloatInfinity) >> kDroppedBits;
        code = Choose(magnitude > kFloatInfinity, Choose(payload == 0, kNan, kInfinity | payload), code);
        SmallFloat result;
        result.bits = static_cast<Bits>(code | ((BitCast<uint32_t>(value) & kFloatSign) >> kSignShift));
        return result;
    }
};

using Float16 = SmallFloat<uint16_t, 10, 0x7C00, 0x7C00, 0x7E00>;

// Finite values saturate.
using Float8E5M2 = SmallFloat<uint8_t, 2, 0x7B, 0x7C, 0x7E>;

// Finite values saturate. It has no infinity, so one becomes NaN.
using Float8E4M3 = SmallFloat<uint8_t, 3, 0x7E, 0x7F, 0x7F>;

// The upper half of a float32.
struct BFloat16 : NarrowFloat {
    static constexpr uint32_t kDroppedBits = 16;

    uint16_t bits;

    float ToFloat() const
    {
        return BitCast<float>(static_cast<uint32_t>(bits) << kDroppedBits);
    }

    static BFloat16 FromFloat(float value)
    {
        const uint32_t whole = BitCast<uint32_t>(value);
        const uint32_t tieToEven = (1U << (kDroppedBits - 1)) - 1 + ((whole >> kDroppedBits) & 1);
        // Rounding could carry a NaN into an infinity or a zero. It keeps its payload, if any is in the upper half.
        const bool isNan = (whole & ~kFloatSign) > kFloatInfinity;
        const bool hasPayload = (whole & ~kFloatSign & ~kFloatInfinity) >> kDroppedBits != 0;
        const uint32_t nan = Choose(hasPayload, whole, whole | kFloatQuietNan);
        BFloat16 result;
        result.bits = static_cast<uint16_t>(Choose(isNan, nan, whole + tieToEven) >> kDroppedBits);
        return result;
    }
};

// A float32's exponent alone. Finite values saturate, zero and negative ones at the least. An infinity becomes NaN.
struct Float8E8M0 : NarrowFloat {
    static constexpr uint32_t kNan = 0xFF;
    static constexpr uint32_t kHalf = 1U << (kFloatMantissaBits - 1); // also the bits of 2^-127, which code 0 means

    uint8_t bits;

    float ToFloat() const
    {
        const uint32_t normal = static_cast<uint32_t>(bits) << kFloatMantissaBits;
        return BitCast<float>(Choose(bits == kNan, kFloatQuietNan, Choose(bits == 0, kHalf, normal)));
    }

    static Float8E8M0 FromFloat(float value)
    {
        const uint32_t whole = BitCast<uint32_t>(value);
        uint32_t code =
            Choose(whole < kHalf + kHalf / 2 || whole >= kFloatSign, 0, (whole + kHalf) >> kFloatMantissaBits);
        code = Choose(code == kNan, kNan - 1, code);
        Float8E8M0 result;
        result.bits = static_cast<uint8_t>(Choose((whole & ~kFloatSign) >= kFloatInfinity, kNan, code));
        return result;
    }
};

// To float32, float64 or complex.
template <typename To, typename = void>
struct Converter {
    template <typename From>
    static To Apply(From value)
    {
        return static_cast<To>(value);
    }
};

// `cast`, by the formula's number rules.
template <typename To, typename From>
inline To Convert(From value)
{
    return Converter<To>::Apply(Widen(value));
}

template <>
struct Converter<bool> {
    template <typename From>
    static bool Apply(From value)
    {
        return value != From();
    }
};

template <typename To>
struct Converter<To, typename std::enable_if<std::is_integral<To>::value && !std::is_same<To, bool>::value>::type> {
    template <typename From>
    static typename std::enable_if<std::is_integral<From>::value, To>::type Apply(From value)
    {
        return static_cast<To>(value);
    }

    // Truncates and saturates; NaN gives 0. The upper limit may round up as a float, so it is tested with `>=`.
    template <typename From>
    static typename std::enable_if<!std::is_integral<From>::value, To>::type Apply(From value)
    {
        using Limits = std::numeric_limits<To>;
        if (value >= static_cast<From>(Limits::max())) {
            return Limits::max();
        }
        if (value > static_cast<From>(Limits::min())) {
            return static_cast<To>(value);
        }
        return value < 0 ? Limits::min() : To();
    }
};

template <typename To>
struct Converter<To, typename std::enable_if<IsNarrow<To>::value>::type> {
    template <typename From>
    static To Apply(From value)
    {
        return To::FromFloat(static_cast<float>(value));
    }

    // Rounding twice to nearest could land on a false tie, so the step to float32 truncates and marks what it lost.
    static To Apply(double value)
    {
        const float nearest = static_cast<float>(value);
        const bool inexact = nearest < value || nearest > value;
        const bool roundedAway = value < 0 ? nearest < value : nearest > value;
        return To::FromFloat(BitCast<float>((BitCast<uint32_t>(nearest) - roundedAway) | inexact));
    }
};

template <typename T>
constexpr T Infinity()
{
    return std::numeric_limits<T>::infinity();
}

template <typename T>
constexpr T NotANumber()
{
    return std::numeric_limits<T>::quiet_NaN();
}

} // namespace opgen
} // namespace aicpu

#endif // OPGEN_HOST_SCALARS_H
