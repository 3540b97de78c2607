// Copies a strided view to the output, box by box.

#ifndef OPGEN_BOX_MOVER_H
#define OPGEN_BOX_MOVER_H

#include "kernel_operator.h"
#include "opgen_lane_tables.h"
#include "opgen_lists.h"
#include "opgen_staging.h"

namespace opgen {
using namespace AscendC;

class BoxMover {
public:
    template <typename Tiling>
    __aicore__ inline BoxMover(const Tiling& tiling, const Tensors& source, const Tensors& target, Staging& staging)
        : box_(tiling.box),
          words_(tiling.staging),
          source_(source),
          target_(target),
          staging_(staging),
          tiles_(tiling.split)
    {
    }

    // False once this core's tiles are done.
    __aicore__ inline bool CopyIn()
    {
        if (tiles_.next == tiles_.end) {
            return false;
        }
        uint64_t rest = tiles_.next++;
        uint32_t lanes = 1;
        uint32_t shortfall = 0;
        for (uint32_t axis = 0; axis < box_.rank; ++axis) {
            const uint64_t tiles = (box_.sizes[axis] - 1) / box_.extents[axis] + 1;
            starts_[axis] = static_cast<int64_t>(rest % tiles * box_.extents[axis]);
            extents_[axis] = Extent(starts_[axis], box_.sizes[axis], box_.extents[axis]);
            rest /= tiles;
            lanes += (extents_[axis] - 1) * box_.target.ubStrides[axis];
            if (Has(box_.source.flippedAxes, axis)) {
                shortfall += (box_.extents[axis] - extents_[axis]) * box_.source.ubStrides[axis];
            }
        }
        CopyBox<Way::IN>(source_, box_.source, words_.sourceWordBytes, staging_.BeginLoads());
        if (words_.gathers && !hasTable_) {
            BuildTable(); // while the first box is on its way
            hasTable_ = true;
        }
        staging_.EndLoads(lanes, shortfall);
        return true;
    }

    __aicore__ inline void CopyOut()
    {
        CopyBox<Way::OUT>(target_, box_.target, words_.targetWordBytes, staging_.BeginStores());
        staging_.EndStores();
    }

    // Zeroes the lanes that hold no element: in each step along an axis, those beyond what the inner axes reach.
    __aicore__ inline void ClearPadding(const LocalTensor<float>& tile) const
    {
        for (uint32_t axis = 0; axis < box_.rank; ++axis) {
            const uint32_t pitch = box_.target.ubStrides[axis];
            uint32_t reach = 1;
            for (uint32_t inner = 0; inner < box_.rank; ++inner) {
                const uint32_t stride = box_.target.ubStrides[inner];
                reach += stride < pitch ? (extents_[inner] - 1) * stride : 0;
            }
            if (extents_[axis] > 1) {
                ClearLanes(tile, reach, pitch, staging_.Lanes() / pitch, pitch);
            }
        }
    }

private:
    static constexpr uint32_t MAX_AXES = sizeof(BoxTiling::extents) / sizeof(uint32_t);

    __aicore__ inline static bool Has(uint32_t axes, uint32_t axis)
    {
        return (axes >> axis & 1) != 0;
    }

    template <Way WAY>
    __aicore__ inline void CopyBox(const Tensors& tensors, const SideTiling& side, uint32_t wordBytes,
                                   const LocalTensor<uint8_t>& buffer) const
    {
        RowsCopy copy{side.offset * wordBytes, 0, 0, 0, wordBytes, 1};
        int64_t member = side.firstMember;
        uint32_t loops[MAX_AXES];
        for (uint32_t axis = 0; axis < box_.rank; ++axis) {
            const bool isFlipped = Has(side.flippedAxes, axis);
            const int64_t stride = side.strides[axis] * wordBytes;
            copy.gmOffset += (isFlipped ? starts_[axis] + extents_[axis] - 1 : starts_[axis]) * stride;
            member += starts_[axis] * side.memberSteps[axis];
            loops[axis] = 1;
            if (Has(side.runAxes, axis)) {
                copy.rowBytes += (extents_[axis] - 1) * side.ubStrides[axis] * wordBytes;
            } else if (axis == side.rowAxis) {
                copy.rows = extents_[axis];
                copy.gmPitch = isFlipped ? -stride : stride;
                copy.ubPitch = side.ubStrides[axis] * wordBytes;
            } else {
                loops[axis] = extents_[axis];
            }
        }
        uint32_t done[MAX_AXES] = {};
        uint32_t axis = 0;
        do {
            CopyRows<WAY>(tensors.Member(static_cast<uint32_t>(member)), buffer, copy);
            // The innermost loop that has not ended takes a step, and those inside it start again.
            for (axis = 0; axis < box_.rank; ++axis) {
                const bool goesOn = ++done[axis] < loops[axis];
                const int64_t steps = goesOn ? 1 : 1 - static_cast<int64_t>(loops[axis]);
                copy.gmOffset += steps * side.strides[axis] * wordBytes;
                copy.ubOffset += static_cast<uint32_t>(steps * side.ubStrides[axis] * wordBytes);
                member += steps * side.memberSteps[axis];
                if (goesOn) {
                    break;
                }
                done[axis] = 0;
            }
        } while (axis < box_.rank);
    }

