// Puts a sorted list of updates into a slab.
//
// No instruction of the 910B stores lanes by their offsets. So the list is merged with one marker for each lane of the slab, which sorts just before that lane's updates. The record
// before each marker is then the last update of the lane before, or else that lane's marker. Gather does the rest.

#ifndef OPGEN_SCATTER_PLACER_H
#define OPGEN_SCATTER_PLACER_H

#include "kernel_operator.h"
#include "opgen_lane_gather.h"
#include "opgen_scatter_parts.h"

namespace opgen {
namespace scattering {

class Placer {
public:
    __aicore__ inline Placer(Parts& parts, TPipe& pipe)
        : areas_(parts.areas), tiling_(areas_.tiling), list_(parts.list), slab_(parts.slab)
    {
        if (areas_.sizes.markers != 0) {
            pipe.InitBuffer(markers_.buffer, areas_.sizes.markers);
            markers_.Begin();
        }
        if (areas_.sizes.wide != 0) {
            pipe.InitBuffer(wide_.buffer, areas_.sizes.wide);
            wide_.Begin();
        }
    }

    // Numbers count the lanes from the list's first value.
    __aicore__ inline int32_t NumberOfSlab() const
    {
        return static_cast<int32_t>(tiling_.room.listLanes + Sizes::LANES_AFTER);
    }

    // The values with these numbers, which it overwrites.
    __aicore__ inline void Fetch(const LocalTensor<uint8_t>& dst, const LocalTensor<int32_t>& numbers,
                                 uint32_t count) const
    {
        FetchFrom(slab_.Updates(), dst, numbers, count);
    }

    __aicore__ inline void FetchFrom(const LocalTensor<uint8_t>& values, const LocalTensor<uint8_t>& dst,
                                     const LocalTensor<int32_t>& numbers, uint32_t count) const
    {
        const uint32_t bytes = tiling_.heldBytes;
        Muls(numbers, numbers, static_cast<int32_t>(bytes), count);
        if (bytes == sizeof(uint16_t)) {
            GatherInBatches(As<uint16_t>(dst), values, numbers, count);
        } else if (bytes == sizeof(uint32_t)) {
            GatherInBatches(As<uint32_t>(dst), values, numbers, count);
        }
        for (uint32_t done = 0; done < count && bytes > WORD_BYTES; done += WIDE_LANES) {
            GatherElements(As<int64_t>(dst[done * bytes]), values, numbers[done],
                           GatherWork(wide_.At<uint8_t>(), WIDE_LANES), bytes, Min(count - done, WIDE_LANES));
        }
    }

    // Each record's payload is the number of its value.
    __aicore__ inline void Place()
    {
#if __CCE_AICORE__ == 310
        if (tiling_.heldBytes <= sizeof(uint64_t)) {
            ScatterLast();
            return;
        }
#endif
        const uint32_t piece = tiling_.room.pieceLanes;
        WaitFor<HardEvent::V_S>();
        for (uint32_t first = 0; first < list_.count;) {
            const uint32_t begin = list_.Read(first).key / piece * piece;
            const uint32_t lanes = Min(slab_.lanes - begin, piece);
            const uint32_t end = begin + lanes == slab_.lanes ? list_.count : list_.Find(begin + lanes, first);
            if ((end - first) * LANES_PER_MOVE <= lanes + MERGE_LANES) {
                MoveEach(first, end);
            } else {
                Merge(first, end, begin, lanes);
            }
            first = end;
        }
        WaitFor<HardEvent::S_V>();
    }

private:
    static constexpr int32_t MARK = -1;            // a marker's payload
    static constexpr uint32_t LANES_PER_MOVE = 64; // that are merged in the time that the scalar unit moves one value
    static constexpr uint32_t MERGE_LANES = 512;   // the same for the calls of a merge

#if __CCE_AICORE__ == 310
    // The 950 can store lanes by their offsets, if those differ. So only the last update of each place goes.
    __aicore__ inline void ScatterLast() const
    {
        const Sizes& sizes = areas_.sizes;
        const uint32_t count = list_.count;
        const LocalTensor<int32_t> scores = list_.Scores();
        const LocalTensor<int32_t> numbers = areas_.work.At(sizes.records);
        const LocalTensor<int32_t> offsets = areas_.work.At(sizes.records + sizes.markers);
        const LocalTensor<int32_t> spare = areas_.work.At();
        const LocalTensor<uint8_t> isLast = areas_.work.At<uint8_t>(2 * sizes.records + sizes.markers);
        list_.Unsort(count, numbers);
        list_.PadTo(RoundUp(list_.end + 1, BLOCK_LANES));
        areas_.Tabulate(offsets, count, WORD_BYTES, WORD_BYTES);
        GatherInBatches(spare, As<uint8_t>(scores), offsets, count);
        Compare(isLast, scores, spare, CMPMODE::NE, WholeRepeats(count));
        PipeBarrier<PIPE_V>();
        Compact(offsets, scores, isLast, count);
        const uint32_t places = CompactAndWait(scores, numbers, isLast, count);
        Fetch(As<uint8_t>(spare), scores, places);
        Adds(offsets, offsets, -FIRST_SCORE, places);
        PipeBarrier<PIPE_V>();
        Muls(offsets, offsets, static_cast<int32_t>(tiling_.heldBytes) / SCORE_STEP, places);
        PipeBarrier<PIPE_V>();
        if (tiling_.heldBytes == sizeof(uint16_t)) {
            AscendC::Scatter(As<uint16_t>(slab_.Held()), As<uint16_t>(spare), As<uint32_t>(offsets), 0, places);
        } else if (tiling_.heldBytes == sizeof(uint32_t)) {
            AscendC::Scatter(As<uint32_t>(slab_.Held()), As<uint32_t>(spare), As<uint32_t>(offsets), 0, places);
        } else {
            AscendC::Scatter(As<uint64_t>(slab_.Held()), As<uint64_t>(spare), As<uint32_t>(offsets), 0, places);
        }
        PipeBarrier<PIPE_V>();
    }
#endif

