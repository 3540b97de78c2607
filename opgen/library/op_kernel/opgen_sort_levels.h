// A sort goes through its rows once for each level. This finds the levels and the size of their tiles, in closed form.

#ifndef OPGEN_SORT_LEVELS_H
#define OPGEN_SORT_LEVELS_H

#include "opgen_sort_room.h"
#include "opgen_view.h"

namespace opgen {

class SortLevels {
public:
    OPGEN_INLINE explicit SortLevels(const SortTiling& sort) : sort_(sort) {}

    OPGEN_INLINE SortLevel First() const
    {
        SortLevel level = SortLevel();
        level.length = sort_.length;
        level.run = 1;
        level.isFirst = true;
        return Planned(level);
    }

    OPGEN_INLINE SortLevel After(const SortLevel& before) const
    {
        SortLevel level = SortLevel();
        level.length = ResultLength(before);
        level.run = before.kind == SortKind::COPY ? 1 : before.kept;
        level.loadsIndices = SortRoom::HasIndices(sort_, before);
        return Planned(level);
    }

    // Of a row.
    OPGEN_INLINE static uint32_t ResultLength(const SortLevel& level)
    {
        return level.length / level.span * level.kept + Min(level.length % level.span, level.kept);
    }

    OPGEN_INLINE static uint32_t ChunksOfSpan(const SortLevel& level)
    {
        return CeilDiv(level.kept, level.chunk);
    }

    // Of a row.
    OPGEN_INLINE static uint32_t Chunks(const SortLevel& level)
    {
        const uint32_t rest = Min(level.length % level.span, level.kept);
        return level.length / level.span * ChunksOfSpan(level) + CeilDiv(rest, level.chunk);
    }

private:
    static constexpr uint32_t FEWEST_COLUMNS = 4;  // with fewer, a copy takes longer than the sort
    static constexpr uint32_t SORTED_COLUMNS = 8;  // of a tile that has a part of each
    static constexpr uint32_t COPIED_COLUMNS = 64; // the same, if it is not sorted
    static constexpr uint32_t SHORTEST_SHARED_CHUNK = 1024;

    OPGEN_INLINE SortLevel Planned(SortLevel level) const
    {
        const bool loadsColumns = level.isFirst && sort_.step != 1;
        const uint64_t columns = loadsColumns ? SortRoom::SourceColumns(sort_) : sort_.rows;
        level.slabRows = level.rows = 1;
        level.isLast = true;
        if (!level.isFirst && level.run >= level.length) {
            return Copying(level, sort_.targetColumns);
        }
        Cut(level, level.length);
        if (TakesSlabs(level)) {
            return level;
        }
        const uint64_t most = sort_.targetColumns > 1 ? Min(columns, sort_.targetColumns) : columns;
        level.rows = loadsColumns || sort_.targetColumns > 1 ? Min(most, FEWEST_COLUMNS) : 1;
        if (Fits(level)) {
            return WithMostRows(level, most);
        }
        level.isLast = false;
        level.rows = loadsColumns ? Min(columns, SORTED_COLUMNS) : 1;
        const uint32_t longest = LongestChunk(level);
        if (loadsColumns && longest < level.length && longest / 4 < sort_.count) {
            return Copying(level, columns); // such short chunks would drop too little
        }
        if (longest >= level.length) {
            Cut(level, level.length);
            return WithMostRows(level, columns);
        }
        if (longest / 2 < level.run) {
            return Merging(level);
        }
        const uint32_t even = EvenChunk(level.length, longest, sort_.rows / level.rows, 4 * uint64_t{sort_.count});
        Cut(level, even / 2 < level.run ? longest : even);
        return level;
    }

    // Sets the elements of a row in a tile, and what follows from that.
    OPGEN_INLINE void Cut(SortLevel& level, uint32_t chunk) const
    {
        // A merge needs runs of whole groups, but no run that is this short comes to one.
        const bool isExact = level.isLast || sort_.count <= sort_.mostLanes / 16;
        level.chunk = chunk;
        level.span = level.kind == SortKind::MERGE ? Min(2 * uint64_t{level.run}, level.length) : chunk;
        level.kept =
            level.kind == SortKind::COPY ? chunk : Min(CeilTo(sort_.count, isExact ? 1 : SORT_GROUP), level.span);
    }

    // A few short columns would make a small tile, so it takes several slabs: all the rows that lie side by side in
    // the source or the result. One of those two numbers divides the other.
    OPGEN_INLINE bool TakesSlabs(SortLevel& level) const
    {
        const uint64_t columns = Max(sort_.step == 1 ? 1 : SortRoom::SourceColumns(sort_), sort_.targetColumns);
        if (!level.isFirst || (sort_.step == 1 && columns == 1) || columns > MOST_SORT_LANES) {
            return false;
        }
        SortLevel slabs = level;
        slabs.hasSlabs = true;
        slabs.slabRows = slabs.rows = columns;
        if (!Fits(slabs) || sort_.rows / columns < sort_.cores) {
            return false;
        }
        level = WithMostRows(slabs, sort_.rows);
        return true;
    }

    OPGEN_INLINE SortLevel Copying(SortLevel level, uint64_t columns) const
    {
        level.kind = SortKind::COPY;
        level.rows = Min(Min(columns, COPIED_COLUMNS), sort_.mostLanes / SORT_GROUP);
        Cut(level, LongestChunk(level));
        return level;
    }

    OPGEN_INLINE SortLevel Merging(SortLevel level) const
    {
        level.kind = SortKind::MERGE;
        level.isLast = level.length - level.run <= level.run && sort_.targetColumns == 1;
        Cut(level, Min(LongestChunk(level), MOST_MERGED));
        Cut(level, EvenChunk(level.kept, level.chunk, sort_.rows * CeilDiv(level.length, level.span), 0));
        return level;
    }

