// Tiles one iteration of a loop for the rows runtime, on the scalar unit. It takes a likely tile and halves it until it
// fits. A row stays on one core, so no core waits for another.

#ifndef OPGEN_QUICK_TILER_H
#define OPGEN_QUICK_TILER_H

#include "kernel_operator.h"
#include "opgen_rotation.h"
#include "opgen_rows_planner.h"

namespace opgen {
using namespace AscendC;

class QuickPlanner : public RowsPlanner {
public:
    // False if this core has no tile, or if a shape or a view is invalid. Then nothing may be run.
    __aicore__ inline bool Finish()
    {
        NoSources sources;
        return Finish(sources);
    }

    template <typename Sources>
    __aicore__ inline bool Finish(Sources& sources)
    {
        return Arrange() && Adopt(Choose<MovementPlanner>(sources));
    }

protected:
    // The host has compared the whole loop with L2, so here that has no room.
    __aicore__ inline QuickPlanner(const Rotation& rotation, const Space& space, RowsTiling& rows,
                                   RowsOperand* operands, Strides* strides)
        : RowsPlanner(Machine{rotation.cores, rotation.tiling.ubBytes, 0},
                      Choices{CoreSplit::BIG_SMALL, rotation.tiling.buffers, rotation.tiling.tileElements, AUTO,
                              rotation.tiling.bypassesL2 ? L2Bypass::AUTOMATIC : L2Bypass::NEVER},
                      space, rows, operands, strides),
          rotation_(rotation)
    {
    }

    // Whether this core has a tile.
    __aicore__ inline bool Adopt(const Strategy& strategy)
    {
        Publish(strategy);
        rows_.firstCore = static_cast<int32_t>(GetBlockIdx() - static_cast<int64_t>(rotation_.place));
        return rotation_.place < rows_.cores;
    }

    template <typename Planner, typename Sources>
    __aicore__ inline Strategy Choose(Sources& sources)
    {
        const Axes& axes = job_.axes;
        // Short lines waste both lanes and copies.
        const bool rowsAreColumns = job_.HasRows() && axes.sizes[axes.kept - 1] >= BLOCK_LANES &&
                                    (space_.KeepsLastAxis() || space_.RowLength() < 2 * BLOCK_LANES);
        const uint32_t border = job_.HasRows() ? axes.kept : FirstColumnAxis();
        const uint64_t rows = Product(0, border);
        const uint64_t ownRows = CeilDiv(rows, rotation_.cores);
        const uint64_t lanes = LikelyLanes(/* shares of UB */ Sources::ANY ? 3 : 1);
        // Where rows are columns, there is room for several lines, which are reduced at once.
        uint64_t width = rowsAreColumns ? Min(CeilTo(ownRows, BLOCK_LANES),
                                              CeilDiv(lanes, Min(Product(border, axes.count), BLOCK_LANES)))
                                        : lanes;
        width = job_.HasRows() ? width : Min(width, CeilDiv(rows * Product(border, axes.count), rotation_.cores));
        uint64_t mostLines = rowsAreColumns ? lanes : ownRows;
        const uint32_t last[] = {border - 1, axes.count - 1};
        width = Min(width, sources.LikelyElements(job_, last[rowsAreColumns ? 0 : 1], machine_.ubBytes));
        mostLines = Min(mostLines, sources.LikelyElements(job_, last[rowsAreColumns ? 1 : 0], machine_.ubBytes));
        for (uint64_t buffers = choices_.Buffers();;) {
            const Partition columns =
                rowsAreColumns ? Partitioned(0, border, width) : Partitioned(border, axes.count, width);
            mostLines = Min(mostLines, Max(lanes / Pitch(columns.Elements(), rowsAreColumns), 1));
            const Partition lines =
                rowsAreColumns ? Partitioned(border, axes.count, mostLines) : Partitioned(0, border, mostLines);
            Strategy strategy{rowsAreColumns ? columns : lines,
                              rowsAreColumns ? lines : columns,
                              rowsAreColumns,
                              true,
                              true,
                              buffers,
                              1,
                              1};
            strategy.parts = job_.HasRows() ? 1 : strategy.reduced.stretches;
            strategy.cores = Min(rotation_.cores, strategy.kept.stretches * strategy.parts);
            if (PlanMoves<Planner>(strategy) && Fits(strategy, sources)) {
                return strategy;
            }
            if (lines.Elements() > 1 && !(rowsAreColumns && columns.Elements() > REPEAT_ELEMENTS)) {
                mostLines = lines.Elements() / 2;
            } else if (columns.Elements() > 1) {
                width = columns.Elements() / 2;
            } else if (buffers > 1 && choices_.buffers == AUTO) {
                buffers = 1;
            } else {
                Trap(); // a spec whose smallest tile does not fit is refused when it is rendered
                strategy.cores = 0;
                return strategy;
            }
        }
    }

private:
    // With a row's chunks held in UB, or else streamed.
    template <typename Sources>
    __aicore__ inline bool Fits(Strategy& strategy, Sources& sources)
    {
        if (LayOut(strategy, sources)) {
            return true;
        }
        strategy.isResident = strategy.keepsCarries = false;
        return strategy.parts < strategy.reduced.stretches && LayOut(strategy, sources);
    }

    __aicore__ inline uint64_t Product(uint32_t first, uint32_t end) const
    {
        uint64_t product = 1;
        for (uint32_t axis = first; axis < end; ++axis) {
            product *= job_.axes.sizes[axis];
        }
        return product;
    }

    // Without reductions, a line is the fewest last axes that fill a repeat.
    __aicore__ inline uint32_t FirstColumnAxis() const
    {
        uint32_t first = job_.axes.count - 1;
        while (first > 1 && Product(first, job_.axes.count) < REPEAT_ELEMENTS) {
            --first;
        }
        return first;
    }

    // That fit if every operand is copied straight to its tile. An eighth of UB is left for the rest.
    __aicore__ inline uint64_t LikelyLanes(uint64_t shares) const
    {
        const ComputeNeed& compute = job_.passes.compute;
        uint64_t laneBytes = compute.slots * compute.laneBytes + (job_.need.carries + 1) * job_.rowValueBytes;
        for (const RowsOperand& operand : job_.operands) {
            laneBytes += operand.IsView() ? choices_.Buffers() * operand.pieces * operand.elementBytes : 0;
        }
        const uint64_t lanes = machine_.ubBytes * 7 / 8 / shares / laneBytes / LANE_GROUP * LANE_GROUP;
        return Min(Max(lanes, LANE_GROUP), MostLanes());
    }

    const Rotation& rotation_;
};

// For up to COUNT operands.
template <uint32_t COUNT>
class QuickTiler : public QuickPlanner {
public:
    // For the iteration that the rotation has just taken. The tiling data must be zero.
    __aicore__ inline QuickTiler(const Rotation& rotation, const Space& space, RowsTiling& rows)
        : QuickPlanner(rotation, space, rows, operands_, strides_)
    {
    }

private:
    RowsOperand operands_[COUNT];
    Strides strides_[COUNT];
};

} // namespace opgen

#endif // OPGEN_QUICK_TILER_H
