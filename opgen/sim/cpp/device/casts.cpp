// Cast. A value passes through long double, which holds every source exactly, unless its pair has a faster way.
#include <algorithm>
#include <cmath>
#include <limits>

#include "arithmetic.h"
#include "opgen_kernel/half_bits.h"

namespace opgen::device {
namespace {

template <typename To, typename From, typename Function>
void Each(void* dst, const void* src, int64_t count, Function function)
{
    for (int64_t i = 0; i < count; ++i) {
        static_cast<To*>(dst)[i] = static_cast<To>(function(static_cast<const From*>(src)[i]));
    }
}

template <typename Real>
Real Rounded(Real value, RoundMode mode)
{
    switch (mode) {
        case RoundMode::CAST_FLOOR:
            return std::floor(value);
        case RoundMode::CAST_CEIL:
            return std::ceil(value);
        case RoundMode::CAST_ROUND:
            return std::round(value);
        case RoundMode::CAST_TRUNC:
            return std::trunc(value);
        case RoundMode::CAST_ODD:
            return std::fmod(std::floor(value), Real(2)) == 0 ? std::ceil(value) : std::floor(value);
        default:
            return std::rint(value);
    }
}

// To a float format with this many bits of precision, and subnormals below 2^leastExponent.
float Narrowed(long double value, int precision, int leastExponent, float largest, RoundMode mode)
{
    if (!std::isfinite(value) || value == 0) {
        return static_cast<float>(value);
    }
    const int scale = std::max(std::ilogb(value), leastExponent) - precision + 1;
    const long double rounded = std::ldexp(Rounded(std::ldexp(value, -scale), mode), scale);
    const bool isToward = mode == RoundMode::CAST_TRUNC || mode == RoundMode::CAST_ODD ||
                          mode == (value > 0 ? RoundMode::CAST_FLOOR : RoundMode::CAST_CEIL);
    return std::fabs(rounded) <= largest ? static_cast<float>(rounded)
                                         : std::copysign(isToward ? largest : INFINITY, static_cast<float>(value));
}

uint16_t ToHalf(float value)
{
    return FloatToHalf(!chip.saturates ? value : value != value ? 0.0f : std::clamp(value, -65504.0f, 65504.0f));
}

template <typename From, typename Read>
void CastFrom(Type target, RoundMode mode, void* dst, const void* src, int64_t count, Read read)
{
    using Exact = std::conditional_t<sizeof(From) == 8, long double, double>;
    const bool isNearest = mode == RoundMode::CAST_NONE || mode == RoundMode::CAST_RINT;
    if (target == Type::kFloat32) {
        isNearest ? Each<float, From>(dst, src, count, read) : Each<float, From>(dst, src, count, [&](From x) {
            return Narrowed(read(x), 24, -126, 0x1.fffffep127f, mode);
        });
    } else if (target == Type::kFloat16) {
        isNearest ? Each<uint16_t, From>(dst, src, count, [&](From x) { return ToHalf(read(x)); })
                  : Each<uint16_t, From>(dst, src, count,
                                         [&](From x) { return ToHalf(Narrowed(read(x), 11, -14, 65504.0f, mode)); });
    } else if (target == Type::kBfloat16) {
        isNearest ? Each<uint16_t, From>(dst, src, count, [&](From x) { return FloatToBfloat(read(x)); })
                  : Each<uint16_t, From>(dst, src, count, [&](From x) {
                        return FloatToBfloat(Narrowed(read(x), 8, -126, 0x1.fep127f, mode));
                    });
    } else {
        WithIntegerType(target, [&](auto zero) {
            using Limits = std::numeric_limits<decltype(zero)>;
            Each<decltype(zero), From>(dst, src, count, [&](From x) -> decltype(zero) {
                const Exact whole = Rounded<Exact>(read(x), mode);
                return whole != whole                  ? 0
                       : whole <= Exact(Limits::min()) ? Limits::min()
                       : whole >= Exact(Limits::max()) ? Limits::max()
                                                       : decltype(zero)(whole);
            });
        });
    }
}

} // namespace

void CastValues(Type target, Type source, RoundMode mode, void* dst, const void* src, int64_t count)
{
    if (source == Type::kFloat32 && target == source) {
        Each<float, float>(dst, src, count,
                           [&](float x) { return chip.registerBased ? Rounded(x, mode) : Rounded(x, mode) + 0.0f; });
    } else if (source == Type::kFloat32) {
        CastFrom<float>(target, mode, dst, src, count, [](float x) { return x; });
    } else if (source == Type::kFloat16) {
        CastFrom<uint16_t>(target, mode, dst, src, count, [](uint16_t x) { return HalfToFloat(x); });
    } else if (source == Type::kBfloat16) {
        CastFrom<uint16_t>(target, mode, dst, src, count, [](uint16_t x) { return BfloatToFloat(x); });
    } else {
        WithIntegerType(source, [&](auto zero) {
            CastFrom<decltype(zero)>(target, mode, dst, src, count, [](auto x) { return x; });
        });
    }
}

} // namespace opgen::device
