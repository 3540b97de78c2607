// Reductions and broadcasts over lines of 64-bit integers. Every chip does them on tiles of low and high words.

#ifndef OPGEN_WIDE_LINES_H
#define OPGEN_WIDE_LINES_H

#include "kernel_operator.h"
#include "opgen_lines.h"
#include "opgen_words.h"

namespace opgen {
using namespace AscendC;

__aicore__ inline Lines InWords(const Lines& lines, uint32_t wordsPerElement)
{
    return {lines.count, wordsPerElement * lines.width, wordsPerElement * lines.pitch};
}

// FillLines, for elements of several words. It fills a block with each word, and merges those of a line into its first.
__aicore__ inline void FillWideLines(const LocalTensor<int32_t>& dst, const Lines& lines,
                                     const LocalTensor<int32_t>& values, const LocalTensor<int32_t>& blocks,
                                     uint16_t wordsPerElement)
{
    FillBlocks(blocks, values, wordsPerElement * lines.count);
    const uint16_t repeatStride = wordsPerElement * REPEAT_BLOCKS;
    const CopyRepeatParams firstBlocks{wordsPerElement, wordsPerElement, repeatStride, repeatStride};
    for (uint32_t word = 1; word < wordsPerElement; ++word) {
        uint64_t mask[] = {WordMask(wordsPerElement, word), 0};
        for (uint32_t line = 0; line < lines.count; line += MAX_REPEATS * REPEAT_BLOCKS) {
            const LocalTensor<int32_t> first = blocks[line * wordsPerElement * BLOCK_LANES];
            Copy(first, first[word * BLOCK_LANES], mask, Min(DivideUp(lines.count - line, REPEAT_BLOCKS), MAX_REPEATS),
                 firstBlocks);
        }
        PipeBarrier<PIPE_V>();
    }
    CopyLines(dst, InWords(lines, wordsPerElement), blocks, wordsPerElement * BLOCK_LANES, 0);
}

struct WordTiles {
    __aicore__ inline WordTiles operator[](uint32_t lane) const
    {
        return {low[lane], high[lane]};
    }

