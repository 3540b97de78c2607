// Splits an output among the cores, sizes its tiles, and lays out UB.

#ifndef OPGEN_ELEMENTWISE_TILER_H
#define OPGEN_ELEMENTWISE_TILER_H

#include <stddef.h>
#include <stdint.h>

#include "../op_kernel/opgen_elementwise_layout.h"
#include "opgen_launch.h"

namespace opgen {
// Private to each operator's tiling, since several operators may be linked together, each with its own copy.
namespace {

// Tiles and shares are whole steps, and a tile stays within a run.
struct Grain {
    uint64_t stepElements;
    uint64_t runElements;
};

// One buffer of a tile. Several of them are packed into each queue buffer, and into the scratch.
struct Segment {
    enum Area { IN_QUEUE, OUT_QUEUE, SCRATCH };
    Area area;
    uint64_t laneBytes;
    uint32_t* offsetBytes;
};

// CAPACITY is the most segments that an operator can ask for.
template <size_t CAPACITY>
class ElementwiseTiler {
public:
    ElementwiseTiler(Launch& launch, const ComputeNeed& need, uint64_t totalElements)
        : launch_(launch), need_(need), totalElements_(totalElements)
    {
    }

    // Compute is handed every operand, so one that is not moved has its place in UB all the same.
    void AddInput(OperandTiling& operand, uint64_t elementBytes, bool isMoved)
    {
        AddStream(Segment::IN_QUEUE, operand, elementBytes, isMoved);
        streamedInputs_[streamedInputCount_++] = &operand;
    }

    void AddOutput(OperandTiling& operand, uint64_t elementBytes)
    {
        AddStream(Segment::OUT_QUEUE, operand, elementBytes, true);
    }

    void AddSegment(const Segment& segment)
    {
        segments_[segmentCount_++] = segment;
    }

    void NeedSlots(uint64_t slots, uint64_t laneBytes)
    {
        need_.slots = Max(need_.slots, slots);
        need_.laneBytes = Max(need_.laneBytes, laneBytes);
    }

    // What a broadcast input adds to the work on each element.
    void NeedWork(uint64_t cyclesPerRepeat, uint64_t loadedBytes)
    {
        need_.cyclesPerRepeat += cyclesPerRepeat;
        cachedBytes_ += loadedBytes;
    }

    // The most elements that a tile may have: 0 if UB is too small.
    uint64_t TileLimit() const
    {
        uint64_t groupBytes = LANE_GROUP * need_.slots * need_.laneBytes + need_.masks * LANE_GROUP / 8;
        uint64_t fixedBytes = need_.reservedBytes + (need_.slots + 1) * BANK_CYCLE_BYTES;
        for (size_t i = 0; i < segmentCount_; ++i) {
            const uint64_t copies = segments_[i].area == Segment::SCRATCH ? 1 : launch_.choices.Buffers();
            groupBytes += copies * LANE_GROUP * segments_[i].laneBytes;
            fixedBytes += copies * BANK_CYCLE_BYTES;
        }
        const uint64_t fitting =
            (launch_.machine.ubBytes - Min(fixedBytes, launch_.machine.ubBytes)) / groupBytes * LANE_GROUP;
        return launch_.choices.tileElements == AUTO ? fitting : Min(fitting, launch_.choices.tileElements);
    }

    uint64_t CoreLimit() const
    {
        const uint64_t copying = LinkCycles(Max(readBytes_ + cachedBytes_, writtenBytes_));
        return launch_.CoresFor(Max(copying, VectorCycles()), totalElements_ * readBytes_);
    }

    void Finish(const Grain& grain, SplitTiling& split, QueuesTiling& buffers)
    {
        const uint64_t tileLimit = TileLimit();
        if (!launch_.RequireFit(tileLimit >= grain.stepElements)) {
            return;
        }
        const uint64_t block = BlockElements(grain.stepElements, tileLimit);
        split.blocks = launch_.Split(Max(totalElements_ / block, 1), CoreLimit());
        split.totalElements = totalElements_;
        split.runElements = Max(grain.runElements, 1);
        split.blockElements = static_cast<uint32_t>(block);
        split.tileElements = static_cast<uint32_t>(TileElements(split, grain.stepElements, tileLimit));
        LayOut(CeilTo(split.tileElements, LANE_GROUP), buffers);
        for (size_t i = 0; i < streamedInputCount_; ++i) {
            streamedInputs_[i]->bypassesL2 = launch_.BypassesL2(totalElements_ * (readBytes_ + writtenBytes_));
        }
    }

