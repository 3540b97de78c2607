// Gives the elements of each dtype scores for the sorting instructions: floats in the same order, with no NaN.

#ifndef OPGEN_SORT_SCORES_H
#define OPGEN_SORT_SCORES_H

#include "kernel_operator.h"
#include "opgen_vector_ops.h"

namespace opgen {
using namespace AscendC;

// The bits of a float's greatest size that is not NaN. It is 0 for the types whose bits are in the order of integers.
template <typename T>
__aicore__ inline constexpr int64_t GreatestBits()
{
#if __CCE_AICORE__ == 310
    if constexpr (IS<T, fp8_e5m2_t, fp8_e4m3fn_t>) {
        return IS<T, fp8_e5m2_t> ? 0x7C : 0x7E;
    }
#endif
    return IS<T, float> ? 0x7F800000 : IS<T, bfloat16_t> ? 0x7F80 : IS<T, half> ? 0x7C00 : 0;
}

// A float has too few values for all those of a 32-bit type: even for a float's own, with NaN above infinity. Where
// one score will not do, stable sorts by each digit in turn, from the lowest, give the order.
template <typename T>
struct Scoring {
    static constexpr bool IS_FLOAT = GreatestBits<T>() != 0;
    static constexpr bool IS_SIGNED = IS<T, int8_t, int16_t, int32_t, int64_t>;
    static constexpr bool MAY_FIT = !IS<T, uint32_t, uint64_t>; // these have no cast to float
    static constexpr uint32_t DIGITS = sizeof(T) < sizeof(float) ? 1 : sizeof(T) / sizeof(uint16_t);
    static constexpr uint32_t DIGIT_BITS = 16;

    // Of the floats that stand for elements exactly and need no digits.
    __aicore__ static inline float GreatestSize()
    {
        constexpr float GREATEST_EXACT = 16777215.0f;
        return IS_FLOAT ? Infinity() : GREATEST_EXACT;
    }

    // For any type but float. `work` has 2 bytes for each lane.
    __aicore__ static inline void Widen(const LocalTensor<float>& dst, const LocalTensor<uint8_t>& src,
                                        const LocalTensor<float>& work, uint32_t lanes)
    {
        if constexpr (sizeof(T) == 1 && !IS_FLOAT) {
            if constexpr (IS_SIGNED) {
                Cast(As<half>(work), As<int8_t>(src), RoundMode::CAST_NONE, lanes);
            } else {
                Cast(As<half>(work), src, RoundMode::CAST_NONE, lanes);
            }
            PipeBarrier<PIPE_V>();
            Cast(dst, As<half>(work), RoundMode::CAST_NONE, lanes);
        } else if constexpr (IS<T, uint16_t>) {
            Adds(As<int16_t>(work), As<int16_t>(src), static_cast<int16_t>(INT16_MIN), lanes); // it wraps
            PipeBarrier<PIPE_V>();
            Cast(dst, As<int16_t>(work), RoundMode::CAST_NONE, lanes);
        } else {
            Cast(dst, As<T>(src), IS<T, int32_t, int64_t> ? RoundMode::CAST_RINT : RoundMode::CAST_NONE, lanes);
        }
        PipeBarrier<PIPE_V>();
    }

    // From floats that need no digits. They may be the scores' own lanes.
    __aicore__ static inline void Score(const LocalTensor<float>& scores, const LocalTensor<float>& floats,
                                        const LocalTensor<uint8_t>& mask, bool descends, uint32_t lanes)
    {
        if constexpr (IS_FLOAT && DIGITS == 1) {
            constexpr uint32_t GREATEST_FINITE_BITS = 0x7F7FFFFF; // above every finite narrow float
            MarkNumbers(mask, floats, lanes);
            Mins(scores, floats, BitCast<float>(GREATEST_FINITE_BITS), lanes);
            ReplaceUnmarked(scores, mask, Infinity(), lanes);
        }
        Orient(scores, floats, descends, lanes);
    }

    // In place, from the word of each element that has the digit. A float's are its value, and whether it is NaN.
    __aicore__ static inline void ScoreDigit(const LocalTensor<float>& words, const LocalTensor<uint8_t>& mask,
                                             uint32_t digit, bool descends, uint32_t lanes)
    {
        if constexpr (IS_FLOAT) {
            MarkNumbers(mask, words, lanes);
            if (digit > 0) {
                Duplicate(words, 0.0f, lanes);
            }
            ReplaceUnmarked(words, mask, Infinity(), lanes);
        } else {
            if (digit % 2 == 0) {
                ShiftLeft(As<uint32_t>(words), As<uint32_t>(words), DIGIT_BITS, lanes);
                PipeBarrier<PIPE_V>();
            }
            if (IS_SIGNED && digit + 1 == DIGITS) {
                ShiftRight(As<int32_t>(words), As<int32_t>(words), static_cast<int32_t>(DIGIT_BITS), lanes);
            } else {
                ShiftRight(As<uint32_t>(words), As<uint32_t>(words), DIGIT_BITS, lanes);
            }
            PipeBarrier<PIPE_V>();
            Cast(words, As<int32_t>(words), RoundMode::CAST_NONE, lanes);
            PipeBarrier<PIPE_V>();
        }
        Orient(words, words, descends, lanes);
    }

    // An integer in the same order as an element in GM, for the scalar unit.
    __aicore__ static inline int64_t Rank(GM_ADDR address)
    {
        constexpr int64_t SIZE_MASK = static_cast<int64_t>(UINT64_MAX >> (65 - 8 * sizeof(T)));
        const int64_t bits = sizeof(T) == 1   ? ReadUniform<int64_t, int8_t>(address)
                             : sizeof(T) == 2 ? ReadUniform<int64_t, int16_t>(address)
                             : sizeof(T) == 4 ? ReadUniform<int64_t, int32_t>(address)
                                              : ReadUniform<int64_t, int64_t>(address);
        if constexpr (IS_FLOAT) {
            const int64_t size = bits & SIZE_MASK;
            return size > GreatestBits<T>() ? INT64_MAX : bits < 0 ? -size : size;
        } else {
            return IS_SIGNED ? bits : bits ^ ~SIZE_MASK;
        }
    }

private:
    __aicore__ static inline void MarkNumbers(const LocalTensor<uint8_t>& mask, const LocalTensor<float>& floats,
                                              uint32_t lanes)
    {
        constexpr uint32_t REPEAT_LANES = 64; // a comparison skips a last partial repeat
        Compare(mask, floats, floats, CMPMODE::EQ, RoundUp(lanes, REPEAT_LANES));
        PipeBarrier<PIPE_V>();
    }

    __aicore__ static inline void ReplaceUnmarked(const LocalTensor<float>& scores, const LocalTensor<uint8_t>& mask,
                                                  float value, uint32_t lanes)
    {
        PipeBarrier<PIPE_V>();
        Select(scores, mask, scores, value, SELMODE::VSEL_TENSOR_SCALAR_MODE, lanes);
        PipeBarrier<PIPE_V>();
    }

    // The instructions put the greatest first. Adding 0 turns -0 into 0; an integer's zeros have one sign already.
    __aicore__ static inline void Orient(const LocalTensor<float>& scores, const LocalTensor<float>& floats,
                                         bool descends, uint32_t lanes)
    {
        if constexpr (IS_FLOAT) {
            Adds(scores, floats, 0.0f, lanes);
            PipeBarrier<PIPE_V>();
        }
        if (!descends) {
            Muls(scores, scores, -1.0f, lanes);
        }
    }
};

} // namespace opgen

#endif // OPGEN_SORT_SCORES_H
