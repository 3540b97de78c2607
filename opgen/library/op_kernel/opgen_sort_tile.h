// Sorts the rows of one tile in UB. A record's payload has an element's position in its row, and below that the lane
// where it was loaded. The results are gathered from those lanes, so every element keeps its bits.

#ifndef OPGEN_SORT_TILE_H
#define OPGEN_SORT_TILE_H

#include "kernel_operator.h"
#include "opgen_lane_tables.h"
#include "opgen_records.h"
#include "opgen_sort_share.h"
#include "opgen_words.h"

namespace opgen {
using namespace AscendC;

template <typename T>
class TileSorter {
public:
    __aicore__ inline TileSorter(const SortTiling& sort, const SortLevel& level, const SortRoom& room)
        : sort_(sort), level_(level), room_(room), halfLanes_(static_cast<uint32_t>(room.workLanes))
    {
    }

    // It must be the first buffer in UB, which aligns it for Sort32.
    __aicore__ inline void Init(TPipe& pipe)
    {
        pipe.InitBuffer(buffer_, room_.WorkBytes());
        const LocalTensor<float> work = buffer_.Get<float>();
        sorter_.Init(work, work[2 * halfLanes_]);
        payloads_ = As<uint32_t>(work[4 * halfLanes_]);
        picks_ = payloads_[room_.sortedLanes];
    }

    // Leaves the payload of each lane to store.
    __aicore__ inline void Sort(const SortTile& tile, const LocalTensor<uint8_t>& loaded)
    {
        const bool isCopied = level_.kind == SortKind::COPY;
        if (!isCopied && !SortByOneScore(tile, loaded)) {
            SortByDigits(tile, loaded);
        }
        const uint32_t skippedBytes = isCopied ? 0 : tile.skipped * RECORD_BYTES + sizeof(float);
        Gather(Picked(), isCopied ? payloads_ : As<uint32_t>(sorter_.Records()), picks_, skippedBytes,
               StoredLanes(tile));
        PipeBarrier<PIPE_V>();
    }

    // Its tables serve all tiles of one shape, so this seldom has work.
    __aicore__ inline void Prepare(const SortTile& tile)
    {
        PipeBarrier<PIPE_V>();
        if (tile.pitch != prepared_.pitch) {
            FillPayloads(tile);
        }
        if (tile.pitch != prepared_.pitch || tile.results != prepared_.results ||
            (room_.storesColumns && tile.rows != prepared_.rows)) {
            FillPicks(tile);
        }
        prepared_ = tile;
    }

    // Before the values, which overwrite what it reads.
    __aicore__ inline void PickIndices(const SortTile& tile, const LocalTensor<uint8_t>& dst,
                                       const LocalTensor<uint8_t>& loaded) const
    {
        const uint32_t lanes = StoredLanes(tile);
        const bool isWide = room_.indexBytes == sizeof(int64_t);
        const LocalTensor<int32_t> indices = isWide ? As<int32_t>(sorter_.Records()[halfLanes_]) : As<int32_t>(dst);
        if (level_.loadsIndices) {
            Gather(indices, As<int32_t>(loaded), Offsets(sorter_.Records(), Picked(), sizeof(int32_t), lanes), 0,
                   lanes);
        } else {
            ShiftRight(As<uint32_t>(indices), Picked(), LANE_BITS, lanes);
            if (tile.start > 0) {
                PipeBarrier<PIPE_V>();
                Adds(indices, indices, static_cast<int32_t>(tile.start), lanes);
            }
        }
        PipeBarrier<PIPE_V>();
        if (isWide) {
            Cast(As<int64_t>(dst), indices, RoundMode::CAST_NONE, lanes);
            PipeBarrier<PIPE_V>();
        }
    }

