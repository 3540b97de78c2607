// Finds the cheapest way to move one operand between GM and the tile of a chunk.

#ifndef OPGEN_ROWS_MOVEMENT_PLANNER_H
#define OPGEN_ROWS_MOVEMENT_PLANNER_H

#include <initializer_list>

#include "../op_kernel/opgen_rows_layout.h"
#include "../op_kernel/opgen_tiling_basics.h"

namespace opgen {
namespace {

constexpr uint64_t MAX_RUNS = 4095;
constexpr uint64_t MAX_COPY_BYTES = 1 << 17;    // and what a 16-bit Gather can reach
constexpr uint64_t MAX_GATHERED_BYTES = 0xFFFF; // Gather counts its repeats in 8 bits
constexpr uint64_t MAX_EXTENTS = 17;
constexpr uint64_t MAX_TERMS = sizeof(TableTiling::stepLanes) / sizeof(int32_t);
constexpr uint64_t COPY_CYCLES = 22;
constexpr uint64_t GATHER_CYCLES = 13; // for REPEAT_ELEMENTS
constexpr uint64_t IMPOSSIBLE = UINT64_MAX;

// What a chunk covers of one axis. That of a split axis is less in a last stretch.
struct Extent {
    enum Kind { WHOLE, KEPT_SPLIT, REDUCED_SPLIT };
    enum Role { COLUMN, LINE, PIECE };
    uint64_t size;
    uint64_t stride;     // in GM
    uint64_t lanes;      // its stride in the tile
    uint64_t copyStride; // and in the copy
    Kind kind;
    Role role;
};

struct Geometry {
    uint64_t lines;
    uint64_t width;
    uint64_t pitch;
    uint64_t lanes; // that a tile has room for
};

struct MovePlan {
    MovedTiling tiling;
    uint64_t linkCycles;
    uint64_t vectorCycles;
    uint64_t gmBytes;
    uint64_t workBytes;

    uint64_t Cost() const
    {
        return linkCycles == IMPOSSIBLE ? IMPOSSIBLE : linkCycles + vectorCycles + gmBytes / MEMORY_BYTES_PER_CYCLE;
    }
};

// Of CopyLines.
inline uint64_t LineCopyCycles(uint64_t lines, uint64_t lineBytes)
{
    const uint64_t repeats = CeilDiv(lineBytes, REPEAT_ELEMENTS * sizeof(float));
    return lines * repeats + CALL_CYCLES * Least(lines + 1, repeats);
}

class MovementPlanner {
public:
    MovementPlanner(const Geometry& tile, uint64_t elementBytes, bool isOutput)
        : tile_(tile), elementBytes_(elementBytes), isOutput_(isOutput)
    {
    }

    // The columns' axes first, each side from its innermost.
    void AddAxis(const Extent& next)
    {
        Extent* last = count_ > 0 && extents_[count_ - 1].role == next.role ? &extents_[count_ - 1] : nullptr;
        if (next.size > 1 && last != nullptr && next.stride == last->stride * last->size) {
            last->size *= next.size;
            stepSizes_[next.kind] = last->size / next.size;
            last->kind = next.kind;
        } else if (next.size > 1) {
            extents_[count_++] = next;
        }
    }

    MovePlan Plan(uint64_t pieces, uint64_t pieceStride)
    {
        pieces_ = pieces;
        MovePlan best = Direct(pieceStride);
        if (best.Cost() != IMPOSSIBLE && best.gmBytes >= 2 * GM_LINE_BYTES * pieces * Full(best.tiling.runs)) {
            return best;
        }
        Improve(best, pieceStride);
        if (pieces > 1) {
            AddAxis(Extent{pieces, pieceStride, TileBytes() / elementBytes_, 0, Extent::WHOLE, Extent::PIECE});
            Improve(best, 0);
        }
        return best;
    }

    MovePlan Position(bool isAcross) const
    {
        MovePlan plan = Blank(Movement::POSITION);
        TableTiling& table = plan.tiling.table;
        table.stepLanes[0] = static_cast<int32_t>(isAcross ? tile_.pitch : 1);
        table.stepBytes[0] = 1;
        table.lineTerms = isAcross ? 1 : 0;
        table.terms = 1;
        table.pitch = static_cast<uint32_t>(tile_.pitch);
        table.lanes = static_cast<uint32_t>(tile_.lines * tile_.pitch);
        table.lastOffsetBytes = INT32_MAX;
        plan.vectorCycles = CALL_CYCLES + table.lanes / REPEAT_ELEMENTS;
        return plan;
    }

private:
    uint64_t TileBytes() const
    {
        return Staggered(tile_.lanes * elementBytes_);
    }

