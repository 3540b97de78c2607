// Finds the cheapest way to move one operand between GM and the tile of a chunk.

#ifndef OPGEN_ROWS_MOVEMENT_PLANNER_H
#define OPGEN_ROWS_MOVEMENT_PLANNER_H

#include <initializer_list>

#include "opgen_rows_layout.h"
#include "opgen_space.h"

namespace opgen {

constexpr uint64_t IMPOSSIBLE = UINT64_MAX;
static_assert(sizeof(MovedTiling::strides) == sizeof(Strides), "the tiling data has a stride for each axis");

// What a chunk covers of one axis. That of a split axis is less in a last stretch.
struct TileAxis {
    enum Kind { WHOLE, KEPT_SPLIT, REDUCED_SPLIT };
    enum Role { COLUMN, LINE, PIECE };
    uint64_t stride; // in GM, without its sign
    uint32_t size;
    uint32_t lanes;      // its stride in the tile
    uint32_t copyStride; // and in the copy, which has the order of GM
    Kind kind;
    Role role;
    bool isFlipped; // it runs backwards in GM
};

struct Geometry {
    uint64_t lines;
    uint64_t width;
    uint64_t pitch;
    uint64_t lanes; // that a tile has room for
};

// For one chunk.
struct MoveCost {
    uint64_t linkCycles;
    uint64_t vectorCycles;
    uint64_t gmBytes;
    uint64_t workBytes;

    OPGEN_INLINE uint64_t Total() const
    {
        return linkCycles == IMPOSSIBLE ? IMPOSSIBLE : linkCycles + vectorCycles + gmBytes / MEMORY_BYTES_PER_CYCLE;
    }
};

struct MovePlan {
    MovedTiling tiling;
    MoveCost cost;
};

OPGEN_INLINE uint64_t Magnitude(int64_t stride)
{
    return static_cast<uint64_t>(stride < 0 ? -stride : stride);
}

// An element wider than 32 bits is gathered word by word.
OPGEN_INLINE uint64_t Words(uint64_t elementBytes)
{
    return CeilDiv(elementBytes, sizeof(uint32_t));
}

OPGEN_INLINE uint64_t TableBytes(uint64_t lanes, uint64_t elementBytes)
{
    return CeilTo(lanes, REPEAT_ELEMENTS) * Words(elementBytes) * sizeof(int32_t);
}

// Of CopyLines.
OPGEN_INLINE uint64_t LineCopyCycles(uint64_t lines, uint64_t lineBytes)
{
    const uint64_t repeats = CeilDiv(lineBytes, REPEAT_ELEMENTS * sizeof(float));
    return lines * repeats + CALL_CYCLES * Min(lines + 1, repeats);
}

class MovementPlanner {
public:
    static constexpr uint64_t MAX_TERMS = sizeof(TableTiling::stepLanes) / sizeof(int32_t);

    OPGEN_INLINE MovementPlanner(const Geometry& tile, uint64_t elementBytes, bool isOutput, bool isUpdated)
        : tile_(tile), elementBytes_(elementBytes), isOutput_(isOutput), mayHaveGaps_(!isOutput && !isUpdated)
    {
    }

    // The columns' axes first, each side from its innermost.
    OPGEN_INLINE void AddAxis(uint64_t size, int64_t stride, uint64_t lanes, TileAxis::Kind kind, TileAxis::Role role)
    {
        if (size == 1) {
            return;
        }
        TileAxis* last = count_ > 0 && extents_[count_ - 1].role == role ? &extents_[count_ - 1] : nullptr;
        if (last != nullptr && Magnitude(stride) == last->stride * last->size && (stride < 0) == last->isFlipped) {
            stepSizes_[kind] = last->size;
            last->size *= static_cast<uint32_t>(size);
            last->kind = kind;
        } else {
            extents_[count_++] =
                TileAxis{Magnitude(stride), static_cast<uint32_t>(size), static_cast<uint32_t>(lanes), 0, kind, role,
                         stride < 0};
        }
    }

