// Shares UB among the sources of a stage's gathers.

#ifndef OPGEN_SOURCES_PLANNER_H
#define OPGEN_SOURCES_PLANNER_H

#include "opgen_source_planner.h"

namespace opgen {

// For a tiler's `Finish`. See `NoSources`.
template <uint32_t COUNT>
class Sources {
public:
    using Planner = MovementPlanner;
    static constexpr bool ANY = true;

    OPGEN_INLINE explicit Sources(SourceTiling (&tiling)[COUNT])
    {
        for (uint32_t at = 0; at < COUNT; ++at) {
            sources_[at].Init(tiling[at]);
        }
    }

    OPGEN_INLINE SourcePlanner& operator[](uint32_t at)
    {
        return sources_[at];
    }

    OPGEN_INLINE uint64_t LikelyElements(const RowsJob& job, uint32_t lastAxis, uint64_t ubBytes) const
    {
        uint64_t most = IMPOSSIBLE;
        for (const SourcePlanner& source : sources_) {
            most = source.IsRead() ? Min(most, source.LikelyElements(job, lastAxis, ubBytes / 2 / COUNT)) : most;
        }
        return most;
    }

    OPGEN_INLINE bool PlanLanes(RowsJob& job, const Strategy& strategy)
    {
        // An index may be computed from an input that is not read, and must be a number all the same.
        job.zeroBytes = job.skippedBytes * job.tile.lanes;
        bool fits = true;
        for (SourcePlanner& source : sources_) {
            fits = fits && (!source.IsRead() || source.PlanLanes(job, strategy));
        }
        return fits;
    }

    // In the UB that is left. Each gets its share, and then those that were short of room get what the others left.
    OPGEN_INLINE bool PlanWindows(const RowsJob& job, const Strategy& strategy, RowsTiling& rows, uint64_t freeBytes)
    {
        const uint64_t share = freeBytes / COUNT / UB_BLOCK_BYTES * UB_BLOCK_BYTES;
        if (share < SourcePlanner::LEAST_BYTES) {
            return false;
        }
        uint64_t taken[COUNT] = {};
        uint64_t spare = share * COUNT;
        for (uint32_t at = 0; at < COUNT && COUNT > 1; ++at) {
            taken[at] = sources_[at].IsRead() ? sources_[at].PlanWindow(job, strategy, 0, share) : 0;
            taken[at] = Max(taken[at], SourcePlanner::LEAST_BYTES);
            spare -= taken[at];
        }
        for (uint32_t at = 0; at < COUNT; ++at) {
            spare += taken[at];
            const uint64_t bytes =
                sources_[at].IsRead() ? sources_[at].PlanWindow(job, strategy, rows.queues.scratchBytes, spare) : 0;
            rows.queues.scratchBytes += static_cast<uint32_t>(bytes);
            spare -= bytes;
            sources_[at].Publish(job);
        }
        return true;
    }

    OPGEN_INLINE uint64_t Cycles() const
    {
        uint64_t cycles = 0;
        for (const SourcePlanner& source : sources_) {
            cycles += source.Cycles();
        }
        return cycles;
    }

private:
    SourcePlanner sources_[COUNT];
};

} // namespace opgen

#endif // OPGEN_SOURCES_PLANNER_H
