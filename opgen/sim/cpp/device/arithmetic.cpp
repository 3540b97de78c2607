#include "arithmetic.h"

#include <cfloat>
#include <cmath>
#include <cstring>
#include <vector>

#include "opgen_kernel/half_bits.h"

namespace opgen::device {
namespace {

template <typename T, typename Function>
void Each(T* dst, const T* a, const T* b, bool isScalar, int64_t count, Function function)
{
    if (isScalar) {
        const T scalar = b == nullptr ? T() : *b;
        for (int64_t i = 0; i < count; ++i) {
            dst[i] = function(a[i], scalar);
        }
    } else {
        for (int64_t i = 0; i < count; ++i) {
            dst[i] = function(a[i], b[i]);
        }
    }
}

// One of the two floats beside the true value, chosen by a hash of the operand.
float Noisy(double exact, float operand)
{
    const auto nearest = static_cast<float>(exact);
    const bool takesOther = (BitsOf(operand) * 0x9E3779B1U >> 31) != 0;
    if (!takesOther || nearest == exact || !(std::fabs(nearest) < FLT_MAX) || nearest == 0) {
        return nearest;
    }
    return FloatOf(BitsOf(nearest) + (std::fabs(exact) > std::fabs(nearest) ? 1 : -1));
}

float Flushed(float value)
{
    return chip.flushesSubnormals && std::fabs(value) < FLT_MIN ? std::copysign(0.0f, value) : value;
}

float Approximate(float value)
{
    return std::isnan(value) ? value : FloatOf(BitsOf(value) & 0xFFFF8000U);
}

float Greater(float a, float b)
{
    return a == b ? FloatOf(BitsOf(a) & BitsOf(b)) : a > b || a != a ? a : b;
}

void MapFloats(Op op, float* dst, const float* a, const float* b, bool isScalar, int64_t count)
{
    const auto each = [&](auto function) { Each(dst, a, b, isScalar, count, function); };
    switch (op) {
        case Op::kAdd:
        case Op::kAdds:
            return each([](float x, float y) { return x + y; });
        case Op::kSub:
            return each([](float x, float y) { return x - y; });
        case Op::kMul:
        case Op::kMuls:
            return each([](float x, float y) { return x * y; });
        case Op::kMax:
        case Op::kMaxs:
            return each([](float x, float y) { return Greater(x, y); });
        case Op::kMin:
        case Op::kMins:
            return each([](float x, float y) { return -Greater(-x, -y); });
        case Op::kAbs:
            return each([](float x, float) { return std::fabs(x); });
        case Op::kRelu:
            return each([](float x, float) { return Greater(x, 0.0f); });
        case Op::kLeakyRelu:
            return each([](float x, float y) { return x < 0 ? x * y : x; });
        case Op::kExp:
            return each([](float x, float) { return Flushed(Noisy(std::exp(double{x}), x)); });
        case Op::kLn:
            return each([](float x, float) { return Noisy(std::log(double{Flushed(x)}), x); });
        case Op::kReciprocal:
            return each([](float x, float) { return Flushed(Approximate(1 / Flushed(x))); });
        case Op::kRsqrt:
            return each([](float x, float) { return Approximate(1 / std::sqrt(Flushed(x))); });
        case Op::kSqrt:
            return chip.inexactDivision ? each([](float x, float) { return Noisy(std::sqrt(double{Flushed(x)}), x); })
                                        : each([](float x, float) { return std::sqrt(x); });
        default:
            return chip.inexactDivision
                       ? each([](float x, float y) { return Flushed(Noisy(double{Flushed(x)} / Flushed(y), x + y)); })
                       : each([](float x, float y) { return x / y; });
    }
}

template <typename T>
void MapIntegers(Op op, T* dst, const T* a, const T* b, bool isScalar, int64_t count)
{
    using Bits = std::conditional_t<sizeof(T) == 8, uint64_t, uint32_t>;
    constexpr Bits kWidth = 8 * sizeof(T);
    const auto each = [&](auto function) { Each(dst, a, b, isScalar, count, function); };
    switch (op) {
        case Op::kAdd:
        case Op::kAdds:
            return each([](Bits x, Bits y) -> T { return x + y; });
        case Op::kSub:
            return each([](Bits x, Bits y) -> T { return x - y; });
        case Op::kMul:
        case Op::kMuls:
            return each([](Bits x, Bits y) -> T { return x * y; });
        case Op::kMax:
        case Op::kMaxs:
            return each([](T x, T y) { return x > y ? x : y; });
        case Op::kMin:
        case Op::kMins:
            return each([](T x, T y) { return x < y ? x : y; });
        case Op::kAbs:
            return each([](T x, T) -> T { return x > 0 ? x : -Bits(x); });
        case Op::kRelu:
            return each([](T x, T) -> T { return x > 0 ? x : 0; });
        case Op::kAnd:
            return each([](T x, T y) -> T { return x & y; });
        case Op::kOr:
            return each([](T x, T y) -> T { return x | y; });
        case Op::kNot:
            return each([](T x, T) -> T { return ~x; });
        case Op::kShiftLeft:
            return each([](Bits x, Bits y) -> T { return y < kWidth ? x << y : 0; });
        case Op::kShiftRight:
            return each([](T x, Bits y) -> T { return y < kWidth ? x >> y : x >> (kWidth - 1) >> 1; });
        default:
            return each([](T x, T y) -> T { return y == 0 ? 0 : x / y; });
    }
}

const float* AsFloats(std::vector<float>& storage, Type type, const void* values, int64_t count)
{
    if (type == Type::kFloat32 || values == nullptr) {
        return static_cast<const float*>(values);
    }
    storage.resize(count);
    CastValues(Type::kFloat32, type, RoundMode::CAST_NONE, storage.data(), values, count);
    return storage.data();
}

template <typename T>
void CompareAll(CMPMODE mode, uint8_t* bitmap, const T* a, const T* b, bool isScalar, int64_t count)
{
    static std::vector<T> truths;
    truths.resize(count);
    const auto each = [&](auto function) { Each(truths.data(), a, b, isScalar, count, function); };
    switch (mode) {
        case CMPMODE::LT:
            each([](T x, T y) -> T { return x < y; });
            break;
        case CMPMODE::GT:
            each([](T x, T y) -> T { return x > y; });
            break;
        case CMPMODE::LE:
            each([](T x, T y) -> T { return x <= y; });
            break;
        case CMPMODE::GE:
            each([](T x, T y) -> T { return x >= y; });
            break;
        case CMPMODE::EQ:
            each([](T x, T y) -> T { return x == y; });
            break;
        default:
            chip.nanIsUnequal ? each([](T x, T y) -> T { return x != y; })
                              : each([](T x, T y) -> T { return (x < y) | (x > y); });
    }
    for (int64_t byte = 0; byte < count / 8; ++byte) {
        uint8_t bits = 0;
        for (int bit = 0; bit < 8; ++bit) {
            bits |= (truths[8 * byte + bit] != 0) << bit;
        }
        bitmap[byte] = bits;
    }
}

std::vector<float> first;
std::vector<float> second;

} // namespace

void MapValues(Op op, Type type, void* dst, const void* a, const void* b, bool isScalar, int64_t count)
{
    if (!IsFloat(type)) {
        return WithIntegerType(type, [&](auto zero) {
            using T = decltype(zero);
            MapIntegers(op, static_cast<T*>(dst), static_cast<const T*>(a), static_cast<const T*>(b), isScalar, count);
        });
    }
    const float* x = AsFloats(first, type, a, count);
    float* results = type == Type::kFloat32 ? static_cast<float*>(dst) : first.data();
    MapFloats(op, results, x, AsFloats(second, type, b, isScalar ? 1 : count), isScalar, count);
    if (type != Type::kFloat32) {
        CastValues(type, Type::kFloat32, RoundMode::CAST_RINT, dst, results, count);
    } else if (chip.saturates) {
        Each<float>(results, results, nullptr, true, count,
                    [](float value, float) { return std::isinf(value) ? std::copysign(FLT_MAX, value) : value; });
    }
}

void CompareValues(CMPMODE mode, Type type, uint8_t* bitmap, const void* a, const void* b, bool isScalar, int64_t count)
{
    if (IsFloat(type)) {
        return CompareAll(mode, bitmap, AsFloats(first, type, a, count),
                          AsFloats(second, type, b, isScalar ? 1 : count), isScalar, count);
    }
    WithIntegerType(type, [&](auto zero) {
        using T = decltype(zero);
        CompareAll(mode, bitmap, static_cast<const T*>(a), static_cast<const T*>(b), isScalar, count);
    });
}

} // namespace opgen::device
