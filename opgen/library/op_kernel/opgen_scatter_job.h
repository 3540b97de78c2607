// What the tiler of a scatter is told, and the kinds of axes that follow from it.
//
// Along an axis of the domain that the target lacks lie *positions*: updates that may meet in one element. The axis along
// which the target is contiguous holds its *columns*, and the others are *outer* axes. The target's *lines* are numbered
// through the outer axes and then the indexed ones.

#ifndef OPGEN_SCATTER_JOB_H
#define OPGEN_SCATTER_JOB_H

#include "opgen_scatter_layout.h"
#include "opgen_space.h"

namespace opgen {

class ScatterJob {
public:
    OPGEN_INLINE void Target(uint64_t elementBytes, const View& view)
    {
        tiling_.elementBytes = static_cast<uint32_t>(elementBytes);
        tiling_.heldBytes = static_cast<uint32_t>(Max(elementBytes, sizeof(uint16_t)));
        if (!space_.IsEmpty()) {
            Adopt(space_, view);
        }
    }

    // The view ends with its indexed axes, so that it has elements even if there is no update.
    OPGEN_INLINE void StartWith(ScatterStart start, const View& view)
    {
        tiling_.start = start;
        if (space_.IsEmpty() && view.HasElements()) {
            Adopt(Space(view.shape), view);
        }
    }

    OPGEN_INLINE void Combine(uint32_t heldBytes, uint64_t identityBits, bool rounds)
    {
        tiling_.combines = true;
        tiling_.heldBytes = heldBytes;
        tiling_.identityBits = identityBits;
        tiling_.rounds = rounds;
    }

    // The kernel cannot combine elements in place.
    OPGEN_INLINE void NeedSpare()
    {
        tiling_.needsSpare = true;
    }

    OPGEN_INLINE void Index(uint32_t number, uint32_t bytes)
    {
        tiling_.wideIndices |= bytes == sizeof(int64_t) ? 1U << number : 0;
    }

    OPGEN_INLINE void Load(uint32_t operand, bool isOfValue, uint64_t elementBytes, const View& view)
    {
        Skip(operand, isOfValue, elementBytes);
        if (!space_.IsEmpty()) {
            operands_[operand].loading = ScatterLoading::DIRECT;
            operands_[operand].offset = view.offset;
            viewOf_[operand] = views_++;
            isValid_ = isValid_ && axes_.Add(space_, view);
        }
    }

    OPGEN_INLINE void Count(uint32_t operand, bool isOfValue, const View& view)
    {
        Load(operand, isOfValue, sizeof(int32_t), view);
        operands_[operand].loading = space_.IsEmpty() ? ScatterLoading::NONE : ScatterLoading::COUNTED;
    }

    // It still gets a tile, which work that no result needs may read.
    OPGEN_INLINE void Skip(uint32_t operand, bool isOfValue, uint64_t elementBytes)
    {
        operands_[operand].elementBytes = static_cast<uint32_t>(elementBytes);
        operands_[operand].isOfValue = isOfValue;
    }

    // With room for all of the kernel's work, and the time of the work on updates.
    OPGEN_INLINE void Need(const ComputeNeed& need)
    {
        need_ = need;
    }

    // Whether strides can lay all views over the domain.
    OPGEN_INLINE bool IsValid() const
    {
        return isValid_;
    }

protected:
    // `viewOf` has room for each operand, and `strides` for the target too.
    OPGEN_INLINE ScatterJob(const Space& space, ScatterTiling& tiling, ScatterOperandTiling* operands, uint32_t count,
                            uint32_t* viewOf, Strides* strides)
        : tiling_(tiling),
          operands_(operands),
          count_(count),
          space_(space),
          axes_(strides),
          viewOf_(viewOf),
          isValid_(space.IsValid())
    {
        tiling = ScatterTiling();
        for (uint32_t operand = 0; operand < count; ++operand) {
            operands[operand] = ScatterOperandTiling();
        }
    }

    // False if no element is to be stored.
    OPGEN_INLINE bool Arrange()
    {
        if (!isValid_ || slots_ == 0) {
            return false;
        }
        if (axes_.kept == 0) {
            axes_.Arrange(space_);
        }
        return true;
    }

    // Whether the target has columns, along which no index differs.
    OPGEN_INLINE bool HasRows() const
    {
        const uint32_t axis = ContiguousAxis();
        bool hasRows = axis != axes_.count;
        for (uint32_t operand = 0; hasRows && operand < count_; ++operand) {
            hasRows = operands_[operand].isOfValue || StrideOf(operand, axis) == 0;
        }
        return hasRows;
    }

