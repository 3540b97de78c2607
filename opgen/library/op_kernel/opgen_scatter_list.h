// The updates that have been picked for a box, in the order of their positions, and then sorted by their keys.

#ifndef OPGEN_SCATTER_LIST_H
#define OPGEN_SCATTER_LIST_H

#include "opgen_scatter_picker.h"
#include "opgen_words.h"

namespace opgen {
namespace scattering {

struct Record {
    uint32_t key;
    uint32_t payload;
};

// Each chunk's updates start on a block, after padding that sorts last.
class List {
public:
    // It must get its UB right after the areas, on a multiple of SORTED_BYTES.
    __aicore__ inline List(const Areas& areas, TPipe& pipe) : areas_(areas)
    {
        const bool isOfRows = areas.tiling.method == ScatterMethod::ROWS;
        granule_ = isOfRows ? BLOCK_LANES : Max(BLOCK_BYTES / areas.tiling.heldBytes, BLOCK_LANES);
        area_.Init(pipe, (isOfRows ? 2 : 1) * areas.sizes.list);
    }

    __aicore__ inline LocalTensor<int32_t> Scores() const
    {
        return area_.At();
    }

    // Only rows have them: the number of each update among those that the box may have.
    __aicore__ inline LocalTensor<int32_t> Numbers() const
    {
        return area_.At(areas_.sizes.list);
    }

    __aicore__ inline void Clear()
    {
        count = end = 0;
    }

    __aicore__ inline bool HasRoomFor(uint32_t more) const
    {
        return end + more <= areas_.tiling.room.listLanes;
    }

    // What goes with them has been put at `end`.
    __aicore__ inline void Append(const Picker& picker, uint32_t picked)
    {
        Compact(Scores()[end], picker.scores, picker.picked, picker.lanes);
        count += picked;
        end += picked;
        PadTo(RoundUp(end, granule_));
    }

    // Keeps the first of the sorted records, whose payloads go to `payloads`.
    __aicore__ inline void Unsort(uint32_t kept, const LocalTensor<int32_t>& payloads)
    {
        WaitFor<HardEvent::S_V>();
        count = end = kept;
        if (kept != 0) {
            LowWords(Scores(), records, kept);
            HighWords(payloads, records, kept);
            PipeBarrier<PIPE_V>();
            PadTo(RoundUp(end, granule_));
        }
    }

    __aicore__ inline void PadTo(uint32_t lanes)
    {
        const uint32_t whole = RoundUp(end, BLOCK_LANES);
        if (end < whole) {
            uint64_t mask[] = {(uint64_t{1} << BLOCK_LANES) - (uint64_t{1} << end % BLOCK_LANES), 0};
            Duplicate(Scores()[whole - BLOCK_LANES], PADDING_SCORE, mask, 1, 1, REPEAT_BLOCKS);
        }
        if (whole < lanes) {
            Duplicate(Scores()[whole], PADDING_SCORE, lanes - whole);
        }
        PipeBarrier<PIPE_V>();
        end = lanes;
    }

    // Into `records`, which are at either end of the work area. Equal keys keep their order.
    __aicore__ inline void Sort(const LocalTensor<int32_t>& payloads)
    {
        Pair(payloads);
        for (uint32_t run = RUN_RECORDS; run < end; run *= LISTS) {
            const LocalTensor<int32_t> from = records;
            isAtStart_ = !isAtStart_;
            records = areas_.work.At(isAtStart_ ? 0 : areas_.sizes.records + areas_.sizes.markers);
            const uint32_t merged = end / (LISTS * run) * (LISTS * run);
            Merge(records, from, run, LISTS * run, merged / (LISTS * run));
            if (end - merged > run) {
                Merge(records[2 * merged], from[2 * merged], run, end - merged, 1);
            } else if (end > merged) {
                BitCopy(records[2 * merged], from[2 * merged], 2 * (end - merged));
            }
            PipeBarrier<PIPE_V>();
        }
    }

    // Sorts only within short runs, which is enough for scores that are in order.
    __aicore__ inline void Pair(const LocalTensor<int32_t>& payloads)
    {
        isAtStart_ = true;
        records = areas_.work.At();
        if (count != 0) {
            PadTo(RoundUp(end, RUN_RECORDS));
            Sort32(As<float>(records), As<float>(Scores()), As<uint32_t>(payloads), end / RUN_RECORDS);
            PipeBarrier<PIPE_V>();
        }
    }

    // The part of the work area that the records leave: room for as many again, and for the markers.
    __aicore__ inline LocalTensor<int32_t> Beside() const
    {
        return areas_.work.At(isAtStart_ ? areas_.sizes.records : 0);
    }

    // The scalar unit must have waited for the records, here and in the next.
    __aicore__ inline Record Read(uint32_t at) const
    {
        const uint64_t bits = As<uint64_t>(records).GetValue(at);
        return Record{KeyOf(static_cast<int32_t>(bits)), static_cast<uint32_t>(bits >> 32)};
    }

    // The first record, from `first` on, whose key is at least this.
    __aicore__ inline uint32_t Find(uint32_t key, uint32_t first = 0) const
    {
        for (uint32_t last = count; first < last;) {
            const uint32_t middle = (first + last) / 2;
            if (Read(middle).key < key) {
                first = middle + 1;
            } else {
                last = middle;
            }
        }
        return first;
    }

    LocalTensor<int32_t> records;
    uint32_t count = 0;
    uint32_t end = 0; // with the padding

private:
    static constexpr uint32_t RUN_RECORDS = 32;
    static constexpr uint32_t LISTS = 4;

    // Groups of `total` records, each in runs of which only the last may be shorter.
    __aicore__ inline static void Merge(const LocalTensor<int32_t>& dst, const LocalTensor<int32_t>& src, uint32_t run,
                                        uint32_t total, uint32_t groups)
    {
        if (groups == 0) {
            return;
        }
        const uint32_t lists = DivideUp(total, run);
        uint16_t lengths[LISTS];
        LocalTensor<float> runs[LISTS];
        for (uint32_t list = 0; list < LISTS; ++list) {
            lengths[list] = static_cast<uint16_t>(list < lists ? Min(total - list * run, run) : 0);
            runs[list] = As<float>(src)[list < lists ? 2 * list * run : 0];
        }
        MrgSort(As<float>(dst), MrgSortSrcList<float>(runs[0], runs[1], runs[2], runs[3]),
                MrgSort4Info(lengths, false, static_cast<uint16_t>((1 << lists) - 1), static_cast<uint16_t>(groups)));
    }

    const Areas& areas_;
    Area area_;
    uint32_t granule_;
    bool isAtStart_ = true;
};

} // namespace scattering
} // namespace opgen

#endif // OPGEN_SCATTER_LIST_H