    // For a few updates in a long piece.
    __aicore__ inline void MoveEach(uint32_t first, uint32_t end) const
    {
        WaitFor<HardEvent::V_S>();
        for (uint32_t at = first; at < end; ++at) {
            const Record record = list_.Read(at);
            if (tiling_.heldBytes == sizeof(uint16_t)) {
                Move<uint16_t>(record, 1);
            } else if (tiling_.heldBytes == sizeof(uint32_t)) {
                Move<uint32_t>(record, 1);
            } else {
                Move<uint64_t>(record, tiling_.heldBytes / sizeof(uint64_t));
            }
        }
        WaitFor<HardEvent::S_V>();
    }

    template <typename T>
    __aicore__ inline void Move(const Record& record, uint32_t parts) const
    {
        const LocalTensor<T> held = As<T>(slab_.Held());
        for (uint32_t part = 0; part < parts; ++part) {
            held.SetValue(record.key * parts + part, As<T>(slab_.Updates()).GetValue(record.payload * parts + part));
        }
    }

    // From this lane of the slab on. There is one more, after the last lane.
    __aicore__ inline LocalTensor<float> Markers(uint32_t begin)
    {
        const LocalTensor<int32_t> words = markers_.At();
        const uint32_t count = tiling_.room.pieceLanes + REPEAT_LANES / 2;
        if (!hasMarkers_) {
            areas_.Tabulate(words, 2 * count, ScoreOf(begin) + 1, SCORE_STEP / 2);
            FillWord(words, 2, 1, MARK, count);
        } else if (begin != firstMarker_) {
            uint64_t scores[] = {WordMask(2, 0), 0};
            Adds(words, words, ScoreOf(begin) - ScoreOf(firstMarker_), scores,
                 static_cast<uint8_t>(2 * count / REPEAT_LANES), UnaryRepeatParams{1, 1, REPEAT_BLOCKS, REPEAT_BLOCKS});
        }
        PipeBarrier<PIPE_V>();
        hasMarkers_ = true;
        firstMarker_ = begin;
        return As<float>(words);
    }

    __aicore__ inline void Merge(uint32_t first, uint32_t end, uint32_t begin, uint32_t lanes)
    {
        const Sizes& sizes = areas_.sizes;
        const LocalTensor<int32_t> merged = list_.Beside();
        const LocalTensor<float> markers = Markers(begin);
        const uint32_t words = 2 * (lanes + end - first); // before the last marker
        const uint32_t compared = WholeRepeats(words + REPEAT_LANES);
        const uint32_t cleared = words / BLOCK_LANES * BLOCK_LANES;
        Duplicate(merged[cleared], 0, compared - cleared);
        PipeBarrier<PIPE_V>();
        const uint16_t lengths[] = {static_cast<uint16_t>(lanes + 1), static_cast<uint16_t>(end - first), 0, 0};
        MrgSort(As<float>(merged), MrgSortSrcList<float>(markers, list_.Records()[2 * first], markers, markers),
                MrgSort4Info(lengths, false, 0b11, 1));
        PipeBarrier<PIPE_V>();

        const LocalTensor<uint8_t> mask = areas_.work.At<uint8_t>(2 * sizes.records + sizes.markers);
        const LocalTensor<int32_t> winners = list_.Scores();
        CompareScalar(mask, merged, MARK, CMPMODE::EQ, compared);
        PipeBarrier<PIPE_V>();
        MarkRecordsBefore(As<uint32_t>(mask), As<uint32_t>(mask[sizes.mergedMask]), winners, words);
        Compact(winners, merged, mask, words);

        CompareScalar(mask, winners, MARK, CMPMODE::EQ, WholeRepeats(lanes));
        Adds(merged, areas_.counting, NumberOfSlab() + static_cast<int32_t>(begin), lanes);
        PipeBarrier<PIPE_V>();
        SelectBits(winners, mask, merged, winners, lanes);
        PipeBarrier<PIPE_V>();
        Fetch(As<uint8_t>(merged), winners, lanes);
        CopyBytes(slab_.Held(begin), As<uint8_t>(merged), lanes * tiling_.heldBytes);
    }

    // Moves each bit of a mask to the same word of the record before.
    __aicore__ inline void MarkRecordsBefore(const LocalTensor<uint32_t>& mask, const LocalTensor<uint32_t>& next,
                                             const LocalTensor<int32_t>& offsets, uint32_t bits) const
    {
        constexpr uint32_t WORD_BITS = 32;
        constexpr uint32_t RECORD_BITS = 2;
        const uint32_t count = DivideUp(bits, WORD_BITS);
        areas_.Tabulate(offsets, count, 0, WORD_BYTES);
        Gather(next, mask, As<uint32_t>(offsets), WORD_BYTES, count);
        PipeBarrier<PIPE_V>();
        ShiftLeft(next, next, WORD_BITS - RECORD_BITS, count);
        ShiftRight(mask, mask, RECORD_BITS, count);
        PipeBarrier<PIPE_V>();
        BitOr(mask, mask, next, count);
        PipeBarrier<PIPE_V>();
    }

    const Areas& areas_;
    const ScatterTiling& tiling_;
    List& list_;
    const Slab& slab_;
    Area markers_;
    Area wide_;
    uint32_t firstMarker_ = 0;
    bool hasMarkers_ = false;
};

} // namespace scattering
} // namespace opgen

#endif // OPGEN_SCATTER_PLACER_H
