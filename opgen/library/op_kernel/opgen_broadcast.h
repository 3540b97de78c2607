// An input that may be smaller than the output. It is loaded as it lies in GM, and expanded in UB.

#ifndef OPGEN_BROADCAST_H
#define OPGEN_BROADCAST_H

#include "kernel_operator.h"
#include "opgen_broadcast_layout.h"
#include "opgen_elementwise.h"
#include "opgen_lane_tables.h"
#include "opgen_vector_ops.h"

namespace opgen {
using namespace AscendC;

class BroadcastInput {
public:
    __aicore__ inline void Init(GM_ADDR address, uint32_t elementBytes, const AxesTiling& axes,
                                const BroadcastTiling& tiling)
    {
        stream_.Init(address, elementBytes, tiling.operand);
        address_ = address;
        elementBytes_ = elementBytes;
        axes_ = &axes;
        tiling_ = &tiling;
    }

    template <Path PATH>
    __aicore__ inline void Prepare(const LocalTensor<uint8_t>& scratchArea, const Scratch& scratch,
                                   uint32_t tileElements)
    {
        if constexpr (PATH != Path::SAME_SHAPE) {
            expanded_ = scratchArea[tiling_->expandedOffsetBytes];
        }
        if constexpr (MayGather(PATH)) {
            if (tiling_->expansion == Expansion::GATHER) {
                table_ = As<int32_t>(scratchArea[tiling_->tableOffsetBytes]);
                BuildTable(scratch, tileElements * PartsPerElement());
            }
        }
    }

    template <Path PATH>
    __aicore__ inline void Load(const LocalTensor<uint8_t>& buffer, const Tile& tile)
    {
        if constexpr (PATH == Path::SAME_SHAPE) {
            stream_.Load(buffer, tile);
        } else {
            const uint64_t offset = SourceOffset(tile.offset);
            if (tiling_->expansion == Expansion::NONE) {
                stream_.Load(buffer, {offset, tile.elements});
                return;
            }
            // An expanded tile serves again for as long as the same stretch comes back.
            isStale_ = offset != source_.offset || tile.elements > expandedElements_;
            if (isStale_) {
                const bool advances = tiling_->strideElements[axes_->splitAxis] != 0;
                source_ = {offset, (advances ? tile.elements / axes_->stepElements : 1) * tiling_->stepElements};
                expandedElements_ = tile.elements;
                if (tiling_->expansion == Expansion::GATHER) {
                    stream_.Load(buffer, source_);
                }
            }
        }
    }

    template <Path PATH>
    __aicore__ inline void Expand(const LocalTensor<uint8_t>& buffer, const Tile& tile, const Scratch& scratch) const
    {
        if constexpr (PATH != Path::SAME_SHAPE) {
            if (!isStale_) {
                return;
            }
            PipeBarrier<PIPE_V>(); // the last tile may still be reading the old expansion
            if (MayGather(PATH) && tiling_->expansion == Expansion::GATHER) {
                GatherTile(stream_.In<uint8_t>(buffer), tile.elements, scratch);
            } else {
                FillRows(tile);
            }
            PipeBarrier<PIPE_V>();
        }
    }

    // Its tile, in the output's shape.
    template <typename T>
    __aicore__ inline LocalTensor<T> In(const LocalTensor<uint8_t>& buffer) const
    {
        return tiling_->expansion == Expansion::NONE ? stream_.In<T>(buffer) : As<T>(expanded_);
    }

private:
    __aicore__ inline static constexpr bool MayGather(Path path)
    {
        return path == Path::LAST_AXIS || path == Path::OUTER_AXIS;
    }

    __aicore__ inline uint64_t SourceOffset(uint64_t outputOffset) const
    {
        uint64_t offset = 0;
        for (uint32_t axis = axes_->rank - 1; axis > 0; --axis) {
            offset += outputOffset % axes_->dims[axis] * tiling_->strideElements[axis];
            outputOffset /= axes_->dims[axis];
        }
        return offset + outputOffset * tiling_->strideElements[0];
    }

    // A fill must start on a block, so each row also covers the end of the row before it, which is filled next.
    __aicore__ inline void FillRows(const Tile& tile) const
    {
        for (uint32_t end = tile.elements; end > 0;) {
            const uint64_t column = (tile.offset + end - 1) % tiling_->rowElements;
            const uint32_t begin = column < end ? end - 1 - static_cast<uint32_t>(column) : 0;
            const uint32_t beginBytes = begin * elementBytes_ / BLOCK_BYTES * BLOCK_BYTES;
            Fill(expanded_[beginBytes], end * elementBytes_ - beginBytes, SourceOffset(tile.offset + begin));
            if (beginBytes != begin * elementBytes_) {
                PipeBarrier<PIPE_V>();
            }
            end = begin;
        }
    }