    __aicore__ inline void PickValues(const SortTile& tile, const LocalTensor<uint8_t>& dst,
                                      const LocalTensor<uint8_t>& loaded) const
    {
        const uint32_t lanes = StoredLanes(tile);
        const LocalTensor<float> work = sorter_.Records();
        const LocalTensor<uint32_t> offsets =
            Offsets(Scores(), Picked(), Max<uint32_t>(sizeof(T), sizeof(half)), lanes);
        if constexpr (sizeof(T) == 1) { // the 910B gathers no bytes
            Cast(As<half>(work), loaded, RoundMode::CAST_NONE, LoadedLanes(tile));
            PipeBarrier<PIPE_V>();
            Gather(As<half>(Picked()), As<half>(work), offsets, 0, lanes);
            PipeBarrier<PIPE_V>();
            Cast(dst, As<half>(Picked()), RoundMode::CAST_NONE, lanes);
        } else if constexpr (sizeof(T) == sizeof(uint16_t)) {
            Gather(As<uint16_t>(dst), As<uint16_t>(loaded), offsets, 0, lanes);
        } else if constexpr (sizeof(T) == sizeof(uint32_t)) {
            Gather(As<uint32_t>(dst), As<uint32_t>(loaded), offsets, 0, lanes);
        } else {
            SpreadOverWords(As<int32_t>(work), As<int32_t>(offsets), As<int32_t>(dst), lanes);
            Gather(As<uint32_t>(dst), As<uint32_t>(loaded), As<uint32_t>(work), 0, 2 * lanes);
        }
    }

private:
    using Order = Scoring<T>;
    static constexpr uint32_t LANE_BITS = 16;
    static constexpr uint32_t RECORD_BYTES = 8;

    // A table in which each lane, each group of lanes and each period adds its own step.
    struct Pattern {
        int32_t perLane;
        int32_t group;
        int32_t perGroup;
        int32_t period;
        int32_t perPeriod;
    };

    // The spare area's halves hold what Sort32 reads, and later what is picked.
    __aicore__ inline LocalTensor<uint32_t> Picked() const
    {
        return As<uint32_t>(sorter_.Spare());
    }

    __aicore__ inline LocalTensor<float> Scores() const
    {
        return sorter_.Spare()[halfLanes_];
    }

    __aicore__ inline uint32_t LoadedLanes(const SortTile& tile) const
    {
        const uint32_t wholeBundles = (tile.rows - 1) / room_.bundleRows;
        return (wholeBundles * tile.pitch + tile.count + tile.secondCount) * room_.bundleLanes;
    }

    __aicore__ inline uint32_t StoredLanes(const SortTile& tile) const
    {
        return room_.storesColumns ? room_.storedRows * tile.results : tile.rows * tile.resultPitch;
    }

    // The records of a row that are read. Those of the padding too, since each picked lane is then an offset.
    __aicore__ inline uint32_t Kept(const SortTile& tile) const
    {
        return tile.skipped + tile.resultPitch;
    }

    __aicore__ inline void Fill(const LocalTensor<uint32_t>& dst, Pattern pattern, int32_t unit, uint32_t lanes) const
    {
        // Steps that always come together are added at once.
        if (pattern.period == pattern.group) {
            pattern = Pattern{pattern.perLane, pattern.group, pattern.perGroup + pattern.perPeriod, 1, 0};
        }
        if (pattern.group == 1) {
            pattern = Pattern{pattern.perLane + pattern.perGroup, pattern.period, pattern.perPeriod, 1, 0};
        }
        const LocalTensor<int32_t> table = As<int32_t>(dst);
        const LocalTensor<float> middles = sorter_.Records();
        const int32_t end = static_cast<int32_t>(lanes);
        FillWithMiddles(middles, lanes);
        Cast(table, middles, RoundMode::CAST_FLOOR, lanes);
        PipeBarrier<PIPE_V>();
        Muls(table, table, pattern.perLane * unit, lanes);
        PipeBarrier<PIPE_V>();
        AddSteps(table, middles, sorter_.Spare(), pattern.group, pattern.group < end ? pattern.perGroup * unit : 0,
                 lanes);
        AddSteps(table, middles, sorter_.Spare(), pattern.period, pattern.period < end ? pattern.perPeriod * unit : 0,
                 lanes);
    }

