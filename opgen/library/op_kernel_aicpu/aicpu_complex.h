// The formula's functions of single complex numbers.

#ifndef OPGEN_AICPU_COMPLEX_H
#define OPGEN_AICPU_COMPLEX_H

#include <cmath>
#include <complex>
#include <cstdint>
#include <limits>

namespace aicpu {
namespace opgen {

using Complex64 = std::complex<float>;

using Complex128 = std::complex<double>;

// As numpy does it. The operator of std::complex calls a library to turn some NaNs into infinities. The work is in
// double, where the products of two floats are exact.
template <typename T>
inline std::complex<T> ComplexMultiply(std::complex<T> left, std::complex<T> right)
{
    const Complex128 a = left;
    const Complex128 b = right;
    return {T(a.real() * b.real() - a.imag() * b.imag()), T(a.real() * b.imag() + a.imag() * b.real())};
}

// Smith's method, as in numpy: it scales by the divisor's larger part, so no square can overflow. The work is in
// double, where the sums of two floats cannot overflow either.
template <typename T>
inline std::complex<T> ComplexDivide(std::complex<T> dividend, std::complex<T> divisor)
{
    const Complex128 a = dividend;
    const Complex128 b = divisor;
    if (b.real() == 0 && b.imag() == 0) {
        return {dividend.real() / T(0), dividend.imag() / T(0)};
    }
    if (std::abs(b.real()) >= std::abs(b.imag())) {
        const double ratio = b.imag() / b.real();
        const double scale = b.real() + b.imag() * ratio;
        return {T((a.real() + a.imag() * ratio) / scale), T((a.imag() - a.real() * ratio) / scale)};
    }
    const double ratio = b.real() / b.imag();
    const double scale = b.imag() + b.real() * ratio;
    return {T((a.real() * ratio + a.imag()) / scale), T((a.imag() * ratio - a.real()) / scale)};
}

// Small integer powers multiply, as in numpy. The work is in double, since the exponent magnifies each rounding.
template <typename T>
inline std::complex<T> ComplexPower(std::complex<T> base, std::complex<T> exponent)
{
    constexpr T kMultiplyBelow = 100;
    if (exponent == T(0)) {
        return T(1);
    }
    if (base == T(0)) {
        const T part = exponent.real() > 0 ? T(0) : std::numeric_limits<T>::quiet_NaN();
        return {part, part};
    }
    const T count = std::abs(exponent.real());
    if (exponent.imag() != 0 || count >= kMultiplyBelow || count != std::trunc(count)) {
        return std::complex<T>(std::pow(Complex128(base), Complex128(exponent)));
    }
    // numpy starts the powers 1 to 3 from the base and the others from 1, which turns an infinite base into NaN.
    const bool fromBase = exponent.real() > 0 && count <= 3;
    Complex128 square = base;
    Complex128 product = fromBase ? square : Complex128(1);
    for (int bits = static_cast<int>(count) - fromBase; bits != 0; bits >>= 1) {
        product = (bits & 1) != 0 ? ComplexMultiply(product, square) : product;
        square = ComplexMultiply(square, square);
    }
    return std::complex<T>(exponent.real() < 0 ? ComplexDivide(Complex128(1), product) : product);
}

template <typename T>
inline std::complex<T> ComplexRsqrt(std::complex<T> value)
{
    return ComplexDivide(std::complex<T>(1), std::sqrt(value));
}

// In double, since the divisor cancels near the poles.
template <typename T>
inline std::complex<T> ComplexSigmoid(std::complex<T> value)
{
    return std::complex<T>(ComplexDivide(Complex128(1), Complex128(1) + std::exp(-Complex128(value))));
}

template <typename T>
inline bool ComplexIsNan(std::complex<T> value)
{
    return std::isnan(value.real()) || std::isnan(value.imag());
}

template <typename T>
inline bool ComplexIsInf(std::complex<T> value)
{
    return std::isinf(value.real()) || std::isinf(value.imag());
}

template <typename T>
inline bool ComplexIsFinite(std::complex<T> value)
{
    return std::isfinite(value.real()) && std::isfinite(value.imag());
}

} // namespace opgen
} // namespace aicpu

#endif // OPGEN_AICPU_COMPLEX_H