    __aicore__ inline void Fill(const LocalTensor<uint8_t>& dst, uint32_t bytes, uint64_t offset) const
    {
        constexpr uint16_t BOTH_BYTES = 0x0101;
        GM_ADDR element = address_ + offset * elementBytes_;
        if (elementBytes_ == sizeof(uint32_t)) {
            Duplicate(As<uint32_t>(dst), ReadUniform<uint32_t, uint32_t>(element), bytes / sizeof(uint32_t));
        } else if (elementBytes_ == sizeof(uint16_t)) {
            Duplicate(As<uint16_t>(dst), ReadUniform<uint16_t, uint16_t>(element), bytes / sizeof(uint16_t));
        } else {
            const uint16_t pair = ReadUniform<uint16_t, uint8_t>(element) * BOTH_BYTES;
            Duplicate(As<uint16_t>(dst), pair, (bytes + 1) / sizeof(uint16_t));
        }
    }

    // Gather moves 16 or 32 bits a lane: a byte travels as a half, and a wider element in several parts.
    __aicore__ inline uint32_t PartBytes() const
    {
        return elementBytes_ <= sizeof(uint16_t) ? sizeof(uint16_t) : sizeof(uint32_t);
    }

    __aicore__ inline uint32_t PartsPerElement() const
    {
        return elementBytes_ > sizeof(uint32_t) ? elementBytes_ / sizeof(uint32_t) : 1;
    }

    __aicore__ inline void GatherTile(const LocalTensor<uint8_t>& source, uint32_t elements,
                                      const Scratch& scratch) const
    {
        const LocalTensor<uint32_t> table = As<uint32_t>(table_);
        if (elementBytes_ >= sizeof(uint32_t)) {
            Gather(As<uint32_t>(expanded_), As<uint32_t>(source), table, 0, elements * PartsPerElement());
        } else if (elementBytes_ == sizeof(uint16_t)) {
            Gather(As<uint16_t>(expanded_), As<uint16_t>(source), table, 0, elements);
        } else {
            const LocalTensor<half> widened = scratch.Slot<half>(0);
            const LocalTensor<half> gathered = scratch.Slot<half>(1);
            Cast(widened, source, RoundMode::CAST_NONE, source_.elements);
            PipeBarrier<PIPE_V>();
            Gather(gathered, widened, table, 0, elements);
            PipeBarrier<PIPE_V>();
            Cast(expanded_, gathered, RoundMode::CAST_NONE, elements);
        }
    }

    // A lane's offset is a sum over the axes: the steps taken along an axis, times what a step adds beyond what
    // the later axes have already counted.
    __aicore__ inline void BuildTable(const Scratch& scratch, uint32_t lanes) const
    {
        const LocalTensor<float> middles = scratch.Slot<float>(0);
        const LocalTensor<float> steps = scratch.Slot<float>(1);
        FillWithMiddles(middles, lanes);
        Duplicate(table_, 0, lanes);
        const int32_t elementStepBytes = PartBytes() * PartsPerElement();
        int32_t stepLanes = 1;
        int32_t countedBytes = 0;
        if (PartsPerElement() > 1) {
            AddSteps(table_, middles, steps, stepLanes, PartBytes(), lanes);
            stepLanes = PartsPerElement();
            countedBytes = elementStepBytes;
        }
        for (uint32_t axis = axes_->rank; axis-- > axes_->splitAxis;) {
            const int32_t stepBytes = static_cast<int32_t>(tiling_->strideElements[axis]) * elementStepBytes;
            AddSteps(table_, middles, steps, stepLanes, stepBytes - countedBytes, lanes);
            if (axis > axes_->splitAxis) {
                stepLanes *= static_cast<int32_t>(axes_->dims[axis]);
                countedBytes = stepBytes * static_cast<int32_t>(axes_->dims[axis]);
            }
        }
    }

    Stream stream_;
    GM_ADDR address_ = nullptr;
    const AxesTiling* axes_ = nullptr;
    const BroadcastTiling* tiling_ = nullptr;
    LocalTensor<uint8_t> expanded_;
    LocalTensor<int32_t> table_;
    Tile source_{0, 0}; // the stretch that was expanded last
    uint32_t expandedElements_ = 0;
    uint32_t elementBytes_ = 0;
    bool isStale_ = false;
};

} // namespace opgen

#endif // OPGEN_BROADCAST_H