    Grain FlatGrain() const
    {
        return Grain{1, totalElements_};
    }

private:
    void AddStream(Segment::Area area, OperandTiling& operand, uint64_t elementBytes, bool isMoved)
    {
        operand.isMoved = isMoved;
        AddSegment(Segment{area, elementBytes, &operand.queueOffsetBytes});
        if (isMoved) {
            (area == Segment::IN_QUEUE ? readBytes_ : writtenBytes_) += elementBytes;
            narrowestBytes_ = Min(narrowestBytes_, elementBytes);
        }
    }

    // For the whole call on one core.
    uint64_t LinkCycles(uint64_t elementBytes) const
    {
        return totalElements_ * elementBytes / LINK_BYTES_PER_CYCLE;
    }

    uint64_t VectorCycles() const
    {
        return totalElements_ / REPEAT_ELEMENTS * need_.cyclesPerRepeat;
    }

    // Nothing overlaps the first load and the last store, so a share that fits in UB may still be quicker in parts.
    uint64_t PipelinedTiles(uint64_t cores, uint64_t shareElements) const
    {
        const uint64_t loading = LinkCycles(readBytes_ + cachedBytes_);
        const uint64_t exposed = (Min(loading, VectorCycles()) + LinkCycles(writtenBytes_)) / cores;
        const uint64_t tiles = RoughRoot(exposed / ((need_.calls + 1) * CALL_CYCLES));
        const uint64_t most = shareElements * Max(readBytes_, writtenBytes_) / MIN_COPY_BYTES;
        return launch_.choices.Buffers() > 1 ? Min(tiles, most) : 1;
    }

    // Whole steps, and whole GM lines too if that leaves the blocks small.
    uint64_t BlockElements(uint64_t stepElements, uint64_t tileLimit) const
    {
        const uint64_t lineElements = GM_LINE_BYTES / narrowestBytes_;
        uint64_t block = stepElements;
        while (block % lineElements != 0) {
            block *= 2;
        }
        return stepElements == 1 || 4 * block <= Min(tileLimit, totalElements_ / CoreLimit()) ? block : stepElements;
    }

    // Tiles of equal size, rather than full ones and a scrap.
    uint64_t TileElements(const SplitTiling& split, uint64_t stepElements, uint64_t tileLimit) const
    {
        const uint64_t block = split.blockElements;
        const uint64_t cores = split.blocks.cores;
        const uint64_t unit = block <= tileLimit ? block : stepElements;
        const uint64_t largest = tileLimit / unit * unit;
        if (launch_.choices.tileElements != AUTO) {
            return tileLimit / stepElements * stepElements;
        }
        const uint64_t lastShare = totalElements_ - FirstTile(split.blocks, cores - 1) * block;
        const uint64_t share = Max(FirstTile(split.blocks, 1) * block, lastShare);
        const uint64_t longest = Min(share, split.runElements);
        const uint64_t tiles = Max(CeilDiv(longest, largest), PipelinedTiles(cores, share) * longest / share);
        return CeilDiv(CeilDiv(longest, tiles), unit) * unit;
    }

    void LayOut(uint64_t lanes, QueuesTiling& buffers) const
    {
        buffers.buffers = static_cast<uint32_t>(launch_.choices.Buffers());
        buffers.slotBytes = static_cast<uint32_t>(Staggered(lanes * need_.laneBytes));
        buffers.maskBytes = static_cast<uint32_t>(lanes / 8);
        uint64_t used[] = {0, 0, need_.slots * buffers.slotBytes};
        for (size_t i = 0; i < segmentCount_; ++i) {
            *segments_[i].offsetBytes = static_cast<uint32_t>(used[segments_[i].area]);
            used[segments_[i].area] += Staggered(lanes * segments_[i].laneBytes);
        }
        buffers.inQueueBytes = static_cast<uint32_t>(used[Segment::IN_QUEUE]);
        buffers.outQueueBytes = static_cast<uint32_t>(used[Segment::OUT_QUEUE]);
        buffers.masksOffsetBytes = static_cast<uint32_t>(used[Segment::SCRATCH]);
        // A buffer may not be empty, so the masks get one block at least.
        buffers.scratchBytes =
            buffers.masksOffsetBytes + static_cast<uint32_t>(Max(need_.masks * buffers.maskBytes, UB_BLOCK_BYTES));
    }

    Launch& launch_;
    ComputeNeed need_;
    uint64_t totalElements_;
    uint64_t readBytes_ = 0; // for each element of the output
    uint64_t writtenBytes_ = 0;
    uint64_t cachedBytes_ = 0; // read again and again, from L2
    uint64_t narrowestBytes_ = sizeof(uint32_t);
    Segment segments_[CAPACITY] = {};
    size_t segmentCount_ = 0;
    OperandTiling* streamedInputs_[CAPACITY] = {};
    size_t streamedInputCount_ = 0;
};

} // namespace
} // namespace opgen

#endif // OPGEN_ELEMENTWISE_TILER_H
