// What the two rows tilers share: they are told of a stage in the same way, and turn a strategy into tiling data.

#ifndef OPGEN_ROWS_PLANNER_H
#define OPGEN_ROWS_PLANNER_H

#include "opgen_core_split.h"
#include "opgen_rows_ub_planner.h"

namespace opgen {

constexpr uint64_t MAX_LANES = 16384;

class RowsPlanner {
public:
    OPGEN_INLINE void Need(const RowsNeed& need, const ChunkWork& passes, const ChunkWork& refills = ChunkWork())
    {
        job_.need = need;
        job_.passes = passes;
        job_.refills = refills;
    }

    // Each is among the reductions too, for the case that cores share its rows.
    OPGEN_INLINE void NeedScans(uint64_t count)
    {
        job_.scans = count;
    }

    // For a value of a row, or one that a pass carries, that is wider than a float.
    OPGEN_INLINE void NeedWideRows(uint64_t valueBytes)
    {
        job_.rowValueBytes = Max(job_.rowValueBytes, valueBytes);
    }

    // `passes` is the number that read it. An input is updated if the stage may store into it.
    OPGEN_INLINE void Load(MovedTiling& moved, uint64_t elementBytes, const View& view, uint64_t passes,
                           bool isUpdated = false)
    {
        if (space_.Reaches(view)) {
            RowsOperand& operand = Add(moved, RowsOperand::INPUT, elementBytes);
            operand.isUpdated = isUpdated;
            AddView(operand, view, passes);
        } else {
            Skip(elementBytes);
        }
    }

    // A view of the numbers from 0 on.
    OPGEN_INLINE void Count(MovedTiling& moved, const View& view, uint64_t passes)
    {
        if (space_.Reaches(view)) {
            AddView(Add(moved, RowsOperand::COUNTER, sizeof(int32_t)), view, passes);
        } else {
            Skip(sizeof(int32_t));
        }
    }

    // A view that gathers read. Its planner is among those that `Finish` is given.
    template <typename Planner>
    OPGEN_INLINE void Source(MovedTiling& moved, uint64_t elementBytes, const View& view, Planner& planner,
                             bool isUpdated = false)
    {
        if (space_.Reaches(view)) {
            RowsOperand& operand = Add(moved, RowsOperand::SOURCE, elementBytes);
            operand.isUpdated = isUpdated;
            AddView(operand, view, 1);
            planner.Describe(operand, view);
        }
    }

    // An input that is not read. Its tile lies at the start of the scratch, and nothing comes of it.
    OPGEN_INLINE void Skip(uint64_t elementBytes)
    {
        job_.skippedBytes = Max(job_.skippedBytes, elementBytes);
    }

    OPGEN_INLINE void Store(MovedTiling& moved, uint64_t elementBytes, const View& view)
    {
        if (space_.Reaches(view)) {
            AddView(Add(moved, RowsOperand::OUTPUT, elementBytes), view, 1);
        } else {
            Require(!view.HasElements(), Problem::OUTPUT_SHAPE);
            Add(moved, RowsOperand::EMPTY_OUTPUT, elementBytes).pieces = view.pieces;
        }
    }

    OPGEN_INLINE void StoreRows(MovedTiling& moved, uint64_t elementBytes, const Shape& shape)
    {
        Require(!opcall::AnyNegative(shape) && opcall::ElementCount(shape) == space_.RowCount(), Problem::OUTPUT_SHAPE);
        Add(moved, RowsOperand::ROW_OUTPUT, elementBytes);
        moved.movement = Movement::ROWS;
        moved.elementBytes = static_cast<uint32_t>(elementBytes);
    }

    // The kernel takes the numbers for the bits of floats, so they must stay below those of infinity.
    OPGEN_INLINE void Number(MovedTiling& moved, int64_t first)
    {
        constexpr int64_t INFINITY_BITS = 0x7F800000;
        Require(space_.RowCount() == 0 || space_.RowLength() <= INFINITY_BITS - first, Problem::LONG_ROW);
        Add(moved, RowsOperand::POSITION, sizeof(int32_t)).offset = first;
    }

protected:
    enum class Problem { NONE, SPACE, STRIDES, OUTPUT_SHAPE, LONG_ROW };

    // The last two have room for each operand.
    OPGEN_INLINE RowsPlanner(const Machine& machine, const Choices& choices, const Space& space, RowsTiling& rows,
                             RowsOperand* operands, Strides* strides)
        : machine_(machine), choices_(choices), space_(space), rows_(rows), job_(operands, strides)
    {
    }