    LocalTensor<int32_t> low;
    LocalTensor<int32_t> high;
};

// Each takes b into a, and overwrites b and the spare words. They need no masks, which a reduction has no room for.

__aicore__ inline void AddWords(const WordTiles& a, const WordTiles& b, const WordTiles& spare, uint32_t count)
{
    const LocalTensor<int32_t>& carry = spare.low;
    const LocalTensor<int32_t>& either = spare.high;
    BitAnd(carry, a.low, b.low, count);
    BitOr(either, a.low, b.low, count);
    Add(a.high, a.high, b.high, count);
    PipeBarrier<PIPE_V>();
    Add(a.low, a.low, b.low, count);
    PipeBarrier<PIPE_V>();
    BitNot(b.low, a.low, count);
    PipeBarrier<PIPE_V>();
    BitAnd(either, either, b.low, count);
    PipeBarrier<PIPE_V>();
    BitOr(carry, carry, either, count);
    PipeBarrier<PIPE_V>();
    ShiftRight(carry, carry, 31, count); // -1 where the low words wrapped
    PipeBarrier<PIPE_V>();
    Sub(a.high, a.high, carry, count);
}

// Moves the upper 16 bits of each word to `upper`, and leaves the lower ones.
__aicore__ inline void SplitHalves(const LocalTensor<int32_t>& upper, const LocalTensor<int32_t>& words, uint32_t count)
{
    constexpr uint32_t HALF_BITS = 16;
    const LocalTensor<uint32_t> bits = As<uint32_t>(words);
    PipeBarrier<PIPE_V>();
    ShiftRight(As<uint32_t>(upper), bits, HALF_BITS, count);
    PipeBarrier<PIPE_V>();
    ShiftLeft(bits, bits, HALF_BITS, count);
    PipeBarrier<PIPE_V>();
    ShiftRight(bits, bits, HALF_BITS, count);
    PipeBarrier<PIPE_V>();
}

__aicore__ inline void MultiplyWords(const WordTiles& a, const WordTiles& b, const WordTiles& spare, uint32_t count)
{
    Mul(a.high, a.high, b.low, count);
    Mul(b.high, b.high, a.low, count);
    PipeBarrier<PIPE_V>();
    Add(a.high, a.high, b.high, count);

    // What is left is the whole product of the low words, as a long multiplication with digits of 16 bits.
    const LocalTensor<int32_t>& aUpper = b.high;
    const LocalTensor<int32_t>& bUpper = spare.high;
    const LocalTensor<int32_t>& middle = spare.low;
    SplitHalves(aUpper, a.low, count);
    SplitHalves(bUpper, b.low, count);
    Mul(middle, a.low, bUpper, count);
    PipeBarrier<PIPE_V>();
    Mul(bUpper, bUpper, aUpper, count);
    Mul(a.low, a.low, b.low, count);
    PipeBarrier<PIPE_V>();
    Mul(aUpper, aUpper, b.low, count);
    Add(a.high, a.high, bUpper, count);

    const LocalTensor<int32_t>& carry = b.low;
    SplitHalves(carry, a.low, count);
    Add(middle, middle, carry, count);
    SplitHalves(carry, middle, count);
    Add(a.high, a.high, carry, count);
    Add(middle, middle, aUpper, count);
    SplitHalves(carry, middle, count);
    Add(a.high, a.high, carry, count);
    ShiftLeft(middle, middle, 16, count);
    PipeBarrier<PIPE_V>();
    Add(a.low, a.low, middle, count);
}

// Where a high word is not the greatest, its low word becomes the least there is.
__aicore__ inline void RuleOut(const WordTiles& words, const LocalTensor<int32_t>& greatest, uint32_t count)
{
    const LocalTensor<int32_t>& limit = words.high;
    Sub(limit, limit, greatest, count);
    PipeBarrier<PIPE_V>();
    Maxs(limit, limit, -1, count);
    PipeBarrier<PIPE_V>();
    Mins(limit, limit, 1, count);
    PipeBarrier<PIPE_V>();
    Mul(limit, limit, limit, count);
    PipeBarrier<PIPE_V>();
    Adds(limit, limit, INT32_MAX, count); // wraps to INT32_MIN where the two differ
    PipeBarrier<PIPE_V>();
    Min(words.low, words.low, limit, count);
    PipeBarrier<PIPE_V>();
}

// Both words are in signed order.
__aicore__ inline void MaxWords(const WordTiles& a, const WordTiles& b, const WordTiles& spare, uint32_t count)
{
    Max(spare.high, a.high, b.high, count);
    PipeBarrier<PIPE_V>();
    RuleOut(a, spare.high, count);
    RuleOut(b, spare.high, count);
    Max(a.low, a.low, b.low, count);
    BitCopy(a.high, spare.high, count);
}

// The work area is three pairs of tiles of words, which take turns as the two operands and the spare.
template <Reduction REDUCTION, typename T>
class Reducer<REDUCTION, T, true> {
public:
    __aicore__ inline Reducer(const LocalTensor<T>& work, const LocalTensor<T>& blocks) : work_(work), blocks_(blocks)
    {
    }

    __aicore__ inline static uint32_t LanesFor(uint32_t workBytes)
    {
        return workBytes / (PAIRS * sizeof(T)) / REPEAT_LANES * REPEAT_LANES;
    }

    __aicore__ inline static void Start(const LocalTensor<T>& results, uint32_t count)
    {
        constexpr T LEAST = static_cast<T>(IS<T, int64_t> ? INT64_MIN : 0);
        FillWide(results,
                 REDUCTION == Reduction::SUM    ? T{0}
                 : REDUCTION == Reduction::PROD ? T{1}
                 : REDUCTION == Reduction::MAX  ? LEAST
                                                : ~LEAST,
                 count);
    }

