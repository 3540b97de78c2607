//: Unsigned <type_traits>
// Overflow is defined only for unsigned types, and those narrower than int would be promoted to a signed one.
template <typename T>
using Unsigned = typename std::conditional<sizeof(T) <= sizeof(uint32_t), uint32_t, uint64_t>::type;

//: IsNegative <type_traits>
template <typename T>
inline bool IsNegative(T value)
{
    return std::is_signed<T>::value && static_cast<typename std::make_signed<T>::type>(value) < 0;
}

//: WrappingAdd
template <typename T>
inline T WrappingAdd(T a, T b)
{
    return static_cast<T>(static_cast<Unsigned<T>>(a) + static_cast<Unsigned<T>>(b));
}

//: WrappingSubtract
template <typename T>
inline T WrappingSubtract(T a, T b)
{
    return static_cast<T>(static_cast<Unsigned<T>>(a) - static_cast<Unsigned<T>>(b));
}

//: WrappingMultiply
template <typename T>
inline T WrappingMultiply(T a, T b)
{
    return static_cast<T>(static_cast<Unsigned<T>>(a) * static_cast<Unsigned<T>>(b));
}

//: WrappingNegate
template <typename T>
inline T WrappingNegate(T value)
{
    return WrappingSubtract(T(0), value);
}

//: WrappingAbs
template <typename T>
inline T WrappingAbs(T value)
{
    return IsNegative(value) ? WrappingNegate(value) : value;
}

//: IntegerSign
template <typename T>
inline T IntegerSign(T value)
{
    return static_cast<T>(IsNegative(value) ? -1 : value != 0);
}

//: IsMinusOne
template <typename T>
inline bool IsMinusOne(T value)
{
    return IsNegative(value) && value == static_cast<T>(-1);
}

//: IntegerFmod
// The least value divided by -1 would trap, as would a zero divisor.
template <typename T>
inline T IntegerFmod(T a, T b)
{
    return static_cast<T>(b == 0 || IsMinusOne(b) ? 0 : a % b);
}

//: IntegerRemainder
template <typename T>
inline T IntegerRemainder(T a, T b)
{
    const T truncated = IntegerFmod(a, b);
    return static_cast<T>(truncated != 0 && IsNegative(truncated) != IsNegative(b) ? truncated + b : truncated);
}

//: IntegerFloorDivide
template <typename T>
inline T IntegerFloorDivide(T a, T b)
{
    if (b == 0) {
        return 0;
    }
    if (IsMinusOne(b)) {
        return WrappingNegate(a);  // dividing the least value would trap
    }
    return static_cast<T>(a / b - (a % b != 0 && IsNegative(a) != IsNegative(b)));
}

//: IntegerPower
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

//: ShiftsAllOut
// A negative count is a very large one when read as unsigned.
template <typename T>
inline bool ShiftsAllOut(T count)
{
    return static_cast<Unsigned<T>>(count) >= 8 * sizeof(T);
}

//: ShiftLeft
template <typename T>
inline T ShiftLeft(T value, T count)
{
    return static_cast<T>(ShiftsAllOut(count) ? 0 : static_cast<Unsigned<T>>(value) << count);
}

//: ShiftRight
template <typename T>
inline T ShiftRight(T value, T count)
{
    const T fill = static_cast<T>(IsNegative(value) ? -1 : 0);
    return ShiftsAllOut(count) ? fill : static_cast<T>(value >> count);
}

//: BitwiseAnd
template <typename T>
inline T BitwiseAnd(T a, T b)
{
    return static_cast<T>(a & b);
}

//: BitwiseOr
template <typename T>
inline T BitwiseOr(T a, T b)
{
    return static_cast<T>(a | b);
}

//: BitwiseXor
template <typename T>
inline T BitwiseXor(T a, T b)
{
    return static_cast<T>(a ^ b);
}

//: BitwiseNot
template <typename T>
inline T BitwiseNot(T value)
{
    return static_cast<T>(~value);
}

//: IntegerMinimum
template <typename T>
inline T IntegerMinimum(T a, T b)
{
    return a < b ? a : b;
}

//: IntegerMaximum
template <typename T>
inline T IntegerMaximum(T a, T b)
{
    return a > b ? a : b;
}

//: IsEqual
template <typename T>
inline bool IsEqual(T a, T b)
{
    return a == b;
}

//: IsNotEqual
template <typename T>
inline bool IsNotEqual(T a, T b)
{
    return a != b;
}

//: IsLess
template <typename T>
inline bool IsLess(T a, T b)
{
    return a < b;
}

//: IsLessEqual
template <typename T>
inline bool IsLessEqual(T a, T b)
{
    return a <= b;
}

//: IsGreater
template <typename T>
inline bool IsGreater(T a, T b)
{
    return a > b;
}

//: IsGreaterEqual
template <typename T>
inline bool IsGreaterEqual(T a, T b)
{
    return a >= b;
}
