// Hands out UB, and sizes the tiles of a core's share.

#ifndef OPGEN_UB_PLAN_H
#define OPGEN_UB_PLAN_H

#include "opgen_launch.h"

namespace opgen {
// Private to each operator's tiling, since several operators may be linked together, each with its own copy.
namespace {

// A buffer, cut into pieces from its start.
class UbAllocator {
public:
    explicit UbAllocator(uint64_t takenBytes = 0) : bytes_(takenBytes) {}

    // Returns the piece's offset.
    uint32_t Take(uint64_t bytes)
    {
        const uint64_t offset = bytes_;
        bytes_ += bytes == 0 ? 0 : Staggered(CeilTo(bytes, UB_BLOCK_BYTES));
        return static_cast<uint32_t>(offset);
    }

    // With a block to spare, so that it is not empty and an empty last piece still lies inside it.
    uint64_t Bytes() const
    {
        return bytes_ + UB_BLOCK_BYTES;
    }

private:
    uint64_t bytes_;
};

// The UB for tiles on which the formula computes so many lanes at a time.
struct UbPlan {
    UbPlan(const ComputeNeed& computeNeed, uint64_t computedLanes)
        : need(computeNeed),
          lanes(CeilTo(computedLanes, LANE_GROUP)),
          slotBytes(Staggered(lanes * need.laneBytes)),
          scratch(need.slots * slotBytes),
          masksOffsetBytes(scratch.Take(need.masks * lanes / 8))
    {
    }

    // False if it does not fit.
    bool Finish(const Machine& machine, uint64_t buffers, QueuesTiling& queues) const
    {
        queues.buffers = static_cast<uint32_t>(buffers);
        queues.inQueueBytes = static_cast<uint32_t>(in.Bytes());
        queues.outQueueBytes = static_cast<uint32_t>(out.Bytes());
        queues.scratchBytes = static_cast<uint32_t>(scratch.Bytes());
        queues.slotBytes = static_cast<uint32_t>(slotBytes);
        queues.maskBytes = static_cast<uint32_t>(lanes / 8);
        queues.masksOffsetBytes = masksOffsetBytes;
        return buffers * (in.Bytes() + out.Bytes()) + scratch.Bytes() + need.reservedBytes <= machine.ubBytes;
    }

    ComputeNeed need;
    uint64_t lanes;
    uint64_t slotBytes;
    UbAllocator in;
    UbAllocator out;
    UbAllocator scratch;
    uint32_t masksOffsetBytes;
};

// The longest tile for which `fits` holds, in whole granules, of those that cut a core's share evenly. 0 if none does.
template <typename Fits>
uint64_t EvenTile(uint64_t share, uint64_t granule, const Launch& launch, Fits fits)
{
    constexpr uint64_t OVERLAPPED_TILES = 4;
    const bool isStated = launch.choices.tileElements != AUTO;
    const uint64_t wanted =
        isStated ? launch.choices.tileElements : Max(CeilDiv(share, OVERLAPPED_TILES), MIN_COPY_BYTES / 2);
    for (uint64_t most = Max(Min(wanted, launch.machine.ubBytes), granule); most >= granule;
         most -= CeilDiv(most, 16)) {
        const uint64_t whole = most / granule * granule;
        const uint64_t tile = isStated ? whole : CeilTo(CeilDiv(share, CeilDiv(share, whole)), granule);
        if (fits(tile)) {
            return tile;
        }
    }
    return 0;
}

} // namespace
} // namespace opgen

#endif // OPGEN_UB_PLAN_H