    __aicore__ inline void FillPayloads(const SortTile& tile) const
    {
        const int32_t pitch = static_cast<int32_t>(tile.pitch);
        const int32_t rows = static_cast<int32_t>(room_.bundleRows);
        const int32_t step = static_cast<int32_t>(room_.bundleLanes);
        const int32_t perElement = (1 << LANE_BITS) + step;
        const Pattern pattern{perElement, pitch, 1 - pitch * perElement, rows * pitch, pitch * step - rows};
        Fill(payloads_, pattern, 1, level_.rows * tile.pitch);
    }

    // For each lane to store, the offset of its record.
    __aicore__ inline void FillPicks(const SortTile& tile) const
    {
        const bool isCopied = level_.kind == SortKind::COPY;
        const int32_t unit = isCopied ? sizeof(uint32_t) : RECORD_BYTES;
        const int32_t perRow =
            static_cast<int32_t>(isCopied ? tile.pitch : RecordSorter::RowRecords(tile.pitch, Kept(tile)));
        const int32_t pitch = static_cast<int32_t>(tile.resultPitch);
        if (room_.storesColumns) {
            const int32_t columns = static_cast<int32_t>(room_.storedRows);
            const int32_t last = static_cast<int32_t>(tile.rows - 1) * perRow + static_cast<int32_t>(tile.results) - 1;
            Fill(picks_, Pattern{perRow, columns, 1 - columns * perRow, 1, 0}, unit, StoredLanes(tile));
            Mins(As<int32_t>(picks_), As<int32_t>(picks_), last * unit, StoredLanes(tile)); // for the padding
            PipeBarrier<PIPE_V>();
        } else {
            const int32_t columns = level_.hasSlabs ? static_cast<int32_t>(sort_.targetColumns) : 1;
            const Pattern pattern{perRow, columns, 1 - columns * perRow, pitch * columns, columns * perRow - pitch};
            Fill(picks_, pattern, unit, level_.rows * tile.resultPitch);
        }
    }

    // Of the loaded elements that some payloads stand for, if each had so many bytes.
    __aicore__ inline LocalTensor<uint32_t> Offsets(const LocalTensor<float>& place,
                                                    const LocalTensor<uint32_t>& payloads, uint32_t bytes,
                                                    uint32_t lanes) const
    {
        const LocalTensor<uint32_t> offsets = As<uint32_t>(place);
        const uint32_t doublings = bytes == sizeof(uint16_t) ? 1 : bytes == sizeof(uint32_t) ? 2 : 3;
        ShiftLeft(offsets, payloads, LANE_BITS, lanes);
        PipeBarrier<PIPE_V>();
        ShiftRight(offsets, offsets, LANE_BITS - doublings, lanes);
        PipeBarrier<PIPE_V>();
        return offsets;
    }

    // The offsets of both words of each element. A Cast to int64 puts an int32 in the low word, and a float of 2^32
    // or more in the high one.
    __aicore__ inline void SpreadOverWords(const LocalTensor<int32_t>& pairs, const LocalTensor<int32_t>& offsets,
                                           const LocalTensor<int32_t>& work, uint32_t lanes) const
    {
        constexpr float TWO_TO_THE_32 = 4294967296.0f;
        const LocalTensor<float> high = sorter_.Spare();
        Cast(As<int64_t>(pairs), offsets, RoundMode::CAST_NONE, lanes);
        Cast(high, offsets, RoundMode::CAST_NONE, lanes);
        PipeBarrier<PIPE_V>();
        Adds(high, high, static_cast<float>(sizeof(uint32_t)), lanes);
        PipeBarrier<PIPE_V>();
        Muls(high, high, TWO_TO_THE_32, lanes);
        PipeBarrier<PIPE_V>();
        Cast(As<int64_t>(work), high, RoundMode::CAST_TRUNC, lanes);
        PipeBarrier<PIPE_V>();
        Add(pairs, pairs, work, 2 * lanes);
        PipeBarrier<PIPE_V>();
    }

    __aicore__ inline void FillPadding(const LocalTensor<float>& lanes, const SortTile& tile, float value) const
    {
        ClearLanes(lanes, tile.count + tile.secondCount, tile.pitch, tile.rows, tile.pitch, value);
    }