    MovePlan Blank(Movement movement) const
    {
        MovePlan plan = MovePlan();
        plan.tiling.movement = movement;
        plan.tiling.elementBytes = static_cast<uint32_t>(elementBytes_);
        plan.tiling.pieces = static_cast<uint32_t>(pieces_);
        plan.tiling.tileBytes = static_cast<uint32_t>(TileBytes());
        plan.tiling.runs.least = plan.tiling.runElements.least = 1;
        return plan;
    }

    static MovePlan Impossible()
    {
        MovePlan plan = MovePlan();
        plan.linkCycles = IMPOSSIBLE;
        return plan;
    }

    // The only axis of a side, or null if it has none or several.
    const Extent* Only(Extent::Role role) const
    {
        return Count(role) == 1 ? &extents_[role == Extent::COLUMN ? 0 : Count(Extent::COLUMN)] : nullptr;
    }

    size_t Count(Extent::Role role) const
    {
        size_t found = 0;
        for (size_t i = 0; i < count_; ++i) {
            found += extents_[i].role == role ? 1 : 0;
        }
        return found;
    }

    bool HasColumnStride(uint64_t stride) const
    {
        return Count(Extent::COLUMN) == 0 || (Count(Extent::COLUMN) == 1 && extents_[0].stride == stride);
    }

    void Grow(LengthTiling& length, const Extent& extent, uint64_t weight)
    {
        const uint64_t stepSize = extent.kind == Extent::WHOLE ? extent.size : stepSizes_[extent.kind];
        length.least += static_cast<uint32_t>((stepSize - 1) * weight);
        if (extent.kind != Extent::WHOLE) {
            (extent.kind == Extent::KEPT_SPLIT ? length.perKeptStep : length.perReducedStep) =
                static_cast<uint32_t>(stepSize * weight);
            steps_[extent.kind] = extent.size / stepSize;
        }
    }

    uint64_t Full(const LengthTiling& length) const
    {
        return length.least + (steps_[Extent::KEPT_SPLIT] - 1) * length.perKeptStep +
               (steps_[Extent::REDUCED_SPLIT] - 1) * length.perReducedStep;
    }

    // A run that starts or ends within a line of GM takes all of that line.
    bool Price(MovePlan& plan, uint64_t pieceStride) const
    {
        MovedTiling& moved = plan.tiling;
        const uint64_t runs = Full(moved.runs);
        const uint64_t bytes = Full(moved.runElements) * elementBytes_;
        const uint64_t strideBytes = moved.runStride * elementBytes_;
        const uint64_t touched = (bytes | strideBytes) % GM_LINE_BYTES == 0
                                     ? bytes
                                     : Greatest(bytes + GM_LINE_BYTES / 2, GM_LINE_BYTES) + bytes / 64;
        const uint64_t copies = pieceStride == 0 ? 1 : pieces_;
        moved.pieceStride = pieceStride;
        plan.linkCycles = copies * (COPY_CYCLES + runs * touched / LINK_BYTES_PER_CYCLE);
        plan.gmBytes = copies * runs * (runs == 1 ? bytes : Least(touched, strideBytes));
        return runs == 1 || (runs <= MAX_RUNS && strideBytes >= bytes && strideBytes <= UINT32_MAX);
    }

    MovePlan Direct(uint64_t pieceStride)
    {
        const Extent* line = Only(Extent::LINE);
        if (!HasColumnStride(1) || (tile_.lines > 1 && line == nullptr) || (line != nullptr && line->stride == 0)) {
            return Impossible();
        }
        MovePlan plan = Blank(Movement::DIRECT);
        MovedTiling& moved = plan.tiling;
        if (tile_.width > 1) {
            Grow(moved.runElements, extents_[0], 1);
        }
        if (line != nullptr && line->stride == tile_.pitch && tile_.width == tile_.pitch &&
            extents_[0].kind == Extent::WHOLE) {
            Grow(moved.runElements, *line, tile_.pitch);
        } else if (line != nullptr) {
            Grow(moved.runs, *line, 1);
            moved.runStride = line->stride;
            moved.runBytes = static_cast<uint32_t>(tile_.pitch * elementBytes_);
        }
        moved.copyPieceBytes = pieceStride == 0 ? 0 : moved.tileBytes;
        moved.copyBytes = static_cast<uint32_t>(pieces_ * moved.tileBytes);
        return Price(plan, pieceStride) && moved.runBytes % UB_BLOCK_BYTES == 0 ? plan : Impossible();
    }

