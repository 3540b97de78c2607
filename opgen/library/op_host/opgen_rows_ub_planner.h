// Lays out UB for one strategy: its queues, tables and scratch.

#ifndef OPGEN_ROWS_UB_PLANNER_H
#define OPGEN_ROWS_UB_PLANNER_H

#include "opgen_rows_strategy.h"

namespace opgen {
namespace {

class UbPlanner {
public:
    UbPlanner(const Machine& machine, RowsJob& job, RowsTiling& rows) : machine_(machine), job_(job), rows_(rows) {}

    // Whether it fits.
    bool Lay(const Strategy& strategy)
    {
        const uint64_t held = strategy.isResident ? CeilDiv(strategy.reduced.stretches, strategy.parts) : 1;
        const uint64_t rowLanes = CeilTo(strategy.kept.Elements(), LANE_GROUP);
        const uint64_t slotBytes = Staggered(job_.tile.lanes * job_.passes.compute.laneBytes);
        uint64_t in = 0;
        uint64_t out = 0;
        uint64_t scratch = 0;
        uint64_t workBytes = FoldLanes(strategy) * sizeof(float);
        bool hasBlocks = job_.need.folds > 0 && !strategy.isAcross;
        for (size_t view = 0; view < job_.operands.size(); ++view) {
            MovedTiling& moved = job_.operands[view].plan.tiling;
            moved.isFixed = IsFixed(view, strategy);
            moved.copyOffsetBytes = job_.operands[view].isOutput
                                        ? Take(out, moved.copyBytes)
                                        : Take(moved.isFixed ? scratch : in, held * moved.copyBytes);
            LayTable(job_.operands[view].plan, scratch, workBytes);
            moved.tileOffsetBytes = Take(scratch, job_.operands[view].isOutput ? 0 : TileBytes(moved));
            hasBlocks = hasBlocks || moved.movement == Movement::FILL;
        }
        LayTable(job_.positionPlan, scratch, workBytes);
        job_.positionPlan.tiling.tileOffsetBytes = Take(scratch, TileBytes(job_.positionPlan.tiling));
        uint64_t rowsOut = 0;
        for (MovedTiling* moved : job_.rowOutputs) {
            moved->copyOffsetBytes = Take(rowsOut, rowLanes * moved->elementBytes);
        }
        rows_.workBytes = static_cast<uint32_t>(workBytes);
        rows_.workOffsetBytes = Take(scratch, workBytes);
        rows_.blocksOffsetBytes = Take(scratch, hasBlocks ? CeilTo(job_.tile.lines, BLOCK_LANES) * UB_BLOCK_BYTES : 0);
        rows_.rowBytes = static_cast<uint32_t>(rowLanes * sizeof(float));
        rows_.rowsOffsetBytes = Take(scratch, job_.need.rowBuffers * rows_.rowBytes);
        // What a pass writes comes last, clear of the tiles of inputs that are not read.
        scratch = Greatest(scratch, job_.tile.lanes * job_.skippedBytes);
        for (Operand& operand : job_.operands) {
            MovedTiling& moved = operand.plan.tiling;
            moved.tileOffsetBytes = operand.isOutput ? Take(scratch, TileBytes(moved)) : moved.tileOffsetBytes;
        }
        for (MovedTiling* moved : job_.emptyOutputs) {
            moved->tileOffsetBytes = Take(scratch, job_.tile.lanes * sizeof(float));
        }
        rows_.carryBytes = static_cast<uint32_t>(Staggered(job_.tile.lanes * sizeof(float)));
        rows_.carriesOffsetBytes =
            Take(scratch, job_.need.carries * (strategy.keepsCarries ? held : 1) * rows_.carryBytes);
        rows_.keptChunks = static_cast<uint32_t>(strategy.keepsCarries ? held : 0);
        rows_.slotBytes = static_cast<uint32_t>(slotBytes);
        rows_.slotsOffsetBytes = Take(scratch, job_.passes.compute.slots * slotBytes);
        rows_.maskBytes = static_cast<uint32_t>(job_.tile.lanes / 8);
        rows_.masksOffsetBytes = Take(scratch, Greatest(job_.passes.compute.masks * rows_.maskBytes, UB_BLOCK_BYTES));
        in = Greatest(in, UB_BLOCK_BYTES);
        out = Greatest(out, UB_BLOCK_BYTES);
        rowsOut = Greatest(rowsOut, UB_BLOCK_BYTES);
        rows_.rowQueueBytes = static_cast<uint32_t>(rowsOut);
        rows_.inQueueBytes = static_cast<uint32_t>(in);
        rows_.outQueueBytes = static_cast<uint32_t>(out);
        rows_.scratchBytes = static_cast<uint32_t>(scratch);
        rows_.buffers = static_cast<uint32_t>(strategy.buffers);
        rows_.pitch = static_cast<uint32_t>(job_.tile.pitch);
        rows_.parts = strategy.parts;
        rows_.isAcross = strategy.isAcross;
        rows_.isResident = strategy.isResident;
        rows_.sharesRows = job_.need.folds > 0 && strategy.parts > 1;
        return held <= machine_.ubBytes &&
               strategy.buffers * (in + out + rowsOut) + scratch + job_.passes.compute.reservedBytes <=
                   machine_.ubBytes;
    }

private:
    bool IsFixed(size_t view, const Strategy& strategy) const
    {
        // It is unpacked for a core's first tile, so no later one may be longer.
        bool isFixed = !job_.operands[view].isOutput && strategy.isResident && strategy.parts == 1 &&
                       (strategy.kept.split == strategy.kept.first ||
                        job_.axes[strategy.kept.split].size % strategy.kept.steps == 0);
        for (size_t axis = strategy.kept.first; axis < strategy.kept.end; ++axis) {
            isFixed = isFixed && job_.axes[axis].strides[view] == 0;
        }
        return isFixed;
    }

