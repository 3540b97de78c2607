// The shapes of reductions and views. Given a bad argument, each yields a shape whose one dim names the mistake,
// and each passes such a shape on.
#ifndef OPGEN_VIEW_SHAPES_H
#define OPGEN_VIEW_SHAPES_H

#include "opgen_integers.h"
#include "opgen_shapes.h"

namespace opcall {

constexpr int64_t kLongestList = 65; // one more than a call may make by counting, so that its checks can tell

OPGEN_INLINE bool HasBadAxis(const Shape& shape)
{
    return Contains(shape, kBadAxis);
}

OPGEN_INLINE bool HasBadSize(const Shape& shape)
{
    return Contains(shape, kBadSize);
}

// The axis counted from the front, or -1 if there is no such axis.
OPGEN_INLINE int64_t Axis(int64_t axis, int64_t rank)
{
    return axis < -rank || axis >= rank ? -1 : axis < 0 ? axis + rank : axis;
}

OPGEN_INLINE Shape Range(int64_t start, int64_t stop, int64_t step)
{
    Shape items;
    for (int64_t item = start, count = 0; (step > 0 ? item < stop : step < 0 && item > stop) && count < kLongestList;
         ++count) {
        items.push_back(item);
        item = (step > 0 ? item > INT64_MAX - step : item < INT64_MIN - step) ? stop : item + step;
    }
    return items;
}

// What Python's slice takes of an axis.
struct Stretch {
    OPGEN_INLINE Stretch(int64_t size, int64_t start, int64_t stop, int64_t step) : first(Clamped(start, size, step))
    {
        const int64_t span = step > 0 ? Clamped(stop, size, step) - first : first - Clamped(stop, size, step);
        count = span > 0 && step != 0 ? (step > 0 ? (span - 1) / step : -((span - 1) / step)) + 1 : 0;
    }

    OPGEN_INLINE static int64_t Clamped(int64_t bound, int64_t size, int64_t step)
    {
        const int64_t least = step > 0 ? 0 : -1;
        const int64_t position = bound < 0 ? bound + size : bound;
        return position < least ? least : position > size + least ? size + least : position;
    }

