// Walks a view of a tensor in the order of a stage's loops.
#ifndef OPGEN_AICPU_CURSOR_H
#define OPGEN_AICPU_CURSOR_H

#include <cstddef>
#include <cstdint>

#include "../op_kernel/opgen_view.h"

namespace aicpu {
namespace opgen {

using ::opgen::View;

// The elements that a stage goes through.
struct Domain {
    Domain(const opcall::Shape& shape, const opcall::Shape& order = {}) : shape(shape), order(order) {}

    opcall::Shape shape;
    opcall::Shape order; // of the axes, the outermost loop first; empty for their own
};

// A view of a tensor, which is anything with a Tensor's methods, or null.
struct Viewed {
    template <typename Source>
    Viewed(const Source* tensor, const View& view)
        : isGiven(tensor != nullptr),
          data(isGiven ? tensor->GetData() : nullptr),
          elements(data != nullptr ? tensor->NumElements() : 0),
          view(view)
    {
    }

    template <typename Source>
    Viewed(const Source* tensor)
        : Viewed(tensor, View(tensor != nullptr ? tensor->GetTensorShape()->GetDimSizes() : opcall::Shape()))
    {
    }

    Viewed(std::nullptr_t) : isGiven(false), data(nullptr), elements(0), view(opcall::Shape()) {}

    bool isGiven;
    void* data;
    int64_t elements;
    View view;
};

// It moves a run at a time. A run is elements that lie one stride apart.
class Cursor {
public:
    // For a domain with elements. False if the view does not broadcast to it, or leaves a tensor of this many elements.
    bool Start(View view, const Domain& domain, int64_t elements)
    {
        view.Broadcast(domain.shape);
        if (!domain.order.empty()) {
            view.Transpose(domain.order);
        }
        if (!view.isValid) {
            return false;
        }
        for (uint32_t at = view.factors.count; at-- > 0;) {
            AddAxis(view.factors[at].size, view.factors[at].stride);
        }
        first_ = offset_ = view.offset;
        int64_t least = first_;
        int64_t greatest = first_;
        for (size_t axis = 0; axis < axisCount_; ++axis) {
            (axes_[axis].stride < 0 ? least : greatest) += (axes_[axis].size - 1) * axes_[axis].stride;
        }
        for (uint32_t at = 0; at < view.indices; ++at) {
            const ::opgen::IndexedAxis& indexed = view.indexed[at];
            if (indexed.size == 0) {
                return true; // no index is in range
            }
            (indexed.stride < 0 ? least : greatest) += (indexed.size - 1) * indexed.stride;
        }
        return least >= 0 && greatest < elements;
    }

    int64_t Offset() const
    {
        return offset_;
    }

    int64_t RunLeft() const
    {
        return axes_[0].size - axes_[0].index;
    }

    int64_t Stride() const
    {
        return axes_[0].stride;
    }

    // By no more than what is left of the run.
    void Advance(int64_t count)
    {
        position_ += count;
        for (size_t axis = 0; axis < axisCount_; ++axis) {
            Axis& current = axes_[axis];
            current.index += count;
            offset_ += count * current.stride;
            if (current.index < current.size) {
                return;
            }
            current.index = 0;
            offset_ -= current.size * current.stride;
            count = 1;
        }
    }

    // To the element that has this many before it.
    void MoveTo(int64_t position)
    {
        if (position == position_) {
            return;
        }
        position_ = position;
        offset_ = first_;
        for (size_t axis = 0; axis < axisCount_; ++axis) {
            axes_[axis].index = position % axes_[axis].size;
            position /= axes_[axis].size;
            offset_ += axes_[axis].index * axes_[axis].stride;
        }
    }

private:
    struct Axis {
        int64_t size;
        int64_t stride; // in elements; 0 where the tensor is repeated
        int64_t index;
    };

    // It merges with the axis inside it where it can, which makes the runs as long as they can be.
    void AddAxis(int64_t size, int64_t stride)
    {
        if (axisCount_ > 0 && axes_[axisCount_ - 1].size * axes_[axisCount_ - 1].stride == stride) {
            axes_[axisCount_ - 1].size *= size;
        } else {
            axes_[axisCount_++] = {size, stride, 0};
        }
    }

    Axis axes_[opcall::kMaxViewRank] = {{1, 0, 0}}; // innermost first
    size_t axisCount_ = 0;
    int64_t first_ = 0;
    int64_t offset_ = 0;
    int64_t position_ = 0;
};

} // namespace opgen
} // namespace aicpu

#endif // OPGEN_AICPU_CURSOR_H
