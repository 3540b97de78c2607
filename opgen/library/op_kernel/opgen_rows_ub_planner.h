// Lays out UB for one strategy: its queues, tables and scratch.

#ifndef OPGEN_ROWS_UB_PLANNER_H
#define OPGEN_ROWS_UB_PLANNER_H

#include "opgen_rows_strategy.h"
#include "opgen_scan_costs.h"

namespace opgen {

// Python's `least_ub_bytes` bounds what this gives for a tile of one element, so that a spec can be refused in time.
class UbPlanner {
public:
    OPGEN_INLINE UbPlanner(const RowsJob& job, const Strategy& strategy, RowsTiling& rows)
        : job_(job),
          strategy_(strategy),
          rows_(rows),
          held_(strategy.isResident ? CeilDiv(strategy.reduced.stretches, strategy.parts) : 1),
          rowLanes_(CeilTo(strategy.kept.Elements(), LANE_GROUP)),
          scratch_(job.zeroBytes)
    {
    }

    // Whether it fits.
    OPGEN_INLINE bool Lay(uint64_t ubBytes)
    {
        LayCopies();
        LayWork();
        LayResults();
        QueuesTiling& queues = rows_.queues;
        queues.buffers = static_cast<uint32_t>(strategy_.buffers);
        queues.inQueueBytes = Size(in_);
        queues.outQueueBytes = Size(out_);
        queues.scratchBytes = Size(scratch_);
        rows_.rowQueueBytes = Size(rowsOut_);
        rows_.pitch = static_cast<uint32_t>(job_.tile.pitch);
        rows_.parts = strategy_.parts;
        rows_.rowsAreColumns = strategy_.rowsAreColumns;
        rows_.isResident = strategy_.isResident;
        rows_.sharesRows = job_.need.reductions > 0 && strategy_.parts > 1;
        return held_ <= ubBytes && Bytes() <= ubBytes;
    }

    // Once it is laid out.
    OPGEN_INLINE uint64_t Bytes() const
    {
        return strategy_.buffers * (in_ + out_ + rowsOut_) + scratch_ + job_.passes.compute.reservedBytes;
    }

private:
    OPGEN_INLINE static uint32_t Take(uint64_t& used, uint64_t bytes)
    {
        used += CeilTo(bytes, UB_BLOCK_BYTES);
        return static_cast<uint32_t>(used - CeilTo(bytes, UB_BLOCK_BYTES));
    }

    // A buffer may not be empty.
    OPGEN_INLINE static uint32_t Size(uint64_t& used)
    {
        used = Max(used, UB_BLOCK_BYTES);
        return static_cast<uint32_t>(used);
    }

    OPGEN_INLINE static uint64_t TileBytes(const MovedTiling& moved)
    {
        return moved.movement == Movement::DIRECT ? 0 : uint64_t{moved.pieces} * moved.tileBytes;
    }

    OPGEN_INLINE bool IsFixed(const RowsOperand& input) const
    {
        // It is unpacked for a core's first tile, so no later one may be longer.
        const Partition& kept = strategy_.kept;
        bool isFixed = strategy_.isResident && strategy_.parts == 1 &&
                       (kept.split == kept.first || job_.axes.sizes[kept.split] % kept.steps == 0);
        for (uint32_t axis = kept.first; axis < kept.end; ++axis) {
            isFixed = isFixed && job_.axes.Stride(input.view, axis) == 0;
        }
        return isFixed;
    }

    // Each operand's copy and table, and the tiles of those that are read.
    OPGEN_INLINE void LayCopies()
    {
        for (const RowsOperand& operand : job_.operands) {
            MovedTiling& moved = *operand.tiling;
            if (operand.role == RowsOperand::INPUT) {
                moved.isFixed = IsFixed(operand);
                moved.copyOffsetBytes = Take(moved.isFixed ? scratch_ : in_, held_ * moved.copyBytes);
            } else if (operand.role == RowsOperand::OUTPUT) {
                moved.copyOffsetBytes = Take(out_, moved.copyBytes);
            } else if (operand.role == RowsOperand::ROW_OUTPUT) {
                moved.copyOffsetBytes = Take(rowsOut_, rowLanes_ * operand.elementBytes);
            }
            moved.table.offsetBytes = Take(scratch_, TableBytes(moved.table.lanes, operand.elementBytes));
            if (operand.role == RowsOperand::INPUT || operand.role == RowsOperand::POSITION ||
                operand.role == RowsOperand::COUNTER) {
                moved.tileOffsetBytes = Take(scratch_, TileBytes(moved));
            }
        }
    }

