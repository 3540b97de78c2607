// The formula's number rules for values that the host computes, where C++ has other rules or none.
#ifndef OPGEN_HOST_NUMBERS_H
#define OPGEN_HOST_NUMBERS_H

#include <cmath>
#include <cstdint>
#include <cstring>
#include <limits>
#include <type_traits>

#include "../op_kernel/opgen_integers.h"

namespace opcall {

inline double FloatFloorModulo(double a, double b)
{
    const double rest = std::fmod(a, b);
    if (rest == 0) {
        return std::copysign(0.0, b);
    }
    return (rest < 0) != (b < 0) ? rest + b : rest;
}

// From the remainder, since a / b may round up to a whole number.
inline double FloatFloorDivide(double a, double b)
{
    if (b == 0) {
        return a / b;
    }
    const double rest = std::fmod(a, b);
    const double quotient = (a - rest) / b - (rest != 0 && (rest < 0) != (b < 0) ? 1.0 : 0.0);
    if (quotient == 0) {
        return std::copysign(0.0, a / b);
    }
    const double whole = std::floor(quotient);
    return quotient - whole > 0.5 ? whole + 1.0 : whole;
}

inline double FloatSign(double value)
{
    return value > 0 ? 1.0 : value < 0 ? -1.0 : std::fabs(value);
}

inline double FloatMinimum(double a, double b)
{
    return a < b || std::isnan(a) ? a : b;
}

inline double FloatMaximum(double a, double b)
{
    return a > b || std::isnan(a) ? a : b;
}

inline double Rsqrt(double value)
{
    return 1.0 / std::sqrt(value);
}

inline double Sigmoid(double value)
{
    return value < 0 ? std::exp(value) / (1.0 + std::exp(value)) : 1.0 / (1.0 + std::exp(-value));
}

// Truncates, saturates, and maps NaN to 0.
template <typename T>
T Saturate(double value)
{
    if (value >= static_cast<double>(std::numeric_limits<T>::max())) {
        return std::numeric_limits<T>::max();
    }
    if (value <= static_cast<double>(std::numeric_limits<T>::min())) {
        return std::numeric_limits<T>::min();
    }
    return std::isnan(value) ? T(0) : static_cast<T>(value);
}

template <typename To, typename From>
To BitCast(From value)
{
    static_assert(sizeof(To) == sizeof(From), "a view keeps the width");
    To result;
    std::memcpy(&result, &value, sizeof(result));
    return result;
}

// To nearest even in a narrow float. A finite value that rounds past `largest` becomes `beyond`.
inline float RoundToNarrow(double value, int fractionBits, int leastExponent, double largest, double beyond)
{
    if (value == 0 || !std::isfinite(value)) {
        return static_cast<float>(value);
    }
    const int exponent = std::ilogb(value) > leastExponent ? std::ilogb(value) : leastExponent;
    const double unit = std::ldexp(1.0, exponent - fractionBits);
    const double rounded = std::nearbyint(value / unit) * unit;
    return static_cast<float>(std::fabs(rounded) > largest ? std::copysign(beyond, value) : rounded);
}

inline float RoundToFloat16(double value)
{
    return RoundToNarrow(value, 10, -14, 65504.0, HUGE_VAL);
}

inline float RoundToBfloat16(double value)
{
    return RoundToNarrow(value, 7, -126, std::ldexp(255.0, 120), HUGE_VAL);
}

inline float RoundToFloat8E5M2(double value)
{
    return RoundToNarrow(value, 2, -14, 57344.0, 57344.0);
}

// It has no infinity.
inline float RoundToFloat8E4M3Fn(double value)
{
    return std::isinf(value) ? std::nanf("") : RoundToNarrow(value, 3, -6, 448.0, 448.0);
}

// It has only the powers of two.
inline float RoundToFloat8E8M0Fnu(double value)
{
    const double least = std::ldexp(1.0, -127);
    const bool fits = value > 0 && std::isfinite(value);
    return fits ? RoundToNarrow(std::fmax(value, least), 0, -127, 1.0 / least, 1.0 / least) : std::nanf("");
}

} // namespace opcall

#endif // OPGEN_HOST_NUMBERS_H
