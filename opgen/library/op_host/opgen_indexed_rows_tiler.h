// The rows tiler, for a stage in which indices choose where runs lie. It also chooses how stores find duplicates.

#ifndef OPGEN_INDEXED_ROWS_TILER_H
#define OPGEN_INDEXED_ROWS_TILER_H

#include "../op_kernel/opgen_runs_tiler.h"
#include "opgen_rows_tiler.h"

namespace opgen {
namespace {

constexpr uint32_t MAX_LOOKUPS = 64;

class IndexedRowsTiler : public WithRuns<RowsTiler, MAX_OPERANDS, MAX_LOOKUPS> {
public:
    // The tiling data must be zero.
    IndexedRowsTiler(Launch& launch, const Space& space, RowsTiling& rows, const IndexingParts& parts)
        : WithRuns(launch, space, rows, parts)
    {
    }

    template <typename Sources = NoSources>
    void Finish(const Sources& sources = NoSources())
    {
        WithStores<Sources> planned(sources, *this);
        const bool isArranged = ArrangePositions();
        if (!launch_.Require(isArranged, Message(problem_)) || !Tile(planned)) {
            return;
        }
        PublishBlocks(best_);
        for (uint32_t lookup = 0; lookup < count_; ++lookup) {
            if (found_[lookup].mayRepeat) {
                Adopt(Cheapest(lookup, best_), parts_.indirect[lookup]);
            }
        }
    }

private:
    static constexpr uint64_t FEW_POSITIONS = 16;  // for which no wait pays
    static constexpr uint64_t TARGET_CYCLES = 120; // to compute one, put it in a window and take it out
    static constexpr uint64_t FILTERED_PER_CYCLE = 2;

    struct Method {
        Duplicates duplicates;
        uint64_t cycles;
        uint64_t rounds;
    };

    // What the search asks of the sources of gathers, it asks of the stores too.
    template <typename Sources>
    struct WithStores : Sources {
        using Planner = RunsPlanner;

        WithStores(const Sources& sources, IndexedRowsTiler& owner) : Sources(sources), tiler(owner) {}

        bool PlanLanes(RowsJob& job, const Strategy& strategy)
        {
            // Nothing is saved by leaving idle the cores that an earlier stage has started.
            const uint64_t idle = Max(tiler.launch_.Cores(), strategy.cores) - strategy.cores;
            cycles = tiler.PlanStores(strategy) + idle * CORE_START_CYCLES;
            return Sources::PlanLanes(job, strategy);
        }

        uint64_t Cycles() const
        {
            return Sources::Cycles() + cycles;
        }

        IndexedRowsTiler& tiler;
        uint64_t cycles = 0;
    };

    // Returns the cycles that it takes to find their duplicates.
    uint64_t PlanStores(const Strategy& strategy)
    {
        uint64_t cycles = 0;
        for (uint32_t lookup = 0; lookup < count_; ++lookup) {
            if (found_[lookup].mayRepeat) {
                job_.borrowedBytes = Max(job_.borrowedBytes, FilterBytes(FilterTargets(parts_.indirect[lookup])));
                cycles += Cheapest(lookup, strategy).cycles;
            }
        }
        return cycles;
    }

    static uint64_t FilterTargets(const IndirectTiling& store)
    {
        return store.positions <= FEW_POSITIONS ? 0 : Min(CeilTo(store.positions, LANE_GROUP), MOST_FILTER_TARGETS);
    }

    Method Cheapest(uint32_t lookup, const Strategy& strategy) const
    {
        const Found& store = found_[lookup];
        const uint64_t positions = parts_.indirect[lookup].positions;
        const uint64_t window = parts_.indexing.windowPositions;
        const uint64_t items = strategy.kept.stretches * strategy.parts;
        const uint64_t inItem = PositionsInItem(store, strategy);
        const bool hasRanges = job_.HasRows()
                                   ? HasAxesInOrder(store) && HasKeptAxis(store, strategy) && strategy.parts == 1
                                   : KeepsOrder(store, strategy);
        // Otherwise a core may come back to a position for each of its items.
        const uint64_t own =
            hasRanges ? Max(CeilDiv(positions, strategy.cores), inItem) : CeilDiv(items, strategy.cores) * inItem;
        if (IsInOrder(store, strategy)) {
            return Method{Duplicates::IN_ORDER, own * TARGET_CYCLES, 0};
        }
        constexpr uint64_t MOST = uint64_t{1} << 26; // so that no product overflows
        const Method recomputed{Duplicates::RECOMPUTED,
                                Min(CeilDiv(own, window), MOST) * Min(positions, MOST) * TARGET_CYCLES, 0};
        if (!hasRanges || positions <= FEW_POSITIONS || inItem > window) {
            return recomputed;
        }
        const uint64_t rounds = positions <= window ? 1 : CeilDiv(items, window / inItem * strategy.cores);
        const uint64_t cycles = rounds * SYNC_CYCLES + own * TARGET_CYCLES + positions / FILTERED_PER_CYCLE;
        return cycles < recomputed.cycles ? Method{Duplicates::PUBLISHED, cycles, rounds} : recomputed;
    }

    // An item is one chunk, or all those of a tile.
    uint64_t PositionsInItem(const Found& store, const Strategy& strategy) const
    {
        uint64_t positions = 1;
        for (uint32_t axis = 0; axis < job_.axes.count; ++axis) {
            const bool isWhole = axis >= strategy.kept.end && strategy.parts < strategy.reduced.stretches;
            positions *= !Has(store.axes, axis) ? 1 : isWhole ? job_.axes.sizes[axis] : ChunkSize(strategy, axis);
        }
        return positions;
    }

    // A round's targets stay until the next but one, since a core may still be reading them in the next.
    void Adopt(const Method& method, IndirectTiling& store)
    {
        IndexingTiling& indexing = parts_.indexing;
        store.duplicates = method.duplicates;
        if (method.duplicates == Duplicates::PUBLISHED) {
            indexing.rounds = Max(indexing.rounds, method.rounds);
            indexing.filterTargets = static_cast<uint32_t>(Max(indexing.filterTargets, FilterTargets(store)));
            store.targetsOffsetBytes = launch_.Allocate(2 * best_.cores * indexing.windowPositions * sizeof(int64_t));
            launch_.StartTogether();
        }
    }
};

} // namespace
} // namespace opgen

#endif // OPGEN_INDEXED_ROWS_TILER_H