    // The source may be the start of the work area.
    __aicore__ inline void OfColumns(const LocalTensor<T>& results, const LocalTensor<T>& src, const Lines& lines)
    {
        SizeFor(lines);
        const WordTiles terms = Split(1, src, (lines.count - 1) * lines.pitch + lines.width);
        for (uint32_t count = lines.count; count > 1; count /= 2) {
            const uint32_t middle = count / 2 * lines.pitch;
            CombineWords(terms, terms[middle], Pair(0), middle);
            if (count % 2 != 0) {
                CombineWords(terms, terms[2 * middle], Pair(0), lines.width);
            }
        }
        Accumulate(results, 1, lines.width);
    }

    __aicore__ inline void OfLines(const LocalTensor<T>& results, const LocalTensor<T>& src, Lines lines)
    {
        SizeFor(lines);
        Split(0, src, (lines.count - 1) * lines.pitch + lines.width);
        uint32_t terms = 0;
        // Each step takes the far half of each line into the near half, and packs the lines closer.
        do {
            const uint32_t middle = RoundUp(DivideUp(lines.width, 2), BLOCK_LANES);
            const WordTiles near = Pair(terms + 1);
            const WordTiles far = Pair(terms + 2);
            Pack(near, Lines{lines.count, Min(lines.width, middle), middle}, Pair(terms), lines.pitch);
            if (lines.width > middle) {
                Pack(far, Lines{lines.count, lines.width - middle, middle}, Pair(terms)[middle], lines.pitch);
                CombineWords(near, far, Pair(terms), lines.count * middle);
            }
            lines.width = lines.pitch = middle;
            ++terms;
        } while (lines.width > BLOCK_LANES);
        // Within a block, it takes the odd lanes into the even ones.
        for (uint32_t count = lines.count * BLOCK_LANES / 2; count >= lines.count; count /= 2, ++terms) {
            const WordTiles from = Pair(terms);
            const WordTiles even = Pair(terms + 1);
            const WordTiles odd = Pair(terms + 2);
            GatherWords<false>(even.low, from.low, count);
            GatherWords<false>(even.high, from.high, count);
            GatherWords<true>(odd.low, from.low, count);
            GatherWords<true>(odd.high, from.high, count);
            CombineWords(even, odd, from, count);
        }
        Accumulate(results, terms % PAIRS, lines.count);
    }

    // For terms of 16 bits or fewer, in lanes of 32 bits that hold the sum of a whole chunk exactly.
    template <typename Term>
    __aicore__ inline void OfColumns(const LocalTensor<T>& results, const LocalTensor<Term>& src, const Lines& lines)
    {
        NarrowReducer<Term>(lines, lines.width).OfColumns(As<Term>(Pair(1).low), src, lines);
        AccumulateNarrow<Term>(results, lines.width);
    }

    template <typename Term>
    __aicore__ inline void OfLines(const LocalTensor<T>& results, const LocalTensor<Term>& src, const Lines& lines)
    {
        NarrowReducer<Term>(lines, lines.count).OfLines(As<Term>(Pair(1).low), src, lines);
        AccumulateNarrow<Term>(results, lines.count);
    }

    // Maps the order of the reduction to that of MaxWords, or back.
    __aicore__ inline static void Reorder(const WordTiles& words, uint32_t count)
    {
        PipeBarrier<PIPE_V>();
        if constexpr (REDUCTION == Reduction::MIN) {
            BitNot(words.low, words.low, count);
            BitNot(words.high, words.high, count);
            PipeBarrier<PIPE_V>();
        }
        if constexpr (IS_EXTREME) {
            Adds(words.low, words.low, INT32_MIN, count);
            if constexpr (IS<T, uint64_t>) {
                Adds(words.high, words.high, INT32_MIN, count);
            }
            PipeBarrier<PIPE_V>();
        }
    }

    // In that order.
    __aicore__ inline static int32_t IdentityWord(uint32_t word)
    {
        return IS_EXTREME ? INT32_MIN : REDUCTION == Reduction::PROD && word == 0 ? 1 : 0;
    }

