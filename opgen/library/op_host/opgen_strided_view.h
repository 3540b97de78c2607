// A view of a tensor, or of a list of like tensors, as an offset and strides. The call has passed its checks.

#ifndef OPGEN_STRIDED_VIEW_H
#define OPGEN_STRIDED_VIEW_H

#include "host_views.h"

namespace opgen {
// Private to each operator's tiling, since several operators may be linked together, each with its own copy.
namespace {

struct StridedAxis {
    int64_t size;
    int64_t stride;     // in elements
    int64_t memberStep; // through a list that is the source
};

struct StridedView {
    explicit StridedView(const opcall::Shape& shape, int64_t sourceMembers = 1)
        : axes(shape.size()), members{sourceMembers, 0, 1}
    {
        int64_t stride = 1;
        for (size_t axis = shape.size(); axis-- > 0; stride *= shape[axis]) {
            axes[axis] = StridedAxis{shape[axis], stride, 0};
        }
    }

    // Only to add or remove axes of size 1.
    StridedView& Reshape(const opcall::Shape& shape)
    {
        std::vector<StridedAxis> reshaped;
        size_t next = 0;
        for (const int64_t size : shape) {
            while (size != 1 && axes[next].size == 1) {
                ++next;
            }
            reshaped.push_back(size == 1 ? StridedAxis{1, 0, 0} : axes[next++]);
        }
        axes = reshaped;
        return *this;
    }

    StridedView& Transpose(const opcall::Shape& order)
    {
        std::vector<StridedAxis> transposed;
        for (const int64_t axis : order) {
            transposed.push_back(At(axis));
        }
        axes = transposed;
        return *this;
    }

    StridedView& Slice(const opcall::Shape& sliced, const opcall::Shape& begins, const opcall::Shape& ends,
                       const opcall::Shape& steps)
    {
        for (size_t i = 0; i < sliced.size(); ++i) {
            StridedAxis& axis = At(sliced[i]);
            const opcall::Stretch stretch(axis.size, begins[i], ends[i], steps[i]);
            const int64_t step = stretch.count > 1 ? steps[i] : 0;
            offset += stretch.first * axis.stride;
            firstMember += stretch.first * axis.memberStep;
            axis = StridedAxis{stretch.count, axis.stride * step, axis.memberStep * step};
        }
        return *this;
    }

    StridedView& Piece(int64_t axis, int64_t parts, int64_t index)
    {
        const int64_t size = At(axis).size / parts;
        return Slice({axis}, {index * size}, {(index + 1) * size}, {1});
    }

    // Makes a list of equal parts.
    StridedView& Share(int64_t shared, int64_t parts)
    {
        StridedAxis& axis = At(shared);
        axis.size /= parts;
        members = StridedAxis{parts, axis.stride * axis.size, axis.memberStep * axis.size};
        return *this;
    }

    // Concatenates the list. Unless the axis has size 1, it is left as two.
    StridedView& Join(int64_t axis)
    {
        if (At(axis).size == 1) {
            At(axis) = members;
        } else {
            axes.insert(axes.begin() + opcall::Axis(axis, opcall::Length(axes)), members);
        }
        members = StridedAxis{1, 0, 0};
        return *this;
    }

    StridedAxis& At(int64_t axis)
    {
        return axes[static_cast<size_t>(opcall::Axis(axis, opcall::Length(axes)))];
    }

    std::vector<StridedAxis> axes;
    StridedAxis members; // if the view is a list
    int64_t offset = 0;
    int64_t firstMember = 0;
};

} // namespace
} // namespace opgen

#endif // OPGEN_STRIDED_VIEW_H
