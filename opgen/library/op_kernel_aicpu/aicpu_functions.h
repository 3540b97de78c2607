// The formula's functions of single integers and floats, where C++ has none or other number rules.

#ifndef OPGEN_AICPU_FUNCTIONS_H
#define OPGEN_AICPU_FUNCTIONS_H

#include <cmath>
#include <cstdint>
#include <type_traits>

#include "../op_host/host_scalars.h"

namespace aicpu {
namespace opgen {

// Overflow is defined only for unsigned types, and those narrower than int would be promoted to a signed one.
template <typename T>
using Unsigned = typename std::conditional<sizeof(T) <= sizeof(uint32_t), uint32_t, uint64_t>::type;

template <typename T>
inline bool IsNegative(T value)
{
    return std::is_signed<T>::value && static_cast<typename std::make_signed<T>::type>(value) < 0;
}

template <typename T>
inline T WrappingAdd(T a, T b)
{
    return static_cast<T>(static_cast<Unsigned<T>>(a) + static_cast<Unsigned<T>>(b));
}

template <typename T>
inline T WrappingSubtract(T a, T b)
{
    return static_cast<T>(static_cast<Unsigned<T>>(a) - static_cast<Unsigned<T>>(b));
}

template <typename T>
inline T WrappingMultiply(T a, T b)
{
    return static_cast<T>(static_cast<Unsigned<T>>(a) * static_cast<Unsigned<T>>(b));
}

template <typename T>
inline T WrappingNegate(T value)
{
    return WrappingSubtract(T(0), value);
}

template <typename T>
inline T WrappingAbs(T value)
{
    return IsNegative(value) ? WrappingNegate(value) : value;
}

template <typename T>
inline T IntegerSign(T value)
{
    return static_cast<T>(IsNegative(value) ? -1 : value != 0);
}

template <typename T>
inline bool IsMinusOne(T value)
{
    return IsNegative(value) && value == static_cast<T>(-1);
}

// The least value divided by -1 would trap, as would a zero divisor.
template <typename T>
inline T IntegerFmod(T a, T b)
{
    return static_cast<T>(b == 0 || IsMinusOne(b) ? 0 : a % b);
}

template <typename T>
inline T IntegerRemainder(T a, T b)
{
    const T truncated = IntegerFmod(a, b);
    return static_cast<T>(truncated != 0 && IsNegative(truncated) != IsNegative(b) ? truncated + b : truncated);
}

template <typename T>
inline T IntegerFloorDivide(T a, T b)
{
    if (b == 0) {
        return 0;
    }
    if (IsMinusOne(b)) {
        return WrappingNegate(a); // dividing the least value would trap
    }
    return static_cast<T>(a / b - (a % b != 0 && IsNegative(a) != IsNegative(b)));
}

template <typename T>
inline T IntegerPower(T base, T exponent)
{
    if (IsNegative(exponent) && base != 1 && !IsMinusOne(base)) {
        return 0;
    }
    // For 1 and -1 only the exponent's last bit matters, so a negative one may be read as unsigned.
    T result = 1;
    for (auto bits = static_cast<Unsigned<T>>(exponent); bits != 0; bits >>= 1) {
        if ((bits & 1) != 0) {
            result = WrappingMultiply(result, base);
        }
        base = WrappingMultiply(base, base);
    }
    return result;
}

// A negative count is a very large one when read as unsigned.
template <typename T>
inline bool ShiftsAllOut(T count)
{
    return static_cast<Unsigned<T>>(count) >= 8 * sizeof(T);
}

template <typename T>
inline T ShiftLeft(T value, T count)
{
    return static_cast<T>(ShiftsAllOut(count) ? 0 : static_cast<Unsigned<T>>(value) << count);
}

template <typename T>
inline T ShiftRight(T value, T count)
{
    const T fill = static_cast<T>(IsNegative(value) ? -1 : 0);
    return ShiftsAllOut(count) ? fill : static_cast<T>(value >> count);
}

template <typename T>
inline T BitwiseAnd(T a, T b)
{
    return static_cast<T>(a & b);
}

template <typename T>
inline T BitwiseOr(T a, T b)
{
    return static_cast<T>(a | b);
}

template <typename T>
inline T BitwiseXor(T a, T b)
{
    return static_cast<T>(a ^ b);
}

template <typename T>
inline T BitwiseNot(T value)
{
    return static_cast<T>(~value);
}

template <typename T>
inline T IntegerMinimum(T a, T b)
{
    return a < b ? a : b;
}

template <typename T>
inline T IntegerMaximum(T a, T b)
{
    return a > b ? a : b;
}

template <typename T>
inline bool IsEqual(T a, T b)
{
    return a == b;
}

template <typename T>
inline bool IsNotEqual(T a, T b)
{
    return a != b;
}

template <typename T>
inline bool IsLess(T a, T b)
{
    return a < b;
}

template <typename T>
inline bool IsLessEqual(T a, T b)
{
    return a <= b;
}

template <typename T>
inline bool IsGreater(T a, T b)
{
    return a > b;
}

template <typename T>
inline bool IsGreaterEqual(T a, T b)
{
    return a >= b;
}

// A NaN in either place is the result.
template <typename T>
inline T FloatMinimum(T a, T b)
{
    const T least = a < b ? a : b;
    return std::isnan(a) ? a : least;
}

// A NaN in either place is the result.
template <typename T>
inline T FloatMaximum(T a, T b)
{
    const T greatest = a > b ? a : b;
    return std::isnan(a) ? a : greatest;
}

template <typename T>
inline T FloatSign(T value)
{
    const T sign = static_cast<T>((value > 0) - (value < 0));
    return std::isnan(value) ? value : sign;
}

// It has the divisor's sign.
template <typename T>
inline T FloatRemainder(T a, T b)
{
    const T truncated = std::fmod(a, b);
    if (truncated == 0) {
        return std::copysign(T(0), b);
    }
    return (truncated < 0) != (b < 0) ? truncated + b : truncated;
}

// From the exact remainder, as numpy does it: floor(a / b) is wrong where the quotient rounds up to an integer.
template <typename T>
inline T FloatFloorDivide(T a, T b)
{
    if (b == 0) {
        return a / b;
    }
    const T truncated = std::fmod(a, b);
    T quotient = (a - truncated) / b;
    if (truncated != 0 && (truncated < 0) != (b < 0)) {
        quotient -= 1;
    }
    if (quotient == 0) {
        return std::copysign(T(0), a / b);
    }
    const T floored = std::floor(quotient);
    return quotient - floored > T(0.5) ? floored + 1 : floored;
}

template <typename T>
inline T Rsqrt(T value)
{
    return 1 / std::sqrt(value);
}

// The exponent is never positive: an overflow would lose the smallest results.
template <typename T>
inline T Sigmoid(T value)
{
    const T power = std::exp(-std::abs(value));
    return (value < 0 ? power : T(1)) / (1 + power);
}

} // namespace opgen
} // namespace aicpu

#endif // OPGEN_AICPU_FUNCTIONS_H
