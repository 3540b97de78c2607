// Plans the moves of an operand whose runs indices choose. Its copy has one block for each position in the chunk, and
// each block moves as the copy of an ordinary operand does.

#ifndef OPGEN_RUNS_PLANNER_H
#define OPGEN_RUNS_PLANNER_H

#include "opgen_rows_movement_planner.h"

namespace opgen {

// While a stage is tiled, an axis along which an operand's indices vary has a multiple of this for its stride: the
// further out the axis, the greater.
constexpr int64_t LOOKED_UP_STRIDE = int64_t{1} << 44;
constexpr uint64_t LOOKUP_CYCLES = 70; // of the scalar unit, for one position

class RunsPlanner : public MovementPlanner {
public:
    OPGEN_INLINE RunsPlanner(const Geometry& tile, uint64_t elementBytes, bool isOutput, bool isUpdated)
        : MovementPlanner(tile, elementBytes, isOutput, isUpdated)
    {
    }

    OPGEN_INLINE MovePlan Plan(int64_t pieces, int64_t pieceStride)
    {
        for (size_t i = 0; i < count_; ++i) {
            blocks_ *= IsLookedUp(extents_[i]) ? extents_[i].size : 1;
        }
        pieces_ = static_cast<uint64_t>(pieces);
        MovePlan best = blocks_ == 1 && !isOutput_ && Count(TileAxis::LINE) == 2 ? DirectBands(pieceStride)
                                                                                 : DirectBlocks(pieceStride);
        if (best.cost.Total() != IMPOSSIBLE && PiecesFillLines(best.tiling)) {
            best.cost.gmBytes = pieces_ * tile_.lines * tile_.width * elementBytes_;
            return best;
        }
        if (blocks_ == 1) {
            return MovementPlanner::Plan(pieces, pieceStride);
        }
        best = best.cost.Total() == IMPOSSIBLE ? FillFromBlocks() : best;
        ImproveBlocks(best, pieceStride);
        if (pieces > 1) {
            AddPieces(pieceStride);
            ImproveBlocks(best, 0);
        }
        return best;
    }

private:
    OPGEN_INLINE static bool IsLookedUp(const TileAxis& extent)
    {
        return extent.stride >= static_cast<uint64_t>(LOOKED_UP_STRIDE);
    }

    // Then one piece leaves in L2 what the next needs. Copies of such runs keep up with the memory, and spare the vector
    // unit and UB.
    OPGEN_INLINE bool PiecesFillLines(const MovedTiling& direct) const
    {
        constexpr uint64_t SECTOR_BYTES = 128;
        const uint64_t run = tile_.width;
        return pieces_ > 1 && Magnitude(direct.pieceStride) == run && Magnitude(direct.runStride) == pieces_ * run &&
               run * elementBytes_ % SECTOR_BYTES == 0;
    }

    OPGEN_INLINE void PriceBlocks(MovePlan& plan) const
    {
        plan.cost.linkCycles = blocks_ * Max(plan.cost.linkCycles, LOOKUP_CYCLES);
        plan.cost.gmBytes *= blocks_;
    }

    // Each block is some neighbouring lines of the tile.
    OPGEN_INLINE MovePlan DirectBlocks(int64_t pieceStride) const
    {
        RunsPlanner block = *this;
        block.tile_.lines /= blocks_;
        while (block.count_ > 0 && IsLookedUp(extents_[block.count_ - 1]) &&
               extents_[block.count_ - 1].role == TileAxis::LINE) {
            block.blocks_ /= extents_[--block.count_].size;
        }
        if (block.blocks_ > 1 || block.tile_.lines * tile_.pitch * elementBytes_ % UB_BLOCK_BYTES != 0) {
            return Impossible();
        }
        MovePlan plan = block.Direct(pieceStride);
        if (plan.cost.Total() != IMPOSSIBLE) {
            PriceBlocks(plan);
        }
        return plan;
    }