    static uint32_t Take(uint64_t& used, uint64_t bytes)
    {
        used += CeilTo(bytes, UB_BLOCK_BYTES);
        return static_cast<uint32_t>(used - CeilTo(bytes, UB_BLOCK_BYTES));
    }

    static uint64_t TileBytes(const MovedTiling& moved)
    {
        return moved.movement == Movement::DIRECT ? 0 : moved.pieces * moved.tileBytes;
    }

    void LayTable(MovePlan& plan, uint64_t& scratch, uint64_t& workBytes) const
    {
        MovedTiling& moved = plan.tiling;
        moved.table.offsetBytes = Take(scratch, CeilTo(moved.table.lanes, REPEAT_ELEMENTS) * sizeof(int32_t));
        workBytes = Greatest(
            workBytes, Greatest(plan.workBytes,
                                moved.table.lanes == 0 ? 0 : CeilTo(job_.tile.lanes / 2, LANE_GROUP) * sizeof(float)));
    }

    // What the first step of a reduction leaves, or the results of some other cores.
    uint64_t FoldLanes(const Strategy& strategy) const
    {
        const bool byBlocks =
            job_.need.slowFolds == 0 && (job_.tile.pitch % REPEAT_ELEMENTS == 0 || job_.tile.width <= REPEAT_ELEMENTS);
        const uint64_t lanes = strategy.isAcross ? CeilDiv(job_.tile.lines, 2) * job_.tile.pitch
                                                 : job_.tile.lanes / (byBlocks ? BLOCK_LANES : 1);
        return job_.need.folds == 0 ? 0 : CeilTo(Greatest(lanes, strategy.kept.Elements()), LANE_GROUP);
    }

    const Machine& machine_;
    RowsJob& job_;
    RowsTiling& rows_;
};

} // namespace
} // namespace opgen

#endif // OPGEN_ROWS_UB_PLANNER_H