    // Tries each way to cut the axes, in the order of their strides, into those within a run and those between runs.
    void Improve(MovePlan& best, uint64_t pieceStride)
    {
        Extent* sorted[MAX_EXTENTS];
        size_t count = 0;
        for (Extent* extent = extents_; extent != extents_ + count_; ++extent) {
            size_t place = extent->stride == 0 ? MAX_EXTENTS : count++;
            for (; place != MAX_EXTENTS && place > 0 && sorted[place - 1]->stride > extent->stride; --place) {
                sorted[place] = sorted[place - 1];
            }
            if (place != MAX_EXTENTS) {
                sorted[place] = extent;
            }
        }
        for (size_t inRun = 0; inRun <= count; ++inRun) {
            MovePlan plan = Blank(Movement::GATHER);
            if (Stage(plan, sorted, inRun, count) && Price(plan, pieceStride) &&
                Rearrange(plan, sorted, inRun, count) && plan.Cost() < best.Cost()) {
                best = plan;
            }
        }
    }

    // A run of an output has no gaps, since all of it is written.
    bool Stage(MovePlan& plan, Extent* const* sorted, size_t inRun, size_t count)
    {
        MovedTiling& moved = plan.tiling;
        moved.runStride = inRun < count ? sorted[inRun]->stride : 0;
        for (size_t i = 0; i < count; ++i) {
            Extent& extent = *sorted[i];
            const bool follows = i == 0 ? extent.stride == 1
                                        : sorted[i - 1]->kind == Extent::WHOLE &&
                                              extent.stride == sorted[i - 1]->stride * sorted[i - 1]->size;
            const uint64_t weight = i < inRun ? extent.stride : extent.stride / moved.runStride;
            if ((!follows && (i < inRun ? isOutput_ : i > inRun)) || weight * extent.size > MAX_COPY_BYTES) {
                return false;
            }
            Grow(i < inRun ? moved.runElements : moved.runs, extent, weight);
        }
        const uint64_t runBytes = CeilTo(Full(moved.runElements) * elementBytes_, UB_BLOCK_BYTES);
        for (size_t i = 0; i < count; ++i) {
            sorted[i]->copyStride =
                i < inRun ? sorted[i]->stride : sorted[i]->stride / moved.runStride * runBytes / elementBytes_;
        }
        const uint64_t bytes = Full(moved.runs) * runBytes;
        const bool holdsPieces = Count(Extent::PIECE) > 0;
        moved.runBytes = static_cast<uint32_t>(runBytes);
        moved.copyPieceBytes =
            static_cast<uint32_t>(holdsPieces ? extents_[count_ - 1].copyStride * elementBytes_ : bytes);
        moved.copyBytes = static_cast<uint32_t>(holdsPieces ? bytes : pieces_ * bytes);
        return (holdsPieces ? 1 : pieces_) * bytes * (elementBytes_ == 1 ? 2 : 1) <= MAX_COPY_BYTES;
    }

    bool Rearrange(MovePlan& plan, Extent* const* sorted, size_t inRun, size_t count) const
    {
        MovedTiling& moved = plan.tiling;
        if (pieces_ > 1 && moved.pieceStride == 0 && Count(Extent::PIECE) == 0) {
            moved.copyPieceBytes = 0;
        }
        const Extent* line = Only(Extent::LINE);
        const bool isAligned =
            moved.copyPieceBytes % UB_BLOCK_BYTES == 0 && tile_.pitch * elementBytes_ % UB_BLOCK_BYTES == 0;
        if (isAligned && HasColumnStride(1) && (tile_.width == 1 || extents_[0].copyStride == 1) && InLines(plan)) {
            return true;
        }
        if (isAligned && !isOutput_ && elementBytes_ > 1 && HasColumnStride(0) &&
            (tile_.lines == 1 || (line != nullptr && line->copyStride == 1))) {
            moved.movement = Movement::FILL;
            plan.vectorCycles = pieces_ * (2 * CALL_CYCLES + tile_.lines / 4 +
                                           LineCopyCycles(tile_.lines, tile_.width * elementBytes_));
            return true;
        }
        return isOutput_ ? GatherCopy(plan, sorted, inRun, count) : GatherTile(plan);
    }

