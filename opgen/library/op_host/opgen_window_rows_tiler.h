// The rows tiler, for an operator with sliding windows. It also tries folded tiles; see opgen_window_rows.h.

#ifndef OPGEN_WINDOW_ROWS_TILER_H
#define OPGEN_WINDOW_ROWS_TILER_H

#include "opgen_rows_tiler.h"

namespace opgen {
namespace {

// A band is the lines of one step along an outer axis, such as one image of several.
class BandPlanner : public MovementPlanner {
public:
    using MovementPlanner::MovementPlanner;

    MovePlan Plan(int64_t pieces, int64_t pieceStride)
    {
        const MovePlan banded = pieces > 1 || HasFlip() ? Impossible() : HasColumnStride(0) ? Filled() : Copied();
        const MovePlan plain = MovementPlanner::Plan(pieces, pieceStride);
        return banded.cost.Total() < plain.cost.Total() ? banded : plain;
    }

private:
    // Each band has a copy of its own, straight into the tile.
    MovePlan Copied()
    {
        const uint64_t lineBytes = tile_.pitch * elementBytes_;
        if (!HasColumnStride(1) || Count(TileAxis::LINE) != 2 || lineBytes % UB_BLOCK_BYTES != 0) {
            return Impossible();
        }
        const TileAxis& line = extents_[count_ - 2];
        const TileAxis& band = extents_[count_ - 1];
        if (line.stride == 0 || band.stride == 0) {
            return Impossible();
        }
        MovePlan plan = Blank(Movement::DIRECT);
        MovedTiling& moved = plan.tiling;
        if (tile_.width > 1) {
            Grow(moved.runElements, extents_[0], 1);
        }
        if (line.stride == tile_.pitch && tile_.width == tile_.pitch && extents_[0].kind == TileAxis::WHOLE) {
            Grow(moved.runElements, line, tile_.pitch);
        } else {
            Grow(moved.runs, line, 1);
            moved.runStride = static_cast<int64_t>(line.stride);
            moved.runBytes = static_cast<uint32_t>(lineBytes);
        }
        moved.copyBytes = moved.tileBytes;
        Price(plan, 0);
        plan.cost.linkCycles *= band.size;
        plan.cost.gmBytes *= band.size;
        moved.pieceStride = static_cast<int64_t>(band.stride);
        moved.bandLines = line.size;
        moved.copyBandBytes = static_cast<uint32_t>(line.size * lineBytes);
        return plan;
    }

    // Each band has one element, which is copied to a block of its own.
    MovePlan Filled()
    {
        const size_t sides = Count(TileAxis::LINE);
        const TileAxis* line = &extents_[Count(TileAxis::COLUMN)];
        const bool hasLanes = elementBytes_ == sizeof(uint16_t) || elementBytes_ == sizeof(uint32_t);
        if (isOutput_ || !hasLanes || sides == 0 || sides > 2 || line->stride != 0 ||
            tile_.pitch * elementBytes_ % UB_BLOCK_BYTES != 0) {
            return Impossible();
        }
        MovePlan plan = Blank(Movement::BANDS);
        MovedTiling& moved = plan.tiling;
        const uint64_t bands = tile_.lines / line->size;
        if (sides > 1) {
            Grow(moved.runs, line[1], 1);
            moved.runStride = static_cast<int64_t>(line[1].stride);
        }
        moved.runBytes = UB_BLOCK_BYTES;
        moved.copyBytes = static_cast<uint32_t>(bands * UB_BLOCK_BYTES);
        moved.bandLines = line->size;
        Price(plan, 0);
        plan.cost.workBytes = moved.copyBytes / elementBytes_ * UB_BLOCK_BYTES;
        plan.cost.vectorCycles =
            CALL_CYCLES + 2 * bands + LineCopyCycles(bands, line->size * tile_.pitch * elementBytes_);
        return plan;
    }
};

class WindowRowsTiler : public RowsTiler {
public:
    // The tiling data must be zero.
    WindowRowsTiler(Launch& launch, const Space& space, RowsTiling& rows) : RowsTiler(launch, space, rows) {}

    // For a stage whose kernel can fold its tiles. The flag is in its tiling data. The work is that of the passes that
    // take every chunk.
    void MayFold(bool& isFolded, const ComputeNeed& eachChunk)
    {
        eachChunk_ = eachChunk;
        isFolded_ = &isFolded;
    }

    void Finish()
    {
        const bool isArranged = Arrange();
        if (!launch_.Require(isArranged, Message(problem_))) {
            return;
        }
        Seek(bands_);
        Fold best{Strategy(), 0, bestCost_};
        for (uint32_t axis = 1; isFolded_ != nullptr && job_.HasRows() && axis < job_.axes.kept; ++axis) {
            SearchFolds(axis, best);
        }
        if (best.firstColumnAxis == 0) {
            TakeBest(bands_);
            return;
        }
        PlanFold(best);
        const Strategy padded = Padded(best);
        LayOut(padded, bands_);
        Publish(padded);
        launch_.Use(rows_.cores);
        // To the movers, a chunk is lines of rows.
        rows_.rowsAreColumns = false;
        rows_.kept.stepElements = static_cast<uint32_t>(best.strategy.kept.stepElements);
        rows_.reduced.stepElements = static_cast<uint32_t>(job_.tile.width);
        *isFolded_ = true;
    }

private:
    struct Bands : NoSources {
        using Planner = BandPlanner;
    };