    OPGEN_INLINE MovePlan Plan(int64_t pieces, int64_t pieceStride)
    {
        pieces_ = static_cast<uint64_t>(pieces);
        MovePlan best = Direct(pieceStride);
        const bool hasLongRuns = best.cost.gmBytes >= 2 * GM_LINE_BYTES * pieces_ * Full(best.tiling.runs);
        if (count_ == 0 || (best.cost.Total() != IMPOSSIBLE && hasLongRuns)) {
            return best;
        }
        Improve(best, pieceStride);
        if (pieces > 1) {
            AddPieces(pieceStride);
            Improve(best, 0);
        }
        return best;
    }

    // Its table has no terms yet.
    OPGEN_INLINE MovePlan Counter() const
    {
        MovePlan plan = Blank(Movement::COUNTER);
        TableTiling& table = plan.tiling.table;
        table.pitch = static_cast<uint32_t>(tile_.pitch);
        table.lanes = static_cast<uint32_t>(tile_.lines * tile_.pitch);
        table.lastOffsetBytes = INT32_MAX;
        plan.cost.vectorCycles = CALL_CYCLES + table.lanes / REPEAT_ELEMENTS;
        return plan;
    }

    OPGEN_INLINE MovePlan Position(bool rowsAreColumns) const
    {
        MovePlan plan = Counter();
        plan.tiling.movement = Movement::POSITION;
        TableTiling& table = plan.tiling.table;
        table.stepLanes[0] = static_cast<int32_t>(rowsAreColumns ? tile_.pitch : 1);
        table.stepBytes[0] = 1;
        table.lineTerms = rowsAreColumns ? 1 : 0;
        table.terms = 1;
        return plan;
    }

    OPGEN_INLINE static MovePlan Impossible()
    {
        MovePlan plan = MovePlan();
        plan.cost.linkCycles = IMPOSSIBLE;
        return plan;
    }

protected:
    static constexpr uint64_t MAX_COPY_BYTES = 1 << 17;    // and what a 16-bit Gather can reach
    static constexpr uint64_t MAX_GATHERED_BYTES = 0xFFFF; // Gather counts its repeats in 8 bits
    static constexpr uint64_t COPY_CYCLES = 22;

    OPGEN_INLINE uint64_t TileBytes() const
    {
        return Staggered(tile_.lanes * elementBytes_);
    }

    OPGEN_INLINE void AddPieces(int64_t pieceStride)
    {
        AddAxis(pieces_, pieceStride, TileBytes() / elementBytes_, TileAxis::WHOLE, TileAxis::PIECE);
    }

    OPGEN_INLINE MovePlan Blank(Movement movement) const
    {
        MovePlan plan = MovePlan();
        plan.tiling.movement = movement;
        plan.tiling.elementBytes = static_cast<uint32_t>(elementBytes_);
        plan.tiling.pieces = static_cast<uint32_t>(pieces_);
        plan.tiling.tileBytes = static_cast<uint32_t>(TileBytes());
        plan.tiling.runs.least = plan.tiling.runElements.least = 1;
        return plan;
    }

    // The only axis of a side, or null if it has none or several.
    OPGEN_INLINE const TileAxis* Only(TileAxis::Role role) const
    {
        return Count(role) == 1 ? &extents_[role == TileAxis::COLUMN ? 0 : Count(TileAxis::COLUMN)] : nullptr;
    }

    OPGEN_INLINE size_t Count(TileAxis::Role role) const
    {
        size_t found = 0;
        for (size_t i = 0; i < count_; ++i) {
            found += extents_[i].role == role ? 1 : 0;
        }
        return found;
    }

    OPGEN_INLINE bool HasColumnStride(uint64_t stride) const
    {
        return Count(TileAxis::COLUMN) == 0 || (Count(TileAxis::COLUMN) == 1 && extents_[0].stride == stride);
    }

