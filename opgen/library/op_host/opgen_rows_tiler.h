// Chooses a strategy for one call: it lays out UB for each likely shape of a chunk, and takes the cheapest that fits.

#ifndef OPGEN_ROWS_TILER_H
#define OPGEN_ROWS_TILER_H

#include <vector>

#include "opgen_launch.h"
#include "opgen_rows_pricer.h"
#include "opgen_rows_ub_planner.h"

namespace opgen {
namespace {

constexpr uint64_t MAX_AXES = sizeof(GroupTiling::counts) / sizeof(uint64_t);
constexpr uint64_t MAX_LANES = 16384;

class RowsTiler {
public:
    RowsTiler(Launch& launch, Space& space, RowsTiling& rows) : launch_(launch), space_(space), rows_(rows) {}

    void Need(const RowsNeed& need, const ChunkWork& passes, const ChunkWork& refills = ChunkWork())
    {
        job_.need = need;
        job_.passes = passes;
        job_.refills = refills;
    }

    // `passes` is the number that read it.
    void Load(MovedTiling& moved, uint64_t elementBytes, const View& view, uint64_t passes)
    {
        if (space_.Reaches(view)) {
            Add(Operand{&moved, elementBytes, passes, false, MovePlan()}, view);
        } else {
            Skip(elementBytes);
        }
    }

    // An input that is not read. Its tile lies at the start of the scratch, and nothing comes of it.
    void Skip(uint64_t elementBytes)
    {
        job_.skippedBytes = Greatest(job_.skippedBytes, elementBytes);
    }

    void Store(MovedTiling& moved, uint64_t elementBytes, const View& view)
    {
        if (space_.Reaches(view)) {
            Add(Operand{&moved, elementBytes, 1, true, MovePlan()}, view);
        } else {
            space_.Require(!view.HasElements(),
                           "an output has elements, but the reductions' operand has no rows for them");
            job_.emptyOutputs.push_back(&moved);
        }
    }

    void StoreRows(MovedTiling& moved, uint64_t elementBytes, const Shape& shape)
    {
        space_.Require(opcall::ElementCount(shape) == space_.RowCount(),
                       "an output has neither the shape of the reductions' operand nor that of their results");
        moved.movement = Movement::ROWS;
        moved.elementBytes = static_cast<uint32_t>(elementBytes);
        job_.rowOutputs.push_back(&moved);
    }

    // An output that is written over an input. Elements that a whole row reads are stored from its last chunk, so one
    // core must have the row, unless the cores meet between the last load and the store.
    void Update(const View& read, const View& written, bool isStoredAfterSync)
    {
        if (!space_.Reaches(read) || !space_.Reaches(written)) {
            return;
        }
        for (const Axis& axis : space_.Axes({read, written}, false)) {
            space_.Require(axis.size == 1 || (axis.strides[0] != 0 && axis.strides[0] == axis.strides[1]),
                           "an input is updated in place while other rows still read it");
        }
        for (const Axis& axis : space_.Axes({read, written}, true)) {
            space_.Require(axis.strides[0] == axis.strides[1],
                           "an input is updated in place while other elements still read it");
            mayShare_ = mayShare_ && (isStoredAfterSync || axis.size == 1 || axis.strides[0] != 0);
        }
    }

    // The kernel takes the numbers for the bits of floats, so they must stay below those of infinity.
    void Number(MovedTiling& moved, int64_t first)
    {
        constexpr int64_t INFINITY_BITS = 0x7F800000;
        firstPosition_ = static_cast<uint64_t>(first);
        space_.Require(first + space_.RowLength() <= INFINITY_BITS, "a row is too long for the index of an element");
        position_ = &moved;
    }

    // A reduction that this call skips has no results for cores to share.
    void KeepRowsWhole()
    {
        mayShare_ = false;
    }

