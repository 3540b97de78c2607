// A strided tensor reaches a kernel as a vector: all elements from its lowest to its highest. An attr has its layout.
//
// For each input that may be strided, that attr has the rank, the dims and the strides; or a 0, if it is contiguous.
// A graph leaves the attr empty.
#ifndef OPGEN_HOST_LAYOUTS_H
#define OPGEN_HOST_LAYOUTS_H

#include "host_shapes.h"

namespace opcall {

// The length of that vector, for a tensor with elements. It is 0 if the layout is that of no tensor.
inline int64_t SpannedElements(const Shape& dims, const Shape& strides)
{
    int64_t count = 1;
    for (size_t axis = 0; axis < dims.size(); ++axis) {
        int64_t reach = 0;
        if (dims[axis] < 1 || __builtin_mul_overflow(dims[axis] - 1, strides[axis], &reach) ||
            (reach < 0 ? __builtin_sub_overflow(count, reach, &count) : __builtin_add_overflow(count, reach, &count))) {
            return 0;
        }
    }
    return count;
}

// The shape with which a tensor reaches a kernel. It has no strides if it is contiguous.
inline Shape LaunchedShape(const Shape& dims, const Shape& strides)
{
    return strides.empty() ? dims : Shape{SpannedElements(dims, strides)};
}

class LayoutReader {
public:
    explicit LayoutReader(const Shape& attr) : attr_(attr) {}

    // Replaces the shape of the next input's vector with its own. False if the attr does not suit that vector.
    bool Next(Shape& shape, Shape& strides)
    {
        const int64_t rank = Item(attr_, next_++);
        if (rank == 0) {
            return true;
        }
        if (rank < 0 || rank > static_cast<int64_t>(kMaxRank) || next_ + 2 * rank > Length(attr_)) {
            return false;
        }
        const Shape vector = shape;
        shape = Take(rank);
        strides = Take(rank);
        const int64_t count = SpannedElements(shape, strides);
        return count != 0 && vector == Shape{count};
    }

private:
    Shape Take(int64_t count)
    {
        next_ += count;
        return Trim(attr_, next_ - count, Length(attr_) - next_);
    }

    Shape attr_;
    int64_t next_ = 0;
};

// The attr at this position of a gert context, which may lack it.
template <typename Context>
Shape LayoutsOf(const Context* context, size_t position)
{
    const auto* attrs = context->GetAttrs();
    const auto* list = attrs == nullptr ? nullptr : attrs->GetListInt(position);
    return list == nullptr ? Shape() : Shape(list->GetData(), list->GetData() + list->GetSize());
}

} // namespace opcall

#endif // OPGEN_HOST_LAYOUTS_H
