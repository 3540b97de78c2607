// Tiles a loop whose state stays in UB. A tile is one chunk with whole rows, and one tiling serves all rounds.

#ifndef OPGEN_RESIDENT_TILER_H
#define OPGEN_RESIDENT_TILER_H

#include <vector>

#include "../op_kernel/opgen_resident_layout.h"
#include "../op_kernel/opgen_rows_planner.h"
#include "opgen_loop_tiler.h"
#include "opgen_rows_pricer.h"

namespace opgen {
namespace {

// The view at the first position on an axis. The kernel moves it to any other by the stride.
inline View At(View view, int64_t axis, int64_t& stride)
{
    view.Indexed(Shape{axis});
    stride = view.isValid ? view.indexed[0].stride : 0;
    view.indices = 0;
    return view;
}

// Each axis that some list names.
inline Shape AllAxes(const Shape& shape, const std::vector<Shape>& lists)
{
    Shape all;
    for (size_t axis = 0; axis < shape.size(); ++axis) {
        bool isNamed = false;
        for (const Shape& axes : lists) {
            const Shape marks = opcall::Marked(shape, axes);
            isNamed = isNamed || (opcall::IsShape(marks) && marks[axis] != 0);
        }
        if (isNamed) {
            all.push_back(static_cast<int64_t>(axis));
        }
    }
    return all;
}

class ResidentTiler : public RowsPlanner {
public:
    // The tiling data must be zero. Each member or group is an iteration, with tiles of its own.
    ResidentTiler(Launch& launch, const Space& space, RowsTiling& rows, HeldTiling& held, int64_t iterations)
        : RowsPlanner(launch.machine, launch.choices, space, rows, operands_, strides_),
          launch_(launch),
          held_(held),
          iterations_(Max(static_cast<uint64_t>(iterations), 1))
    {
    }

    ResidentTiler(const ResidentTiler&) = delete;

    // The operands that follow move in each round, and those before once for each tile.
    void Repeat(int64_t allRounds)
    {
        constexpr int64_t MANY = int64_t{1} << 20; // beyond which nothing else counts
        rounds_ = CeilDiv(static_cast<uint64_t>(allRounds < 0 || allRounds > MANY ? MANY : allRounds), iterations_);
        firstRepeated_ = job_.operands.count;
    }

    // The axes that one phase reduces over, if others reduce over other axes.
    void Part(PartTiling& part, const Shape& shape, const Shape& axes)
    {
        const Shape marks = opcall::Marked(shape, axes);
        if (!launch_.RequireFit(space_.IsValid() && opcall::IsShape(marks) && FitsInTile())) {
            return;
        }
        part = PartTiling{1, 1, 1};
        for (size_t axis = 0; axis < shape.size(); ++axis) {
            if (space_.IsReduced(axis)) {
                launch_.Require(marks[axis] == 0 || part.after == 1, "the axes of a reduction are not neighbours");
                (marks[axis] != 0   ? part.length
                 : part.length == 1 ? part.before
                                    : part.after) *= static_cast<uint32_t>(shape[axis]);
            }
        }
        parts_.push_back(part);
    }

    // An operand that is the same along each row gets a tile of one line, with a lane for each row.
    void MoveByRows(const MovedTiling& moved, uint32_t number)
    {
        held_.byRows |= uint64_t{1} << number;
        for (RowsOperand& operand : job_.operands) {
            if (operand.tiling == &moved && operand.IsView()) {
                byRows_.push_back(&operand);
            }
        }
    }

    void Hold(PlaceTiling& place, uint64_t elementBytes, uint64_t tiles)
    {
        values_.push_back(HeldValue{&place, elementBytes, tiles});
    }

    // For the test of whether a round has changed anything.
    void NeedMarks()
    {
        hasMarks_ = true;
        job_.passes.compute.slots = Max(job_.passes.compute.slots, 1);
    }

    void Finish()
    {
        NoSources sources;
        Finish(sources);
    }