    // Gives the tiling its axes. Scattered rows cannot have columns along which an index differs, nor indexed ones.
    OPGEN_INLINE void PublishAxes(bool isOfRows)
    {
        const uint32_t columns = isOfRows && !HasRows() ? axes_.count : ContiguousAxis();
        uint32_t next = 0;
        tiling_.outers = 1;
        tiling_.lineAxes = 0;
        for (uint32_t axis = 0; axis < axes_.count; ++axis) {
            if (axis != columns && axes_.Stride(TARGET, axis) != 0) {
                Publish(next++, axis);
                tiling_.outers *= axes_.sizes[axis];
                AddLineAxis(axes_.sizes[axis], axes_.Stride(TARGET, axis));
            }
        }
        const uint32_t firstPositions = next;
        tiling_.positions = space_.IsEmpty() ? 0 : 1;
        for (uint32_t axis = 0; axis < axes_.count; ++axis) {
            if (axes_.sizes[axis] > 1 && axes_.Stride(TARGET, axis) == 0) {
                Publish(next++, axis);
                tiling_.positions *= axes_.sizes[axis];
            }
        }
        if (next == firstPositions) {
            Publish(next++, axes_.count);
        }
        Publish(tiling_.columnAxis = next, columns);
        tiling_.columnIndex = tiling_.indices;
        for (uint32_t index = 0; index < tiling_.indices; ++index) {
            const bool lacksColumns = !isOfRows && columns == axes_.count && tiling_.columnIndex == tiling_.indices;
            if (lacksColumns && indexStrides_[index] == 1 && tiling_.indexSizes[index] > 1) {
                tiling_.columnIndex = index;
            } else {
                AddLineAxis(tiling_.indexSizes[index], indexStrides_[index]);
            }
        }
    }

    ScatterTiling& tiling_;
    ScatterOperandTiling* operands_;
    uint32_t count_;
    ComputeNeed need_ = ComputeNeed();
    uint64_t slots_ = 0; // the places that the indices can choose together

private:
    static constexpr uint32_t TARGET = 0; // among the views

    OPGEN_INLINE void Adopt(const Space& space, const View& view)
    {
        isValid_ = isValid_ && axes_.Add(space, view);
        views_ = TARGET + 1;
        tiling_.offset = view.offset;
        tiling_.indices = view.indices;
        slots_ = 1;
        for (uint32_t index = 0; index < view.indices; ++index) {
            slots_ *= tiling_.indexSizes[index] = static_cast<uint64_t>(view.indexed[index].size);
            indexStrides_[index] = view.indexed[index].stride;
        }
    }

    // The number of axes if there is none.
    OPGEN_INLINE uint32_t ContiguousAxis() const
    {
        uint32_t axis = 0;
        while (axis < axes_.count && axes_.Stride(TARGET, axis) != 1) {
            ++axis;
        }
        return axis;
    }

    OPGEN_INLINE int64_t StrideOf(uint32_t operand, uint32_t axis) const
    {
        const bool isThere = operands_[operand].loading != ScatterLoading::NONE && axis != axes_.count;
        return isThere ? axes_.Stride(viewOf_[operand], axis) : 0;
    }

    // The number of axes stands for one of size 1.
    OPGEN_INLINE void Publish(uint32_t to, uint32_t axis)
    {
        tiling_.sizes[to] = axis == axes_.count ? 1 : axes_.sizes[axis];
        for (uint32_t operand = 0; operand < count_; ++operand) {
            operands_[operand].strides[to] = StrideOf(operand, axis);
        }
    }

    OPGEN_INLINE void AddLineAxis(uint64_t size, int64_t stride)
    {
        uint32_t& count = tiling_.lineAxes;
        if (size == 1) {
            return;
        }
        if (count > 0 && tiling_.lineStrides[count - 1] == static_cast<int64_t>(size) * stride) {
            size *= tiling_.lineSizes[--count];
        }
        tiling_.lineSizes[count] = size;
        tiling_.lineStrides[count++] = stride;
    }

    Space space_;
    Axes axes_;
    uint32_t* viewOf_;
    int64_t indexStrides_[MAX_INDICES];
    uint32_t views_ = 0;
    bool isValid_;
};

} // namespace opgen

#endif // OPGEN_SCATTER_JOB_H
