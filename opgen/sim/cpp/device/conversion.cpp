// Cast, and the widening and narrowing around every instruction on a narrow float.
#include <algorithm>
#include <cfloat>
#include <cmath>
#include <cstring>
#include <limits>

#ifdef __x86_64__
#include <immintrin.h>
#endif

#include "arithmetic.h"
#include "opgen_kernel/half_bits.h"
#include "vectorise.h"

namespace opgen::device {

namespace {

// Each converts as many leading lanes as the processor has instructions for, and returns how many.
#ifdef __x86_64__
bool HasF16c()
{
    return __builtin_cpu_supports("avx2");
} // every processor with AVX2 has it

__attribute__((target("avx,f16c"))) int64_t WidenByF16c(float* dst, const uint16_t* src, int64_t count)
{
    for (int64_t i = 0; i + 8 <= count; i += 8) {
        _mm256_storeu_ps(dst + i, _mm256_cvtph_ps(_mm_loadu_si128(reinterpret_cast<const __m128i*>(src + i))));
    }
    return count / 8 * 8;
}

__attribute__((target("avx,f16c"))) int64_t NarrowByF16c(uint16_t* dst, const float* src, int64_t count)
{
    for (int64_t i = 0; i + 8 <= count; i += 8) {
        _mm_storeu_si128(reinterpret_cast<__m128i*>(dst + i),
                         _mm256_cvtps_ph(_mm256_loadu_ps(src + i), _MM_FROUND_TO_NEAREST_INT));
    }
    return count / 8 * 8;
}

int64_t WidenNatively(float* dst, const uint16_t* src, int64_t count)
{
    return HasF16c() ? WidenByF16c(dst, src, count) : 0;
}

int64_t NarrowNatively(uint16_t* dst, const float* src, int64_t count)
{
    return HasF16c() ? NarrowByF16c(dst, src, count) : 0;
}
#else
int64_t WidenNatively(float*, const uint16_t*, int64_t)
{
    return 0;
}

int64_t NarrowNatively(uint16_t*, const float*, int64_t)
{
    return 0;
}
#endif

OPGEN_VECTORISED void WidenBfloats(float* dst, const uint16_t* src, int64_t count)
{
    ForLanes(dst, count, [=](int64_t i) { return BfloatToFloat(src[i]); });
}

OPGEN_VECTORISED void NarrowBfloats(uint16_t* dst, const float* src, int64_t count)
{
    ForLanes(dst, count, [=](int64_t i) { return FloatToBfloat(src[i]); });
}

float Float8ToFloat(Type type, uint8_t bits)
{
    if (type == Type::kFloat8E5M2) {
        return HalfToFloat(static_cast<uint16_t>(bits << 8));
    }
    return (bits & 0x7F) == 0x7F ? NAN
                                 : 256 * HalfToFloat(static_cast<uint16_t>((bits & 0x80) << 8 | (bits & 0x7F) << 7));
}

void Saturate(Type type, float* values, int64_t count)
{
    const float most = type == Type::kFloat16 ? 65504.0f : FLT_MAX;
    const float forNan = type == Type::kFloat16 ? 0.0f : NAN;
    ForLanes(values, count,
             [=](int64_t i) { return values[i] != values[i] ? forNan : std::min(std::max(values[i], -most), most); });
}

// A magnitude without its `dropped` lowest bits, of which there are 1 to 63.
uint64_t RoundOff(uint64_t magnitude, int dropped, bool negative, RoundMode mode)
{
    const uint64_t kept = magnitude >> dropped;
    const uint64_t rest = magnitude - (kept << dropped);
    const uint64_t half = uint64_t{1} << (dropped - 1);
    switch (mode) {
        case RoundMode::CAST_FLOOR:
            return kept + (rest != 0 && negative);
        case RoundMode::CAST_CEIL:
            return kept + (rest != 0 && !negative);
        case RoundMode::CAST_ROUND:
            return kept + (rest >= half);
        case RoundMode::CAST_TRUNC:
            return kept;
        case RoundMode::CAST_ODD:
            return kept | (rest != 0);
        default:
            return kept + (rest > half || (rest == half && (kept & 1) != 0));
    }
}

struct FloatFormat {
    int fractionBits;
    int bias;
    uint32_t sign;
    uint32_t overflow; // the code after the greatest finite value
    uint32_t nan;
};

FloatFormat FormatOf(Type type)
{
    switch (type) {
        case Type::kFloat16:
            return {10, 15, 0x8000, 0x7C00, 0x7E00};
        case Type::kBfloat16:
            return {7, 127, 0x8000, 0x7F80, 0x7FC0};
        case Type::kFloat8E5M2:
            return {2, 15, 0x80, 0x7C, 0x7E};
        default:
            return {3, 7, 0x80, 0x7F, 0x7F};
    }
}

uint32_t Encode(float value, const FloatFormat& format, RoundMode mode)
{
    const bool negative = std::signbit(value);
    const uint32_t sign = negative ? format.sign : 0;
    if (!std::isfinite(value)) {
        return sign | (std::isnan(value) ? format.nan : format.overflow);
    }
    const uint32_t bits = BitsOf(std::fabs(value));
    const int field = static_cast<int>(bits >> 23);
    const uint32_t significand = (bits & 0x7FFFFF) | (field == 0 ? 0 : 0x800000);
    const int exponent = std::max(field, 1) - 127 + format.bias;
    const int dropped = std::min(23 - format.fractionBits + std::max(1 - exponent, 0), 63);
    const uint64_t code = (static_cast<uint64_t>(std::max(exponent - 1, 0)) << format.fractionBits) +
                          RoundOff(significand, dropped, negative, mode);
    const bool staysFinite = mode == RoundMode::CAST_TRUNC || mode == RoundMode::CAST_ODD ||
                             mode == (negative ? RoundMode::CAST_CEIL : RoundMode::CAST_FLOOR);
    return sign | static_cast<uint32_t>(std::min<uint64_t>(code, format.overflow - staysFinite));
}

bool RoundsToEven(RoundMode mode)
{
    return mode == RoundMode::CAST_NONE || mode == RoundMode::CAST_RINT;
}

void FloatsToFloats(Type target, uint8_t* dst, float* values, RoundMode mode, int64_t count)
{
    if (target == Type::kFloat32 || (RoundsToEven(mode) && SizeOf(target) == 2)) {
        Narrow(target, dst, values, count);
        return;
    }
    if (chip.saturates) {
        Saturate(target, values, count);
    }
    const FloatFormat format = FormatOf(target);
    const auto encode = [&](int64_t i) { return Encode(values[i], format, mode); };
    if (SizeOf(target) == 2) {
        ForLanes(reinterpret_cast<uint16_t*>(dst), count, encode);
    } else {
        ForLanes(dst, count, encode);
    }
}

OPGEN_VECTORISED void RoundToIntegral(float* dst, const float* src, RoundMode mode, int64_t count)
{
    switch (mode) {
        case RoundMode::CAST_FLOOR:
            return ForLanes(dst, count, [=](int64_t i) { return std::floor(src[i]); });
        case RoundMode::CAST_CEIL:
            return ForLanes(dst, count, [=](int64_t i) { return std::ceil(src[i]); });
        case RoundMode::CAST_TRUNC:
            return ForLanes(dst, count, [=](int64_t i) { return std::trunc(src[i]); });
        case RoundMode::CAST_ROUND:
            return ForLanes(dst, count,
                            [=](int64_t i) { return std::trunc(src[i] + std::copysign(0x1.fffffep-2f, src[i])); });
        default:
            return ForLanes(dst, count, [=](int64_t i) { return std::rint(src[i]); });
    }
}

// Saturates, and gives 0 for NaN.
template <typename T>
OPGEN_INLINE T IntegralToInteger(float value)
{
    constexpr auto kLeast = static_cast<float>(std::numeric_limits<T>::min());
    const T inRange = static_cast<T>(std::fabs(value) < -kLeast ? value : 0.0f);
    const T atLeast = value <= kLeast ? std::numeric_limits<T>::min() : inRange;
    return value >= -kLeast ? std::numeric_limits<T>::max() : atLeast;
}

OPGEN_VECTORISED void IntegralsToInt32(int32_t* dst, const float* src, int64_t count)
{
    ForLanes(dst, count, [=](int64_t i) { return IntegralToInteger<int32_t>(src[i]); });
}

float IntegerToFloat(int64_t value, RoundMode mode)
{
    const uint64_t magnitude = value < 0 ? 0 - static_cast<uint64_t>(value) : static_cast<uint64_t>(value);
    const int dropped = 64 - __builtin_clzll(magnitude | 1) - FLT_MANT_DIG;
    if (dropped <= 0) {
        return static_cast<float>(value);
    }
    const auto rounded = static_cast<float>(RoundOff(magnitude, dropped, value < 0, mode) << dropped);
    return value < 0 ? -rounded : rounded;
}

// `Wide` holds every value of both types: int32_t where it can, since that vectorises.
template <typename Wide>
void ConvertChunk(Type target, uint8_t* dst, Type source, const uint8_t* src, RoundMode mode, int64_t count)
{
    alignas(64) float floats[kChunkLanes];
    alignas(64) Wide integers[kChunkLanes];
    if (IsFloat(source)) {
        RoundToIntegral(floats, Widen(source, src, floats, count), mode, count);
        if constexpr (sizeof(Wide) == 4) {
            IntegralsToInt32(integers, floats, count);
        } else {
            ForLanes(integers, count, [&](int64_t i) { return IntegralToInteger<Wide>(floats[i]); });
        }
    } else {
        WithInteger(source,
                    [&](auto zero) { std::copy_n(reinterpret_cast<const decltype(zero)*>(src), count, integers); });
    }
    if (!IsFloat(target)) {
        WithInteger(target, [&](auto zero) {
            using T = decltype(zero);
            constexpr auto kMost =
                static_cast<Wide>(std::min<uint64_t>(std::numeric_limits<T>::max(), std::numeric_limits<Wide>::max()));
            constexpr auto kLeast =
                static_cast<Wide>(std::max<int64_t>(std::numeric_limits<T>::min(), std::numeric_limits<Wide>::min()));
            ForLanes(reinterpret_cast<T*>(dst), count,
                     [&](int64_t i) { return std::min(std::max(integers[i], kLeast), kMost); });
        });
        return;
    }
    // Only 8- and 16-bit integers cast to a narrow float, and float32 holds those exactly.
    if (RoundsToEven(mode)) {
        std::copy_n(integers, count, floats);
    } else {
        ForLanes(floats, count, [&](int64_t i) { return IntegerToFloat(integers[i], mode); });
    }
    FloatsToFloats(target, dst, floats, mode, count);
}

void ConvertFloatChunk(Type target, uint8_t* dst, Type source, const uint8_t* src, RoundMode mode, int64_t count)
{
    alignas(64) float buffer[kChunkLanes];
    // A widening cast may not overlap its source, so it can write straight to dst.
    float* values = target == Type::kFloat32 ? reinterpret_cast<float*>(dst) : buffer;
    const float* widened = Widen(source, src, values, count);
    if (source == target) {
        RoundToIntegral(values, widened, mode, count);
        if (!chip.registerBased) {
            ForLanes(values, count, [=](int64_t i) { return values[i] + 0.0f; }); // loses the sign of a zero
        }
    } else if (widened != values) {
        std::memcpy(values, widened, count * sizeof(float));
    }
    FloatsToFloats(target, dst, values, mode, count);
}

bool FitsInt32(Type type)
{
    return SizeOf(type) < 8 && type != Type::kUint32;
}

} // namespace

const float* Widen(Type type, const uint8_t* src, float* buffer, int64_t count)
{
    const auto* halves = reinterpret_cast<const uint16_t*>(src);
    if (type == Type::kFloat32) {
        return reinterpret_cast<const float*>(src);
    }
    if (type == Type::kFloat16) {
        const int64_t done = WidenNatively(buffer, halves, count);
        ForLanes(buffer + done, count - done, [=](int64_t i) { return HalfToFloat(halves[done + i]); });
    } else if (type == Type::kBfloat16) {
        WidenBfloats(buffer, halves, count);
    } else {
        ForLanes(buffer, count, [=](int64_t i) { return Float8ToFloat(type, src[i]); });
    }
    return buffer;
}

void Narrow(Type type, uint8_t* dst, float* values, int64_t count)
{
    if (chip.saturates) {
        Saturate(type, values, count);
    }
    auto* halves = reinterpret_cast<uint16_t*>(dst);
    if (type == Type::kFloat16) {
        const int64_t done = NarrowNatively(halves, values, count);
        ForLanes(halves + done, count - done, [=](int64_t i) { return FloatToHalf(values[done + i]); });
    } else if (type == Type::kBfloat16) {
        NarrowBfloats(halves, values, count);
    } else if (dst != reinterpret_cast<uint8_t*>(values)) {
        std::memcpy(dst, values, count * sizeof(float));
    }
}

void Convert(Type target, uint8_t* dst, Type source, const uint8_t* src, RoundMode mode, int64_t count)
{
    auto* convert = ConvertChunk<int64_t>;
    if (IsFloat(source) && IsFloat(target)) {
        convert = ConvertFloatChunk;
    } else if (FitsInt32(target) && FitsInt32(source)) {
        convert = ConvertChunk<int32_t>;
    }
    for (int64_t lane = 0; lane < count; lane += kChunkLanes) {
        convert(target, dst + lane * SizeOf(target), source, src + lane * SizeOf(source), mode,
                std::min(kChunkLanes, count - lane));
    }
}

} // namespace opgen::device