    int64_t first;
    int64_t count;
};

template <typename T>
OPGEN_INLINE Vector<T> Part(const Vector<T>& items, int64_t start, int64_t stop, int64_t step)
{
    const Stretch stretch(Length(items), start, stop, step);
    Vector<T> part;
    for (int64_t index = 0; index < stretch.count; ++index) {
        part.push_back(Item(items, stretch.first + index * step));
    }
    return part;
}

template <typename T>
OPGEN_INLINE Vector<T> Repeated(const Vector<T>& items, int64_t count)
{
    Vector<T> all;
    for (int64_t turn = 0; turn < count && turn < kLongestList; ++turn) {
        all = Concatenate(all, items);
    }
    return all;
}

// The places of the items that are not 0.
OPGEN_INLINE Shape Nonzero(const Shape& items)
{
    Shape places;
    for (int64_t at = 0; at < Length(items); ++at) {
        if (items[at] != 0) {
            places.push_back(at);
        }
    }
    return places;
}

// How far a roll moves the elements along each axis: from 0 to less than its size. A list of one item serves for all.
OPGEN_INLINE Shape ShiftsByAxis(const Shape& shape, const Shape& shifts, const Shape& axes)
{
    Shape totals;
    totals.resize(shape.size());
    for (size_t turn = 0; !shifts.empty() && !axes.empty() && (turn < shifts.size() || turn < axes.size()); ++turn) {
        const int64_t axis = Axis(axes[turn % axes.size()], Length(shape));
        if (axis >= 0 && shape[axis] > 0) {
            const int64_t shift = FloorModulo(shifts[turn % shifts.size()], shape[axis]);
            totals[axis] = FloorModulo(totals[axis] - shape[axis] + shift, shape[axis]);
        }
    }
    return totals;
}

// Which axes are listed: 1 or 0 for each. A tensor of rank 0 may be reduced over axis 0 or -1.
OPGEN_INLINE Shape Marked(const Shape& shape, const Shape& axes)
{
    Shape marks;
    marks.resize(shape.empty() ? 1 : shape.size());
    for (const int64_t listed : axes) {
        const int64_t axis = Axis(listed, Length(marks));
        if (axis < 0 || marks[axis]++ > 0) {
            return Shape{kBadAxis};
        }
    }
    marks.resize(shape.size());
    return marks;
}

OPGEN_INLINE Shape Reduced(const Shape& shape, const Shape& axes, bool keepsDims)
{
    const Shape marks = Marked(shape, axes);
    if (!IsShape(shape) || !IsShape(marks)) {
        return IsShape(shape) ? marks : shape;
    }
    Shape result;
    for (size_t axis = 0; axis < shape.size(); ++axis) {
        if (marks[axis] == 0 || keepsDims) {
            result.push_back(marks[axis] == 0 ? shape[axis] : 1);
        }
    }
    return result;
}

// Of each part of a split.
OPGEN_INLINE Shape Divided(Shape shape, int64_t axis, int64_t parts)
{
    axis = Axis(axis, Length(shape));
    if (!IsShape(shape) || axis < 0 || parts < 1 || shape[axis] % parts != 0) {
        return IsShape(shape) ? Shape{axis < 0 ? kBadAxis : kBadSize} : shape;
    }
    shape[axis] /= parts;
    return shape;
}

OPGEN_INLINE Shape Sliced(Shape shape, int64_t axis, int64_t start, int64_t stop, int64_t step)
{
    axis = Axis(axis, Length(shape));
    if (!IsShape(shape) || axis < 0) {
        return IsShape(shape) ? Shape{kBadAxis} : shape;
    }
    shape[axis] = Stretch(shape[axis], start, stop, step).count;
    return shape;
}

// Sliced along each of the axes.
OPGEN_INLINE Shape StridedShape(Shape shape, const Shape& axes, const Shape& begins, const Shape& ends,
                                const Shape& steps)
{
    if (!IsShape(shape) || !IsShape(Marked(shape, axes))) {
        return IsShape(shape) ? Shape{kBadAxis} : shape;
    }
    if (begins.size() != axes.size() || ends.size() != axes.size() || steps.size() != axes.size() ||
        Contains(steps, 0)) {
        return Shape{kBadSize};
    }
    for (size_t i = 0; i < axes.size(); ++i) {
        shape = Sliced(shape, axes[i], begins[i], ends[i], steps[i]);
    }
    return shape;
}

// Without an axis, of which one position is taken.
OPGEN_INLINE Shape Indexed(Shape shape, int64_t axis, int64_t position)
{
    axis = Axis(axis, Length(shape));
    if (!IsShape(shape) || axis < 0 || Axis(position, shape[axis]) < 0) {
        return IsShape(shape) ? Shape{axis < 0 ? kBadAxis : kBadSize} : shape;
    }
    shape.erase(shape.begin() + axis);
    return shape;
}

// With a new axis of size 1.
OPGEN_INLINE Shape Expanded(Shape shape, int64_t axis)
{
    axis = Axis(axis, Length(shape) + 1);
    if (!IsShape(shape) || axis < 0) {
        return IsShape(shape) ? Shape{kBadAxis} : shape;
    }
    shape.insert(shape.begin() + axis, 1);
    return shape;
}

// With any number of sizes in place of an axis.
OPGEN_INLINE Shape Spliced(const Shape& shape, int64_t axis, const Shape& sizes)
{
    axis = Axis(axis, Length(shape));
    if (!IsShape(shape) || axis < 0 || !IsShape(sizes)) {
        return !IsShape(shape) ? shape : axis < 0 ? Shape{kBadAxis} : sizes;
    }
    return Concatenate(Trim(shape, 0, Length(shape) - axis), sizes, Trim(shape, axis + 1, 0));
}

// Of all windows along an axis. The elements of each lie along a new last axis.
OPGEN_INLINE Shape Windowed(Shape shape, int64_t axis, int64_t size)
{
    axis = Axis(axis, Length(shape));
    if (!IsShape(shape) || axis < 0 || size < 0 || size > shape[axis]) {
        return IsShape(shape) ? Shape{axis < 0 ? kBadAxis : kBadSize} : shape;
    }
    shape[axis] -= size - 1;
    shape.push_back(size);
    return shape;
}

// One dim of the target may be -1, which takes what the others leave.
OPGEN_INLINE Shape Reshaped(const Shape& shape, Shape target)
{
    if (!IsShape(shape) || !IsShape(target)) {
        return IsShape(shape) ? target : shape;
    }
    int64_t* open = nullptr;
    int64_t known = 1;
    for (int64_t& dim : target) {
        if (dim == -1 && open == nullptr) {
            open = &dim;
        } else if (dim < 0 || (dim > 0 && known > INT64_MAX / dim)) {
            return Shape{kBadSize};
        } else {
            known *= dim;
        }
    }
    const int64_t elements = ElementCount(shape);
    if (open == nullptr ? known != elements : known == 0 || elements % known != 0) {
        return Shape{kBadSize};
    }
    if (open != nullptr) {
        *open = elements / known;
    }
    return target;
}

OPGEN_INLINE Shape Transposed(const Shape& shape, const Shape& axes)
{
    if (!IsShape(shape) || axes.size() != shape.size() || !IsShape(Marked(shape, axes))) {
        return IsShape(shape) ? Shape{kBadAxis} : shape;
    }
    Shape result;
    for (const int64_t axis : axes) {
        result.push_back(Item(shape, axis));
    }
    return result;
}

// Of tensors that are concatenated.
template <typename... Shapes>
OPGEN_INLINE Shape Joined(int64_t axis, Shape result, const Shapes&... rest)
{
    axis = Axis(axis, Length(result));
    if (!IsShape(result) || axis < 0) {
        return IsShape(result) ? Shape{kBadAxis} : result;
    }
    const Shape* const all[] = {&result, &rest...};
    for (size_t next = 1; next != sizeof...(rest) + 1; ++next) {
        Shape piece = *all[next];
        if (!IsShape(piece) || piece.size() != result.size()) {
            return IsShape(piece) ? Shape{kBadSize} : piece;
        }
        result[axis] = piece[axis] += result[axis];
        if (piece != result) {
            return Shape{kBadSize};
        }
    }
    return result;
}

// Whether each is an axis of a tensor of this rank, and no two are the same one.
OPGEN_INLINE bool AreAxes(const Shape& axes, int64_t rank)
{
    Shape ones;
    ones.resize(static_cast<size_t>(rank), 1);
    return rank == 0 ? axes.empty() : IsShape(Marked(ones, axes));
}

// Whether a tensor can have the target for its shape, and the first shape broadcasts to it.
OPGEN_INLINE bool Stretches(const Shape& shape, const Shape& target)
{
    int64_t elements = 1;
    for (const int64_t dim : target) {
        if (dim < 0 || (dim > 0 && elements > INT64_MAX / dim)) {
            return false;
        }
        elements *= dim > 0 ? dim : 1;
    }
    return Broadcast(shape, target) == target;
}

// Whether a value can be assigned to a region. As in numpy, it may have more axes, if those have size 1.
OPGEN_INLINE bool Fills(Shape value, const Shape& region)
{
    while (value.size() > region.size() && value[0] == 1) {
        value.erase(value.begin());
    }
    return Stretches(value, region);
}

} // namespace opcall

#endif // OPGEN_VIEW_SHAPES_H