    void Finish()
    {
        job_.axes = space_.Axes(views_, false);
        const size_t kept = job_.axes.size();
        for (const Axis& axis : space_.Axes(views_, true)) {
            job_.axes.push_back(axis);
        }
        // Without reductions, any of the axes may stand for the rows.
        if (job_.need.folds == 0) {
            job_.axes.insert(job_.axes.begin(), job_.axes.back());
            job_.axes.pop_back();
        }
        for (size_t cut = job_.need.folds == 0 ? 1 : kept; space_.Error() == nullptr && cut <= kept; ++cut) {
            Search(cut);
        }
        if (!launch_.Require(space_.Error() == nullptr, space_.Error()) ||
            !launch_.RequireFit(bestCost_ != IMPOSSIBLE)) {
            return;
        }
        PlanMoves(best_);
        UbPlanner(launch_.machine, job_, rows_).Lay(best_);
        Describe(best_.kept, rows_.kept, &MovedTiling::keptStrides);
        Describe(best_.reduced, rows_.reduced, &MovedTiling::reducedStrides);
        Publish();
        rows_.kept.stretches = space_.RowCount() == 0 ? 0 : rows_.kept.stretches;
        rows_.areEmpty = space_.IsEmpty();
        rows_.cores = static_cast<uint32_t>(space_.RowCount() == 0 ? 0 : best_.cores);
        launch_.Use(rows_.cores);
        if (rows_.sharesRows) {
            const uint64_t results = job_.need.folds * rows_.kept.stretches * best_.parts;
            rows_.waits = results / best_.cores;
            rows_.partsOffsetBytes =
                launch_.Allocate(results * CeilTo(best_.kept.Elements(), BLOCK_LANES) * sizeof(float));
            launch_.StartTogether();
        }
    }

private:
    void Add(const Operand& operand, const View& view)
    {
        job_.operands.push_back(operand);
        views_.push_back(view);
    }

    // Stretches of equal length, of at most this many elements, and if possible of whole blocks and lines of GM.
    Cut CutInto(size_t first, size_t end, uint64_t most) const
    {
        Cut cut{first, end - 1, end, 1, 1, 1};
        for (; cut.split > first && cut.stepElements * job_.axes[cut.split].size <= most; --cut.split) {
            cut.stepElements *= job_.axes[cut.split].size;
        }
        const uint64_t size = job_.axes[cut.split].size;
        const uint64_t fitting = Least(Greatest(most / cut.stepElements, 1), size);
        uint64_t unit = 1;
        while (fitting < size && unit < LANE_GROUP && unit * 2 <= fitting &&
               (unit < BLOCK_LANES || unit * 8 <= fitting || fitting % (unit * 2) == 0)) {
            unit *= 2;
        }
        unit = fitting < 4 * BLOCK_LANES ? 1 : unit;
        cut.steps = CeilTo(CeilDiv(size, CeilDiv(size, fitting / unit * unit)), unit);
        cut.stretches = CeilDiv(size, cut.steps);
        for (size_t axis = first; axis < cut.split; ++axis) {
            cut.stretches *= job_.axes[axis].size;
        }
        return cut;
    }

    void Search(size_t cut)
    {
        if (cut > MAX_AXES || job_.axes.size() - cut > MAX_AXES) {
            return;
        }
        const uint64_t most =
            launch_.choices.tileElements == AUTO ? MAX_LANES : Least(launch_.choices.tileElements, MAX_LANES);
        for (const bool isAcross : {false, true}) {
            const size_t first = isAcross ? 0 : cut;
            const size_t end = isAcross ? cut : job_.axes.size();
            uint64_t width = 0;
            for (uint64_t limit = most; limit > 0 && (!isAcross || job_.need.folds > 0); limit = Smaller(width)) {
                const Cut columns = CutInto(first, end, limit);
                width = columns.Elements();
                // Narrow chunks are a last resort, unless the axes are narrow.
                if (columns.stretches == 1 || columns.steps == 1 || width >= REPEAT_ELEMENTS ||
                    bestCost_ == IMPOSSIBLE || isAcross) {
                    SearchLines(columns, isAcross ? cut : 0, isAcross ? job_.axes.size() : cut, isAcross, most);
                }
            }
        }
    }

    // The next of 1, 2, 3, 4, 6, 8, 12 and so on below a size.
    static uint64_t Smaller(uint64_t size)
    {
        uint64_t power = 1;
        while (power * 2 < size) {
            power *= 2;
        }
        return size == 1 ? 0 : power + power / 2 < size ? power + power / 2 : power;
    }

