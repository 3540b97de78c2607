// The updates that have been picked for a box, in the order of their positions, and then sorted by their keys.

#ifndef OPGEN_SCATTER_LIST_H
#define OPGEN_SCATTER_LIST_H

#include "kernel_operator.h"
#include "opgen_records.h"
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
    __aicore__ inline explicit List(const Areas& areas)
        : areas_(areas), hasNumbers_(areas.tiling.method == ScatterMethod::ROWS)
    {
        granule_ = hasNumbers_ ? BLOCK_LANES : Max(BLOCK_BYTES / areas.tiling.heldBytes, BLOCK_LANES);
    }

    __aicore__ inline LocalTensor<int32_t> Scores() const
    {
        return areas_.list.At(hasNumbers_ ? areas_.sizes.list : 0);
    }

    // Only rows have them: the number of each update among those that the box may have.
    __aicore__ inline LocalTensor<int32_t> Numbers() const
    {
        return areas_.list.At();
    }

    __aicore__ inline void Clear()
    {
        count = end = 0;
    }

    // Puts the picked scores at the end, whether they fit or not, and returns how many they are.
    __aicore__ inline uint32_t Offer(const Picker& picker, uint32_t firstLane, uint32_t lanes) const
    {
        return CompactAndWait(Scores()[end], picker.scores[firstLane], picker.picked[firstLane / 8], lanes);
    }

    __aicore__ inline bool HasRoomFor(uint32_t more) const
    {
        return end + more <= areas_.tiling.room.listLanes;
    }

    // What has been offered. What goes with it has been put at `end` too.
    __aicore__ inline void Accept(uint32_t picked)
    {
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
            LowWords(Scores(), Records(), kept);
            HighWords(payloads, Records(), kept);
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

    // Into records at either end of the work area. Equal keys keep their order.
    __aicore__ inline void Sort(const LocalTensor<int32_t>& payloads)
    {
        Pair(payloads);
        if (count != 0) {
            sorter_.MergeRows(1, end, end);
        }
    }

    // Sorts only within groups, which is enough for scores that are in order.
    __aicore__ inline void Pair(const LocalTensor<int32_t>& payloads)
    {
        sorter_.Init(areas_.work.At<float>(), areas_.work.At<float>(areas_.sizes.records + areas_.sizes.markers));
        if (count != 0) {
            PadTo(RoundUp(end, RecordSorter::GROUP));
            sorter_.SortGroups(As<float>(Scores()), As<uint32_t>(payloads), end);
        }
    }

    __aicore__ inline const LocalTensor<float>& Records() const
    {
        return sorter_.Records();
    }

    // The part of the work area that the records leave: room for as many again, and for the markers.
    __aicore__ inline LocalTensor<int32_t> Beside() const
    {
        const bool areFirst = Records().GetPhyAddr() < sorter_.Spare().GetPhyAddr();
        return areas_.work.At(areFirst ? areas_.sizes.records : 0);
    }

    // The scalar unit must have waited for the records, here and in the next.
    __aicore__ inline Record Read(uint32_t at) const
    {
        const uint64_t bits = As<uint64_t>(Records()).GetValue(at);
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

    uint32_t count = 0;
    uint32_t end = 0; // with the padding

private:
    const Areas& areas_;
    RecordSorter sorter_;
    uint32_t granule_;
    bool hasNumbers_;
};

} // namespace scattering
} // namespace opgen

#endif // OPGEN_SCATTER_LIST_H
