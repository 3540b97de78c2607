// Chooses a strategy for one call: it lays out UB for each likely shape of a chunk, and takes the cheapest that fits.

#ifndef OPGEN_ROWS_TILER_H
#define OPGEN_ROWS_TILER_H

#include "../op_kernel/opgen_rows_planner.h"
#include "opgen_launch.h"
#include "opgen_rows_pricer.h"

namespace opgen {
namespace {

constexpr uint32_t MAX_OPERANDS = 64; // the kernel has a bit for each

class RowsTiler : public RowsPlanner {
public:
    // The tiling data must be zero.
    RowsTiler(Launch& launch, const Space& space, RowsTiling& rows)
        : RowsPlanner(launch.machine, launch.choices, space, rows, operands_, strides_), launch_(launch)
    {
    }

    RowsTiler(const RowsTiler&) = delete;

    // Sums over all rows. Each core keeps a whole row of each in UB, and stores it as one line of a temporary.
    void NeedTotals(uint64_t count)
    {
        job_.totals = count;
        mayShare_ = mayShare_ && count == 0;
    }

    // An output that is written over an input. Elements that a whole row reads are stored from its last chunk, so one
    // core must have the row, unless the cores meet between the last load and the store.
    void Update(const View& read, const View& written, bool isStoredAfterSync)
    {
        if (!space_.Reaches(read) || !space_.Reaches(written)) {
            return;
        }
        Strides strides[2];
        Axes axes(strides);
        if (!launch_.Require(space_.IsValid() && axes.Add(space_, read) && axes.Add(space_, written),
                             Message(Problem::STRIDES))) {
            return;
        }
        axes.Arrange(space_);
        for (uint32_t axis = 0; axis < axes.count; ++axis) {
            const bool isRepeated = axes.sizes[axis] > 1 && axes.Stride(0, axis) == 0;
            launch_.Require(axes.Stride(0, axis) == axes.Stride(1, axis) && (!isRepeated || axis >= axes.kept),
                            "an input is updated in place while other elements still read it");
            mayShare_ = mayShare_ && (isStoredAfterSync || !isRepeated);
        }
    }

    void Finish()
    {
        NoSources sources;
        Finish(sources);
    }

    template <typename Sources>
    void Finish(Sources& sources)
    {
        const bool isArranged = Arrange();
        if (launch_.Require(isArranged, Message(problem_))) {
            Tile(sources);
        }
    }

protected:
    // Once it is arranged. False if nothing fits.
    template <typename Sources>
    bool Tile(Sources& sources)
    {
        Seek(sources);
        return TakeBest(sources);
    }

    template <typename Sources>
    void Seek(Sources& sources)
    {
        for (uint32_t border = job_.HasRows() ? job_.axes.kept : 1; border <= job_.axes.kept; ++border) {
            Search(border, sources);
        }
    }

    // Takes the best strategy. False if there is none.
    template <typename Sources>
    bool TakeBest(Sources& sources)
    {
        if (!launch_.RequireFit(bestCost_ != IMPOSSIBLE)) {
            return false;
        }
        PlanMoves<typename Sources::Planner>(best_);
        LayOut(best_, sources);
        Publish(best_);
        launch_.Use(rows_.cores);
        if (rows_.sharesRows && rows_.cores > 0) {
            const uint64_t results = job_.need.reductions * best_.kept.stretches * best_.parts;
            rows_.waits = results / best_.cores;
            rows_.partsOffsetBytes =
                launch_.Allocate(results * CeilTo(best_.kept.Elements(), BLOCK_LANES) * job_.rowValueBytes);
            launch_.StartTogether();
        }
        return true;
    }

    static const char* Message(Problem problem)
    {
        switch (problem) {
            case Problem::SPACE:
                return "a stage has a bad shape or a bad axis";
            case Problem::STRIDES:
                return "a view cannot be laid over the rows with strides";
            case Problem::OUTPUT_SHAPE:
                return "an output has neither the shape of the reductions' operand nor that of their results";
            case Problem::LONG_ROW:
                return "a row is too long for the index of an element";
            case Problem::NONE:
                break;
        }
        return nullptr;
    }

