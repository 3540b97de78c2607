// Loads the window of a gather's source, and remembers what it holds.

#ifndef OPGEN_SOURCE_WINDOW_H
#define OPGEN_SOURCE_WINDOW_H

#include "kernel_operator.h"
#include "opgen_rows_movement.h"

namespace opgen {
using namespace AscendC;

class SourceWindow {
public:
    __aicore__ inline SourceWindow(const SourceTiling& tiling, const Mover& mover, const Chunk& chunk,
                                   const LocalTensor<uint8_t>& bytes, GM_ADDR address)
        : tiling_(tiling), mover_(mover), chunk_(chunk), bytes_(bytes)
    {
        gm_.SetGlobalBuffer(address);
    }

    __aicore__ inline const LocalTensor<uint8_t>& Bytes() const
    {
        return bytes_;
    }

    // To add to the offsets of lanes and indices, for what it holds now.
    __aicore__ inline int32_t ShiftBytes() const
    {
        return shiftBytes_;
    }

    // Makes sure that it has this step of the slab axis for this chunk. Returns the step after the last that it has.
    __aicore__ inline uint64_t Hold(uint64_t step)
    {
        uint32_t steps[] = {0, 0}; // of the reduced stretch and the kept one, where they matter
        for (uint32_t axis = tiling_.indices; axis < tiling_.rank; ++axis) {
            if (tiling_.axes[axis].isSplit) {
                steps[tiling_.axes[axis].isKept ? 1 : 0] = static_cast<uint32_t>(Size(axis));
            }
        }
        const int64_t origin = mover_.ChunkOffset();
        if (step < first_ || step >= end_ || origin != origin_ || steps[0] != steps_[0] || steps[1] != steps_[1]) {
            origin_ = origin;
            steps_[0] = steps[0];
            steps_[1] = steps[1];
            first_ = Min(step, tiling_.axes[tiling_.slabAxis].size - tiling_.slabSteps);
            end_ = first_ + tiling_.slabSteps;
            WaitFor<HardEvent::V_MTE2>();
            Load();
            WaitFor<HardEvent::MTE2_V>();
        }
        return end_;
    }

    // From here on it holds single elements, each in a block.
    __aicore__ inline void BeginElements()
    {
        first_ = end_ = 0;
        origin_ = mover_.ChunkOffset();
        blocks_ = 0;
        WaitFor<HardEvent::V_MTE2>();
    }

    // `offset` is what the indices of a lane add. Returns where the element will be; neighbours may share one.
    __aicore__ inline int32_t LoadElement(int64_t offset, uint32_t line, uint32_t column)
    {
        offset += origin_;
        for (uint32_t at = tiling_.indices; at < tiling_.rank; ++at) {
            const SourceAxisTiling& axis = tiling_.axes[at];
            offset +=
                static_cast<int64_t>((axis.isColumn ? column : line) / axis.innerElements % axis.size) * axis.stride;
        }
        if (blocks_ == 0 || offset != lastOffset_) {
            LoadRun(bytes_[blocks_++ * BLOCK_BYTES], gm_[offset * tiling_.elementBytes], 1, tiling_.elementBytes);
            lastOffset_ = offset;
        }
        return static_cast<int32_t>((blocks_ - 1) * BLOCK_BYTES);
    }

private:
    // In this chunk.
    __aicore__ inline uint64_t Size(uint32_t number) const
    {
        const SourceAxisTiling& axis = tiling_.axes[number];
        return !axis.isSplit ? axis.size : axis.isKept ? chunk_.kept.steps : chunk_.reduced.steps;
    }

    // In the window, by the axis's place in the order of GM.
    __aicore__ inline uint32_t HeldSize(uint32_t place) const
    {
        const uint32_t number = tiling_.order[place];
        return static_cast<uint32_t>(number == tiling_.slabAxis ? tiling_.slabSteps : Size(number));
    }

    __aicore__ inline int64_t StrideBytes(uint32_t number) const
    {
        const int64_t stride = tiling_.axes[number].stride;
        return (stride < 0 ? -stride : stride) * tiling_.elementBytes;
    }

    // One copy takes the runs along the first axis that is not within them.
    __aicore__ inline void Load()
    {
        RowsCopy copy{origin_ * tiling_.elementBytes, 0, 0, 0, tiling_.elementBytes, 1};
        copy.gmOffset += static_cast<int64_t>(first_) * StrideBytes(tiling_.slabAxis);
        shiftBytes_ = -static_cast<int32_t>(first_ * tiling_.axes[tiling_.slabAxis].windowBytes);
        uint32_t copies = 1;
        for (uint32_t place = 0; place < tiling_.moving; ++place) {
            const uint32_t number = tiling_.order[place];
            const SourceAxisTiling& axis = tiling_.axes[number];
            if (axis.stride < 0) { // the window starts at the lowest address
                copy.gmOffset -= static_cast<int64_t>(Size(number) - 1) * StrideBytes(number);
                shiftBytes_ +=
                    number < tiling_.indices ? 0 : static_cast<int32_t>((Size(number) - 1) * axis.windowBytes);
            }
            if (place < tiling_.inRun) {
                copy.rowBytes += (HeldSize(place) - 1) * axis.windowBytes;
            } else if (place == tiling_.inRun) {
                copy.gmPitch = StrideBytes(number);
                copy.ubPitch = axis.windowBytes;
                copy.rows = HeldSize(place);
            } else {
                copies *= HeldSize(place);
            }
        }
        for (uint32_t each = 0; each < copies; ++each) {
            RowsCopy own = copy;
            for (uint32_t place = tiling_.inRun + 1, left = each; place < tiling_.moving; left /= HeldSize(place++)) {
                own.gmOffset += left % HeldSize(place) * StrideBytes(tiling_.order[place]);
                own.ubOffset += left % HeldSize(place) * tiling_.axes[tiling_.order[place]].windowBytes;
            }
            CopyRows<Way::IN>(gm_, bytes_, own);
        }
    }

    const SourceTiling& tiling_;
    Mover mover_;
    const Chunk& chunk_;
    LocalTensor<uint8_t> bytes_;
    GlobalTensor<uint8_t> gm_;
    int64_t origin_ = 0;
    int64_t lastOffset_ = 0;
    uint64_t first_ = 0; // the steps of the slab axis that it holds, in the order of GM
    uint64_t end_ = 0;
    uint32_t steps_[2] = {};
    uint32_t blocks_ = 0;
    int32_t shiftBytes_ = 0;
};

} // namespace opgen

#endif // OPGEN_SOURCE_WINDOW_H
