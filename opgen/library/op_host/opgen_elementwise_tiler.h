// Deals an output to the cores, sizes its tiles, and lays out UB.

#ifndef OPGEN_ELEMENTWISE_TILER_H
#define OPGEN_ELEMENTWISE_TILER_H

#include <stddef.h>
#include <stdint.h>

#include "../op_kernel/opgen_elementwise_layout.h"
#include "opgen_tiling_basics.h"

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
    ElementwiseTiler(const Machine& machine, const Choices& choices, const ComputeNeed& need, uint64_t totalElements)
        : machine_(machine), choices_(choices), need_(need), totalElements_(totalElements)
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
        need_.slots = Greatest(need_.slots, slots);
        need_.laneBytes = Greatest(need_.laneBytes, laneBytes);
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
            const uint64_t copies = segments_[i].area == Segment::SCRATCH ? 1 : choices_.buffers;
            groupBytes += copies * LANE_GROUP * segments_[i].laneBytes;
            fixedBytes += copies * BANK_CYCLE_BYTES;
        }
        const uint64_t fitting = (machine_.ubBytes - Least(fixedBytes, machine_.ubBytes)) / groupBytes * LANE_GROUP;
        return choices_.tileElements == AUTO ? fitting : Least(fitting, choices_.tileElements);
    }

    // Each core adds to the launch. It must save more than that, and memory must be able to feed it.
    uint64_t CoreLimit() const
    {
        if (choices_.maxCores != AUTO) {
            return Least(machine_.cores, choices_.maxCores);
        }
        const uint64_t alone =
            Greatest(Greatest(LinkCycles(readBytes_ + cachedBytes_), LinkCycles(writtenBytes_)), VectorCycles());
        const uint64_t memory = Greatest(totalElements_ * readBytes_ / (machine_.cores * MEMORY_BYTES_PER_CYCLE), 1);
        const uint64_t fed = CeilDiv(alone + alone / 2, memory);
        const uint64_t negligible = memory / (32 * CORE_START_CYCLES);
        return Greatest(Least(Least(machine_.cores, RoughRoot(alone / CORE_START_CYCLES)), Greatest(fed, negligible)),
                        1);
    }

    // Returns the number of cores to launch: 0 if UB is too small.
    uint32_t Finish(const Grain& grain, SplitTiling& split, BufferTiling& buffers)
    {
        const uint64_t tileLimit = TileLimit();
        if (tileLimit < grain.stepElements) {
            return 0;
        }
        const uint64_t block = BlockElements(grain.stepElements, tileLimit);
        const uint32_t cores = DealShares(block, split);
        split.runElements = Greatest(grain.runElements, 1);
        split.tileElements = static_cast<uint32_t>(TileElements(split, cores, block, grain.stepElements, tileLimit));
        LayOut(CeilDiv(split.tileElements, LANE_GROUP) * LANE_GROUP, buffers);
        for (size_t i = 0; i < streamedInputCount_; ++i) {
            streamedInputs_[i]->bypassesL2 = BypassesL2();
        }
        return cores;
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
            narrowestBytes_ = Least(narrowestBytes_, elementBytes);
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
        const uint64_t exposed = (Least(loading, VectorCycles()) + LinkCycles(writtenBytes_)) / cores;
        const uint64_t tiles = RoughRoot(exposed / ((need_.calls + 1) * CALL_CYCLES));
        const uint64_t most = shareElements * Greatest(readBytes_, writtenBytes_) / MIN_COPY_BYTES;
        return choices_.buffers > 1 ? Least(tiles, most) : 1;
    }

    // Whole steps, and whole GM lines too if that leaves the blocks small.
    uint64_t BlockElements(uint64_t stepElements, uint64_t tileLimit) const
    {
        const uint64_t lineElements = GM_LINE_BYTES / narrowestBytes_;
        uint64_t block = stepElements;
        while (block % lineElements != 0) {
            block *= 2;
        }
        return stepElements == 1 || 4 * block <= Least(tileLimit, totalElements_ / CoreLimit()) ? block : stepElements;
    }

    // What is left after the whole blocks goes to the last core.
    uint32_t DealShares(uint64_t block, SplitTiling& split) const
    {
        const uint64_t blocks = Greatest(totalElements_ / block, 1);
        uint64_t cores = Least(CoreLimit(), blocks);
        uint64_t smallBlocks = blocks / cores;
        split.bigCores = static_cast<uint32_t>(blocks % cores);
        if (choices_.coreSplit == CoreSplit::EVEN) {
            smallBlocks = CeilDiv(blocks, cores);
            cores = CeilDiv(blocks, smallBlocks);
            split.bigCores = 0;
        }
        split.totalElements = totalElements_;
        split.smallShareElements = smallBlocks * block;
        split.bigShareElements = split.smallShareElements + (split.bigCores > 0 ? block : 0);
        return static_cast<uint32_t>(cores);
    }

    // Tiles of equal size, rather than full ones and a scrap.
    uint64_t TileElements(const SplitTiling& split, uint64_t cores, uint64_t block, uint64_t stepElements,
                          uint64_t tileLimit) const
    {
        const uint64_t unit = block <= tileLimit ? block : stepElements;
        const uint64_t largest = tileLimit / unit * unit;
        if (choices_.tileElements != AUTO) {
            return tileLimit / stepElements * stepElements;
        }
        const uint64_t lastShare = totalElements_ - split.bigCores * block - (cores - 1) * split.smallShareElements;
        const uint64_t share = Greatest(split.bigShareElements, lastShare);
        const uint64_t longest = Least(share, split.runElements);
        const uint64_t tiles = Greatest(CeilDiv(longest, largest), PipelinedTiles(cores, share) * longest / share);
        return CeilDiv(CeilDiv(longest, tiles), unit) * unit;
    }

    void LayOut(uint64_t lanes, BufferTiling& buffers) const
    {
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
            buffers.masksOffsetBytes + static_cast<uint32_t>(Greatest(need_.masks * buffers.maskBytes, UB_BLOCK_BYTES));
    }

    // Data that cannot stay in L2 until it is used again would only push other data out.
    bool BypassesL2() const
    {
        return choices_.l2Bypass == L2Bypass::AUTOMATIC
                   ? totalElements_ * (readBytes_ + writtenBytes_) > machine_.l2Bytes / 2
                   : choices_.l2Bypass == L2Bypass::ALWAYS;
    }

    Machine machine_;
    Choices choices_;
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
