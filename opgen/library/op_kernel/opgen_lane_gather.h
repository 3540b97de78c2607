// Gather, for elements of any width. The instruction itself moves 16 or 32 bits a lane.

#ifndef OPGEN_LANE_GATHER_H
#define OPGEN_LANE_GATHER_H

#include "kernel_operator.h"
#include "opgen_lines.h"

namespace opgen {
using namespace AscendC;

// Three tiles of 32-bit lanes that follow one another, a mask, and for 16-byte elements a tile of those.
struct GatherWork {
    __aicore__ inline GatherWork(const LocalTensor<uint8_t>& area, uint32_t lanes)
        : offsets(As<int32_t>(area)),
          first(offsets[lanes]),
          second(first[lanes]),
          mask(As<uint8_t>(second[lanes])),
          rest(As<int32_t>(mask[lanes / 8]))
    {
    }

    LocalTensor<int32_t> offsets; // which GatherElements leaves alone
    LocalTensor<int32_t> first;
    LocalTensor<int32_t> second;
    LocalTensor<uint8_t> mask;
    LocalTensor<int32_t> rest;
};

// Before the 950, one call has at most 255 repeats.
template <typename T>
__aicore__ inline void GatherInBatches(const LocalTensor<T>& dst, const LocalTensor<uint8_t>& src,
                                       const LocalTensor<int32_t>& offsets, uint32_t count)
{
    constexpr uint32_t MOST = MAX_REPEATS * REPEAT_LANES;
    PipeBarrier<PIPE_V>();
    for (uint32_t done = 0; done < count; done += MOST) {
        Gather(dst[done], As<T>(src), As<uint32_t>(offsets[done]), 0, Min(count - done, MOST));
    }
    PipeBarrier<PIPE_V>();
}

// Follows each offset with one that is `stepBytes` further. A Cast to int64 puts an int32 in the low word, and a
// float of 2^32 or more in the high one. `work` is as large as `pairs`.
__aicore__ inline void PairOffsets(const LocalTensor<int32_t>& pairs, const LocalTensor<int32_t>& offsets,
                                   int32_t stepBytes, const LocalTensor<int32_t>& work, uint32_t count)
{
    constexpr float TWO_TO_THE_32 = 4294967296.0f;
    const LocalTensor<float> further = As<float>(pairs);
    PipeBarrier<PIPE_V>();
    Adds(pairs, offsets, stepBytes, count);
    PipeBarrier<PIPE_V>();
    Cast(further, pairs, RoundMode::CAST_NONE, count);
    PipeBarrier<PIPE_V>();
    Muls(further, further, TWO_TO_THE_32, count);
    PipeBarrier<PIPE_V>();
    Cast(As<int64_t>(work), further, RoundMode::CAST_TRUNC, count);
    PipeBarrier<PIPE_V>();
    Cast(As<int64_t>(pairs), offsets, RoundMode::CAST_NONE, count);
    PipeBarrier<PIPE_V>();
    Add(pairs, pairs, work, 2 * count);
}

// Takes the 16 bits around each byte, and then the right half of them.
__aicore__ inline void GatherBytes(const LocalTensor<uint8_t>& dst, const LocalTensor<uint8_t>& src,
                                   const LocalTensor<int32_t>& offsets, const GatherWork& work, uint32_t count)
{
    constexpr uint16_t BYTE_BITS = 8;
    const LocalTensor<int32_t> even = work.first;
    const LocalTensor<uint16_t> words = As<uint16_t>(work.second);
    const LocalTensor<uint16_t> bytes = As<uint16_t>(work.first);
    PipeBarrier<PIPE_V>();
    ShiftRight(even, offsets, 1, count);
    PipeBarrier<PIPE_V>();
    ShiftLeft(even, even, 1, count);
    PipeBarrier<PIPE_V>();
    Compare(work.mask, even, offsets, CMPMODE::EQ, RoundUp(count, REPEAT_LANES));
    GatherInBatches(words, src, even, count);
    ShiftLeft(bytes, words, BYTE_BITS, count);
    PipeBarrier<PIPE_V>();
    SelectBits(bytes, work.mask, bytes, words, count);
    PipeBarrier<PIPE_V>();
    ShiftRight(bytes, bytes, BYTE_BITS, count);
    PipeBarrier<PIPE_V>();
    Cast(As<half>(words), As<int16_t>(bytes), RoundMode::CAST_NONE, count);
    PipeBarrier<PIPE_V>();
    Cast(dst, As<half>(words), RoundMode::CAST_NONE, count);
    PipeBarrier<PIPE_V>();
}

// The offsets count bytes. An element is one T, or for 16 bytes two. It begins and ends with a barrier.
template <typename T>
__aicore__ inline void GatherElements(const LocalTensor<T>& dst, const LocalTensor<uint8_t>& src,
                                      const LocalTensor<int32_t>& offsets, [[maybe_unused]] const GatherWork& work,
                                      [[maybe_unused]] uint32_t elementBytes, uint32_t count)
{
    if constexpr (sizeof(T) == sizeof(uint8_t)) {
        GatherBytes(As<uint8_t>(dst), src, offsets, work, count);
    } else if constexpr (sizeof(T) == sizeof(uint16_t)) {
        GatherInBatches(As<uint16_t>(dst), src, offsets, count);
    } else if constexpr (sizeof(T) == sizeof(uint32_t)) {
        GatherInBatches(As<uint32_t>(dst), src, offsets, count);
    } else {
        const bool isTwoLanes = elementBytes > sizeof(T);
        PairOffsets(work.first, offsets, elementBytes / 2, As<int32_t>(dst), count);
        if (isTwoLanes) {
            PairOffsets(work.rest, work.first, sizeof(int32_t), As<int32_t>(dst), 2 * count);
        }
        GatherInBatches(As<uint32_t>(dst), src, isTwoLanes ? work.rest : work.first,
                        count * elementBytes / sizeof(int32_t));
    }
}

} // namespace opgen

#endif // OPGEN_LANE_GATHER_H
