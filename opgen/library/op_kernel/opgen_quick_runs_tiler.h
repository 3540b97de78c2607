// The quick tiler, for an iteration in which indices choose where runs lie.

#ifndef OPGEN_QUICK_RUNS_TILER_H
#define OPGEN_QUICK_RUNS_TILER_H

#include "kernel_operator.h"
#include "opgen_quick_tiler.h"
#include "opgen_runs_tiler.h"

namespace opgen {

// What it fills beside the rows' own tiling data. It must be zero at first.
template <uint32_t INDIRECT, uint32_t LOOKUPS>
struct IterationIndexing {
    IndexingTiling indexing;
    IndirectTiling indirect[INDIRECT];
    LookupTiling lookups[LOOKUPS];
};

template <uint32_t COUNT, uint32_t LOOKUPS>
class QuickRunsTiler : public WithRuns<QuickTiler<COUNT>, COUNT, LOOKUPS> {
    using Base = WithRuns<QuickTiler<COUNT>, COUNT, LOOKUPS>;
    using Base::found_;
    using Base::parts_;

public:
    template <uint32_t INDIRECT>
    __aicore__ inline QuickRunsTiler(const Rotation& rotation, const Space& space, RowsTiling& rows,
                                     IterationIndexing<INDIRECT, LOOKUPS>& own)
        : Base(rotation, space, rows, IndexingParts{own.indexing, own.indirect, own.lookups})
    {
    }

    // Cores cannot wait for one another here, so each computes the targets after its own. Where it would have to do so
    // for several windows, one core stores all in order.
    template <typename Sources = NoSources>
    __aicore__ inline bool Finish(Sources&& sources = NoSources())
    {
        if (!this->ArrangePositions()) {
            return false;
        }
        Strategy strategy = this->template Choose<RunsPlanner>(sources);
        for (uint32_t lookup = 0; lookup < LOOKUPS; ++lookup) {
            if (found_[lookup].mayRepeat && !this->IsInOrder(found_[lookup], strategy) &&
                this->KeepsOrder(found_[lookup], strategy) &&
                parts_.indirect[lookup].positions > strategy.cores * parts_.indexing.windowPositions) {
                strategy.cores = Min(strategy.cores, 1);
            }
        }
        for (uint32_t lookup = 0; lookup < LOOKUPS; ++lookup) {
            if (found_[lookup].mayRepeat) {
                parts_.indirect[lookup].duplicates =
                    this->IsInOrder(found_[lookup], strategy) ? Duplicates::IN_ORDER : Duplicates::RECOMPUTED;
            }
        }
        const bool hasTiles = this->Adopt(strategy);
        this->PublishBlocks(strategy);
        return hasTiles;
    }
};

} // namespace opgen

#endif // OPGEN_QUICK_RUNS_TILER_H