    // For an input whose lines lie in evenly spaced bands, such as some of the heads of each token. Each band is a block.
    OPGEN_INLINE MovePlan DirectBands(int64_t pieceStride) const
    {
        const TileAxis& band = extents_[count_ - 1];
        const uint64_t lines = tile_.lines / band.size;
        if (band.isFlipped || band.stride == 0 || band.stride * elementBytes_ > UINT32_MAX || lines < BLOCK_LANES) {
            return Impossible();
        }
        RunsPlanner blocks = *this;
        blocks.blocks_ = band.size;
        blocks.extents_[count_ - 1].stride = LOOKED_UP_STRIDE;
        MovePlan plan = blocks.DirectBlocks(pieceStride);
        plan.tiling.bandLines = static_cast<uint32_t>(lines);
        plan.tiling.copyBandBytes = static_cast<uint32_t>(band.stride * elementBytes_);
        return plan;
    }

    // For an input with one element for each line. The kernel spreads each lane of its copy over a block.
    OPGEN_INLINE MovePlan FillFromBlocks() const
    {
        const bool hasFittingLanes = elementBytes_ == sizeof(uint16_t) || elementBytes_ == sizeof(uint32_t);
        if (isOutput_ || pieces_ > 1 || !hasFittingLanes || !HasColumnStride(0) || blocks_ != tile_.lines ||
            tile_.pitch * elementBytes_ % UB_BLOCK_BYTES != 0) {
            return Impossible();
        }
        MovePlan plan = Blank(Movement::FILL);
        plan.tiling.runBytes = plan.tiling.copyLineBytes = UB_BLOCK_BYTES;
        plan.tiling.copyBytes = static_cast<uint32_t>(blocks_ * UB_BLOCK_BYTES);
        const uint64_t lanes = plan.tiling.copyBytes / elementBytes_;
        plan.cost.workBytes = lanes * UB_BLOCK_BYTES;
        plan.cost.vectorCycles =
            CALL_CYCLES + lanes / BLOCK_LANES + LineCopyCycles(tile_.lines, tile_.width * elementBytes_);
        Price(plan, 0);
        PriceBlocks(plan);
        return plan;
    }

    OPGEN_INLINE void ImproveBlocks(MovePlan& best, int64_t pieceStride)
    {
        TileAxis* sorted[MAX_AXES];
        const size_t count = SortByStride(sorted);
        size_t inBlock = 0;
        while (!IsLookedUp(*sorted[inBlock])) {
            ++inBlock;
        }
        for (size_t inRun = 0; inRun <= inBlock; ++inRun) {
            MovePlan plan = Blank(Movement::GATHER);
            if (Stage(plan, sorted, inRun, inBlock) && LayBlocks(plan.tiling, sorted + inBlock, count - inBlock) &&
                Rearrange(plan, sorted, inRun, count, pieceStride)) {
                Price(plan, pieceStride);
                PriceBlocks(plan);
                best = plan.cost.Total() < best.cost.Total() ? plan : best;
            }
        }
    }

    // One after another.
    OPGEN_INLINE bool LayBlocks(MovedTiling& moved, TileAxis* const* lookedUp, size_t count) const
    {
        if (blocks_ * moved.copyBytes * (elementBytes_ == 1 ? 2 : 1) > MAX_COPY_BYTES) {
            return false;
        }
        uint64_t elements = Full(moved.runs) * moved.runBytes / elementBytes_;
        for (size_t i = 0; i < count; elements *= lookedUp[i++]->size) {
            lookedUp[i]->copyStride = static_cast<uint32_t>(elements);
        }
        moved.copyPieceBytes *= Count(TileAxis::PIECE) > 0 ? 1 : static_cast<uint32_t>(blocks_);
        moved.copyBytes *= static_cast<uint32_t>(blocks_);
        return true;
    }

    uint64_t blocks_ = 1;
};

} // namespace opgen

#endif // OPGEN_RUNS_PLANNER_H