    // Of a whole axis, all of it.
    OPGEN_INLINE uint64_t StepSize(const TileAxis& extent) const
    {
        return extent.kind == TileAxis::WHOLE ? extent.size : stepSizes_[extent.kind];
    }

    // Of the lines or the columns.
    OPGEN_INLINE bool HasFlip() const
    {
        bool found = false;
        for (size_t i = 0; i < count_; ++i) {
            found = found || (extents_[i].isFlipped && extents_[i].role != TileAxis::PIECE);
        }
        return found;
    }

    // A copy starts at the lowest address, which is the last step of a flipped axis.
    OPGEN_INLINE void StartAtEnd(MovedTiling& moved, const TileAxis& extent) const
    {
        moved.offset -= static_cast<int64_t>((StepSize(extent) - 1) * extent.stride);
        if (extent.kind != TileAxis::WHOLE) {
            (extent.kind == TileAxis::KEPT_SPLIT ? moved.keptStepOffset : moved.reducedStepOffset) =
                -static_cast<int64_t>(StepSize(extent) * extent.stride);
        }
        moved.flipsPieces = moved.flipsPieces || extent.role == TileAxis::PIECE;
    }

    OPGEN_INLINE void Grow(LengthTiling& length, const TileAxis& extent, uint64_t weight)
    {
        const uint64_t stepSize = StepSize(extent);
        length.least += static_cast<uint32_t>((stepSize - 1) * weight);
        if (extent.kind != TileAxis::WHOLE) {
            (extent.kind == TileAxis::KEPT_SPLIT ? length.perKeptStep : length.perReducedStep) =
                static_cast<uint32_t>(stepSize * weight);
            steps_[extent.kind] = extent.size / stepSize;
        }
    }

    OPGEN_INLINE uint64_t Full(const LengthTiling& length) const
    {
        return length.least + (steps_[TileAxis::KEPT_SPLIT] - 1) * length.perKeptStep +
               (steps_[TileAxis::REDUCED_SPLIT] - 1) * length.perReducedStep;
    }

    // A run that starts or ends within a line of GM takes all of that line. One instruction copies all runs, unless they
    // go backwards, overlap or lie too far apart.
    OPGEN_INLINE void Price(MovePlan& plan, int64_t pieceStride) const
    {
        MovedTiling& moved = plan.tiling;
        const uint64_t runs = Full(moved.runs);
        const uint64_t bytes = Full(moved.runElements) * elementBytes_;
        const uint64_t strideBytes = Magnitude(moved.runStride) * elementBytes_;
        const uint64_t touched = (bytes | strideBytes) % GM_LINE_BYTES == 0
                                     ? bytes
                                     : Max(bytes + GM_LINE_BYTES / 2, GM_LINE_BYTES) + bytes / 64;
        const uint64_t copies = pieceStride == 0 ? 1 : pieces_;
        moved.pieceStride = pieceStride;
        const bool isStrided = moved.runStride > 0 && strideBytes >= bytes && strideBytes <= UINT32_MAX;
        plan.cost.linkCycles = copies * ((isStrided ? 1 : runs) * COPY_CYCLES + runs * touched / LINK_BYTES_PER_CYCLE);
        plan.cost.gmBytes = copies * runs * (runs == 1 ? bytes : Min(touched, strideBytes));
    }

