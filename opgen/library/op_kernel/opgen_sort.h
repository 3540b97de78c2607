// Runs the levels of a sort: the way of each tile from GM and back.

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
        const uint32_t bundle = room_.bundleRows;
        const uint32_t stepBytes = room_.bundleLanes * VALUE_BYTES;
        const uint32_t axis = bundle > 1 ? 1 : 0; // along which the bundles follow one another
        const uint64_t size = Max(sort_.sizes[axis], 1);
        for (uint32_t done = 0; done * bundle < tile.rows;) {
            const uint64_t row = tile.row + done * bundle;
            const int64_t offset = SourceOffset(row, tile.start);
            const uint32_t place = done * tile.pitch * stepBytes;
            if (room_.isBundleOneRun) {
                const uint32_t bundles = Extent(row / bundle % size, size, tile.rows / bundle - done);
                CopyRows<Way::IN>(At(from_.values), loaded,
                                  RowsCopy{offset, sort_.strides[axis] * VALUE_BYTES, place, tile.pitch * stepBytes,
                                           tile.count * stepBytes, bundles});
                done += bundles;
            } else {
                CopyRows<Way::IN>(At(from_.values), loaded,
                                  RowsCopy{offset, sort_.step * VALUE_BYTES, place, stepBytes,
                                           Min(bundle, tile.rows) * VALUE_BYTES, tile.count});
                ++done;
            }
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
