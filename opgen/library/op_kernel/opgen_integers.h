// The formula's rules for single integers, on the host or in a kernel, where C++ has other rules or none.
#ifndef OPGEN_INTEGERS_H
#define OPGEN_INTEGERS_H

#include "opgen_portable.h"

namespace opcall {

template <typename T>
struct Identity {
    using Type = T;
};

// Keeps a literal argument from making an integer function compute in int.
template <typename T>
using Exactly = typename Identity<T>::Type;

template <typename T>
OPGEN_INLINE bool IsNegative(T value)
{
    return value < 1 && value != 0;
}

template <typename T>
OPGEN_INLINE T Negated(T value)
{
    return static_cast<T>(0 - static_cast<uint64_t>(value));
}

// These wrap, where C++'s operators are undefined. A call in which that would count has been refused.
OPGEN_INLINE int64_t Add(int64_t a, int64_t b)
{
    return static_cast<int64_t>(static_cast<uint64_t>(a) + static_cast<uint64_t>(b));
}

OPGEN_INLINE int64_t Subtract(int64_t a, int64_t b)
{
    return static_cast<int64_t>(static_cast<uint64_t>(a) - static_cast<uint64_t>(b));
}

OPGEN_INLINE int64_t Multiply(int64_t a, int64_t b)
{
    return static_cast<int64_t>(static_cast<uint64_t>(a) * static_cast<uint64_t>(b));
}

OPGEN_INLINE int64_t Negate(int64_t value)
{
    return Negated(value);
}

template <typename T = int64_t>
OPGEN_INLINE T Abs(Exactly<T> value)
{
    return IsNegative(value) ? Negated(value) : value;
}

template <typename T = int64_t>
OPGEN_INLINE T Sign(Exactly<T> value)
{
    return value > 0 ? T(1) : value == 0 ? T(0) : Negated(T(1));
}

template <typename T = int64_t>
OPGEN_INLINE T Minimum(Exactly<T> a, Exactly<T> b)
{
    return a < b ? a : b;
}

template <typename T = int64_t>
OPGEN_INLINE T Maximum(Exactly<T> a, Exactly<T> b)
{
    return a > b ? a : b;
}

// The processor traps on a divisor of 0, and on -1 with the least dividend.
template <typename T = int64_t>
OPGEN_INLINE T TruncatedModulo(Exactly<T> a, Exactly<T> b)
{
    return b == 0 || Abs<T>(b) == 1 ? 0 : a % b;
}

template <typename T = int64_t>
OPGEN_INLINE T FloorModulo(Exactly<T> a, Exactly<T> b)
{
    const T rest = TruncatedModulo<T>(a, b);
    return rest != 0 && IsNegative(rest) != IsNegative(b) ? rest + b : rest;
}

template <typename T = int64_t>
OPGEN_INLINE T FloorDivide(Exactly<T> a, Exactly<T> b)
{
    if (b == 0 || Abs<T>(b) == 1) {
        return b == 0 ? 0 : b == 1 ? a : Negated(a);
    }
    return a % b != 0 && IsNegative(a) != IsNegative(b) ? a / b - 1 : a / b;
}

template <typename T = int64_t>
OPGEN_INLINE T Power(Exactly<T> base, Exactly<T> exponent)
{
    if (IsNegative(exponent) && Abs<T>(base) != 1) {
        return 0;
    }
    uint64_t result = 1;
    uint64_t square = static_cast<uint64_t>(base);
    for (uint64_t bits = static_cast<uint64_t>(exponent); bits != 0; bits >>= 1) {
        result *= (bits & 1) != 0 ? square : 1;
        square *= square;
    }
    return static_cast<T>(result);
}

template <typename T = int64_t>
OPGEN_INLINE T ShiftLeft(Exactly<T> value, Exactly<T> count)
{
    return static_cast<uint64_t>(count) < 64 ? static_cast<T>(static_cast<uint64_t>(value) << count) : 0;
}

template <typename T = int64_t>
OPGEN_INLINE T ShiftRight(Exactly<T> value, Exactly<T> count)
{
    return static_cast<uint64_t>(count) < 64 ? value >> count : IsNegative(value) ? Negated(T(1)) : 0;
}

// Whether the exact result lies outside int64. A kernel asks too, of a group's or a round's values.
OPGEN_INLINE bool SumOverflows(int64_t a, int64_t b)
{
    return b > 0 ? Add(a, b) < a : Add(a, b) > a;
}

OPGEN_INLINE bool DifferenceOverflows(int64_t a, int64_t b)
{
    return b > 0 ? Subtract(a, b) > a : Subtract(a, b) < a;
}

OPGEN_INLINE bool ProductOverflows(int64_t a, int64_t b)
{
    return b == -1 ? a != 0 && a == Negate(a) : b != 0 && Multiply(a, b) / b != a;
}

OPGEN_INLINE bool PowerOverflows(int64_t base, int64_t exponent)
{
    // The loop ends within 64 rounds, since each at least doubles the result.
    for (int64_t result = 1; exponent > 0 && (base < -1 || base > 1); --exponent) {
        if (ProductOverflows(result, base)) {
            return true;
        }
        result *= base;
    }
    return false;
}

OPGEN_INLINE bool ShiftOverflows(int64_t value, int64_t count)
{
    return count >= 0 && value != 0 && (count >= 64 || ShiftRight(ShiftLeft(value, count), count) != value);
}

} // namespace opcall

#endif // OPGEN_INTEGERS_H