    OPGEN_INLINE MovePlan Direct(int64_t pieceStride)
    {
        const TileAxis* line = Only(TileAxis::LINE);
        if (!HasColumnStride(1) || (tile_.width > 1 && extents_[0].isFlipped) || (tile_.lines > 1 && line == nullptr) ||
            (line != nullptr && line->stride == 0)) {
            return Impossible();
        }
        MovePlan plan = Blank(Movement::DIRECT);
        MovedTiling& moved = plan.tiling;
        if (tile_.width > 1) {
            Grow(moved.runElements, extents_[0], 1);
        }
        if (line != nullptr && line->stride == tile_.pitch && !line->isFlipped && tile_.width == tile_.pitch &&
            extents_[0].kind == TileAxis::WHOLE) {
            Grow(moved.runElements, *line, tile_.pitch);
        } else if (line != nullptr) {
            Grow(moved.runs, *line, 1);
            moved.runStride = static_cast<int64_t>(line->stride) * (line->isFlipped ? -1 : 1);
            moved.runBytes = static_cast<uint32_t>(tile_.pitch * elementBytes_);
        }
        moved.copyPieceBytes = pieceStride == 0 ? 0 : moved.tileBytes;
        moved.copyBytes = static_cast<uint32_t>(pieces_ * moved.tileBytes);
        Price(plan, pieceStride);
        return moved.runBytes % UB_BLOCK_BYTES == 0 ? plan : Impossible();
    }

    // Returns how many axes have one.
    OPGEN_INLINE size_t SortByStride(TileAxis** sorted)
    {
        size_t count = 0;
        for (TileAxis* extent = extents_; extent != extents_ + count_; ++extent) {
            if (extent->stride == 0) {
                continue;
            }
            size_t place = count++;
            for (; place > 0 && sorted[place - 1]->stride > extent->stride; --place) {
                sorted[place] = sorted[place - 1];
            }
            sorted[place] = extent;
        }
        return count;
    }

    // Tries each way to cut the axes, in the order of their strides, into those within a run and those between runs.
    OPGEN_INLINE void Improve(MovePlan& best, int64_t pieceStride)
    {
        TileAxis* sorted[MAX_AXES];
        const size_t count = SortByStride(sorted);
        for (size_t inRun = 0; inRun <= count; ++inRun) {
            MovePlan plan = Blank(Movement::GATHER);
            if (Stage(plan, sorted, inRun, count) && Rearrange(plan, sorted, inRun, count, pieceStride)) {
                Price(plan, pieceStride);
                if (plan.cost.Total() < best.cost.Total()) {
                    best = plan;
                }
            }
        }
    }

    // A run of an output has no gaps, since all of it is written. Nor has one of an updated input: other cores may be
    // storing the elements in them.
    OPGEN_INLINE bool Stage(MovePlan& plan, TileAxis* const* sorted, size_t inRun, size_t count)
    {
        MovedTiling& moved = plan.tiling;
        const uint64_t runStride = inRun < count ? sorted[inRun]->stride : 0;
        moved.runStride = static_cast<int64_t>(runStride);
        for (size_t i = 0; i < count; ++i) {
            TileAxis& extent = *sorted[i];
            const bool follows = i == 0 ? extent.stride == 1
                                        : sorted[i - 1]->kind == TileAxis::WHOLE &&
                                              extent.stride == sorted[i - 1]->stride * sorted[i - 1]->size;
            const uint64_t weight = i < inRun ? extent.stride : extent.stride / runStride;
            if ((!follows && (i < inRun ? !mayHaveGaps_ : i > inRun)) || weight * extent.size > MAX_COPY_BYTES) {
                return false;
            }
            Grow(i < inRun ? moved.runElements : moved.runs, extent, weight);
            if (extent.isFlipped) {
                StartAtEnd(moved, extent);
            }
        }
        const uint64_t runBytes = CeilTo(Full(moved.runElements) * elementBytes_, UB_BLOCK_BYTES);
        for (size_t i = 0; i < count; ++i) {
            sorted[i]->copyStride = static_cast<uint32_t>(
                i < inRun ? sorted[i]->stride : sorted[i]->stride / runStride * runBytes / elementBytes_);
        }
        const uint64_t bytes = Full(moved.runs) * runBytes;
        const bool holdsPieces = Count(TileAxis::PIECE) > 0;
        moved.runBytes = static_cast<uint32_t>(runBytes);
        moved.copyPieceBytes =
            static_cast<uint32_t>(holdsPieces ? extents_[count_ - 1].copyStride * elementBytes_ : bytes);
        moved.copyBytes = static_cast<uint32_t>(holdsPieces ? bytes : pieces_ * bytes);
        return (holdsPieces ? 1 : pieces_) * bytes * (elementBytes_ == 1 ? 2 : 1) <= MAX_COPY_BYTES;
    }

