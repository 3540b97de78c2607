// Elements of 8 and 16 bytes as 32-bit words, for the chips whose instructions have no wider lanes.

#ifndef OPGEN_WORDS_H
#define OPGEN_WORDS_H

#include "kernel_operator.h"
#include "opgen_vector_ops.h"

namespace opgen {
using namespace AscendC;

// Of the 64 words in a repeat, a bit for one word of each element.
__aicore__ inline uint64_t WordMask(uint32_t wordsPerElement, uint32_t word)
{
    return UINT64_MAX / ((uint64_t{1} << wordsPerElement) - 1) << word;
}

// Sets one word of each element.
__aicore__ inline void FillWord(const LocalTensor<int32_t>& dst, uint32_t wordsPerElement, uint32_t word, int64_t value,
                                uint32_t count)
{
    constexpr uint32_t WORDS_PER_REPEAT = 64;
    constexpr uint32_t BLOCKS_PER_REPEAT = 8;
    constexpr uint32_t MOST_REPEATS = 255;
    for (uint32_t done = 0; done < count * wordsPerElement;) {
        const uint32_t left = count * wordsPerElement - done;
        const uint32_t lanes = left < WORDS_PER_REPEAT ? left : WORDS_PER_REPEAT;
        const uint32_t repeats = left / lanes < MOST_REPEATS ? left / lanes : MOST_REPEATS;
        uint64_t mask[] = {WordMask(wordsPerElement, word) & UINT64_MAX >> (WORDS_PER_REPEAT - lanes), 0};
        Duplicate(dst[done], static_cast<int32_t>(value), mask, static_cast<uint8_t>(repeats), 1, BLOCKS_PER_REPEAT);
        done += repeats * lanes;
    }
}

// Duplicate, for 64-bit lanes.
template <typename T>
__aicore__ inline void FillWide(const LocalTensor<T>& dst, T value, uint32_t count)
{
#if __CCE_AICORE__ == 310
    Duplicate(dst, value, count);
#else
    FillWord(As<int32_t>(dst), 2, 0, static_cast<int64_t>(value), count);
    PipeBarrier<PIPE_V>();
    FillWord(As<int32_t>(dst), 2, 1, static_cast<int64_t>(value >> 32), count);
#endif
}

template <typename T>
__aicore__ inline void FillWide(const LocalTensor<T>& dst, const Complex128& value, uint32_t lanes)
{
    const int64_t words[] = {value.realBits, value.realBits >> 32, value.imaginaryBits, value.imaginaryBits >> 32};
    for (uint32_t word = 0; word < 4; ++word) {
        PipeBarrier<PIPE_V>();
        FillWord(As<int32_t>(dst), 4, word, words[word], lanes / 2);
    }
}

// The first, or the second, of each of `count` pairs of words.
template <bool IS_SECOND, typename T>
__aicore__ inline void GatherWords(const LocalTensor<int32_t>& dst, const LocalTensor<T>& pairs, uint32_t count)
{
    constexpr uint8_t PATTERN = IS_SECOND ? 2 : 1; // GatherMask's numbers for the odd lanes and the even ones
    constexpr uint16_t BLOCKS_PER_REPEAT = 8;
    uint64_t taken = 0;
    GatherMask(dst, As<int32_t>(pairs), PATTERN, /* is counted */ true, 2 * count,
               GatherMaskParams{1, 1, BLOCKS_PER_REPEAT, 0}, taken);
}

template <typename T>
__aicore__ inline void LowWords(const LocalTensor<int32_t>& dst, const LocalTensor<T>& src, uint32_t count)
{
    GatherWords<false>(dst, src, count);
}

template <typename T>
__aicore__ inline void HighWords(const LocalTensor<int32_t>& dst, const LocalTensor<T>& src, uint32_t count)
{
    GatherWords<true>(dst, src, count);
}

// No instruction interleaves lanes but Gather, which is slow and needs a table. But a Cast to int64 puts an int32 in
// the low word, and a float of 2^32 or more in the high one. A float holds 24 bits, so the high word goes in two parts.
// It takes three slots, of which the last two serve as one tile of 64-bit lanes.
template <typename T>
__aicore__ inline void JoinWords(const LocalTensor<T>& dst, const LocalTensor<int32_t>& low,
                                 const LocalTensor<int32_t>& high, const Scratch& scratch, uint32_t count)
{
    constexpr int32_t BOTTOM_BITS = 8;
    constexpr float TWO_TO_THE_32 = 4294967296.0f;
    const LocalTensor<int32_t> sum = As<int32_t>(dst);
    const LocalTensor<int32_t> top = As<int32_t>(dst);
    const LocalTensor<int32_t> bottom = scratch.Slot<int32_t>(0);
    const LocalTensor<int32_t> term = scratch.Slot<int32_t>(1);
    PipeBarrier<PIPE_V>();
    // Widening the low word will add its sign to the high one.
    ShiftRight(bottom, low, 31, count);
    PipeBarrier<PIPE_V>();
    Sub(bottom, high, bottom, count);
    PipeBarrier<PIPE_V>();
    ShiftRight(top, bottom, BOTTOM_BITS, count);
    PipeBarrier<PIPE_V>();
    ShiftLeft(top, top, BOTTOM_BITS, count);
    PipeBarrier<PIPE_V>();
    Sub(bottom, bottom, top, count);
    PipeBarrier<PIPE_V>();
    Cast(As<float>(top), top, RoundMode::CAST_NONE, count);
    Cast(As<float>(bottom), bottom, RoundMode::CAST_NONE, count);
    PipeBarrier<PIPE_V>();
    Muls(As<float>(top), As<float>(top), TWO_TO_THE_32, count);
    Muls(As<float>(bottom), As<float>(bottom), TWO_TO_THE_32, count);
    PipeBarrier<PIPE_V>();
    Cast(As<int64_t>(term), As<float>(top), RoundMode::CAST_TRUNC, count);
    PipeBarrier<PIPE_V>();
    Cast(As<int64_t>(sum), As<float>(bottom), RoundMode::CAST_TRUNC, count);
    PipeBarrier<PIPE_V>();
    Add(sum, sum, term, 2 * count);
    PipeBarrier<PIPE_V>();
    Cast(As<int64_t>(term), low, RoundMode::CAST_NONE, count);
    PipeBarrier<PIPE_V>();
    Add(sum, sum, term, 2 * count);
    PipeBarrier<PIPE_V>();
}

} // namespace opgen

#endif // OPGEN_WORDS_H
