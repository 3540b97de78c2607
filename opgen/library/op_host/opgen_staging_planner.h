// What the tilers of the movement schedule share: the size of a word, the UB for a tile, and the price of copies.

#ifndef OPGEN_STAGING_PLANNER_H
#define OPGEN_STAGING_PLANNER_H

#include "../op_kernel/opgen_movement_layout.h"
#include "opgen_ub_plan.h"

namespace opgen {
// Private to each operator's tiling, since several operators may be linked together, each with its own copy.
namespace {

constexpr uint64_t TABLE_LANE_BYTES = 4;
constexpr uint64_t MOST_GATHERED_LANES = 255 * REPEAT_ELEMENTS; // Gather's count of repeats has 8 bits
constexpr uint64_t MOST_GATHERED_BYTES = 1 << 17;               // as far as the 950 reaches for 16-bit lanes
constexpr uint64_t GM_SECTOR_BYTES = 128;
constexpr uint64_t COPY_CYCLES = 32;
constexpr uint64_t COPY_ROW_CYCLES = 6;

struct MoveJob {
    Launch& launch;
    uint64_t sourceBytes; // of an element
    uint64_t targetBytes;
    bool computes;
    ComputeNeed need;
};

// Words are the widest that Gather takes and that divide every run. An element that is computed on is one word.
class StagingPlanner {
public:
    StagingPlanner(const MoveJob& job, uint64_t runElements)
        : job_(job), sourceWord_(job.sourceBytes), targetWord_(job.targetBytes)
    {
        if (!job.computes) {
            const uint64_t runBytes = runElements * job.sourceBytes;
            sourceWord_ = targetWord_ = runBytes % 4 == 0 ? 4 : runBytes % 2 == 0 ? 2 : 1;
        }
    }

    uint64_t WordBytes() const
    {
        return sourceWord_;
    }

    // Rows in UB are multiples of this many words, so that they start on a block on both sides.
    uint64_t Granule() const
    {
        return UB_BLOCK_BYTES / Min(sourceWord_, targetWord_);
    }

    uint64_t MostLanes() const
    {
        const uint64_t fitting =
            job_.launch.machine.ubBytes / job_.launch.choices.Buffers() / (sourceWord_ + targetWord_);
        const uint64_t stated = Max(job_.launch.choices.tileElements * job_.sourceBytes / sourceWord_, 1);
        return job_.launch.choices.tileElements == AUTO ? fitting : Min(fitting, stated);
    }

    // False if it does not fit. A tile is gathered if building its table takes any `workBytes`.
    bool LayOut(uint64_t leadWords, uint64_t loadedWords, uint64_t lanes, uint64_t workBytes,
                StagingTiling& staging) const
    {
        const bool gathers = workBytes > 0;
        const uint64_t inWords = CeilTo(leadWords + loadedWords, LANE_GROUP);
        const uint64_t outWords = CeilTo(lanes, LANE_GROUP);
        UbPlan ub(job_.need, lanes);
        ub.in.Take(inWords * sourceWord_);
        ub.out.Take(outWords * targetWord_);
        const uint64_t widenedBytes = gathers && sourceWord_ == 1 ? 2 * (ub.in.Bytes() + outWords) : 0;
        staging.tableOffsetBytes = ub.scratch.Take(gathers ? outWords * TABLE_LANE_BYTES : 0);
        staging.workOffsetBytes = ub.scratch.Take(Max(workBytes, widenedBytes));
        staging.gatheredOffsetBytes = ub.scratch.Take(gathers && job_.computes ? outWords * sourceWord_ : 0);
        staging.sourceWordBytes = static_cast<uint32_t>(sourceWord_);
        staging.targetWordBytes = static_cast<uint32_t>(targetWord_);
        staging.leadWords = static_cast<uint32_t>(leadWords);
        staging.gathers = gathers;
        const bool isInReach = !gathers || (lanes <= MOST_GATHERED_LANES && 2 * inWords <= MOST_GATHERED_BYTES);
        return isInReach && ub.Finish(job_.launch.machine, job_.launch.choices.Buffers(), staging.queues);
    }

    static uint64_t CopyCycles(uint64_t rows, uint64_t rowBytes)
    {
        return Max(COPY_CYCLES, rows * Max(COPY_ROW_CYCLES, CeilDiv(rowBytes, LINK_BYTES_PER_CYCLE)));
    }

    uint64_t VectorCycles(uint64_t lanes, bool gathers) const
    {
        const uint64_t perRepeat = job_.need.cyclesPerRepeat + (gathers ? GATHER_CYCLES : 1);
        return (job_.need.calls + 1) * CALL_CYCLES + CeilDiv(lanes, REPEAT_ELEMENTS) * perRepeat;
    }

private:
    MoveJob job_;
    uint64_t sourceWord_;
    uint64_t targetWord_;
};

} // namespace
} // namespace opgen

#endif // OPGEN_STAGING_PLANNER_H