    OPGEN_INLINE bool Rearrange(MovePlan& plan, TileAxis* const* sorted, size_t inRun, size_t count,
                                int64_t pieceStride) const
    {
        MovedTiling& moved = plan.tiling;
        if (pieces_ > 1 && pieceStride == 0 && Count(TileAxis::PIECE) == 0) {
            moved.copyPieceBytes = 0;
        }
        const TileAxis* line = Only(TileAxis::LINE);
        // Only Gather can undo a flip.
        const bool byBlocks = !HasFlip() && moved.copyPieceBytes % UB_BLOCK_BYTES == 0 &&
                              tile_.pitch * elementBytes_ % UB_BLOCK_BYTES == 0;
        if (byBlocks && HasColumnStride(1) && (tile_.width == 1 || extents_[0].copyStride == 1) && InLines(plan)) {
            return true;
        }
        if (byBlocks && !isOutput_ && elementBytes_ > 1 && HasColumnStride(0) &&
            (tile_.lines == 1 || (line != nullptr && line->copyStride == 1))) {
            moved.movement = Movement::FILL;
            plan.cost.vectorCycles = pieces_ * (2 * CALL_CYCLES + tile_.lines / 4 +
                                                LineCopyCycles(tile_.lines, tile_.width * elementBytes_));
            return true;
        }
        return isOutput_ ? GatherCopy(plan, sorted, inRun, count) : GatherTile(plan);
    }

    // Lines that start on blocks of the copy: evenly spaced, or in evenly spaced bands.
    OPGEN_INLINE bool InLines(MovePlan& plan) const
    {
        const size_t sides = Count(TileAxis::LINE);
        const TileAxis* inner = &extents_[Count(TileAxis::COLUMN)];
        const uint64_t lineBytes = sides > 0 ? inner[0].copyStride * elementBytes_ : 0;
        const uint64_t bandBytes = sides > 1 ? inner[1].copyStride * elementBytes_ : 0;
        const bool overlaps = (sides > 0 && lineBytes == 0) || (sides > 1 && bandBytes == 0);
        if (sides > 2 || (lineBytes | bandBytes) % UB_BLOCK_BYTES != 0 || lineBytes >= MAX_COPY_BYTES ||
            (isOutput_ && overlaps)) {
            return false;
        }
        MovedTiling& moved = plan.tiling;
        moved.movement = Movement::LINES;
        moved.copyLineBytes = static_cast<uint32_t>(lineBytes);
        moved.copyBandBytes = static_cast<uint32_t>(bandBytes);
        moved.bandLines = static_cast<uint32_t>(sides > 1 ? inner[0].size : tile_.lines);
        plan.cost.vectorCycles =
            pieces_ * tile_.lines / moved.bandLines * LineCopyCycles(moved.bandLines, tile_.width * elementBytes_);
        return true;
    }

    OPGEN_INLINE uint64_t LaneBytes() const
    {
        return Max(elementBytes_, sizeof(uint16_t));
    }

    // A term adds what a step along its axis moves, beyond what the inner axes of its side have counted. A flipped axis
    // starts from its far end, which comes nearer in a short stretch.
    OPGEN_INLINE bool AddTerm(TableTiling& table, const TileAxis& extent, uint64_t stepLanes, uint64_t stride,
                              int64_t& counted) const
    {
        if (table.terms == MAX_TERMS) {
            return false;
        }
        const int64_t bytes = static_cast<int64_t>(stride * LaneBytes());
        const int64_t stepBytes = extent.isFlipped ? -bytes : bytes;
        const int32_t spanBytes = static_cast<int32_t>(bytes * (extent.size - 1));
        table.stepLanes[table.terms] = static_cast<int32_t>(stepLanes);
        table.stepBytes[table.terms++] = static_cast<int32_t>(stepBytes - counted);
        table.firstOffsetBytes += extent.isFlipped ? spanBytes : 0;
        table.lastOffsetBytes += spanBytes;
        if (extent.isFlipped && extent.kind != TileAxis::WHOLE) {
            (extent.kind == TileAxis::KEPT_SPLIT ? table.keptShiftBytes : table.reducedShiftBytes) =
                static_cast<uint32_t>(StepSize(extent) * stride * LaneBytes());
        }
        counted = stepBytes * extent.size;
        return true;
    }

