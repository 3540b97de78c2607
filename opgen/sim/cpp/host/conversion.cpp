#include "host/conversion.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <limits>

#include "opdev/data_type_utils.h"

namespace simhost {
namespace {
// Holds any element exactly.
struct Number {
    enum { Real, Signed, Unsigned } kind;
    uint64_t bits; // of an integer
    double real;
    double imaginary;
};

template <typename T>
struct Plain {
    using Stored = T;

    static Number Load(T value)
    {
        if constexpr (std::is_floating_point_v<T>) {
            return {Number::Real, 0, value, 0};
        } else {
            return {std::is_signed_v<T> ? Number::Signed : Number::Unsigned, static_cast<uint64_t>(value),
                    static_cast<double>(value), 0};
        }
    }

    static T Store(const Number& number)
    {
        if (number.kind != Number::Real) {
            return number.kind == Number::Signed ? static_cast<T>(static_cast<int64_t>(number.bits))
                                                 : static_cast<T>(number.bits);
        }
        if constexpr (std::is_integral_v<T>) {
            using Limits = std::numeric_limits<T>;
            if (std::isnan(number.real)) {
                return 0;
            }
            if (number.real <= static_cast<double>(Limits::min()) ||
                number.real >= static_cast<double>(Limits::max())) {
                return number.real > 0 ? Limits::max() : Limits::min();
            }
        }
        return static_cast<T>(number.real);
    }
};

struct Boolean {
    using Stored = uint8_t;
    static Number Load(uint8_t value)
    {
        return Plain<uint8_t>::Load(value != 0);
    }
    static uint8_t Store(const Number& number)
    {
        return number.real != 0 || number.imaginary != 0;
    }
};

template <typename T>
struct Complex {
    struct Stored {
        T real;
        T imaginary;
    };
    static Number Load(Stored value)
    {
        return {Number::Real, 0, value.real, value.imaginary};
    }
    static Stored Store(const Number& number)
    {
        return {Plain<T>::Store(number), static_cast<T>(number.imaginary)};
    }
};

// A binary float narrower than float32. Without infinities, only the code of all ones is a NaN.
template <typename Bits, int kFractionBits, bool kHasInfinity = true>
struct Narrow {
    using Stored = Bits;
    static constexpr uint32_t kSign = 1U << (8 * sizeof(Bits) - 1);
    static constexpr uint32_t kOne = 1U << kFractionBits;
    static constexpr uint32_t kNan = kSign - 1;
    static constexpr uint32_t kOverflow = kHasInfinity ? kSign - kOne : kNan;
    static constexpr int kLeastExponent = 2 - static_cast<int>(kSign / kOne / 2);

    static Number Load(Bits bits)
    {
        const uint32_t code = bits & ~kSign;
        const int scale = std::max<int>(code / kOne, 1) - 1;
        double magnitude = std::ldexp(code - scale * kOne, scale + kLeastExponent - kFractionBits);
        if (code >= kOverflow) {
            magnitude = kHasInfinity && code == kOverflow ? INFINITY : NAN;
        }
        return Plain<double>::Load(bits & kSign ? -magnitude : magnitude);
    }

    static Bits Store(const Number& number)
    {
        const double magnitude = std::fabs(number.real);
        uint32_t code = std::isnan(magnitude) ? kNan : kOverflow;
        if (std::isfinite(magnitude)) {
            const int exponent = std::max(std::ilogb(magnitude), kLeastExponent);
            // A fraction that rounds up to the next power of two carries into the exponent by itself.
            const double steps = std::rint(std::ldexp(magnitude, kFractionBits - exponent));
            code = std::min(kOverflow, (exponent - kLeastExponent) * kOne + static_cast<uint32_t>(steps));
        }
        return std::signbit(number.real) ? code | kSign : code;
    }
};

// A power of two with no sign: a float32's exponent field alone.
struct Exponent {
    using Stored = uint8_t;
    static constexpr int kBias = 127;
    static constexpr int kNan = 255;

    static Number Load(uint8_t code)
    {
        return Plain<double>::Load(code == kNan ? NAN : std::ldexp(1.0, code - kBias));
    }

    static uint8_t Store(const Number& number)
    {
        if (!(number.real >= 0)) {
            return kNan;
        }
        // CANN rounds up from 1.5 times a power of two, and saturates.
        const int exponent = std::clamp(std::ilogb(number.real / 0.75), -kBias, kBias);
        return static_cast<uint8_t>(exponent + kBias);
    }
};

struct Codec {
    ge::DataType type;
    Number (*load)(const uint8_t* element);
    void (*store)(const Number& number, uint8_t* element);
};

template <typename Element>
constexpr Codec CodecOf(ge::DataType type)
{
    return {type,
            [](const uint8_t* element) {
                typename Element::Stored value;
                memcpy(&value, element, sizeof(value));
                return Element::Load(value);
            },
            [](const Number& number, uint8_t* element) {
                const auto value = Element::Store(number);
                memcpy(element, &value, sizeof(value));
            }};
}

constexpr Codec kCodecs[] = {
    CodecOf<Boolean>(ge::DT_BOOL),
    CodecOf<Plain<int8_t>>(ge::DT_INT8),
    CodecOf<Plain<int16_t>>(ge::DT_INT16),
    CodecOf<Plain<int32_t>>(ge::DT_INT32),
    CodecOf<Plain<int64_t>>(ge::DT_INT64),
    CodecOf<Plain<uint8_t>>(ge::DT_UINT8),
    CodecOf<Plain<uint16_t>>(ge::DT_UINT16),
    CodecOf<Plain<uint32_t>>(ge::DT_UINT32),
    CodecOf<Plain<uint64_t>>(ge::DT_UINT64),
    CodecOf<Narrow<uint16_t, 10>>(ge::DT_FLOAT16),
    CodecOf<Narrow<uint16_t, 7>>(ge::DT_BF16),
    CodecOf<Plain<float>>(ge::DT_FLOAT),
    CodecOf<Plain<double>>(ge::DT_DOUBLE),
    CodecOf<Complex<float>>(ge::DT_COMPLEX64),
    CodecOf<Complex<double>>(ge::DT_COMPLEX128),
    CodecOf<Narrow<uint8_t, 2>>(ge::DT_FLOAT8_E5M2),
    CodecOf<Narrow<uint8_t, 3, false>>(ge::DT_FLOAT8_E4M3FN),
    CodecOf<Exponent>(ge::DT_FLOAT8_E8M0),
};

const Codec* FindCodec(ge::DataType type)
{
    for (const Codec& codec : kCodecs) {
        if (codec.type == type) {
            return &codec;
        }
    }
    return nullptr;
}
} // namespace

bool IsConvertible(ge::DataType dataType)
{
    return FindCodec(dataType) != nullptr;
}

void Convert(const void* source, ge::DataType from, void* target, ge::DataType to, uint64_t count)
{
    const auto load = FindCodec(from)->load;
    const auto store = FindCodec(to)->store;
    const size_t sourceSize = op::TypeSize(from);
    const size_t targetSize = op::TypeSize(to);
    for (uint64_t index = 0; index < count; ++index) {
        store(load(static_cast<const uint8_t*>(source) + index * sourceSize),
              static_cast<uint8_t*>(target) + index * targetSize);
    }
}
} // namespace simhost
