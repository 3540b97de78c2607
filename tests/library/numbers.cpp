// The host and the AI CPU have each their own code for the formula's number rules. They must agree, and never trap.
#include <initializer_list>

#include "expect.h"
#include "op_host/host_numbers.h"
#include "op_kernel_aicpu/aicpu_complex.h"
#include "op_kernel_aicpu/aicpu_functions.h"

namespace cpu = aicpu::opgen;

static const double kInfinity = cpu::Infinity<double>();
static const double kNan = cpu::NotANumber<double>();

static bool Same(double a, double b)
{
    return std::isnan(a) ? std::isnan(b) : a == b && std::signbit(a) == std::signbit(b);
}

static void TestIntegers()
{
    const int64_t edges[] = {INT64_MIN, INT64_MIN + 1, -64, -7, -2, -1, 0, 1, 2, 7, 63, 64, INT64_MAX};
    for (const int64_t a : edges) {
        for (const int64_t b : edges) {
            const int64_t quotient = cpu::IntegerFloorDivide(a, b);
            const int64_t rest = cpu::IntegerRemainder(a, b);
            EXPECT(quotient == opcall::FloorDivide(a, b) && rest == opcall::FloorModulo(a, b));
            EXPECT(b == 0 ? quotient == 0 && rest == 0
                          : cpu::WrappingAdd(cpu::WrappingMultiply(quotient, b), rest) == a);
            EXPECT(rest == 0 || (rest < 0) == (b < 0));
            EXPECT(cpu::IntegerPower(a, b) == opcall::Power(a, b));
            EXPECT(cpu::ShiftLeft(a, b) == opcall::ShiftLeft(a, b) &&
                   cpu::ShiftRight(a, b) == opcall::ShiftRight(a, b));
        }
    }
    EXPECT(opcall::Power(-3, 3) == -27 && opcall::Power(-1, -3) == -1 && opcall::Power(2, -1) == 0);
    EXPECT(opcall::PowerOverflows(2, 63) && !opcall::PowerOverflows(-2, 63) && !opcall::PowerOverflows(1, INT64_MAX));
    EXPECT(opcall::ShiftOverflows(1, 63) && !opcall::ShiftOverflows(-1, 63) && opcall::ShiftRight(-5, 64) == -1);
    EXPECT(cpu::WrappingMultiply<uint16_t>(65535, 65535) == 1 && cpu::WrappingAbs<int8_t>(-128) == -128);
}

static void TestFloats()
{
    const double edges[] = {-kInfinity, -1e30, -2.5, -0.0, 0.0, 0.1, 1.0, 255.9, 9.3e18, kInfinity, kNan};
    for (const double a : edges) {
        EXPECT(cpu::Convert<int64_t>(a) == opcall::Saturate<int64_t>(a));
        EXPECT(cpu::Convert<uint8_t>(a) == opcall::Saturate<uint8_t>(a));
        for (const double b : edges) {
            EXPECT(Same(cpu::FloatFloorDivide(a, b), opcall::FloatFloorDivide(a, b)));
            EXPECT(Same(cpu::FloatRemainder(a, b), opcall::FloatFloorModulo(a, b)));
            EXPECT(Same(cpu::FloatMinimum(a, b), opcall::FloatMinimum(a, b)));
        }
    }
    EXPECT(cpu::FloatFloorDivide(1.0, 0.1) == 9.0 && std::isnan(cpu::FloatMaximum(1.0, kNan)));
    EXPECT(cpu::Convert<int32_t>(-2.9) == -2 && cpu::Convert<int32_t>(3e9F) == INT32_MAX &&
           cpu::Convert<int>(kNan) == 0);
}

// Every code, and the values at and beside the tie between it and the next.
template <typename Narrow>
static void TestRounding(uint32_t codes, float (*onHost)(double))
{
    for (uint32_t code = 0; code < codes; ++code) {
        Narrow low, high;
        low.bits = static_cast<decltype(low.bits)>(code);
        high.bits = static_cast<decltype(low.bits)>(code + 1);
        EXPECT(Narrow::FromFloat(low.ToFloat()).bits == low.bits);
        const double tie = (static_cast<double>(low.ToFloat()) + high.ToFloat()) / 2;
        for (const double value : {tie, std::nextafter(tie, 0.0), std::nextafter(tie, 2 * tie), 1.5 * low.ToFloat()}) {
            EXPECT(Same(cpu::Convert<Narrow>(value).ToFloat(), onHost(value)));
        }
    }
}

static void TestComplex()
{
    using cpu::Complex64;
    const Complex64 large(3e38F, 3e38F);
    EXPECT(cpu::ComplexDivide(large, large) == Complex64(1, 0));
    EXPECT(cpu::ComplexPower(Complex64(1, 1), Complex64(4)) == Complex64(-4, 0));
    EXPECT(cpu::ComplexPower(Complex64(0, 2), Complex64(-1)) == Complex64(0, -0.5F));
    EXPECT(cpu::ComplexIsNan(cpu::ComplexPower(Complex64(0), Complex64(-1))));
}

int main()
{
    TestIntegers();
    TestFloats();
    EXPECT(cpu::Convert<cpu::Float16>(1.0).bits == 0x3C00 && cpu::Convert<cpu::Float8E4M3>(1e9).ToFloat() == 448);
    TestRounding<cpu::Float16>(1 << 16, opcall::RoundToFloat16);
    TestRounding<cpu::BFloat16>(1 << 16, opcall::RoundToBfloat16);
    TestRounding<cpu::Float8E5M2>(1 << 8, opcall::RoundToFloat8E5M2);
    TestRounding<cpu::Float8E4M3>(1 << 8, opcall::RoundToFloat8E4M3Fn);
    TestComplex();
    return Failures();
}
