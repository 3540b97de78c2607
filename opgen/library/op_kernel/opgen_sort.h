// Runs the levels of a sort: which tiles a core takes, and their way from GM and back.

#ifndef OPGEN_SORT_H
#define OPGEN_SORT_H

#include "kernel_operator.h"
#include "opgen_sort_tile.h"
#include "opgen_tile_copies.h"

namespace opgen {
using namespace AscendC;

// What a level reads or writes. An array that the stage has no use for is null.
struct SortArrays {
    GM_ADDR values;
    GM_ADDR indices;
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
            const uint64_t columns = SortLevels(sort_).SourceColumns();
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

// One level on one core. It takes all of UB.
template <typename T>
class SortPass {
public:
    __aicore__ inline SortPass(const SortTiling& sort, const SortLevel& level, const SortShare& share,
                               const SortArrays& from, const SortArrays& to)
        : sort_(sort),
          level_(level),
          share_(share),
          from_(from),
          to_(to),
          room_(sort, level),
          tiles_(sort, level, room_, share, from.values),
          sorter_(sort, level, room_)
    {
    }

    __aicore__ inline void Process(TPipe& pipe)
    {
        if (!tiles_.AreLeft()) {
            return;
        }
        sorter_.Init(pipe);
        pipe.InitBuffer(inQueue_, sort_.buffers, room_.loadedBytes);
        pipe.InitBuffer(outQueue_, 1, room_.StoredBytes());
        if (level_.kind == SortKind::MERGE) { // the search must not find an earlier level in the scalar unit's cache
            DataCacheCleanAndInvalid<uint8_t, CacheLine::ENTIRE_DATA_CACHE>(At(from_.values));
        }
        // The scalar unit may wait within Compute, so it asks for the next tile first.
        SortTile next = CopyIn();
        for (bool isLast = false; !isLast;) {
            const SortTile tile = next;
            isLast = !tiles_.AreLeft();
            if (!isLast && sort_.buffers > 1) {
                next = CopyIn();
            }
            Compute(tile);
            CopyOut(tile);
            if (!isLast && sort_.buffers == 1) {
                next = CopyIn();
            }
        }
    }

private:
    static constexpr uint32_t VALUE_BYTES = sizeof(T);

    __aicore__ static inline GlobalTensor<uint8_t> At(GM_ADDR address)
    {
        GlobalTensor<uint8_t> gm;
        gm.SetGlobalBuffer(address);
        return gm;
    }

    __aicore__ inline SortTile CopyIn()
    {
        const SortTile tile = tiles_.Next();
        const LocalTensor<uint8_t> loaded = inQueue_.AllocTensor<uint8_t>();
        if (level_.isFirst) {
            LoadSource(tile, loaded);
        } else {
            LoadSpare(tile, loaded, from_.values, VALUE_BYTES);
        }
        if (level_.loadsIndices) {
            LoadSpare(tile, loaded[room_.loadedLanes * VALUE_BYTES], from_.indices, sizeof(int32_t));
        }
        inQueue_.EnQue(loaded);
        return tile;
    }

    __aicore__ inline void Compute(const SortTile& tile)
    {
        sorter_.Prepare(tile);
        LocalTensor<uint8_t> loaded = inQueue_.DeQue<uint8_t>();
        sorter_.Sort(tile, loaded);
        const LocalTensor<uint8_t> stored = outQueue_.AllocTensor<uint8_t>();
        if (room_.indexBytes > 0) {
            sorter_.PickIndices(tile, stored, loaded[level_.loadsIndices ? room_.loadedLanes * VALUE_BYTES : 0]);
        }
        if (room_.valueBytes > 0) {
            sorter_.PickValues(tile, stored[room_.storedLanes * room_.indexBytes], loaded);
        }
        outQueue_.EnQue(stored);
        inQueue_.FreeTensor(loaded);
    }

    __aicore__ inline void CopyOut(const SortTile& tile)
    {
        LocalTensor<uint8_t> stored = outQueue_.DeQue<uint8_t>();
        if (room_.indexBytes > 0) {
            Store(tile, stored, to_.indices, room_.indexBytes);
        }
        if (room_.valueBytes > 0) {
            Store(tile, stored[room_.storedLanes * room_.indexBytes], to_.values, VALUE_BYTES);
        }
        outQueue_.FreeTensor(stored);
    }

    // In bytes.
    __aicore__ inline int64_t SourceOffset(uint64_t row, uint32_t start) const
    {
        int64_t offset = sort_.offset + start * sort_.step;
        for (uint32_t axis = 0; axis < sort_.rank; row /= sort_.sizes[axis++]) {
            offset += static_cast<int64_t>(row % sort_.sizes[axis]) * sort_.strides[axis];
        }
        return offset * VALUE_BYTES;
    }