    // Lines that start on blocks of the copy: evenly spaced, or in evenly spaced bands.
    bool InLines(MovePlan& plan) const
    {
        const size_t sides = Count(Extent::LINE);
        const Extent* inner = &extents_[Count(Extent::COLUMN)];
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
        plan.vectorCycles =
            pieces_ * tile_.lines / moved.bandLines * LineCopyCycles(moved.bandLines, tile_.width * elementBytes_);
        return true;
    }

    uint64_t LaneBytes() const
    {
        return Greatest(elementBytes_, sizeof(uint16_t));
    }

    // A term adds what a step along its axis moves, beyond what the inner axes of its side have counted.
    bool AddTerm(TableTiling& table, uint64_t stepLanes, uint64_t stride, uint64_t size, int64_t& counted) const
    {
        if (table.terms == MAX_TERMS) {
            return false;
        }
        const int64_t stepBytes = static_cast<int64_t>(stride * LaneBytes());
        table.stepLanes[table.terms] = static_cast<int32_t>(stepLanes);
        table.stepBytes[table.terms++] = static_cast<int32_t>(stepBytes - counted);
        table.lastOffsetBytes += static_cast<int32_t>(stepBytes * static_cast<int64_t>(size - 1));
        counted = stepBytes * static_cast<int64_t>(size);
        return true;
    }

    bool PriceGather(MovePlan& plan, uint64_t lanes, uint64_t gathers, uint64_t sourceElements) const
    {
        plan.tiling.table.lanes = static_cast<uint32_t>(lanes);
        plan.vectorCycles =
            gathers * (CALL_CYCLES + lanes * (GATHER_CYCLES + (elementBytes_ == 1 ? 2 : 0)) / REPEAT_ELEMENTS);
        plan.workBytes = elementBytes_ == 1 ? (sourceElements + CeilTo(lanes, LANE_GROUP)) * sizeof(uint16_t) : 0;
        return lanes * LaneBytes() <= MAX_GATHERED_BYTES;
    }

    bool GatherTile(MovePlan& plan) const
    {
        TableTiling& table = plan.tiling.table;
        bool fits = true;
        for (const Extent::Role role : {Extent::LINE, Extent::COLUMN}) {
            int64_t counted = 0;
            table.lineTerms = table.terms;
            for (const Extent* extent = extents_; extent != extents_ + count_; ++extent) {
                fits = fits && (extent->role != role ||
                                AddTerm(table, extent->lanes, extent->copyStride, extent->size, counted));
            }
        }
        table.pitch = static_cast<uint32_t>(tile_.pitch);
        return fits && PriceGather(plan, tile_.lines * tile_.pitch, pieces_, plan.tiling.copyBytes);
    }

    bool GatherCopy(MovePlan& plan, Extent* const* sorted, size_t inRun, size_t count) const
    {
        TableTiling& table = plan.tiling.table;
        bool fits = pieces_ == 1 || Count(Extent::PIECE) > 0;
        for (const bool isWithinRun : {false, true}) {
            int64_t counted = 0;
            table.lineTerms = table.terms;
            for (size_t i = isWithinRun ? 0 : inRun; i < (isWithinRun ? inRun : count); ++i) {
                fits = fits && AddTerm(table, sorted[i]->copyStride, sorted[i]->lanes, sorted[i]->size, counted);
            }
        }
        table.pitch = static_cast<uint32_t>(plan.tiling.runBytes / elementBytes_);
        return fits && PriceGather(plan, plan.tiling.copyBytes / elementBytes_, 1, pieces_ * TileBytes());
    }

    Geometry tile_;
    uint64_t elementBytes_;
    bool isOutput_;
    uint64_t pieces_ = 1;
    Extent extents_[MAX_EXTENTS];
    size_t count_ = 0;
    uint64_t stepSizes_[3] = {1, 1, 1}; // by kind: what one step is of an extent into which inner axes have merged
    uint64_t steps_[3] = {1, 1, 1};
};

} // namespace
} // namespace opgen

#endif // OPGEN_ROWS_MOVEMENT_PLANNER_H