    void SearchLines(const Cut& columns, size_t first, size_t end, bool isAcross, uint64_t mostLanes)
    {
        uint64_t worse = 0;
        uint64_t least = IMPOSSIBLE;
        for (uint64_t limit = Greatest(mostLanes / Pitch(columns.Elements(), isAcross), 1); limit > 0 && worse < 3;) {
            const Cut lines = CutInto(first, end, limit);
            const uint64_t cost =
                Try(Strategy{isAcross ? columns : lines, isAcross ? lines : columns, isAcross, false, false, 0, 1, 1});
            worse = cost > least ? worse + 1 : 0;
            least = Least(least, cost);
            limit = lines.Elements() - CeilDiv(lines.Elements(), cost == IMPOSSIBLE ? 6 : 4);
        }
    }

    // Each way to hold the chunks and deal them to cores. Returns the least cost.
    uint64_t Try(Strategy strategy)
    {
        if (!PlanMoves(strategy)) {
            return IMPOSSIBLE;
        }
        const uint64_t tiles = strategy.kept.stretches;
        const uint64_t chunks = strategy.reduced.stretches;
        const uint64_t available = launch_.MostCores();
        uint64_t least = IMPOSSIBLE;
        for (uint64_t cores = Least(available, tiles * chunks), before = 0; cores > 0 && least != before;
             cores = cores * 2 / 3) {
            before = least;
            strategy.parts = job_.need.folds == 0 ? chunks : 1;
            const uint64_t items = tiles * strategy.parts;
            strategy.cores = SplitTiles(items, cores, launch_.choices.coreSplit).cores;
            least = Least(least, TryBuffers(strategy));
            // Cores wait for one another after each tile, so all must have as many.
            for (uint64_t abreast = Least(tiles, cores / 2); job_.need.folds > 0 && mayShare_ && abreast > 0;
                 --abreast) {
                strategy.parts = Least(cores / abreast, chunks);
                strategy.cores = abreast * strategy.parts;
                if (tiles % abreast == 0 && strategy.parts > 1 && (abreast == tiles || 2 * strategy.cores > cores)) {
                    least = Least(least, TryBuffers(strategy));
                }
            }
        }
        return least;
    }

    uint64_t TryBuffers(Strategy strategy)
    {
        uint64_t least = IMPOSSIBLE;
        enum Held { NOTHING, INPUTS, CARRIES_TOO }; // from pass to pass
        const bool isFree = launch_.choices.buffers == AUTO;
        for (strategy.buffers = isFree ? 2 : launch_.choices.buffers; strategy.buffers > 0;
             strategy.buffers = isFree ? strategy.buffers - 1 : 0) {
            const bool isOneChunk = strategy.parts == strategy.reduced.stretches;
            for (const Held held : {CARRIES_TOO, INPUTS, NOTHING}) {
                strategy.isResident = held != NOTHING;
                strategy.keepsCarries = held == CARRIES_TOO;
                const bool isDistinct =
                    held == CARRIES_TOO || (!isOneChunk && (held == NOTHING || job_.need.carries > 0));
                const uint64_t cost = isDistinct && UbPlanner(launch_.machine, job_, rows_).Lay(strategy)
                                          ? Pricer(launch_.machine, job_, rows_).Cost(strategy)
                                          : IMPOSSIBLE;
                least = Least(least, cost);
                if (cost < bestCost_) {
                    bestCost_ = cost;
                    best_ = strategy;
                }
            }
        }
        return least;
    }

    // Lines start on a block for every operand. Long ones are whole repeats, which the quickest reduction needs.
    uint64_t Pitch(uint64_t width, bool isAcross) const
    {
        uint64_t unit = !isAcross && job_.need.folds > 0 && width > 3 * REPEAT_ELEMENTS ? REPEAT_ELEMENTS : BLOCK_LANES;
        for (const Operand& operand : job_.operands) {
            unit = Greatest(unit, width > BLOCK_LANES ? UB_BLOCK_BYTES / operand.elementBytes : 1);
        }
        return CeilTo(width, unit);
    }