    template <typename Sources>
    void Finish(Sources& sources)
    {
        if (!launch_.Require(Arrange(), "the views of a loop do not lie over one shape") ||
            !launch_.RequireFit(!job_.HasRows() || FitsInTile())) {
            return;
        }
        partRows_ = parts_.empty() ? 0 : job_.need.rowBuffers;
        job_.need.rowBuffers -= partRows_;
        const Axes& axes = job_.axes;
        for (uint32_t border = job_.HasRows() ? axes.kept : 1; border <= axes.kept; ++border) {
            const uint64_t longest = job_.HasRows() ? MAX_LANES : MostLanes();
            for (uint64_t length = longest; length > 0;) {
                const Partition reduced = Partitioned(border, axes.count, length);
                Search(border, reduced, sources);
                length = job_.HasRows() ? 0 : Smaller(reduced.Elements());
            }
        }
        if (launch_.RequireFit(bestCost_ != IMPOSSIBLE)) {
            PlanAllMoves<typename Sources::Planner>(best_);
            Lay(best_, sources);
            Publish(best_);
            launch_.Use(rows_.cores);
        }
    }

private:
    static constexpr size_t MAX_OPERANDS = 64; // the kernel has a bit for each

    struct HeldValue {
        PlaceTiling* place;
        uint64_t elementBytes;
        uint64_t tiles;
    };

    bool FitsInTile() const
    {
        return space_.RowLength() > 0 && static_cast<uint64_t>(space_.RowLength()) <= MAX_LANES;
    }

    static uint64_t Smaller(uint64_t size)
    {
        return size - CeilDiv(size, 8);
    }

    template <typename Sources>
    void Search(uint32_t border, const Partition& reduced, Sources& sources)
    {
        const uint64_t most = reduced.stretches == 1 ? Max(MostLanes() / reduced.Elements(), 1) : 1;
        for (uint64_t rows = most; rows > 0;) {
            const Partition kept = Partitioned(0, border, rows);
            for (const bool rowsAreColumns : {false, true}) {
                if (rowsAreColumns ? job_.HasRows() : parts_.empty()) {
                    Try(Strategy{kept, reduced, rowsAreColumns, false, true, 0, reduced.stretches, 1}, sources);
                }
            }
            rows = Smaller(kept.Elements());
        }
    }

    template <typename Sources>
    void Try(Strategy strategy, Sources& sources)
    {
        if (!PlanAllMoves<typename Sources::Planner>(strategy)) {
            return;
        }
        const uint64_t items = strategy.kept.stretches * strategy.parts * iterations_;
        const uint64_t turns = CeilDiv(items, launch_.MostCores());
        strategy.cores = CeilDiv(items, turns);
        const bool isFree = launch_.choices.buffers == AUTO;
        for (strategy.buffers = isFree ? 2 : launch_.choices.buffers; strategy.buffers > 0;
             strategy.buffers = isFree ? strategy.buffers - 1 : 0) {
            const uint64_t cost =
                Lay(strategy, sources) ? Cost(strategy, items, turns) + rounds_ * sources.Cycles() : IMPOSSIBLE;
            if (cost < bestCost_) {
                bestCost_ = cost;
                best_ = strategy;
            }
        }
    }

    template <typename Planner>
    bool PlanAllMoves(const Strategy& strategy)
    {
        const uint64_t rows = strategy.kept.Elements();
        const Geometry line{1, rows, CeilTo(rows, UB_BLOCK_BYTES), CeilTo(rows, LANE_GROUP)};
        bool canMove = PlanMoves<Planner>(strategy);
        for (size_t at = 0; canMove && at < byRows_.size(); ++at) {
            RowsOperand& operand = *byRows_[at];
            MovementPlanner planner(line, operand.elementBytes, operand.role == RowsOperand::OUTPUT, operand.isUpdated);
            AddAxes(planner, operand, strategy.kept, true, TileAxis::COLUMN);
            const MovePlan plan = planner.Plan(operand.pieces, operand.pieceStride);
            canMove = plan.cost.Total() != IMPOSSIBLE;
            *operand.tiling = plan.tiling;
            operand.cost = plan.cost;
        }
        return canMove;
    }

