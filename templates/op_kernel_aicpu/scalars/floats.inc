//: FloatMinimum <cmath>
// A NaN in either place is the result.
template <typename T>
inline T FloatMinimum(T a, T b)
{
    const T least = a < b ? a : b;
    return std::isnan(a) ? a : least;
}

//: FloatMaximum <cmath>
// A NaN in either place is the result.
template <typename T>
inline T FloatMaximum(T a, T b)
{
    const T greatest = a > b ? a : b;
    return std::isnan(a) ? a : greatest;
}

//: FloatSign <cmath>
template <typename T>
inline T FloatSign(T value)
{
    const T sign = static_cast<T>((value > 0) - (value < 0));
    return std::isnan(value) ? value : sign;
}

//: FloatRemainder <cmath>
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

//: FloatFloorDivide <cmath>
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

//: Rsqrt <cmath>
template <typename T>
inline T Rsqrt(T value)
{
    return 1 / std::sqrt(value);
}

//: Sigmoid <cmath>
// The exponent is never positive: an overflow would lose the smallest results.
template <typename T>
inline T Sigmoid(T value)
{
    const T power = std::exp(-std::abs(value));
    return (value < 0 ? power : T(1)) / (1 + power);
}

//: Infinity <limits>
template <typename T>
constexpr T Infinity()
{
    return std::numeric_limits<T>::infinity();
}

//: NotANumber <limits>
template <typename T>
constexpr T NotANumber()
{
    return std::numeric_limits<T>::quiet_NaN();
}