    bool PlanMoves(const Strategy& strategy)
    {
        const Cut& columns = strategy.isAcross ? strategy.kept : strategy.reduced;
        const Cut& lines = strategy.isAcross ? strategy.reduced : strategy.kept;
        const uint64_t pitch = Pitch(columns.Elements(), strategy.isAcross);
        job_.tile = Geometry{lines.Elements(), columns.Elements(), pitch, CeilTo(lines.Elements() * pitch, LANE_GROUP)};
        for (size_t view = 0; view < job_.operands.size(); ++view) {
            Operand& operand = job_.operands[view];
            MovementPlanner planner(job_.tile, operand.elementBytes, operand.isOutput);
            for (const Cut* cut : {&columns, &lines}) {
                uint64_t lanes = cut == &columns ? 1 : pitch;
                for (size_t axis = cut->end; axis-- > cut->split; lanes *= job_.axes[axis].size) {
                    const uint64_t size = axis == cut->split ? cut->steps : job_.axes[axis].size;
                    const Extent::Kind kind = size == job_.axes[axis].size ? Extent::WHOLE
                                              : cut == &strategy.kept      ? Extent::KEPT_SPLIT
                                                                           : Extent::REDUCED_SPLIT;
                    planner.AddAxis(Extent{size, job_.axes[axis].strides[view], lanes, 0, kind,
                                           cut == &columns ? Extent::COLUMN : Extent::LINE});
                }
            }
            operand.plan = planner.Plan(static_cast<uint64_t>(views_[view].pieces),
                                        static_cast<uint64_t>(views_[view].pieceStride));
            if (operand.plan.Cost() == IMPOSSIBLE) {
                return false;
            }
        }
        job_.positionPlan = position_ == nullptr
                                ? MovePlan()
                                : MovementPlanner(job_.tile, sizeof(int32_t), false).Position(strategy.isAcross);
        return true;
    }

    void Describe(const Cut& cut, GroupTiling& group, uint64_t (MovedTiling::*strides)[MAX_AXES])
    {
        group.rank = static_cast<uint32_t>(cut.split - cut.first + 1);
        group.steps = static_cast<uint32_t>(cut.steps);
        group.stepElements = static_cast<uint32_t>(cut.stepElements);
        group.splitSize = job_.axes[cut.split].size;
        group.stretches = cut.stretches;
        for (size_t axis = cut.first; axis <= cut.split; ++axis) {
            const uint64_t steps = axis == cut.split ? cut.steps : 1;
            group.counts[axis - cut.first] = CeilDiv(job_.axes[axis].size, steps);
            for (size_t view = 0; view < job_.operands.size(); ++view) {
                (job_.operands[view].plan.tiling.*strides)[axis - cut.first] = job_.axes[axis].strides[view] * steps;
            }
        }
    }

    // An input may pass L2 by if it is read once, in long runs, and could not stay there anyway.
    void Publish()
    {
        const uint64_t chunks = best_.kept.stretches * best_.reduced.stretches;
        uint64_t gmBytes = 0;
        for (const Operand& operand : job_.operands) {
            gmBytes += operand.plan.tiling.isFixed ? 0 : chunks * operand.plan.gmBytes;
        }
        for (size_t view = 0; view < job_.operands.size(); ++view) {
            const Operand& operand = job_.operands[view];
            MovedTiling& moved = *operand.tiling = operand.plan.tiling;
            bool isStreamed = (best_.isResident || operand.passes == 1) &&
                              (moved.runStride * moved.elementBytes) % GM_LINE_BYTES == 0 &&
                              (moved.runStride == 0 || moved.runBytes % GM_LINE_BYTES == 0);
            for (const Axis& axis : job_.axes) {
                isStreamed = isStreamed && (axis.size == 1 || axis.strides[view] != 0);
            }
            moved.bypassesL2 = !operand.isOutput && launch_.BypassesL2(gmBytes, isStreamed);
            moved.offset = static_cast<uint64_t>(views_[view].offset);
        }
        if (position_ != nullptr) {
            *position_ = job_.positionPlan.tiling;
            position_->offset = firstPosition_;
        }
    }

    Launch& launch_;
    Space& space_;
    RowsTiling& rows_;
    RowsJob job_ = RowsJob();
    std::vector<View> views_; // of the job's operands
    MovedTiling* position_ = nullptr;
    uint64_t firstPosition_ = 0;
    bool mayShare_ = true;
    Strategy best_ = Strategy();
    uint64_t bestCost_ = IMPOSSIBLE;
};

} // namespace
} // namespace opgen

#endif // OPGEN_ROWS_TILER_H
