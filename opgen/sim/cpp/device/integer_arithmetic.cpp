// Integer instructions, which wrap.
#include <algorithm>
#include <type_traits>

#include "arithmetic.h"
#include "vectorise.h"

namespace opgen::device {

namespace {

// A type in which arithmetic on T wraps, with no promotion to a signed int.
template <typename T>
using Wrapping = std::conditional_t<sizeof(T) == 8, uint64_t, uint32_t>;

template <typename T>
T Quotient(T a, T b)
{
    if (b == 0) {
        return static_cast<T>(-1);
    }
    const bool negates = std::is_signed_v<T> && b == static_cast<T>(-1);
    return static_cast<T>(negates ? 0 - static_cast<Wrapping<T>>(a) : a / b);
}

// A shift by the whole width or more pushes every bit out.
template <typename T>
OPGEN_INLINE void Shift(Op op, T* dst, const T* a, uint64_t distance, int64_t count)
{
    constexpr uint64_t kWidth = 8 * sizeof(T);
    const auto bits = static_cast<int>(std::min(distance, kWidth - 1));
    if (distance >= kWidth && (op == Op::kShiftLeft || std::is_unsigned_v<T>)) {
        std::fill_n(dst, count, 0);
    } else if (op == Op::kShiftLeft) {
        ForLanes(dst, count, [=](int64_t i) { return static_cast<Wrapping<T>>(a[i]) << bits; });
    } else {
        ForLanes(dst, count, [=](int64_t i) { return a[i] >> bits; });
    }
}

template <typename T>
OPGEN_INLINE void ComputeAs(Op op, uint8_t* dstBytes, const uint8_t* left, const uint8_t* right, int64_t count)
{
    using W = Wrapping<T>;
    T* dst = reinterpret_cast<T*>(dstBytes);
    const T* a = reinterpret_cast<const T*>(left);
    const T* b = reinterpret_cast<const T*>(right);
    switch (op) {
        case Op::kAdd:
            return ForLanes(dst, count, [=](int64_t i) { return static_cast<W>(a[i]) + b[i]; });
        case Op::kSub:
            return ForLanes(dst, count, [=](int64_t i) { return static_cast<W>(a[i]) - b[i]; });
        case Op::kMul:
            return ForLanes(dst, count, [=](int64_t i) { return static_cast<W>(a[i]) * b[i]; });
        case Op::kDiv:
            return ForLanes(dst, count, [=](int64_t i) { return Quotient(a[i], b[i]); });
        case Op::kMax:
            return ForLanes(dst, count, [=](int64_t i) { return std::max(a[i], b[i]); });
        case Op::kMin:
            return ForLanes(dst, count, [=](int64_t i) { return std::min(a[i], b[i]); });
        case Op::kRelu:
            return ForLanes(dst, count, [=](int64_t i) { return std::max(a[i], T()); });
        case Op::kAbs:
            return ForLanes(dst, count,
                            [=](int64_t i) { return a[i] > 0 ? static_cast<W>(a[i]) : 0 - static_cast<W>(a[i]); });
        default:
            return Shift(op, dst, a, static_cast<uint64_t>(b[0]), count);
    }
}

OPGEN_VECTORISED void ComputeInt32(Op op, uint8_t* dst, const uint8_t* left, const uint8_t* right, int64_t count)
{
    ComputeAs<int32_t>(op, dst, left, right, count);
}

} // namespace

void ComputeIntegers(Op op, Type type, uint8_t* dst, const uint8_t* left, const uint8_t* right, int64_t count)
{
    if (op == Op::kAnd) {
        ForLanes(dst, count, [=](int64_t i) { return left[i] & right[i]; });
    } else if (op == Op::kOr) {
        ForLanes(dst, count, [=](int64_t i) { return left[i] | right[i]; });
    } else if (op == Op::kNot) {
        ForLanes(dst, count, [=](int64_t i) { return ~left[i]; });
    } else {
        WithInteger(type, [=](auto zero) {
            if constexpr (std::is_same_v<decltype(zero), int32_t>) {
                ComputeInt32(op, dst, left, right, count);
            } else {
                ComputeAs<decltype(zero)>(op, dst, left, right, count);
            }
        });
    }
}

} // namespace opgen::device
