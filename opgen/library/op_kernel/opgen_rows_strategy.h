// What a rows tiler is asked to do for one stage, and the choices that make up a way to do it.

#ifndef OPGEN_ROWS_STRATEGY_H
#define OPGEN_ROWS_STRATEGY_H

#include "opgen_rows_movement_planner.h"

namespace opgen {

struct RowsNeed {
    uint64_t passes;
    uint64_t rowBuffers;
    uint64_t carries; // tiles that a pass leaves for later ones
    uint64_t rowCalls;
    uint64_t reductions;
    uint64_t slowReductions; // those of them for which there is no reduce instruction

    // Generated code names its numbers with these.
    OPGEN_INLINE RowsNeed& Passes(uint64_t value)
    {
        passes = value;
        return *this;
    }

    OPGEN_INLINE RowsNeed& RowBuffers(uint64_t value)
    {
        rowBuffers = value;
        return *this;
    }

    OPGEN_INLINE RowsNeed& Carries(uint64_t value)
    {
        carries = value;
        return *this;
    }

    OPGEN_INLINE RowsNeed& RowCalls(uint64_t value)
    {
        rowCalls = value;
        return *this;
    }

    OPGEN_INLINE RowsNeed& Reductions(uint64_t value)
    {
        reductions = value;
        return *this;
    }

    OPGEN_INLINE RowsNeed& SlowReductions(uint64_t value)
    {
        slowReductions = value;
        return *this;
    }
};

struct ChunkWork {
    ComputeNeed compute;
    uint64_t broadcasts;
};

struct RowsOperand {
    enum Role { INPUT, OUTPUT, POSITION, ROW_OUTPUT, EMPTY_OUTPUT, COUNTER, SOURCE };

    // Only these have strides.
    OPGEN_INLINE bool IsView() const
    {
        return role == INPUT || role == OUTPUT || role == COUNTER || role == SOURCE;
    }

    MovedTiling* tiling;
    Role role;
    uint32_t view; // its number in the axes
    uint64_t elementBytes;
    uint64_t passes;
    int64_t offset;
    int64_t pieces;
    int64_t pieceStride;
    MoveCost cost; // like the tiling, for the shape of chunk that is being tried
    bool isUpdated;
};

// How the axes from `first` to before `end` are cut into stretches.
struct Partition {
    uint32_t first;
    uint32_t split;
    uint32_t end;
    uint64_t steps;
    uint64_t stepElements;
    uint64_t stretches;

    OPGEN_INLINE uint64_t Elements() const
    {
        return steps * stepElements;
    }
};

struct Strategy {
    Partition kept;
    Partition reduced;
    bool rowsAreColumns;
    bool isResident;
    bool keepsCarries;
    uint64_t buffers;
    uint64_t parts;
    uint64_t cores;
};

// A range of operands.
struct RowsOperands {
    OPGEN_INLINE RowsOperand* begin() const
    {
        return first;
    }

    OPGEN_INLINE RowsOperand* end() const
    {
        return first + count;
    }

    RowsOperand* first;
    uint32_t count;
};

struct RowsJob {
    // Both have room for each operand.
    OPGEN_INLINE RowsJob(RowsOperand* operandRoom, Strides* strideRoom) : operands{operandRoom, 0}, axes(strideRoom) {}

    // Otherwise any of the axes may stand for the rows.
    OPGEN_INLINE bool HasRows() const
    {
        return need.reductions > 0 || totals > 0;
    }

    RowsNeed need = {};
    ChunkWork passes = {};
    ChunkWork refills = {};
    uint64_t totals = 0;                    // sums over all rows, of which each core has its own
    uint64_t rowValueBytes = sizeof(float); // of the widest value that a row has, or that a pass carries
    uint64_t scans = 0;
    uint64_t skippedBytes = 0;
    uint64_t zeroBytes = 0;      // that the start of the scratch keeps for inputs that are not read
    bool keepsItemOrder = false; // no part may be taken before an earlier tile
    uint64_t borrowedBytes = 0;  // from the start of the work area, for work between two tiles
    RowsOperands operands;
    Axes axes;
    Geometry tile = {}; // for the shape of chunk that is being tried
};

// A table that gives each lane of a chunk the sum of its steps along the axes, times these strides. The sum may wrap.
OPGEN_INLINE MovePlan CountingPlan(const RowsJob& job, const Strategy& strategy, const Strides& strides)
{
    MovePlan plan = MovementPlanner(job.tile, sizeof(int32_t), false, false).Counter();
    TableTiling& table = plan.tiling.table;
    const bool sides[] = {false, true};
    for (const bool isColumn : sides) {
        const Partition& partition = isColumn == strategy.rowsAreColumns ? strategy.kept : strategy.reduced;
        uint64_t lanes = isColumn ? 1 : job.tile.pitch;
        uint64_t counted = 0; // by the inner axes
        table.lineTerms = table.terms;
        for (uint32_t axis = partition.end; axis-- > partition.split; lanes *= job.axes.sizes[axis]) {
            if ((axis == partition.split ? partition.steps : job.axes.sizes[axis]) == 1) {
                continue;
            }
            if (table.terms == MovementPlanner::MAX_TERMS) {
                return MovementPlanner::Impossible();
            }
            const uint64_t stride = static_cast<uint64_t>(strides.along[axis]);
            table.stepLanes[table.terms] = static_cast<int32_t>(lanes);
            table.stepBytes[table.terms++] = static_cast<int32_t>(stride - counted);
            counted = stride * job.axes.sizes[axis];
        }
    }
    return plan;
}

// What a tiler asks of the sources of gathers, for a stage that has none. opgen_sources_planner.h has the other kind.
struct NoSources {
    using Planner = MovementPlanner; // of the other operands
    static constexpr bool ANY = false;

    OPGEN_INLINE uint64_t LikelyElements(const RowsJob&, uint32_t, uint64_t) const
    {
        return IMPOSSIBLE;
    }

    OPGEN_INLINE bool PlanLanes(RowsJob&, const Strategy&)
    {
        return true;
    }

    OPGEN_INLINE bool PlanWindows(const RowsJob&, const Strategy&, RowsTiling&, uint64_t)
    {
        return true;
    }

    OPGEN_INLINE uint64_t Cycles() const
    {
        return 0;
    }
};

} // namespace opgen

#endif // OPGEN_ROWS_STRATEGY_H
