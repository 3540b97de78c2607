// Merges the axes of a broadcast, picks the axis that tiles are cut along, and says how each input is expanded.

#ifndef OPGEN_BROADCAST_TILER_H
#define OPGEN_BROADCAST_TILER_H

#include "../op_kernel/opgen_broadcast_layout.h"
#include "host_shapes.h"
#include "opgen_elementwise_tiler.h"

namespace opgen {
namespace {

constexpr uint64_t MIN_FILLED_ROW = 512; // elements; a shorter row is quicker gathered than filled
constexpr uint64_t MIN_STEP_LIMIT = 256; // elements; steps this small are never too coarse to balance the cores
constexpr uint64_t GATHER_SLOTS = 2;     // for building the table

struct BroadcastOperand {
    BroadcastTiling* tiling;
    uint64_t elementBytes;
    const opcall::Shape* shape; // null if this call does not read it
};

template <size_t INPUTS, typename Tiler>
class BroadcastTiler {
public:
    BroadcastTiler(const BroadcastOperand (&inputs)[INPUTS], const opcall::Shape& output, AxesTiling& axes)
        : inputs_(inputs), axes_(axes), totalElements_(opcall::ElementCount(output))
    {
        MergeAxes(output);
    }

    Path ChoosePath() const
    {
        Path path = Path::SAME_SHAPE;
        for (const BroadcastOperand& input : inputs_) {
            if (!IsBroadcast(input)) {
                continue;
            }
            const uint64_t row = input.tiling->rowElements;
            if (row == 1) {
                path = path == Path::SAME_SHAPE || path == Path::OUTER_AXIS ? Path::OUTER_AXIS : Path::LAST_AXIS;
            } else if (row == totalElements_ && CanFill(input)) {
                path = path == Path::SAME_SHAPE || path == Path::ONE_ELEMENT ? Path::ONE_ELEMENT : Path::LAST_AXIS;
            } else {
                path = Path::LAST_AXIS;
            }
        }
        return path;
    }

    // Adds the inputs to a tiler that has the outputs already.
    Grain Plan(Tiler& tiler)
    {
        for (const BroadcastOperand& input : inputs_) {
            if (!IsBroadcast(input)) {
                tiler.AddInput(input.tiling->operand, input.elementBytes, input.shape != nullptr);
            }
        }
        // The tile's size depends on the expansions, and they on the split axis. So the axis is chosen for the worst.
        Tiler worst = tiler;
        for (const BroadcastOperand& input : inputs_) {
            if (IsBroadcast(input)) {
                Reserve(input, Expansion::GATHER, worst);
            }
        }
        const uint64_t balanced = Max(totalElements_ / worst.CoreLimit() / 4, MIN_STEP_LIMIT);
        ChooseSplitAxis(Min(worst.TileLimit() / 2, balanced));
        for (const BroadcastOperand& input : inputs_) {
            if (IsBroadcast(input)) {
                input.tiling->expansion = ChooseExpansion(input);
                Reserve(input, input.tiling->expansion, tiler);
                const bool isLoadedWhole = input.tiling->expansion == Expansion::NONE;
                tiler.NeedWork(ExpansionCycles(*input.tiling), isLoadedWhole ? input.elementBytes : 0);
            }
        }
        return Grain{axes_.stepElements, axes_.stepElements * axes_.dims[axes_.splitAxis]};
    }

private:
    // Whether an input is repeated along an axis of the output. Shapes are aligned at their last axes.
    static bool Repeats(const BroadcastOperand& input, size_t axesAfter)
    {
        if (input.shape == nullptr) {
            return false;
        }
        const size_t rank = input.shape->size();
        return axesAfter >= rank || (*input.shape)[rank - 1 - axesAfter] == 1;
    }