    Launch& launch_;
    Strategy best_ = Strategy();
    uint64_t bestCost_ = IMPOSSIBLE;

private:
    // The axes before the border are those of the rows.
    template <typename Sources>
    void Search(uint32_t border, Sources& sources)
    {
        const uint64_t most = MostLanes();
        for (const bool rowsAreColumns : {false, true}) {
            const uint32_t first = rowsAreColumns ? 0 : border;
            const uint32_t end = rowsAreColumns ? border : job_.axes.count;
            uint64_t width = 0;
            for (uint64_t limit = most; limit > 0 && (!rowsAreColumns || job_.HasRows()); limit = Smaller(width)) {
                const Partition columns = Partitioned(first, end, limit);
                width = columns.Elements();
                // Narrow chunks are a last resort, unless the axes are narrow or a source's window may need them.
                if (columns.stretches == 1 || columns.steps == 1 || width >= REPEAT_ELEMENTS ||
                    bestCost_ == IMPOSSIBLE || rowsAreColumns || (Sources::ANY && width >= BLOCK_LANES / 2)) {
                    SearchLines(columns, rowsAreColumns ? border : 0, rowsAreColumns ? job_.axes.count : border,
                                rowsAreColumns, most, sources);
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

    template <typename Sources>
    void SearchLines(const Partition& columns, uint32_t first, uint32_t end, bool rowsAreColumns, uint64_t mostLanes,
                     Sources& sources)
    {
        const uint64_t patience = Sources::ANY ? 8 : 3; // a smaller chunk may leave just the room for a window
        uint64_t worse = 0;
        uint64_t least = IMPOSSIBLE;
        for (uint64_t limit = Max(mostLanes / Pitch(columns.Elements(), rowsAreColumns), 1);
             limit > 0 && worse < patience;) {
            const Partition lines = Partitioned(first, end, limit);
            const uint64_t cost = Try(Strategy{rowsAreColumns ? columns : lines, rowsAreColumns ? lines : columns,
                                               rowsAreColumns, false, false, 0, 1, 1},
                                      sources);
            worse = cost > least ? worse + 1 : 0;
            least = Min(least, cost);
            limit = lines.Elements() - CeilDiv(lines.Elements(), cost == IMPOSSIBLE ? 6 : 4);
        }
    }

    // Each way to hold the chunks and split them among cores. Returns the least cost.
    template <typename Sources>
    uint64_t Try(Strategy strategy, Sources& sources)
    {
        if (!PlanMoves<typename Sources::Planner>(strategy)) {
            return IMPOSSIBLE;
        }
        const uint64_t tiles = strategy.kept.stretches;
        const uint64_t chunks = strategy.reduced.stretches;
        const uint64_t available = launch_.MostCores();
        uint64_t least = IMPOSSIBLE;
        for (uint64_t cores = Min(available, tiles * chunks), before = 0; cores > 0 && least != before;
             cores = cores * 2 / 3) {
            before = least;
            strategy.parts = job_.HasRows() ? 1 : chunks;
            const uint64_t items = tiles * strategy.parts;
            strategy.cores = SplitTiles(items, cores, launch_.choices.coreSplit).cores;
            least = Min(least, TryBuffers(strategy, sources));
            // Cores wait for one another after each tile, so all must have as many.
            for (uint64_t abreast = Min(tiles, cores / 2); job_.need.reductions > 0 && mayShare_ && abreast > 0;
                 --abreast) {
                strategy.parts = Min(cores / abreast, chunks);
                strategy.cores = abreast * strategy.parts;
                if (tiles % abreast == 0 && strategy.parts > 1 && (abreast == tiles || 2 * strategy.cores > cores)) {
                    least = Min(least, TryBuffers(strategy, sources));
                }
            }
        }
        return least;
    }

    template <typename Sources>
    uint64_t TryBuffers(Strategy strategy, Sources& sources)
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
                const uint64_t cost = isDistinct && LayOut(strategy, sources)
                                          ? Pricer(launch_.machine, job_, rows_).Cost(strategy) + sources.Cycles()
                                          : IMPOSSIBLE;
                least = Min(least, cost);
                if (cost < bestCost_) {
                    bestCost_ = cost;
                    best_ = strategy;
                }
            }
        }
        return least;
    }

    RowsOperand operands_[MAX_OPERANDS];
    Strides strides_[MAX_OPERANDS];
    bool mayShare_ = true;
};

} // namespace
} // namespace opgen

#endif // OPGEN_ROWS_TILER_H