    __aicore__ inline void LoadSource(const SortTile& tile, const LocalTensor<uint8_t>& loaded) const
    {
        if (room_.loadsColumns) {
            CopyRows<Way::IN>(At(from_.values), loaded,
                              RowsCopy{SourceOffset(tile.row, tile.start), sort_.step * VALUE_BYTES, 0,
                                       room_.loadedRows * VALUE_BYTES, tile.rows * VALUE_BYTES, tile.count});
            return;
        }
        // One copy takes the rows or slabs that differ along one axis.
        const uint32_t slab = level_.slabRows;
        const uint32_t axis = slab > 1 ? 1 : 0;
        const uint64_t size = Max(sort_.sizes[axis], 1);
        for (uint32_t done = 0; done < tile.rows;) {
            const uint32_t slabs = Extent((tile.row + done) / slab % size, size, (tile.rows - done) / slab);
            CopyRows<Way::IN>(At(from_.values), loaded,
                              RowsCopy{SourceOffset(tile.row + done, tile.start), sort_.strides[axis] * VALUE_BYTES,
                                       done * tile.pitch * VALUE_BYTES, slab * tile.pitch * VALUE_BYTES,
                                       slab * tile.count * VALUE_BYTES, slabs});
            done += slabs * slab;
        }
    }

    __aicore__ inline void LoadSpare(const SortTile& tile, const LocalTensor<uint8_t>& loaded, GM_ADDR array,
                                     uint32_t bytes) const
    {
        const int64_t pitch = int64_t{level_.length} * bytes;
        const int64_t row = static_cast<int64_t>(tile.row - share_.firstRow) * pitch;
        if (tile.count > 0) {
            CopyRows<Way::IN>(At(array), loaded,
                              RowsCopy{row + int64_t{tile.start} * bytes, pitch, 0, tile.pitch * bytes,
                                       tile.count * bytes, tile.rows});
        }
        if (tile.secondCount > 0) {
            CopyRun<Way::IN>(At(array), row + int64_t{tile.secondStart} * bytes, loaded[tile.count * bytes],
                             tile.secondCount * bytes);
        }
    }

    __aicore__ inline void Store(const SortTile& tile, const LocalTensor<uint8_t>& stored, GM_ADDR array,
                                 uint32_t bytes) const
    {
        const uint64_t row = level_.isLast ? tile.row : tile.row - share_.firstRow;
        const uint64_t length = tiles_.ResultLength();
        const uint64_t columns = room_.storesColumns ? sort_.targetColumns : 1;
        const int64_t offset = ((row / columns * length + tile.resultStart) * columns + row % columns) * bytes;
        if (room_.storesColumns) {
            CopyRows<Way::OUT>(At(array), stored,
                               RowsCopy{offset, static_cast<int64_t>(columns * bytes), 0, room_.storedRows * bytes,
                                        tile.rows * bytes, tile.results});
        } else if (tile.results == length) {
            CopyRun<Way::OUT>(At(array), offset, stored, tile.rows * tile.results * bytes);
        } else {
            CopyRows<Way::OUT>(At(array), stored,
                               RowsCopy{offset, static_cast<int64_t>(length * bytes), 0, tile.resultPitch * bytes,
                                        tile.results * bytes, tile.rows});
        }
    }

    const SortTiling& sort_;
    const SortLevel& level_;
    const SortShare& share_;
    const SortArrays from_;
    const SortArrays to_;
    const SortRoom room_;
    SortTiles<T> tiles_;
    TileSorter<T> sorter_;
    TQue<TPosition::VECIN, 2> inQueue_;
    TQue<TPosition::VECOUT, 1> outQueue_;
};

template <typename T>
class Sorter {
public:
    // `core` counts among those of the tiling. What one level leaves to the next lies in `spare`, at the tiling's offset.
    __aicore__ inline Sorter(const SortTiling& sort, uint64_t core, GM_ADDR source, const SortArrays& target,
                             GM_ADDR spare)
        : sort_(sort),
          level_(sort.first),
          share_{0, sort.rows, core, sort.cores},
          from_{source, nullptr},
          target_(target),
          spare_(spare + sort.spareOffsetBytes)
    {
        if (sort.areCoresApart && sort.rows > 0) {
            const CoreSplitTiling split = SplitTiles(sort.rows / level_.slabRows, sort.cores);
            const uint64_t first = FirstTile(split, core) * level_.slabRows;
            share_ = SortShare{first, FirstTile(split, core + 1) * level_.slabRows - first, 0, 1};
        }
    }

    // True if another level follows. That needs all of UB, and what this one has stored on any core of the share.
    __aicore__ inline bool RunLevel(TPipe& pipe)
    {
        if (sort_.rows == 0) {
            return false;
        }
        const SortArrays to = level_.isLast ? target_ : Spare(done_++ % 2);
        SortPass<T>(sort_, level_, share_, from_, to).Process(pipe);
        if (level_.isLast) {
            return false;
        }
        from_ = to;
        level_ = SortLevels(sort_).After(level_);
        return true;
    }

private:
    // The two arrays of values lie before those of indices.
    __aicore__ inline SortArrays Spare(uint32_t which) const
    {
        const uint64_t start = which * sort_.rows * sort_.spareLengths[0] + share_.firstRow * sort_.spareLengths[which];
        const uint64_t bytes = SpareValueBytes(sizeof(T));
        return SortArrays{spare_ + start * bytes, spare_ + SpareElements(sort_) * bytes + start * sizeof(int32_t)};
    }

    const SortTiling& sort_;
    SortLevel level_;
    SortShare share_;
    SortArrays from_;
    const SortArrays target_;
    GM_ADDR spare_;
    uint32_t done_ = 0;
};

} // namespace opgen

#endif // OPGEN_SORT_H
