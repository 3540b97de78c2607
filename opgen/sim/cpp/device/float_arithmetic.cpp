// float32 instructions. Those that the vendor bounds at 1 ULP are computed in double, and then rounded up or down
// by a hash of the input, so that no kernel can come to rely on correct rounding.
#include <cfloat>
#include <cmath>

#include "arithmetic.h"
#include "opgen_kernel/half_bits.h"
#include "vectorise.h"

namespace opgen::device {

namespace {

constexpr double kLn2 = 0.6931471805599453;

OPGEN_INLINE uint64_t BitsOfDouble(double value)
{
    return __builtin_bit_cast(uint64_t, value);
}

OPGEN_INLINE double DoubleOf(uint64_t bits)
{
    return __builtin_bit_cast(double, bits);
}

// Spread evenly over 63/64 of the range of `bits` signed bits. The rest is left for the error of the double.
OPGEN_INLINE int32_t Noise(uint32_t key, int bits)
{
    key *= 0x9E3779B1U;
    key = (key ^ key >> 15) * 0x85EBCA6BU;
    const int32_t noise = static_cast<int32_t>(key) >> (32 - bits);
    return noise - (noise >> 6);
}

OPGEN_INLINE bool IsOrdinary(float value)
{
    const float magnitude = std::fabs(value);
    return (magnitude > 0.0f) & (magnitude < FLT_MAX);
}

// One of the two floats beside the value, which is the value itself if it is a float.
OPGEN_INLINE float RoundEitherWay(double value, uint32_t key)
{
    const auto nearest = static_cast<float>(value);
    const auto shifted = static_cast<float>(
        DoubleOf(BitsOfDouble(value) + static_cast<uint64_t>(int64_t{Noise(key, DBL_MANT_DIG - FLT_MANT_DIG)})));
    return IsOrdinary(nearest) ? shifted : nearest;
}

OPGEN_INLINE float NoisyExp(float x)
{
    constexpr double kShifter = 0x1.8p52; // adding it leaves the nearest integer in the low bits
    const float atLeast = x < -110.0f ? -110.0f : x;
    const double clamped = atLeast > 90.0f ? 90.0f : atLeast;
    const double shifted = clamped * (1 / kLn2) + kShifter;
    const double r = clamped - (shifted - kShifter) * kLn2;
    const double r2 = r * r;
    const double low = (1 + r) + r2 * (1.0 / 2 + r * (1.0 / 6));
    const double high = (1.0 / 24 + r * (1.0 / 120)) + r2 * (1.0 / 720 + r * (1.0 / 5040) + r2 * (1.0 / 40320));
    const double power = DoubleOf((BitsOfDouble(shifted) + 1023) << 52);
    return RoundEitherWay((low + r2 * r2 * high) * power, BitsOf(x));
}

OPGEN_INLINE float NoisyLn(float x)
{
    // Splits x into a power of two and a factor between the square roots of 1/2 and 2.
    constexpr uint64_t kRootHalf = 0x3FE6A09E667F3BCD;
    const uint64_t bits = BitsOfDouble(x) + (BitsOfDouble(1) - kRootHalf);
    const double exponent = DoubleOf(bits >> 52 | BitsOfDouble(0x1p52)) - (0x1p52 + 1023);
    const double factor = DoubleOf((bits & 0xFFFFFFFFFFFFF) + kRootHalf);
    const double s = (factor - 1) / (factor + 1);
    const double z = s * s;
    const double series =
        (2 + z * (2.0 / 3)) + z * z * ((2.0 / 5 + z * (2.0 / 7)) + z * z * (2.0 / 9 + z * (2.0 / 11)));
    const float ordinary = RoundEitherWay(exponent * kLn2 + s * series, BitsOf(x));
    const float notPositive = x == 0.0f ? -INFINITY : NAN;
    const float positive = x == INFINITY ? x : ordinary;
    return x > 0.0f ? positive : notPositive;
}

// Keeps nine bits and errs downwards, so that not even the reciprocal of 1 is exact.
OPGEN_INLINE float Approximate(float value)
{
    const float magnitude = std::fabs(value);
    const bool normal = (magnitude > FLT_MIN) & (magnitude <= FLT_MAX);
    return normal ? FloatOf((BitsOf(value) - 1) & ~0x3FFFU) : value;
}

// NaN propagates, and +0 is above -0.
OPGEN_INLINE float Greater(float a, float b)
{
    const float chosen = ((a > b) | (a != a)) ? a : b;
    return a == b ? FloatOf(BitsOf(a) & BitsOf(b)) : chosen;
}

OPGEN_VECTORISED void ComputeFloatLanes(Op op, float* dst, const float* a, const float* b, int64_t count)
{
    switch (op) {
        case Op::kAdd:
            return ForLanes(dst, count, [=](int64_t i) { return a[i] + b[i]; });
        case Op::kSub:
            return ForLanes(dst, count, [=](int64_t i) { return a[i] - b[i]; });
        case Op::kMul:
            return ForLanes(dst, count, [=](int64_t i) { return a[i] * b[i]; });
        case Op::kMax:
            return ForLanes(dst, count, [=](int64_t i) { return Greater(a[i], b[i]); });
        case Op::kMin:
            return ForLanes(dst, count, [=](int64_t i) { return -Greater(-a[i], -b[i]); });
        case Op::kLeakyRelu:
            return ForLanes(dst, count, [=](int64_t i) { return a[i] * (a[i] < 0.0f ? b[0] : 1.0f); });
        case Op::kAbs:
            return ForLanes(dst, count, [=](int64_t i) { return std::fabs(a[i]); });
        case Op::kRelu:
            return ForLanes(dst, count, [=](int64_t i) { return a[i] <= 0.0f ? 0.0f : a[i]; });
        case Op::kReciprocal:
            return ForLanes(dst, count, [=](int64_t i) { return Approximate(1.0f / a[i]); });
        case Op::kRsqrt:
            return ForLanes(dst, count, [=](int64_t i) { return Approximate(1.0f / std::sqrt(a[i])); });
        case Op::kDiv:
            return ForLanes(dst, count, [=](int64_t i) { return a[i] / b[i]; });
        default:
            return ForLanes(dst, count, [=](int64_t i) { return std::sqrt(a[i]); });
    }
}

// Plain loops, since a compiler need not inline a lambda of this size.
OPGEN_VECTORISED void ComputeNoisyLanes(Op op, float* dst, const float* a, const float* b, int64_t count)
{
    if (op == Op::kExp) {
        for (int64_t i = 0; i < count; ++i) {
            dst[i] = NoisyExp(a[i]);
        }
    } else if (op == Op::kLn) {
        for (int64_t i = 0; i < count; ++i) {
            dst[i] = NoisyLn(a[i]);
        }
    } else if (op == Op::kSqrt) {
        for (int64_t i = 0; i < count; ++i) {
            dst[i] = RoundEitherWay(std::sqrt(double{a[i]}), BitsOf(a[i]));
        }
    } else {
        for (int64_t i = 0; i < count; ++i) {
            dst[i] = RoundEitherWay(double{a[i]} / b[i], BitsOf(a[i]) * 31 + BitsOf(b[i]));
        }
    }
}

OPGEN_VECTORISED void FlushBelow(float least, float* dst, const float* src, int64_t count)
{
    ForLanes(dst, count, [=](int64_t i) { return std::fabs(src[i]) < least ? std::copysign(0.0f, src[i]) : src[i]; });
}

} // namespace

void ComputeFloats(Op op, float* dst, const float* left, const float* right, int64_t count)
{
    if (op == Op::kExp || op == Op::kLn || (chip.inexactDivision && (op == Op::kDiv || op == Op::kSqrt))) {
        ComputeNoisyLanes(op, dst, left, right, count);
    } else {
        ComputeFloatLanes(op, dst, left, right, count);
    }
}

void FlushSubnormals(Type type, float* dst, const float* src, int64_t count)
{
    FlushBelow(type == Type::kFloat16 ? 0x1p-14f : FLT_MIN, dst, src, count);
}

void PerturbForHalf(float* values, int64_t count)
{
    constexpr int kHalfDigits = 11;
    ForLanes(values, count, [=](int64_t i) {
        const uint32_t bits = BitsOf(values[i]);
        const float magnitude = std::fabs(values[i]);
        const bool inRange = (magnitude > FLT_MIN) & (magnitude < 65504.0f);
        return FloatOf(inRange ? bits + static_cast<uint32_t>(Noise(bits, FLT_MANT_DIG - kHalfDigits)) : bits);
    });
}

} // namespace opgen::device
