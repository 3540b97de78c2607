// Which tiles of a sort a core takes.

#ifndef OPGEN_SORT_SHARE_H
#define OPGEN_SORT_SHARE_H

#include "kernel_operator.h"
#include "opgen_sort_levels.h"
#include "opgen_sort_scores.h"
#include "opgen_tile_copies.h"

namespace opgen {
using namespace AscendC;

// Some rows, and of each the same elements.
struct SortTile {
    uint64_t row;
    uint32_t rows;
    uint32_t start;       // of its elements in a row
    uint32_t count;       // of those
    uint32_t secondStart; // in a merge, the same for the second run
    uint32_t secondCount;
    uint32_t skipped; // how many come before its results, in order
    uint32_t resultStart;
    uint32_t results;
    uint32_t pitch;       // lanes from one row to the next, as they are sorted
    uint32_t resultPitch; // and as they are stored, unless that is by columns
};

// The rows that some cores sort together, and this core's place among those.
struct SortShare {
    uint64_t firstRow;
    uint64_t rows;
    uint64_t core;
    uint64_t cores;
};

// A core's tiles of one level. Cores share out the chunks of single rows or slabs, and a tile takes several of those.
template <typename T>
class SortTiles {
public:
    __aicore__ inline SortTiles(const SortTiling& sort, const SortLevel& level, const SortRoom& room,
                                const SortShare& share, GM_ADDR values)
        : sort_(sort), level_(level), room_(room), share_(share), values_(values)
    {
        // The last level may copy a run that is longer than the result.
        const bool isCut = level.isLast && level.kind == SortKind::COPY;
        length_ = isCut ? sort.count : level.length;
        chunks_ = isCut ? CeilDiv(length_, level.chunk) : SortLevels::Chunks(level);
        slabs_ = share.rows / level.slabRows;
        const CoreSplitTiling split = SplitTiles(slabs_ * chunks_, share.cores);
        next_ = FirstTile(split, share.core);
        end_ = FirstTile(split, share.core + 1);
    }

    __aicore__ inline bool AreLeft() const
    {
        return next_ < end_;
    }

    __aicore__ inline SortTile Next()
    {
        SortTile tile = level_.kind == SortKind::MERGE ? NextMerged() : NextChunk();
        const bool isDense = tile.results == ResultLength() || level_.rows == 1 || room_.storesColumns;
        tile.resultPitch = isDense ? tile.results : RoundUp(tile.results, room_.granule);
        return tile;
    }

    __aicore__ inline uint32_t ResultLength() const
    {
        return level_.isLast ? sort_.count : SortLevels::ResultLength(level_);
    }

private:
    // One chunk of all rows comes before the next, so that tiles seldom change their shape.
    __aicore__ inline SortTile NextChunk()
    {
        const uint32_t chunk = static_cast<uint32_t>(next_ / slabs_);
        const uint64_t slab = next_ % slabs_;
        SortTile tile{};
        tile.row = share_.firstRow + slab * level_.slabRows;
        tile.rows = Min(Min(end_ - next_, slabs_ - slab) * level_.slabRows, level_.rows);
        if (room_.loadsColumns) {
            const uint64_t columns = SortRoom::SourceColumns(sort_);
            tile.rows = Extent(tile.row % columns, columns, tile.rows);
        }
        if (room_.storesColumns) {
            tile.rows = Extent(tile.row % sort_.targetColumns, sort_.targetColumns, tile.rows);
        }
        tile.start = chunk * level_.chunk;
        tile.count = Extent(tile.start, length_, level_.chunk);
        tile.resultStart = chunk * level_.kept;
        tile.results = Min(tile.count, level_.kept);
        tile.pitch = SortRoom::Pitch(level_, tile.count);
        next_ += tile.rows / level_.slabRows;
        return tile;
    }

    // A chunk of what two runs give together. A search finds how much of it comes from each.
    __aicore__ inline SortTile NextMerged()
    {
        const uint32_t chunk = static_cast<uint32_t>(next_ % chunks_);
        const uint32_t pair = chunk / SortLevels::ChunksOfSpan(level_);
        const uint32_t before = chunk % SortLevels::ChunksOfSpan(level_) * level_.chunk;
        const uint32_t start = pair * level_.span;
        const uint32_t both = Extent(start, level_.length, level_.span);
        const uint64_t row = next_++ / chunks_;
        const Runs runs{values_ + (row * level_.length + start) * sizeof(T), Min(both, level_.run), both};
        SortTile tile{};
        tile.row = share_.firstRow + row;
        tile.rows = 1;
        tile.resultStart = pair * level_.kept + before;
        tile.results = Extent(before, Min(both, level_.kept), level_.chunk);
        tile.pitch = SortRoom::Pitch(level_, tile.results);
        const uint32_t from = before > 0 && hasTaken_ ? taken_ : FromFirst(runs, before, 0, before);
        taken_ = FromFirst(runs, before + tile.results, from, from + tile.results);
        hasTaken_ = true;
        tile.secondStart = start + runs.firstLength + before - from;
        tile.secondCount = tile.results - (taken_ - from);
        // The second run must start on a group in UB, so more of the first is loaded: later elements, or else earlier.
        tile.count = RoundUp(taken_ - from, tile.secondCount > 0 ? SORT_GROUP : 1);
        tile.skipped = from - Min(from, runs.firstLength - tile.count);
        tile.start = start + from - tile.skipped;
        return tile;
    }

    struct Runs {
        GM_ADDR values;
        uint32_t firstLength;
        uint32_t length; // of both
    };

    // How many of the first `count` in order are of the first run, which wins ties. It is within the given bounds.
    __aicore__ inline uint32_t FromFirst(const Runs& runs, uint32_t count, uint32_t least, uint32_t most) const
    {
        least = Max(least, count - Min(count, runs.length - runs.firstLength));
        most = Min(most, runs.firstLength);
        while (least < most) {
            const uint32_t middle = least + (most - least) / 2;
            const int64_t own = Scoring<T>::Rank(runs.values + uint64_t{middle} * sizeof(T));
            const int64_t other =
                Scoring<T>::Rank(runs.values + (uint64_t{runs.firstLength} + count - 1 - middle) * sizeof(T));
            if (sort_.descends ? own >= other : own <= other) {
                least = middle + 1;
            } else {
                most = middle;
            }
        }
        return least;
    }

    const SortTiling& sort_;
    const SortLevel& level_;
    const SortRoom& room_;
    const SortShare& share_;
    GM_ADDR values_;
    uint32_t length_;
    uint64_t chunks_; // of a row
    uint64_t slabs_;
    uint64_t next_;
    uint64_t end_;
    uint32_t taken_ = 0; // of the first run, by the end of the last tile
    bool hasTaken_ = false;
};

} // namespace opgen

#endif // OPGEN_SORT_SHARE_H