    // Whether it fits.
    template <typename Sources>
    bool Lay(const Strategy& strategy, Sources& sources)
    {
        uint64_t used = 0;
        const auto take = [&used](uint64_t bytes) {
            const uint64_t offset = used;
            used += Staggered(bytes);
            return static_cast<uint32_t>(offset);
        };
        const uint64_t lanes = job_.tile.lanes;
        for (const HeldValue& value : values_) {
            value.place->offsetBytes = take(lanes * value.elementBytes);
            value.place->spareOffsetBytes = value.tiles > 1 ? take(lanes * value.elementBytes) : 0;
        }
        held_.marksOffsetBytes = hasMarks_ ? take(lanes * sizeof(float)) : 0;
        uint64_t results = 0;
        for (const PartTiling& part : parts_) {
            results = Max(results, CeilTo(uint64_t{part.before} * part.after * job_.tile.pitch, LANE_GROUP));
        }
        held_.rowsOffsetBytes = static_cast<uint32_t>(used);
        held_.rowBytes = static_cast<uint32_t>(Staggered(results * sizeof(float)));
        used = Max(used + partRows_ * held_.rowBytes, UB_BLOCK_BYTES);
        held_.bytes = static_cast<uint32_t>(used);
        machine_.ubBytes = launch_.machine.ubBytes - Min(used, launch_.machine.ubBytes);
        return LayOut(strategy, sources);
    }

    // The cycles of the slowest core, or of the memory.
    uint64_t Cost(const Strategy& strategy, uint64_t items, uint64_t turns) const
    {
        const Pricer pricer(launch_.machine, job_, rows_);
        uint64_t vector[] = {pricer.WorkCycles(job_.refills),
                             pricer.WorkCycles(job_.passes) + ReducingCycles(strategy)};
        uint64_t link[] = {0, 0};
        uint64_t gmBytes = 0;
        uint64_t once = strategy.cores * CORE_START_CYCLES;
        for (const RowsOperand& operand : job_.operands) {
            const bool isRepeated = &operand >= operands_ + firstRepeated_;
            vector[isRepeated] += operand.cost.vectorCycles;
            link[isRepeated] += operand.cost.linkCycles;
            gmBytes += (isRepeated ? rounds_ : 1) * operand.cost.gmBytes;
            once += (operand.tiling->table.terms + 1) * operand.tiling->table.lanes / 8;
        }
        vector[1] += hasMarks_ ? 8 * CALL_CYCLES : 0;
        const auto overlapped = [&strategy](uint64_t computing, uint64_t copying) {
            const uint64_t moving = copying == 0 ? 0 : copying + LATENCY_CYCLES / strategy.buffers;
            return strategy.buffers > 1 ? Max(computing, moving) : computing + moving;
        };
        const uint64_t tile = overlapped(vector[0], link[0]) + rounds_ * overlapped(vector[1], link[1]);
        return once + Max(turns * tile, MemoryCycles(gmBytes, launch_.machine) * items);
    }

    // In a round.
    uint64_t ReducingCycles(const Strategy& strategy) const
    {
        const Pricer pricer(launch_.machine, job_, rows_);
        const uint64_t onRows = job_.need.rowCalls * (CALL_CYCLES + strategy.kept.Elements() / REPEAT_ELEMENTS);
        uint64_t cycles = 0;
        for (const PartTiling& part : parts_) { // halving, and then taking the results back to each slice
            const uint64_t repeats = CeilDiv(part.after * job_.tile.pitch, REPEAT_ELEMENTS);
            cycles += (2 * Min(part.before, part.length) * CALL_CYCLES + 3 * part.before * part.length) * repeats;
        }
        return onRows + job_.need.reductions * (parts_.empty() ? pricer.ReductionCycles(strategy.rowsAreColumns,
                                                                                        job_.need.slowReductions > 0)
                                                               : cycles / parts_.size());
    }

    Launch& launch_;
    HeldTiling& held_;
    uint64_t iterations_;
    uint64_t rounds_ = 0; // of a tile
    uint32_t firstRepeated_ = 0;
    uint64_t partRows_ = 0; // buffers for the results of reductions over parts
    bool hasMarks_ = false;
    std::vector<RowsOperand*> byRows_;
    std::vector<HeldValue> values_;
    std::vector<PartTiling> parts_;
    RowsOperand operands_[MAX_OPERANDS];
    Strides strides_[MAX_OPERANDS];
    Strategy best_ = Strategy();
    uint64_t bestCost_ = IMPOSSIBLE;
};

} // namespace
} // namespace opgen

#endif // OPGEN_RESIDENT_TILER_H