    // Once all operands are known. False if there is a problem.
    OPGEN_INLINE bool Arrange()
    {
        Require(space_.IsValid(), Problem::SPACE);
        if (problem_ != Problem::NONE) {
            return false;
        }
        Axes& axes = job_.axes;
        axes.Arrange(space_);
        if (!job_.HasRows()) {
            axes.Move(axes.count - 1, 0);
        }
        return true;
    }

    OPGEN_INLINE uint64_t MostLanes() const
    {
        return choices_.tileElements == AUTO ? MAX_LANES : Min(choices_.tileElements, MAX_LANES);
    }

    // Stretches of equal length, of at most this many elements, and if possible of whole blocks and lines of GM.
    OPGEN_INLINE Partition Partitioned(uint32_t first, uint32_t end, uint64_t most) const
    {
        const uint64_t* sizes = job_.axes.sizes;
        Partition partition{first, end - 1, end, 1, 1, 1};
        for (; partition.split > first && partition.stepElements * sizes[partition.split] <= most; --partition.split) {
            partition.stepElements *= sizes[partition.split];
        }
        const uint64_t size = sizes[partition.split];
        const uint64_t fitting = Min(Max(most / partition.stepElements, 1), size);
        uint64_t unit = 1;
        while (fitting < size && unit < LANE_GROUP && unit * 2 <= fitting &&
               (unit < BLOCK_LANES || unit * 8 <= fitting || fitting % (unit * 2) == 0)) {
            unit *= 2;
        }
        unit = fitting < 4 * BLOCK_LANES ? 1 : unit;
        partition.steps = CeilTo(CeilDiv(size, CeilDiv(size, fitting / unit * unit)), unit);
        partition.stretches = CeilDiv(size, partition.steps);
        for (uint32_t axis = first; axis < partition.split; ++axis) {
            partition.stretches *= sizes[axis];
        }
        return partition;
    }

    // Lines start on a block for every operand. Long ones are whole repeats, which the quickest reduction needs.
    OPGEN_INLINE uint64_t Pitch(uint64_t width, bool rowsAreColumns) const
    {
        const bool reducesLines = rowsAreColumns ? job_.totals > 0 : job_.need.reductions > 0;
        uint64_t unit = reducesLines && width > 3 * REPEAT_ELEMENTS ? REPEAT_ELEMENTS : BLOCK_LANES;
        for (const RowsOperand& operand : job_.operands) {
            unit = Max(unit, operand.IsView() && width > BLOCK_LANES ? UB_BLOCK_BYTES / operand.elementBytes : 1);
        }
        return CeilTo(width, unit);
    }

    // False if an operand cannot move in chunks of this shape. All can in chunks of one element.
    template <typename Planner>
    OPGEN_INLINE bool PlanMoves(const Strategy& strategy)
    {
        const Partition& columns = strategy.rowsAreColumns ? strategy.kept : strategy.reduced;
        const Partition& lines = strategy.rowsAreColumns ? strategy.reduced : strategy.kept;
        const uint64_t pitch = Pitch(columns.Elements(), strategy.rowsAreColumns);
        job_.tile = Geometry{lines.Elements(), columns.Elements(), pitch, CeilTo(lines.Elements() * pitch, LANE_GROUP)};
        for (RowsOperand& operand : job_.operands) {
            if (operand.IsView() ? operand.role == RowsOperand::SOURCE : operand.role != RowsOperand::POSITION) {
                continue;
            }
            Planner planner(job_.tile, operand.elementBytes, operand.role == RowsOperand::OUTPUT, operand.isUpdated);
            if (operand.IsView()) {
                AddAxes(planner, operand, columns, strategy.rowsAreColumns, TileAxis::COLUMN);
                AddAxes(planner, operand, lines, !strategy.rowsAreColumns, TileAxis::LINE);
            }
            const MovePlan plan = operand.role == RowsOperand::COUNTER
                                      ? CountingPlan(job_, strategy, job_.axes.Of(operand.view))
                                  : operand.IsView() ? planner.Plan(operand.pieces, operand.pieceStride)
                                                     : planner.Position(strategy.rowsAreColumns);
            if (plan.cost.Total() == IMPOSSIBLE) {
                return false;
            }
            *operand.tiling = plan.tiling;
            operand.cost = plan.cost;
        }
        return true;
    }

    // For a strategy whose moves are planned. Whether it fits.
    template <typename Sources>
    OPGEN_INLINE bool LayOut(const Strategy& strategy, Sources& sources)
    {
        if (!sources.PlanLanes(job_, strategy)) {
            return false;
        }
        UbPlanner ub(job_, strategy, rows_);
        return ub.Lay(machine_.ubBytes) && sources.PlanWindows(job_, strategy, rows_, machine_.ubBytes - ub.Bytes());
    }