    struct Fold {
        Strategy strategy; // whose kept axes are only those of the lines
        uint32_t firstColumnAxis;
        uint64_t cost;
    };

    void SearchFolds(uint32_t firstColumnAxis, Fold& best)
    {
        const Axes& axes = job_.axes;
        const Partition columns = Partitioned(firstColumnAxis, axes.kept, MostLanes());
        for (uint64_t limit = columns.stretches == 1 ? MostLanes() / FoldedPitch(columns.Elements()) : 0; limit > 0;) {
            Fold fold{Strategy{Partitioned(0, firstColumnAxis, limit), Partitioned(axes.kept, axes.count, 1), true,
                               false, false, 0, 1, 1},
                      firstColumnAxis, IMPOSSIBLE};
            if (PlanFold(fold)) {
                TryFold(fold, best);
            }
            limit = fold.strategy.kept.Elements() - CeilDiv(fold.strategy.kept.Elements(), 8);
        }
    }

    void TryFold(Fold fold, Fold& best)
    {
        Strategy& strategy = fold.strategy;
        const uint64_t stated = launch_.choices.buffers;
        strategy.cores = SplitTiles(strategy.kept.stretches, launch_.MostCores(), launch_.choices.coreSplit).cores;
        strategy.buffers = stated == AUTO ? 2 : stated;
        for (const bool isResident : {true, false}) {
            strategy.isResident = strategy.keepsCarries = isResident;
            const Strategy padded = Padded(fold);
            if ((isResident || strategy.reduced.stretches > 1) && LayOut(padded, bands_)) {
                // To the reductions, it is one line.
                RowsJob priced = job_;
                priced.tile = Geometry{1, padded.kept.Elements(), padded.kept.Elements(), job_.tile.lanes};
                priced.passes = ChunkWork{eachChunk_, 0};
                priced.refills.broadcasts = 0;
                fold.cost = Pricer(launch_.machine, priced, rows_).Cost(padded);
                best = fold.cost < best.cost ? fold : best;
            }
        }
    }

    // Each lane of a tile stands for a row, whether it holds one or not.
    Strategy Padded(const Fold& fold) const
    {
        Strategy padded = fold.strategy;
        padded.kept.end = job_.axes.kept;
        padded.kept.stepElements *= job_.tile.pitch;
        return padded;
    }

    uint64_t FoldedPitch(uint64_t width) const
    {
        uint64_t unit = BLOCK_LANES;
        for (const RowsOperand& operand : job_.operands) {
            unit = Max(unit, UB_BLOCK_BYTES / operand.elementBytes);
        }
        return CeilTo(width, unit);
    }

    bool PlanFold(const Fold& fold)
    {
        const Partition& lines = fold.strategy.kept;
        const Partition columns = Partitioned(fold.firstColumnAxis, job_.axes.kept, MostLanes());
        const uint64_t pitch = FoldedPitch(columns.Elements());
        job_.tile = Geometry{lines.Elements(), columns.Elements(), pitch, CeilTo(lines.Elements() * pitch, LANE_GROUP)};
        for (RowsOperand& operand : job_.operands) {
            if (!operand.IsView()) {
                continue;
            }
            BandPlanner planner(job_.tile, operand.elementBytes, operand.role == RowsOperand::OUTPUT,
                                operand.isUpdated);
            AddAxes(planner, operand, columns, /* isKept */ true, TileAxis::COLUMN);
            AddAxes(planner, operand, lines, /* isKept */ true, TileAxis::LINE);
            const MovePlan plan = planner.Plan(operand.pieces, operand.pieceStride);
            if (plan.cost.Total() == IMPOSSIBLE) {
                return false;
            }
            *operand.tiling = plan.tiling;
            operand.cost = plan.cost;
            Discount(operand, fold.strategy.reduced);
        }
        return true;
    }

    // What has one element for each row is moved for one chunk. The windows of an input overlap, so after the first
    // of a tile's chunks it comes from L2.
    void Discount(RowsOperand& operand, const Partition& reduced) const
    {
        bool isPerRow = true;
        for (uint32_t axis = reduced.first; axis < reduced.end; ++axis) {
            isPerRow = isPerRow && job_.axes.Stride(operand.view, axis) == 0;
        }
        operand.cost.linkCycles /= isPerRow ? reduced.stretches : 1;
        operand.cost.vectorCycles /= isPerRow ? reduced.stretches : 1;
        operand.cost.gmBytes /= isPerRow || operand.role == RowsOperand::INPUT ? reduced.stretches : 1;
    }

    Bands bands_;
    ComputeNeed eachChunk_ = ComputeNeed();
    bool* isFolded_ = nullptr;
};

} // namespace
} // namespace opgen

#endif // OPGEN_WINDOW_ROWS_TILER_H