    OPGEN_INLINE bool PriceGather(MovePlan& plan, uint64_t lanes, uint64_t gathers, uint64_t sourceElements) const
    {
        TableTiling& table = plan.tiling.table;
        table.lanes = static_cast<uint32_t>(lanes);
        plan.cost.vectorCycles =
            gathers * (CALL_CYCLES +
                       lanes * Words(elementBytes_) * (GATHER_CYCLES + (elementBytes_ == 1 ? 2 : 0)) / REPEAT_ELEMENTS);
        plan.cost.workBytes = elementBytes_ == 1 ? (sourceElements + CeilTo(lanes, LANE_GROUP)) * sizeof(uint16_t) : 0;
        if (table.keptShiftBytes != 0 || table.reducedShiftBytes != 0) {
            table.shiftedOffsetBytes = static_cast<uint32_t>(plan.cost.workBytes);
            plan.cost.workBytes += TableBytes(lanes, elementBytes_);
        }
        return lanes * LaneBytes() <= MAX_GATHERED_BYTES;
    }

    OPGEN_INLINE bool GatherTile(MovePlan& plan) const
    {
        TableTiling& table = plan.tiling.table;
        bool fits = true;
        const TileAxis::Role roles[] = {TileAxis::LINE, TileAxis::COLUMN};
        for (const TileAxis::Role role : roles) {
            int64_t counted = 0;
            table.lineTerms = table.terms;
            for (const TileAxis* extent = extents_; extent != extents_ + count_; ++extent) {
                fits = fits &&
                       (extent->role != role || AddTerm(table, *extent, extent->lanes, extent->copyStride, counted));
            }
        }
        table.pitch = static_cast<uint32_t>(tile_.pitch);
        return fits && PriceGather(plan, tile_.lines * tile_.pitch, pieces_, plan.tiling.copyBytes);
    }

    OPGEN_INLINE bool GatherCopy(MovePlan& plan, TileAxis* const* sorted, size_t inRun, size_t count) const
    {
        TableTiling& table = plan.tiling.table;
        bool fits = pieces_ == 1 || Count(TileAxis::PIECE) > 0;
        const bool sides[] = {false, true};
        for (const bool isWithinRun : sides) {
            int64_t counted = 0;
            table.lineTerms = table.terms;
            for (size_t i = isWithinRun ? 0 : inRun; i < (isWithinRun ? inRun : count); ++i) {
                fits = fits && AddTerm(table, *sorted[i], sorted[i]->copyStride, sorted[i]->lanes, counted);
            }
        }
        table.pitch = static_cast<uint32_t>(plan.tiling.runBytes / elementBytes_);
        return fits && PriceGather(plan, plan.tiling.copyBytes / elementBytes_, 1, pieces_ * TileBytes());
    }

    Geometry tile_;
    uint64_t elementBytes_;
    bool isOutput_;
    bool mayHaveGaps_;
    uint64_t pieces_ = 1;
    TileAxis extents_[MAX_AXES]; // with one for the pieces, but none of size 1
    size_t count_ = 0;
    uint64_t stepSizes_[3] = {1, 1, 1}; // by kind: what one step is of an extent into which inner axes have merged
    uint64_t steps_[3] = {1, 1, 1};
};

} // namespace opgen

#endif // OPGEN_ROWS_MOVEMENT_PLANNER_H