    // The areas that reductions and movements work in, and the rows' values.
    OPGEN_INLINE void LayWork()
    {
        constexpr uint64_t WIDE_REDUCTION_TILES = 6; // of 32-bit words
        const Geometry& tile = job_.tile;
        const bool reductions = job_.need.reductions > 0;
        const bool totals = job_.totals > 0;
        uint64_t workLanes = Max(reductions ? ReductionLanes(strategy_.rowsAreColumns, strategy_.kept) : 0,
                                 totals ? ReductionLanes(!strategy_.rowsAreColumns, strategy_.reduced) : 0);
        workLanes =
            Max(workLanes, reductions && job_.rowValueBytes > sizeof(float) ? WIDE_REDUCTION_TILES * tile.lanes : 0);
        workLanes = Max(workLanes, job_.scans > 0 ? ScanTiles(job_.rowValueBytes) * tile.lanes : 0);
        uint64_t workBytes = workLanes * sizeof(float);
        uint64_t blockWords = (strategy_.rowsAreColumns ? totals : reductions) ? Words(job_.rowValueBytes) : 0;
        for (const RowsOperand& operand : job_.operands) {
            const uint64_t building =
                operand.tiling->table.lanes == 0 ? 0 : CeilTo(tile.lanes / 2, LANE_GROUP) * sizeof(float);
            workBytes = Max(workBytes, Max(operand.cost.workBytes, building));
            blockWords = Max(blockWords, operand.tiling->movement == Movement::FILL ? Words(operand.elementBytes) : 0);
        }
        rows_.workBytes = static_cast<uint32_t>(workBytes);
        rows_.workOffsetBytes = Take(scratch_, workBytes);
        rows_.blocksOffsetBytes = Take(scratch_, blockWords * CeilTo(tile.lines, BLOCK_LANES) * UB_BLOCK_BYTES);
        rows_.rowBytes = static_cast<uint32_t>(rowLanes_ * job_.rowValueBytes);
        rows_.rowsOffsetBytes = Take(scratch_, job_.need.rowBuffers * rows_.rowBytes);
    }

    // What a pass writes comes last, clear of the tiles of inputs that are not read.
    OPGEN_INLINE void LayResults()
    {
        const uint64_t lanes = job_.tile.lanes;
        const ComputeNeed& compute = job_.passes.compute;
        scratch_ = Max(scratch_, lanes * job_.skippedBytes);
        for (const RowsOperand& operand : job_.operands) {
            if (operand.role == RowsOperand::OUTPUT) {
                operand.tiling->tileOffsetBytes = Take(scratch_, TileBytes(*operand.tiling));
            } else if (operand.role == RowsOperand::EMPTY_OUTPUT) {
                operand.tiling->tileBytes = static_cast<uint32_t>(lanes * operand.elementBytes);
                operand.tiling->tileOffsetBytes =
                    Take(scratch_, static_cast<uint64_t>(operand.pieces) * operand.tiling->tileBytes);
            }
        }
        rows_.carryBytes = static_cast<uint32_t>(Staggered(lanes * job_.rowValueBytes));
        rows_.keptChunks = static_cast<uint32_t>(strategy_.keepsCarries ? held_ : 0);
        rows_.carriesOffsetBytes =
            Take(scratch_, job_.need.carries * (strategy_.keepsCarries ? held_ : 1) * rows_.carryBytes);
        QueuesTiling& queues = rows_.queues;
        queues.slotBytes = static_cast<uint32_t>(Staggered(lanes * compute.laneBytes));
        rows_.slotsOffsetBytes = Take(scratch_, compute.slots * queues.slotBytes);
        queues.maskBytes = static_cast<uint32_t>(lanes / 8);
        queues.masksOffsetBytes = Take(scratch_, Max(compute.masks * queues.maskBytes, UB_BLOCK_BYTES));
        scratch_ = Max(scratch_, rows_.workOffsetBytes + job_.borrowedBytes);
        rows_.totals = static_cast<uint32_t>(job_.totals);
        rows_.totalChunkLanes = static_cast<uint32_t>(CeilTo(strategy_.reduced.Elements(), BLOCK_LANES));
        rows_.totalsOffsetBytes =
            Take(scratch_, job_.totals * strategy_.reduced.stretches * rows_.totalChunkLanes * sizeof(float));
    }

    // What the first step of a reduction leaves, or the results of some other cores.
    OPGEN_INLINE uint64_t ReductionLanes(bool rowsAreColumns, const Partition& results) const
    {
        const Geometry& tile = job_.tile;
        const bool byBlocks =
            job_.need.slowReductions == 0 && (tile.pitch % REPEAT_ELEMENTS == 0 || tile.width <= REPEAT_ELEMENTS);
        const uint64_t lanes =
            rowsAreColumns ? CeilDiv(tile.lines, 2) * tile.pitch : tile.lanes / (byBlocks ? BLOCK_LANES : 1);
        return CeilTo(Max(lanes, results.Elements()), LANE_GROUP);
    }

    const RowsJob& job_;
    const Strategy& strategy_;
    RowsTiling& rows_;
    uint64_t held_; // chunks at once
    uint64_t rowLanes_;
    uint64_t in_ = 0;
    uint64_t out_ = 0;
    uint64_t rowsOut_ = 0;
    uint64_t scratch_;
};

} // namespace opgen

#endif // OPGEN_ROWS_UB_PLANNER_H
