// What a lowered formula needs beside AscendC's own instructions.

#ifndef OPGEN_VECTOR_OPS_H
#define OPGEN_VECTOR_OPS_H

#include "kernel_operator.h"
#include "opgen_platform.h"

namespace opgen {
using namespace AscendC;

template <typename To, typename From>
__aicore__ inline LocalTensor<To> As(const LocalTensor<From>& tensor)
{
    return tensor.template ReinterpretCast<To>();
}

// Whether T is one of the choices.
template <typename T, typename... Choices>
constexpr bool IS = (IsSameType<T, Choices>::value || ...);

// Elements that are only moved. Device code may not compute in double, and has a complex type only on the 950.
struct Float64 {
    int64_t bits;
};
struct Complex64 {
    int64_t bits;
};
struct Complex128 {
    __aicore__ inline Complex128(int64_t real = 0, int64_t imaginary = 0) : realBits(real), imaginaryBits(imaginary) {}

    int64_t realBits;
    int64_t imaginaryBits;
};

// Most instructions lack these types, so their bits travel in a signed type. A Complex128 takes two lanes.
template <typename T>
struct LaneOf {
    using Type = T;
};
template <>
struct LaneOf<bool> {
    using Type = int8_t;
};
template <>
struct LaneOf<uint16_t> {
    using Type = int16_t;
};
template <>
struct LaneOf<uint32_t> {
    using Type = int32_t;
};
template <>
struct LaneOf<Float64> {
    using Type = int64_t;
};
template <>
struct LaneOf<Complex64> {
    using Type = int64_t;
};
template <>
struct LaneOf<Complex128> {
    using Type = int64_t;
};
template <typename T>
using Lane = typename LaneOf<T>::Type;

template <typename To, typename From>
__aicore__ inline To BitCast(From value)
{
    union {
        From from;
        To to;
    } bits{value};
    return bits.to;
}

__aicore__ inline float Infinity()
{
    return BitCast<float>(0x7F800000U);
}

__aicore__ inline float NotANumber()
{
    return BitCast<float>(0x7FC00000U);
}

// One element of GM, through the scalar unit.
template <typename Scalar, typename T>
__aicore__ inline Scalar ReadUniform(GM_ADDR address)
{
    GlobalTensor<T> gm;
    gm.SetGlobalBuffer(reinterpret_cast<__gm__ T*>(address));
    return static_cast<Scalar>(gm.GetValue(0));
}

#if __CCE_AICORE__ == 310
// The scalar unit has no conversion from the 8-bit floats.
template <typename T>
__aicore__ inline float Float8Value(int32_t code)
{
    constexpr int32_t FRACTION_BITS = IS<T, fp8_e4m3fn_t> ? 3 : IS<T, fp8_e5m2_t> ? 2 : 0;
    constexpr int32_t BIAS = IS<T, fp8_e4m3fn_t> ? 7 : IS<T, fp8_e5m2_t> ? 15 : 127;
    constexpr int32_t SIZE_MASK = IS<T, fp8_e8m0_t> ? 0xFF : 0x7F;
    constexpr int32_t LARGEST = IS<T, fp8_e5m2_t> ? 0x7B : SIZE_MASK - 1;
    const int32_t bits = code & SIZE_MASK;
    float size = BitCast<float>((bits + ((127 - BIAS) << FRACTION_BITS)) << (23 - FRACTION_BITS));
    if (bits > LARGEST) {
        size = IS<T, fp8_e5m2_t> && bits == LARGEST + 1 ? Infinity() : NotANumber();
    } else if (IS<T, fp8_e8m0_t> && bits == 0) {
        size = BitCast<float>(1 << 22); // 2^-127
    } else if (bits >> FRACTION_BITS == 0) {
        size = static_cast<float>(bits) * BitCast<float>((128 - BIAS - FRACTION_BITS) << 23);
    }
    return code == bits ? size : -size;
}
#endif

// The value of a one-element tensor. The scalar unit computes in float and in signed integers of 32 bits or more.
template <typename T>
__aicore__ inline auto ReadScalar(GM_ADDR address)
{
    if constexpr (IS<T, bool>) {
        return ReadUniform<int32_t, int8_t>(address) != 0;
    } else if constexpr (IS<T, half, float>) {
        return ReadUniform<float, T>(address);
    } else if constexpr (IS<T, int8_t, uint8_t, int16_t, uint16_t, int32_t, uint32_t>) {
        return ReadUniform<int32_t, T>(address);
    } else if constexpr (IS<T, int64_t, uint64_t, Float64, Complex64>) {
        return ReadUniform<Lane<T>, Lane<T>>(address);
    } else if constexpr (IS<T, Complex128>) {
        return T(ReadUniform<int64_t, int64_t>(address), ReadUniform<int64_t, int64_t>(address + sizeof(int64_t)));
#if __CCE_AICORE__ == 310
    } else if constexpr (sizeof(T) == 1) {
        return Float8Value<T>(ReadUniform<int32_t, uint8_t>(address));
#endif
    } else {
        // bfloat16, which has no conversion, is the upper half of a float.
        return BitCast<float>(ReadUniform<uint32_t, uint16_t>(address) << 16);
    }
}

template <typename T>
using ScalarOf = decltype(ReadScalar<T>(nullptr));

// An aclScalar is never rounded to a narrow float: it arrives as a float.
template <typename T, bool IS_FLOAT = IS<ScalarOf<T>, float>>
struct WidenedOf {
    using Type = T;
};
template <typename T>
struct WidenedOf<T, true> {
    using Type = float;
};
template <typename T>
using Widened = typename WidenedOf<T>::Type;

// Numbered buffers for intermediate values: slots of one tile, and masks of one bit for each lane of a tile.
class Scratch {
public:
    __aicore__ inline void Init(const LocalTensor<uint8_t>& slots, uint32_t slotBytes,
                                const LocalTensor<uint8_t>& masks, uint32_t maskBytes)
    {
        slots_ = slots;
        masks_ = masks;
        slotBytes_ = slotBytes;
        maskBytes_ = maskBytes;
    }