    OPGEN_INLINE bool Fits(const SortLevel& level) const
    {
        const SortRoom room(sort_, level);
        return room.sortedLanes <= sort_.mostLanes && room.workLanes <= CeilTo(MOST_SORT_LANES, REPEAT_ELEMENTS) &&
               room.storedLanes <= MOST_SORT_LANES &&
               room.WorkBytes() + sort_.buffers * room.loadedBytes + room.StoredBytes() <= sort_.ubBytes;
    }

    // In whole groups. UB always has room for one.
    OPGEN_INLINE uint32_t LongestChunk(SortLevel level) const
    {
        uint32_t groups = 1;
        for (uint32_t step = 128; step > 0; step /= 2) {
            Cut(level, (groups + step) * SORT_GROUP);
            groups += Fits(level) ? step : 0;
        }
        return groups * SORT_GROUP;
    }

    // The level fits as it is. A core's tiles get about the same number of rows.
    OPGEN_INLINE SortLevel WithMostRows(SortLevel level, uint64_t most) const
    {
        uint32_t slabs = 1;
        for (uint32_t step = 128; step > 0; step /= 2) {
            level.rows = (slabs + step) * level.slabRows;
            slabs += level.rows <= most && Fits(level) ? step : 0;
        }
        const uint64_t share = Min(CeilDiv(sort_.rows / level.slabRows, sort_.cores), most);
        level.rows = CeilDiv(share, CeilDiv(share, slabs)) * level.slabRows;
        return level;
    }

    // Cuts each of some lines into equal chunks. It makes more of them where that gives all cores the same number.
    OPGEN_INLINE uint32_t EvenChunk(uint32_t length, uint32_t longest, uint64_t lines, uint64_t shortest) const
    {
        const uint64_t fewest = CeilDiv(length, longest);
        const uint64_t wanted = sort_.areCoresApart ? fewest : CeilTo(lines * fewest, sort_.cores) / lines;
        const uint64_t chunks = Max(fewest, Min(wanted, length / Max(shortest, SHORTEST_SHARED_CHUNK)));
        return CeilTo(CeilDiv(length, chunks), SORT_GROUP);
    }

    const SortTiling& sort_;
};

// What a stage sorts.
struct SortJob {
    int64_t axis;
    int64_t count;
    bool descends;
    uint64_t valueBytes;
    bool storesValues;
    uint64_t indexBytes; // 0 if it stores none
};

// What it has for that. The buffers and the elements may be AUTO.
struct SortMeans {
    uint64_t cores;
    uint64_t ubBytes;
    uint64_t buffers;
    uint64_t tileElements;
    bool areCoresApart;
};

// Fills a SortTiling that is zero at first. With no elements to store, it leaves no rows.
OPGEN_INLINE void PlanSort(SortTiling& sort, const View& source, const SortJob& job, const SortMeans& means)
{
    const int64_t axis = opcall::Axis(job.axis, opcall::Length(source.shape));
    if (!source.HasElements() || axis < 0 || job.count <= 0 || job.count > source.shape[axis] ||
        source.shape[axis] > INT32_MAX) {
        return;
    }
    sort.rows = sort.targetColumns = sort.sizes[0] = 1;
    for (int64_t other = opcall::Length(source.shape) - 1; other >= 0; --other) {
        const int64_t size = source.shape[other];
        if (other == axis || size == 1) {
            continue;
        }
        const int64_t stride = source.Stride(other);
        if (sort.rank > 0 && stride == sort.strides[sort.rank - 1] * static_cast<int64_t>(sort.sizes[sort.rank - 1])) {
            sort.sizes[sort.rank - 1] *= size;
        } else {
            sort.sizes[sort.rank] = size;
            sort.strides[sort.rank++] = stride;
        }
        sort.rows *= size;
        sort.targetColumns *= other > axis ? size : 1;
    }
    sort.offset = source.offset;
    sort.length = source.shape[axis];
    sort.step = sort.length == 1 ? 1 : source.Stride(axis);
    sort.count = job.count;
    sort.descends = job.descends;
    sort.valueBytes = job.valueBytes;
    sort.storesValues = job.storesValues;
    sort.indexBytes = job.indexBytes;
    sort.cores = means.cores;
    sort.areCoresApart = means.areCoresApart;
    sort.ubBytes = means.ubBytes - SELECT_BYTES;
    sort.buffers = means.buffers == 1 ? 1 : 2;
    sort.mostLanes =
        means.tileElements == AUTO ? MOST_SORT_LANES : Min(Max(means.tileElements, FEWEST_SORT_LANES), MOST_SORT_LANES);
    const SortLevels levels(sort);
    sort.first = levels.First();
    // The levels write to two arrays in turn, and no result is longer than the one before.
    for (SortLevel level = sort.first; !level.isLast; ++sort.laterLevels) {
        if (sort.laterLevels < 2) {
            sort.spareLengths[sort.laterLevels] = SortLevels::ResultLength(level);
        }
        level = levels.After(level);
        sort.merges += level.kind == SortKind::MERGE ? 1 : 0;
    }
}

// For an element of those arrays. A narrow value takes a word's room, so that every array is aligned.
OPGEN_INLINE uint64_t SpareValueBytes(uint64_t valueBytes)
{
    return Max(valueBytes, sizeof(int32_t));
}

OPGEN_INLINE uint64_t SpareElements(const SortTiling& sort)
{
    return sort.rows * (uint64_t{sort.spareLengths[0]} + sort.spareLengths[1]);
}

} // namespace opgen

#endif // OPGEN_SORT_LEVELS_H