    // What a step along an axis of the target adds to an offset in the table.
    __aicore__ inline int32_t StepOf(uint32_t axis) const
    {
        const int32_t step = static_cast<int32_t>(box_.source.ubStrides[axis]) * staging_.TableStep();
        return Has(box_.source.flippedAxes, axis) ? -step : step;
    }

    // First for one run of the target, and then by doubling along each further axis, in the order of their strides.
    __aicore__ inline void BuildTable() const
    {
        const LocalTensor<int32_t> table = staging_.Table();
        uint32_t lanes = box_.runLanes;
        BuildRun(table, lanes);
        for (uint32_t turn = 0; turn <= box_.rank; ++turn) {
            const uint32_t axis = turn == 0 ? box_.target.rowAxis : turn - 1;
            if (axis == box_.rank || Has(box_.target.runAxes, axis) || (turn > 0 && axis == box_.target.rowAxis)) {
                continue;
            }
            const uint32_t extent = box_.extents[axis];
            for (uint32_t done = 1; done < extent; done *= 2) {
                Adds(table[done * lanes], table, static_cast<int32_t>(done) * StepOf(axis),
                     Extent(done, extent, done) * lanes);
                PipeBarrier<PIPE_V>();
            }
            lanes *= extent;
        }
    }

    __aicore__ inline void BuildRun(const LocalTensor<int32_t>& table, uint32_t lanes) const
    {
        int32_t first = 0;
        int32_t least = 0;
        int32_t span = 0;
        for (uint32_t axis = 0; axis < box_.rank; ++axis) {
            const int32_t reach = static_cast<int32_t>(box_.extents[axis] - 1) * StepOf(axis);
            first += reach < 0 ? -reach : 0;
            if (Has(box_.target.runAxes, axis)) {
                span += reach < 0 ? -reach : reach;
            } else {
                least += reach < 0 ? -reach : 0;
            }
        }
        const LocalTensor<float> middles = staging_.Work<float>();
        const LocalTensor<float> steps = middles[RoundUp(lanes, MIDDLES_LANES)];
        Duplicate(table, first, lanes);
        FillWithMiddles(middles, lanes);
        int32_t inner = 0; // what the axes inside add over one step of this one
        for (uint32_t axis = 0; Has(box_.target.runAxes, axis); ++axis) {
            AddSteps(table, middles, steps, box_.target.ubStrides[axis], StepOf(axis) - inner, lanes);
            inner = static_cast<int32_t>(box_.extents[axis]) * StepOf(axis);
        }
        // The padding must not reach outside the buffer.
        Maxs(table, table, least, lanes);
        PipeBarrier<PIPE_V>();
        Mins(table, table, least + span, lanes);
        PipeBarrier<PIPE_V>();
    }

    static constexpr uint32_t MIDDLES_LANES = 64; // the least that FillWithMiddles writes

    const BoxTiling& box_;
    const StagingTiling& words_;
    const Tensors& source_;
    const Tensors& target_;
    Staging& staging_;
    TileRange tiles_;
    int64_t starts_[MAX_AXES] = {};
    uint32_t extents_[MAX_AXES] = {};
    bool hasTable_ = false;
};

} // namespace opgen

#endif // OPGEN_BOX_MOVER_H