    // Completes the tiling data, for the strategy that was laid out last.
    OPGEN_INLINE void Publish(const Strategy& strategy)
    {
        Describe(strategy.kept, rows_.kept);
        Describe(strategy.reduced, rows_.reduced);
        const uint64_t chunks = strategy.kept.stretches * strategy.reduced.stretches;
        uint64_t gmBytes = 0;
        for (const RowsOperand& operand : job_.operands) {
            gmBytes += operand.tiling->isFixed ? 0 : chunks * operand.cost.gmBytes;
        }
        for (const RowsOperand& operand : job_.operands) {
            operand.tiling->offset += operand.offset;
            operand.tiling->bypassesL2 = operand.role == RowsOperand::INPUT &&
                                         ShouldBypassL2(gmBytes, IsStreamed(operand, strategy), machine_, choices_);
        }
        rows_.rowLength = static_cast<uint64_t>(space_.RowLength());
        rows_.areEmpty = space_.IsEmpty();
        rows_.cores = static_cast<uint32_t>(space_.RowCount() == 0 ? 0 : strategy.cores);
    }

    OPGEN_INLINE void AddView(RowsOperand& operand, const View& view, uint64_t passes)
    {
        Require(space_.IsValid(), Problem::SPACE);
        Require(problem_ == Problem::NONE && job_.axes.Add(space_, view), Problem::STRIDES);
        operand.view = views_++;
        operand.passes = passes;
        operand.offset = view.offset;
        operand.pieces = view.pieces;
        operand.pieceStride = view.pieceStride;
    }

    OPGEN_INLINE void AddAxes(MovementPlanner& planner, const RowsOperand& operand, const Partition& partition,
                              bool isKept, TileAxis::Role role) const
    {
        const uint64_t* sizes = job_.axes.sizes;
        uint64_t lanes = role == TileAxis::COLUMN ? 1 : job_.tile.pitch;
        for (uint32_t axis = partition.end; axis-- > partition.split; lanes *= sizes[axis]) {
            const uint64_t size = axis == partition.split ? partition.steps : sizes[axis];
            const TileAxis::Kind kind = size == sizes[axis] ? TileAxis::WHOLE
                                        : isKept            ? TileAxis::KEPT_SPLIT
                                                            : TileAxis::REDUCED_SPLIT;
            planner.AddAxis(size, job_.axes.Stride(operand.view, axis), lanes, kind, role);
        }
    }

    Machine machine_;
    Choices choices_;
    const Space& space_;
    RowsTiling& rows_;
    RowsJob job_;
    Problem problem_ = Problem::NONE; // the first

private:
    OPGEN_INLINE void Require(bool condition, Problem otherwise)
    {
        problem_ = problem_ == Problem::NONE && !condition ? otherwise : problem_;
    }

    OPGEN_INLINE RowsOperand& Add(MovedTiling& moved, RowsOperand::Role role, uint64_t elementBytes)
    {
        return job_.operands.first[job_.operands.count++] =
                   RowsOperand{&moved, role, 0, elementBytes, 1, 0, 1, 0, MoveCost(), false};
    }

    OPGEN_INLINE void Describe(const Partition& partition, GroupTiling& group) const
    {
        const Axes& axes = job_.axes;
        group.firstAxis = partition.first;
        group.rank = partition.split - partition.first + 1;
        group.steps = static_cast<uint32_t>(partition.steps);
        group.stepElements = static_cast<uint32_t>(partition.stepElements);
        group.splitSize = axes.sizes[partition.split];
        group.stretches = partition.stretches;
        for (uint32_t axis = partition.first; axis <= partition.split; ++axis) {
            const uint64_t steps = axis == partition.split ? partition.steps : 1;
            group.counts[axis - partition.first] = CeilDiv(axes.sizes[axis], steps);
            for (const RowsOperand& operand : job_.operands) {
                operand.tiling->strides[axis] =
                    operand.IsView() ? axes.Stride(operand.view, axis) * static_cast<int64_t>(steps) : 0;
            }
        }
    }

    // Whether it is read once, in runs that are whole lines of GM.
    OPGEN_INLINE bool IsStreamed(const RowsOperand& input, const Strategy& strategy) const
    {
        const MovedTiling& moved = *input.tiling;
        bool isStreamed = (strategy.isResident || input.passes == 1) &&
                          Magnitude(moved.runStride) * moved.elementBytes % GM_LINE_BYTES == 0 &&
                          (moved.runStride == 0 || moved.runBytes % GM_LINE_BYTES == 0);
        for (uint32_t axis = 0; axis < job_.axes.count; ++axis) {
            isStreamed = isStreamed && (job_.axes.sizes[axis] == 1 || job_.axes.Stride(input.view, axis) != 0);
        }
        return isStreamed;
    }

    uint32_t views_ = 0;
};

} // namespace opgen

#endif // OPGEN_ROWS_PLANNER_H
