// The shapes of reductions and views, for an operator's host code.
#ifndef OPGEN_HOST_VIEWS_H
#define OPGEN_HOST_VIEWS_H

#include "../op_kernel/opgen_view_shapes.h"
#include "host_shapes.h"

namespace opcall {

// Whether each is an axis of a tensor of this rank, and no two are the same one.
inline bool AreAxes(const Shape& axes, int64_t rank)
{
    return rank == 0 ? axes.empty() : IsShape(Marked(Shape(static_cast<size_t>(rank), 1), axes));
}

// Whether a tensor can have the target for its shape, and the first shape broadcasts to it.
inline bool Stretches(const Shape& shape, const Shape& target)
{
    int64_t elements = 1;
    for (const int64_t dim : target) {
        if (dim < 0 || (dim > 0 && __builtin_mul_overflow(elements, dim, &elements))) {
            return false;
        }
    }
    return Broadcast(shape, target) == target;
}

// Whether a value can be assigned to a region. As in numpy, it may have more axes, if those have size 1.
inline bool Fills(Shape value, const Shape& region)
{
    while (value.size() > region.size() && value.front() == 1) {
        value.erase(value.begin());
    }
    return Stretches(value, region);
}

// A comprehension: the lists that the items give, end to end.
template <typename T, typename ItemsOf>
auto Each(const Vector<T>& items, ItemsOf itemsOf) -> decltype(itemsOf(T()))
{
    decltype(itemsOf(T())) all;
    for (const T item : items) {
        for (const auto made : itemsOf(item)) {
            all.push_back(made);
        }
    }
    return all;
}

// Of a list that is concatenated.
template <typename ShapeOfMember>
Shape JoinedMembers(int64_t axis, int64_t count, ShapeOfMember shapeOf)
{
    Shape result = Joined(axis, shapeOf(0));
    for (int64_t member = 1; member < count; ++member) {
        result = Joined(axis, result, shapeOf(member));
    }
    return result;
}

} // namespace opcall

#endif // OPGEN_HOST_VIEWS_H
