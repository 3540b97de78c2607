// The UB that a tile of a sort takes. Tiling and the kernel both work it out.

#ifndef OPGEN_SORT_ROOM_H
#define OPGEN_SORT_ROOM_H

#include "opgen_sort_layout.h"
#include "opgen_tiling_basics.h"

namespace opgen {

constexpr uint32_t SORT_GROUP = 32;                    // rows in UB are whole repeats of Sort32
constexpr uint32_t MOST_SORT_LANES = 255 * SORT_GROUP; // for one call of it
constexpr uint32_t MOST_MERGED = 127 * SORT_GROUP;     // a list of MrgSort has under 4,096 records
constexpr uint32_t FEWEST_SORT_LANES = 4 * SORT_GROUP;

// Elements lie in UB as they do in GM: along their rows, or in bundles of rows that are side by side, as columns are.
struct SortRoom {
    OPGEN_INLINE SortRoom(const SortTiling& sort, const SortLevel& level)
    {
        const bool isTurned = level.isFirst && sort.step != 1;
        loadsColumns = isTurned && !level.hasSlabs;
        bundleRows = !isTurned ? 1 : level.hasSlabs ? SourceColumns(sort) : level.rows;
        isBundleOneRun = !isTurned || (level.hasSlabs && sort.step == bundleRows);
        bundleLanes = isBundleOneRun ? bundleRows : CeilTo(bundleRows, UB_BLOCK_BYTES / sort.valueBytes);

        const uint32_t spareIndexBytes = HasIndices(sort, level) ? sizeof(int32_t) : 0;
        storesColumns = level.isLast && sort.targetColumns > 1 && !level.hasSlabs;
        valueBytes = sort.storesValues || !level.isLast ? sort.valueBytes : 0;
        indexBytes = level.isLast ? sort.indexBytes : spareIndexBytes;
        granule = Max<uint32_t>(UB_BLOCK_BYTES / sort.valueBytes, BLOCK_LANES);
        storedRows = storesColumns ? CeilTo(level.rows, granule) : level.rows;

        const uint64_t given = Min(level.chunk, level.kept);
        const uint64_t pitch = Pitch(level, level.chunk);
        loadedLanes = level.rows / bundleRows * bundleLanes * pitch;
        sortedLanes = level.rows * pitch;
        storedLanes = CeilTo(storedRows * (storesColumns ? given : CeilTo(given, granule)), SORT_GROUP);
        workLanes = CeilTo(Max(Max(sortedLanes, storedLanes), loadedLanes / 2), REPEAT_ELEMENTS);
        loadedBytes = loadedLanes * (sort.valueBytes + (level.loadsIndices ? sizeof(int32_t) : 0));
    }

    // How many rows lie side by side in the source, if its rows are not contiguous.
    OPGEN_INLINE static uint64_t SourceColumns(const SortTiling& sort)
    {
        return sort.strides[0] == 1 ? sort.sizes[0] : 1;
    }

    // Of its result. A first level that only copies leaves each element at its own index.
    OPGEN_INLINE static bool HasIndices(const SortTiling& sort, const SortLevel& level)
    {
        return sort.indexBytes > 0 && level.kind != SortKind::COPY;
    }

    // The lanes of a row. A merge loads up to a group more than it needs.
    OPGEN_INLINE static uint32_t Pitch(const SortLevel& level, uint32_t count)
    {
        return CeilTo(count, SORT_GROUP) + (level.kind == SortKind::MERGE ? SORT_GROUP : 0);
    }

    // Two areas of records, and a table of words for the sorted lanes and for the stored ones.
    OPGEN_INLINE uint64_t WorkBytes() const
    {
        return (4 * workLanes + sortedLanes + storedLanes) * sizeof(uint32_t);
    }

    OPGEN_INLINE uint64_t StoredBytes() const
    {
        return storedLanes * (valueBytes + indexBytes);
    }

    bool loadsColumns;   // a tile is one bundle, of some of the source's columns
    bool isBundleOneRun; // in GM
    uint32_t bundleRows;
    uint32_t bundleLanes; // from one element of a loaded row to the next
    bool storesColumns;   // a tile has some of the result's columns
    uint32_t valueBytes;  // that it stores, as are the next; 0 for none
    uint32_t indexBytes;
    uint32_t granule;    // lanes that are whole blocks of values and of indices
    uint32_t storedRows; // with those that pad columns to whole blocks
    uint64_t loadedLanes;
    uint64_t sortedLanes;
    uint64_t storedLanes;
    uint64_t workLanes;
    uint64_t loadedBytes;
};

} // namespace opgen

#endif // OPGEN_SORT_ROOM_H
