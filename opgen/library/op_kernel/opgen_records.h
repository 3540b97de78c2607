// Sorts rows of records in UB. A record is a float score and a uint32 payload. The greatest score comes first, and of
// equal scores the earlier. No score may be NaN, and all zeros must have one sign: the chip's order is not documented.

#ifndef OPGEN_RECORDS_H
#define OPGEN_RECORDS_H

#include "kernel_operator.h"
#include "opgen_tiling_basics.h"
#include "opgen_vector_ops.h"

namespace opgen {
using namespace AscendC;

// It works between two areas, each with 8 bytes for a lane, and each on a multiple of 256 bytes of UB.
class RecordSorter {
public:
    static constexpr uint32_t GROUP = 32; // what one repeat of Sort32 sorts

    __aicore__ inline void Init(const LocalTensor<float>& first, const LocalTensor<float>& second)
    {
        records_ = first;
        spare_ = second;
    }

    __aicore__ inline const LocalTensor<float>& Records() const
    {
        return records_;
    }

    // The other area. Each merge swaps the two.
    __aicore__ inline const LocalTensor<float>& Spare() const
    {
        return spare_;
    }

    // The first step. There are whole groups, 255 at most. The sources start on multiples of 128 bytes of UB.
    __aicore__ inline void SortGroups(const LocalTensor<float>& scores, const LocalTensor<uint32_t>& payloads,
                                      uint32_t lanes) const
    {
        PipeBarrier<PIPE_V>();
        Sort32(records_, scores, payloads, static_cast<int32_t>(lanes / GROUP));
        PipeBarrier<PIPE_V>();
    }

    // From one row to the next, after MergeRows.
    __aicore__ static inline uint32_t RowRecords(uint32_t pitch, uint32_t kept)
    {
        return pitch > GROUP && kept < GROUP ? pitch / GROUP * RoundUp(kept, BLOCK_RECORDS) : pitch;
    }

    // The second step, for rows of `pitch` records. It leaves only the first `kept` of each in order, since it cuts
    // each list to that length before it merges it.
    __aicore__ inline void MergeRows(uint32_t rows, uint32_t pitch, uint32_t kept)
    {
        const uint32_t rowRecords = RowRecords(pitch, kept);
        const uint32_t first = rowRecords / (pitch / GROUP);
        if (first < GROUP) {
            Pack(rows * pitch / GROUP, first);
        }
        for (Lists lists{pitch / GROUP, first, first, first}; lists.count > 1;) {
            const uint32_t fours = (lists.lastLength == lists.length ? lists.count : lists.count - 1) / WAYS;
            const uint32_t rest = lists.count - fours * WAYS;
            if (fours * WAYS * lists.spacing == rowRecords) {
                MergeFours(0, rows * fours, lists);
            } else {
                for (uint32_t row = 0; row < rows; ++row) {
                    MergeFours(row * rowRecords, fours, lists);
                    MergeRest(row * rowRecords + fours * WAYS * lists.spacing, rest, lists);
                }
            }
            const uint32_t lastLength = ((rest == 0 ? WAYS : rest) - 1) * lists.length + lists.lastLength;
            lists = Lists{(lists.count + WAYS - 1) / WAYS, WAYS * lists.spacing, Min(WAYS * lists.length, kept),
                          Min(lastLength, kept)};
            Swap();
        }
    }

    // In place of that, for one row of two lists that were in order before. The first is whole groups.
    __aicore__ inline void MergeTwo(uint32_t first, uint32_t second)
    {
        if (first > 0 && second > 0) {
            MergeRest(0, 2, Lists{2, first, first, second});
            Swap();
        }
    }

private:
    static constexpr uint32_t WAYS = 4;
    static constexpr uint32_t BLOCK_RECORDS = 4;
    static constexpr uint32_t RECORD_FLOATS = 2;

    // Of one row, in records.
    struct Lists {
        uint32_t count;
        uint32_t spacing;
        uint32_t length;
        uint32_t lastLength;
    };

    __aicore__ inline void Swap()
    {
        const LocalTensor<float> written = spare_;
        spare_ = records_;
        records_ = written;
        PipeBarrier<PIPE_V>();
    }

    // Lays the heads of the groups end to end, since a call can repeat only over adjacent lists.
    __aicore__ inline void Pack(uint32_t groups, uint32_t length)
    {
        DataCopy(spare_, records_,
                 DataCopyParams{static_cast<uint16_t>(groups), static_cast<uint16_t>(length / BLOCK_RECORDS),
                                static_cast<uint16_t>((GROUP - length) / BLOCK_RECORDS), 0});
        Swap();
    }

    __aicore__ inline void MergeFours(uint32_t start, uint32_t fours, const Lists& lists) const
    {
        const uint32_t repeats = lists.length == lists.spacing ? fours : 1;
        for (uint32_t done = 0; done < fours; done += repeats) {
            Merge(start + done * WAYS * lists.spacing, WAYS, lists, lists.length, repeats);
        }
    }

    __aicore__ inline void MergeRest(uint32_t start, uint32_t count, const Lists& lists) const
    {
        if (count == 1) {
            DataCopy(spare_[start * RECORD_FLOATS], records_[start * RECORD_FLOATS],
                     RoundUp(lists.lastLength, BLOCK_RECORDS) * RECORD_FLOATS);
        } else if (count > 1) {
            Merge(start, count, lists, lists.lastLength, 1);
        }
    }

    __aicore__ inline void Merge(uint32_t start, uint32_t count, const Lists& lists, uint32_t lastLength,
                                 uint32_t repeats) const
    {
        LocalTensor<float> heads[WAYS];
        uint16_t lengths[WAYS];
        for (uint32_t list = 0; list < WAYS; ++list) {
            heads[list] = records_[(start + Min(list, count - 1) * lists.spacing) * RECORD_FLOATS];
            lengths[list] = static_cast<uint16_t>(list + 1 < count ? lists.length : list < count ? lastLength : 0);
        }
        MrgSort(spare_[start * RECORD_FLOATS], MrgSortSrcList<float>(heads[0], heads[1], heads[2], heads[3]),
                MrgSort4Info(lengths, /* stops early */ false, static_cast<uint16_t>((1U << count) - 1),
                             static_cast<uint16_t>(repeats)));
    }

    LocalTensor<float> records_;
    LocalTensor<float> spare_;
};

} // namespace opgen

#endif // OPGEN_RECORDS_H