    template <typename T>
    __aicore__ inline LocalTensor<T> Slot(uint32_t index) const
    {
        return As<T>(slots_[(firstSlot_ + index) * slotBytes_]);
    }

    __aicore__ inline LocalTensor<uint8_t> Mask(uint32_t index) const
    {
        return masks_[(firstMask_ + index) * maskBytes_];
    }

    // What is left for a routine while its caller uses this many.
    __aicore__ inline Scratch Above(uint32_t slots, uint32_t masks) const
    {
        Scratch rest = *this;
        rest.firstSlot_ += slots;
        rest.firstMask_ += masks;
        return rest;
    }

private:
    LocalTensor<uint8_t> slots_;
    LocalTensor<uint8_t> masks_;
    uint32_t slotBytes_ = 0;
    uint32_t maskBytes_ = 0;
    uint32_t firstSlot_ = 0;
    uint32_t firstMask_ = 0;
};

// A comparison skips a last partial repeat, so it is given whole ones. The extra lanes are never stored.
__aicore__ inline uint32_t WholeRepeats(uint32_t count)
{
    constexpr uint32_t HALF_LANES_PER_REPEAT = 128;
    return RoundUp(count, HALF_LANES_PER_REPEAT);
}

// Sets the lanes from `begin` to `end`, and as many after each further `pitch`, which is whole blocks.
__aicore__ inline void ClearLanes(const LocalTensor<float>& tile, uint32_t begin, uint32_t end, uint32_t times = 1,
                                  uint32_t pitch = 0, float value = 0.0f)
{
    constexpr uint32_t LANES_PER_BLOCK = 8;
    constexpr uint32_t LANES_PER_REPEAT = 64;
    constexpr uint32_t FIELD_LIMIT = 255; // of the repeats, and of their stride
    const uint32_t stride = pitch / LANES_PER_BLOCK;
    const uint32_t most = stride <= FIELD_LIMIT ? FIELD_LIMIT : 1;
    PipeBarrier<PIPE_V>();
    while (begin < end) {
        const uint32_t skipped = begin % LANES_PER_BLOCK;
        const uint32_t lanes = end - begin < LANES_PER_REPEAT - skipped ? end - begin : LANES_PER_REPEAT - skipped;
        uint64_t mask[] = {UINT64_MAX >> (LANES_PER_REPEAT - lanes) << skipped, 0};
        for (uint32_t done = 0; done < times; done += most) {
            const uint8_t repeats = static_cast<uint8_t>(times - done < most ? times - done : most);
            Duplicate(tile[done * pitch + begin - skipped], value, mask, repeats, 1,
                      static_cast<uint8_t>(most == 1 ? 0 : stride));
        }
        begin += lanes;
    }
}

// Of the greatest of some sizes, which it overwrites. Sizes are in the order of their bits, with NaN last.
__aicore__ inline uint32_t GreatestBits(const LocalTensor<float>& sizes, const Scratch& scratch, uint32_t count)
{
    constexpr int32_t LANES_PER_REPEAT = 64;
    constexpr int32_t BLOCKS_PER_REPEAT = 8;
    const uint32_t lanes = RoundUp(count, LANES_PER_REPEAT);
    const int32_t repeats = static_cast<int32_t>(lanes / LANES_PER_REPEAT);
    const LocalTensor<float> blockMaxima = scratch.Slot<float>(0);
    ClearLanes(sizes, count, lanes);
    PipeBarrier<PIPE_V>();
    BlockReduceMax(blockMaxima, sizes, repeats, LANES_PER_REPEAT, 1, 1, BLOCKS_PER_REPEAT);
    PipeBarrier<PIPE_V>();
    ReduceMax(sizes, blockMaxima, sizes, repeats * BLOCKS_PER_REPEAT, /* calIndex */ false);
    const event_t reduced = static_cast<event_t>(GetTPipePtr()->FetchEventID(HardEvent::V_S));
    SetFlag<HardEvent::V_S>(reduced);
    WaitFlag<HardEvent::V_S>(reduced);
    const uint32_t bits = As<uint32_t>(sizes).GetValue(0);
    const event_t read = static_cast<event_t>(GetTPipePtr()->FetchEventID(HardEvent::S_V));
    SetFlag<HardEvent::S_V>(read);
    WaitFlag<HardEvent::S_V>(read);
    return bits;
}

// Whether a size is above the limit, or NaN. It overwrites the sizes, and the scalar unit waits for the answer.
// With its scratch, a tile is too short to have more repeats than one call takes.
__aicore__ inline bool AnyAbove(const LocalTensor<float>& sizes, float limit, const Scratch& scratch, uint32_t count)
{
    return GreatestBits(sizes, scratch, count) > BitCast<uint32_t>(limit);
}

// And, Or and Not work on 16-bit words, whatever the words are part of.
template <typename T>
__aicore__ inline uint32_t WordsOf(uint32_t count)
{
    return (count * sizeof(T) + 1) / sizeof(uint16_t);
}

__aicore__ inline uint32_t MaskWords(uint32_t count)
{
    constexpr uint32_t WORD_BITS = 16;
    return (count + WORD_BITS - 1) / WORD_BITS;
}

template <typename T>
__aicore__ inline void BitAnd(const LocalTensor<T>& dst, const LocalTensor<T>& a, const LocalTensor<T>& b,
                              uint32_t count)
{
    And(As<uint16_t>(dst), As<uint16_t>(a), As<uint16_t>(b), WordsOf<T>(count));
}

__aicore__ inline void MaskAnd(const LocalTensor<uint8_t>& dst, const LocalTensor<uint8_t>& a,
                               const LocalTensor<uint8_t>& b, uint32_t count)
{
    And(As<uint16_t>(dst), As<uint16_t>(a), As<uint16_t>(b), MaskWords(count));
}

template <typename T>
__aicore__ inline void BitOr(const LocalTensor<T>& dst, const LocalTensor<T>& a, const LocalTensor<T>& b,
                             uint32_t count)
{
    Or(As<uint16_t>(dst), As<uint16_t>(a), As<uint16_t>(b), WordsOf<T>(count));
}

__aicore__ inline void MaskOr(const LocalTensor<uint8_t>& dst, const LocalTensor<uint8_t>& a,
                              const LocalTensor<uint8_t>& b, uint32_t count)
{
    Or(As<uint16_t>(dst), As<uint16_t>(a), As<uint16_t>(b), MaskWords(count));
}

template <typename T>
__aicore__ inline void BitNot(const LocalTensor<T>& dst, const LocalTensor<T>& src, uint32_t count)
{
    Not(As<uint16_t>(dst), As<uint16_t>(src), WordsOf<T>(count));
}

__aicore__ inline void MaskNot(const LocalTensor<uint8_t>& dst, const LocalTensor<uint8_t>& src, uint32_t count)
{
    Not(As<uint16_t>(dst), As<uint16_t>(src), MaskWords(count));
}

template <typename T>
__aicore__ inline void BitCopy(const LocalTensor<T>& dst, const LocalTensor<T>& src, uint32_t count)
{
    Or(As<uint16_t>(dst), As<uint16_t>(src), As<uint16_t>(src), WordsOf<T>(count));
}

__aicore__ inline void MaskCopy(const LocalTensor<uint8_t>& dst, const LocalTensor<uint8_t>& src, uint32_t count)
{
    Or(As<uint16_t>(dst), As<uint16_t>(src), As<uint16_t>(src), MaskWords(count));
}

__aicore__ inline void FillMask(const LocalTensor<uint8_t>& dst, bool value, uint32_t count)
{
    Duplicate(As<uint16_t>(dst), static_cast<uint16_t>(value ? 0xFFFF : 0), MaskWords(count));
}

// Select takes only float types, but it moves bits without looking at them.
template <typename T>
__aicore__ inline void SelectBits(const LocalTensor<T>& dst, const LocalTensor<uint8_t>& mask, const LocalTensor<T>& a,
                                  const LocalTensor<T>& b, uint32_t count)
{
    if constexpr (sizeof(T) == sizeof(half)) {
        Select(As<half>(dst), mask, As<half>(a), As<half>(b), SELMODE::VSEL_TENSOR_TENSOR_MODE, count);
    } else {
        Select(As<float>(dst), mask, As<float>(a), As<float>(b), SELMODE::VSEL_TENSOR_TENSOR_MODE, count);
    }
}

// Select takes only float types, but it moves bits without looking at them.
__aicore__ inline void SelectBitsScalar(const LocalTensor<int32_t>& dst, const LocalTensor<uint8_t>& mask,
                                        const LocalTensor<int32_t>& a, int32_t b, uint32_t count)
{
    Select(As<float>(dst), mask, As<float>(a), BitCast<float>(b), SELMODE::VSEL_TENSOR_SCALAR_MODE, count);
}

} // namespace opgen

#endif // OPGEN_VECTOR_OPS_H