    // The padding comes last in its row, so it loses even a tie with the least score.
    __aicore__ inline void SortGroups(const SortTile& tile, const LocalTensor<uint32_t>& payloads) const
    {
        FillPadding(Scores(), tile, -Infinity());
        sorter_.SortGroups(Scores(), payloads, tile.rows * tile.pitch);
    }

    // The elements as floats, row after row. They lie where the scores do, unless they were loaded so.
    __aicore__ inline LocalTensor<float> Floats(const SortTile& tile, const LocalTensor<uint8_t>& loaded) const
    {
        const bool isGathered = room_.bundleLanes > 1;
        const uint32_t lanes = tile.rows * tile.pitch;
        LocalTensor<float> floats = As<float>(loaded);
        if constexpr (!IS<T, float>) {
            floats = isGathered ? sorter_.Records() : Scores();
            Order::Widen(floats, loaded, sorter_.Spare(), LoadedLanes(tile));
        }
        if (!isGathered) {
            return floats;
        }
        Gather(Scores(), floats, Offsets(sorter_.Spare(), payloads_, sizeof(float), lanes), 0, lanes);
        PipeBarrier<PIPE_V>();
        return Scores();
    }

    // False if some element needs digits. The scalar unit waits for that answer.
    __aicore__ inline bool SortByOneScore(const SortTile& tile, const LocalTensor<uint8_t>& loaded)
    {
        if constexpr (Order::MAY_FIT) {
            const uint32_t lanes = tile.rows * tile.pitch;
            const LocalTensor<float> floats = Floats(tile, loaded);
            const LocalTensor<float> work = sorter_.Records();
            if constexpr (Order::DIGITS > 1) {
                Scratch scratch;
                scratch.Init(As<uint8_t>(work[halfLanes_]), 0, As<uint8_t>(work), 0);
                Abs(work, floats, lanes);
                FillPadding(work, tile, 0.0f);
                if (AnyAbove(work, Order::GreatestSize(), scratch, lanes)) {
                    return false;
                }
            }
            Order::Score(Scores(), floats, As<uint8_t>(work), sort_.descends, lanes);
            SortGroups(tile, payloads_);
            if (level_.kind == SortKind::MERGE) {
                sorter_.MergeTwo(tile.count, tile.secondCount);
            } else {
                sorter_.MergeRows(tile.rows, tile.pitch, Kept(tile));
            }
        }
        return Order::MAY_FIT;
    }

    __aicore__ inline void SortByDigits(const SortTile& tile, const LocalTensor<uint8_t>& loaded)
    {
        if constexpr (Order::DIGITS > 1) {
            const uint32_t lanes = tile.rows * tile.pitch;
            for (uint32_t digit = 0; digit < Order::DIGITS; ++digit) {
                const LocalTensor<uint32_t> order = digit == 0 ? payloads_ : Picked();
                if (digit > 0) {
                    HighWords(As<int32_t>(order), sorter_.Records(), lanes);
                }
                PipeBarrier<PIPE_V>();
                const LocalTensor<uint32_t> offsets = Offsets(sorter_.Records(), order, sizeof(T), lanes);
                Gather(Scores(), As<float>(loaded), offsets, digit / 2 * sizeof(uint32_t), lanes);
                PipeBarrier<PIPE_V>();
                Order::ScoreDigit(Scores(), As<uint8_t>(sorter_.Records()), digit, sort_.descends, lanes);
                SortGroups(tile, order);
                sorter_.MergeRows(tile.rows, tile.pitch, digit + 1 < Order::DIGITS ? tile.pitch : Kept(tile));
            }
        }
    }

    const SortTiling& sort_;
    const SortLevel& level_;
    const SortRoom& room_;
    const uint32_t halfLanes_; // of an area, in words
    TBuf<TPosition::VECCALC> buffer_;
    RecordSorter sorter_;
    LocalTensor<uint32_t> payloads_;
    LocalTensor<uint32_t> picks_;
    SortTile prepared_{};
};

} // namespace opgen

#endif // OPGEN_SORT_TILE_H