    void MergeAxes(const opcall::Shape& output)
    {
        size_t axesAfter[sizeof(axes_.dims) / sizeof(axes_.dims[0])] =
            {}; // for each merged axis, those after the first output axis in it
        axes_.rank = 0;
        for (size_t axis = 0; axis < output.size() && totalElements_ > 1; ++axis) {
            const uint64_t dim = output[axis];
            const size_t after = output.size() - 1 - axis;
            bool merges = axes_.rank > 0;
            for (const BroadcastOperand& input : inputs_) {
                merges = merges && Repeats(input, after) == Repeats(input, axesAfter[axes_.rank - 1]);
            }
            if (merges) {
                axes_.dims[axes_.rank - 1] *= dim;
            } else if (dim != 1) {
                axesAfter[axes_.rank] = after;
                axes_.dims[axes_.rank++] = dim;
            }
        }
        for (const BroadcastOperand& input : inputs_) {
            uint64_t stride = 1;
            input.tiling->rowElements = 1;
            for (uint32_t axis = axes_.rank; axis-- > 0;) {
                const bool repeats = Repeats(input, axesAfter[axis]);
                input.tiling->strideElements[axis] = repeats ? 0 : stride;
                input.tiling->rowElements *= repeats && stride == 1 ? axes_.dims[axis] : 1;
                stride *= repeats ? 1 : axes_.dims[axis];
            }
        }
        if (axes_.rank == 0) {
            axes_.dims[axes_.rank++] = totalElements_;
        }
    }

    bool IsBroadcast(const BroadcastOperand& input) const
    {
        return input.shape != nullptr && static_cast<uint64_t>(opcall::ElementCount(*input.shape)) < totalElements_ &&
               totalElements_ > 1;
    }

    // The outermost axis whose steps are within the limit.
    void ChooseSplitAxis(uint64_t stepLimit)
    {
        uint64_t step = 1;
        axes_.splitAxis = axes_.rank - 1;
        while (axes_.splitAxis > 0 && step * axes_.dims[axes_.splitAxis] <= stepLimit) {
            step *= axes_.dims[axes_.splitAxis--];
        }
        axes_.stepElements = static_cast<uint32_t>(step);
    }

    // Duplicate writes 16 or 32 bits a lane.
    static bool CanFill(const BroadcastOperand& input)
    {
        return input.elementBytes <= sizeof(uint32_t);
    }

    Expansion ChooseExpansion(const BroadcastOperand& input) const
    {
        BroadcastTiling& tiling = *input.tiling;
        tiling.stepElements = 1;
        for (uint32_t axis = axes_.splitAxis + 1; axis < axes_.rank; ++axis) {
            tiling.stepElements *= tiling.strideElements[axis] == 0 ? 1 : static_cast<uint32_t>(axes_.dims[axis]);
        }
        const bool advances = tiling.strideElements[axes_.splitAxis] != 0;
        if (advances && tiling.stepElements == axes_.stepElements) {
            return Expansion::NONE;
        }
        const bool isOneRow = !advances && tiling.stepElements == 1;
        const bool rowsAreWords = tiling.rowElements * input.elementBytes % sizeof(uint16_t) == 0;
        const bool fills = isOneRow || (tiling.rowElements >= MIN_FILLED_ROW && rowsAreWords);
        return fills && CanFill(input) ? Expansion::ROWS : Expansion::GATHER;
    }

    // An input that stays put along the split axis is expanded once for many tiles.
    uint64_t ExpansionCycles(const BroadcastTiling& tiling) const
    {
        if (tiling.expansion == Expansion::NONE || tiling.strideElements[axes_.splitAxis] == 0) {
            return 0;
        }
        return tiling.expansion == Expansion::GATHER ? GATHER_CYCLES
                                                     : 1 + 2 * CALL_CYCLES * REPEAT_ELEMENTS / tiling.rowElements;
    }

    static void Reserve(const BroadcastOperand& input, Expansion expansion, Tiler& tiler)
    {
        BroadcastTiling& tiling = *input.tiling;
        tiling.operand.isMoved = true;
        // Rows are read by the scalar unit, but the queue buffer may not be empty.
        const uint64_t loadedBytes = expansion == Expansion::ROWS ? 0 : input.elementBytes;
        tiler.AddSegment(Segment{Segment::IN_QUEUE, loadedBytes, &tiling.operand.queueOffsetBytes});
        if (expansion != Expansion::NONE) {
            tiler.AddSegment(Segment{Segment::SCRATCH, input.elementBytes, &tiling.expandedOffsetBytes});
        }
        if (expansion == Expansion::GATHER) {
            const uint64_t tableBytes = Max(input.elementBytes, sizeof(uint32_t));
            tiler.AddSegment(Segment{Segment::SCRATCH, tableBytes, &tiling.tableOffsetBytes});
            tiler.NeedSlots(GATHER_SLOTS, tableBytes);
        }
    }

    const BroadcastOperand (&inputs_)[INPUTS];
    AxesTiling& axes_;
    uint64_t totalElements_;
};

} // namespace
} // namespace opgen

#endif // OPGEN_BROADCAST_TILER_H
