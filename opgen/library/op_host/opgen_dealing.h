// Deals tiles to the cores, and hands out UB.

#ifndef OPGEN_DEALING_H
#define OPGEN_DEALING_H

#include "../op_kernel/opgen_parts_layout.h"
#include "opgen_tiling_basics.h"

namespace opgen {
// Private to each operator's tiling, since several operators may be linked together, each with its own copy.
namespace {

inline uint64_t MemoryCycles(uint64_t bytes, const Machine& machine)
{
    return Greatest(bytes / (machine.cores * MEMORY_BYTES_PER_CYCLE), 1);
}

// For work that would take one core so many cycles. Each core adds to the launch. It must save more than that, and
// memory must be able to feed it.
inline uint64_t CoresFor(uint64_t cycles, uint64_t readBytes, const Machine& machine, const Choices& choices)
{
    const uint64_t memory = MemoryCycles(readBytes, machine);
    const uint64_t fed = Greatest(CeilDiv(cycles + cycles / 2, memory), memory / (32 * CORE_START_CYCLES));
    const uint64_t wanted =
        choices.maxCores == AUTO ? Least(RoughRoot(cycles / CORE_START_CYCLES), fed) : choices.maxCores;
    return Greatest(Least(wanted, machine.cores), 1);
}

// Returns the cores to launch, which is one even for no tiles.
inline uint32_t Deal(uint64_t tiles, uint64_t mostCores, const Choices& choices, DealTiling& deal)
{
    const uint64_t cores = Greatest(Least(tiles, mostCores), 1);
    const bool isEven = choices.coreSplit == CoreSplit::EVEN && tiles > 0;
    deal.tiles = tiles;
    deal.tilesPerCore = isEven ? CeilDiv(tiles, cores) : tiles / cores;
    deal.bigCores = static_cast<uint32_t>(isEven ? 0 : tiles % cores);
    return static_cast<uint32_t>(isEven ? CeilDiv(tiles, deal.tilesPerCore) : cores);
}

// Data that cannot stay in L2 until it is used again would only push other data out.
inline bool ShouldBypassL2(uint64_t movedBytes, const Machine& machine, const Choices& choices)
{
    return choices.l2Bypass == L2Bypass::AUTOMATIC ? movedBytes > machine.l2Bytes / 2
                                                   : choices.l2Bypass == L2Bypass::ALWAYS;
}

// A buffer, cut into pieces from its start.
class Carving {
public:
    explicit Carving(uint64_t takenBytes = 0) : bytes_(takenBytes) {}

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
    Carving in;
    Carving out;
    Carving scratch;
    uint32_t masksOffsetBytes;
};

// The longest tile for which `fits` holds, in whole granules, of those that cut a core's share evenly. 0 if none does.
template <typename Fits>
uint64_t EvenTile(uint64_t share, uint64_t granule, const Machine& machine, const Choices& choices, Fits fits)
{
    constexpr uint64_t OVERLAPPED_TILES = 4;
    const bool isStated = choices.tileElements != AUTO;
    const uint64_t wanted =
        isStated ? choices.tileElements : Greatest(CeilDiv(share, OVERLAPPED_TILES), MIN_COPY_BYTES / 2);
    for (uint64_t most = Greatest(Least(wanted, machine.ubBytes), granule); most >= granule;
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

#endif // OPGEN_DEALING_H