    __aicore__ inline static void CombineWords(const WordTiles& a, const WordTiles& b, const WordTiles& spare,
                                               uint32_t count)
    {
        PipeBarrier<PIPE_V>();
        if constexpr (REDUCTION == Reduction::SUM) {
            AddWords(a, b, spare, count);
        } else if constexpr (REDUCTION == Reduction::PROD) {
            MultiplyWords(a, b, spare, count);
        } else {
            MaxWords(a, b, spare, count);
        }
        PipeBarrier<PIPE_V>();
    }

private:
    static constexpr uint32_t PAIRS = 3;
    static constexpr bool IS_EXTREME = REDUCTION == Reduction::MAX || REDUCTION == Reduction::MIN;

    __aicore__ inline void SizeFor(const Lines& lines)
    {
        lanes_ = RoundUp(lines.count * lines.pitch, REPEAT_LANES);
    }

    __aicore__ inline WordTiles Pair(uint32_t index) const
    {
        const LocalTensor<int32_t> low = As<int32_t>(work_[index % PAIRS * lanes_]);
        return {low, low[lanes_]};
    }

    __aicore__ inline WordTiles Split(uint32_t pair, const LocalTensor<T>& src, uint32_t count) const
    {
        const WordTiles words = Pair(pair);
        LowWords(words.low, src, count);
        HighWords(words.high, src, count);
        Reorder(words, count);
        return words;
    }

    // Copies lines, and fills the lanes after each with the reduction's identity.
    __aicore__ inline static void Pack(const WordTiles& dst, const Lines& lines, const WordTiles& src,
                                       uint32_t srcPitch)
    {
        if (lines.width < lines.pitch) {
            Duplicate(dst.low, IdentityWord(0), lines.count * lines.pitch);
            Duplicate(dst.high, IdentityWord(1), lines.count * lines.pitch);
            PipeBarrier<PIPE_V>();
        }
        CopyLines(dst.low, lines, src.low, srcPitch, 1);
        CopyLines(dst.high, lines, src.high, srcPitch, 1);
        PipeBarrier<PIPE_V>();
    }

    // The total goes in the last pair, which leaves the tiles before it to JoinWords.
    __aicore__ inline void Accumulate(const LocalTensor<T>& results, uint32_t terms, uint32_t count) const
    {
        constexpr uint32_t LAST = PAIRS - 1;
        const uint32_t other = terms == LAST ? 0 : terms;
        Split(terms == LAST ? other : LAST, results, count);
        const WordTiles total = Pair(LAST);
        CombineWords(total, Pair(other), Pair(1 - other), count);
        Reorder(total, count);
        Scratch scratch;
        scratch.Init(As<uint8_t>(work_), lanes_ * sizeof(int32_t), As<uint8_t>(work_), 0);
        JoinWords(results, total.low, total.high, scratch, count);
    }

    template <typename Term>
    __aicore__ inline Reducer<REDUCTION, Term> NarrowReducer(const Lines& lines, uint32_t sums)
    {
        static_assert(REDUCTION == Reduction::SUM && sizeof(Term) == sizeof(int32_t),
                      "only a sum may have narrow terms");
        SizeFor(lines);
        Reducer<REDUCTION, Term>::Start(As<Term>(Pair(1).low), sums);
        PipeBarrier<PIPE_V>();
        return Reducer<REDUCTION, Term>(As<Term>(work_), As<Term>(blocks_));
    }

    template <typename Term>
    __aicore__ inline void AccumulateNarrow(const LocalTensor<T>& results, uint32_t count) const
    {
        const WordTiles sums = Pair(1);
        PipeBarrier<PIPE_V>();
        if constexpr (IS<Term, float>) {
            Cast(sums.low, As<float>(sums.low), RoundMode::CAST_RINT, count);
            PipeBarrier<PIPE_V>();
        }
        ShiftRight(sums.high, sums.low, 31, count);
        Accumulate(results, 1, count);
    }

    LocalTensor<T> work_;
    LocalTensor<T> blocks_;
    uint32_t lanes_ = 0; // of each tile of words
};

} // namespace opgen

#endif // OPGEN_WIDE_LINES_H
