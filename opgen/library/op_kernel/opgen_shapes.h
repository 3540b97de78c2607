// Shapes and lists, on the host or in a kernel. Every function has a result for any argument.
#ifndef OPGEN_SHAPES_H
#define OPGEN_SHAPES_H

#include "opgen_vector.h"

namespace opcall {

constexpr int64_t kUnknownDim = -1;  // in a graph, until it runs
constexpr int64_t kUnknownRank = -2; // likewise, as a shape's only dim

template <typename T>
OPGEN_INLINE int64_t Length(const Vector<T>& items)
{
    return static_cast<int64_t>(items.size());
}

// A negative index counts from the end. One that is out of range gives 0.
template <typename T>
OPGEN_INLINE T Item(const Vector<T>& items, int64_t index)
{
    const int64_t position = index < 0 ? index + Length(items) : index;
    return position >= 0 && position < Length(items) ? items[static_cast<size_t>(position)] : T();
}

template <typename T, typename Wanted>
OPGEN_INLINE bool Contains(const Vector<T>& items, Wanted wanted)
{
    for (const T item : items) {
        if (item == wanted) {
            return true;
        }
    }
    return false;
}

OPGEN_INLINE int64_t ElementCount(const Shape& shape)
{
    uint64_t count = 1;
    for (const int64_t dim : shape) {
        count *= static_cast<uint64_t>(dim);
    }
    return static_cast<int64_t>(count);
}

OPGEN_INLINE bool AnyNegative(const Shape& shape)
{
    for (const int64_t dim : shape) {
        if (dim < 0) {
            return true;
        }
    }
    return false;
}

// The dims that remain without the first `front` and the last `back`.
OPGEN_INLINE Shape Trim(const Shape& shape, int64_t front, int64_t back)
{
    Shape rest;
    for (int64_t axis = front; axis < Length(shape) - back; ++axis) {
        rest.push_back(shape[axis]);
    }
    return rest;
}

template <typename T, typename... Rest>
OPGEN_INLINE Vector<T> Concatenate(const Vector<T>& first, const Rest&... rest)
{
    Vector<T> joined;
    const Vector<T>* const all[] = {&first, &rest...};
    for (const Vector<T>* piece : all) {
        for (const T item : *piece) {
            joined.push_back(item);
        }
    }
    return joined;
}

// False for the result of an operation that was given something wrong.
OPGEN_INLINE bool IsShape(const Shape& shape)
{
    for (const int64_t dim : shape) {
        if (dim < kUnknownRank) {
            return false;
        }
    }
    return true;
}

OPGEN_INLINE int64_t BroadcastDim(int64_t a, int64_t b)
{
    return a == 1 ? b : a == b || b == 1 ? a : kConflict;
}

// As numpy broadcasts. IsShape tells whether it could.
template <typename... Shapes>
OPGEN_INLINE Shape Broadcast(const Shapes&... operands)
{
    const Shape* const all[] = {&operands...};
    size_t rank = 0;
    for (const Shape* operand : all) {
        if (!IsShape(*operand)) {
            return *operand;
        }
        rank = operand->size() > rank ? operand->size() : rank;
    }
    Shape result;
    result.resize(rank, 1);
    for (size_t axis = 0; axis < rank; ++axis) {
        for (const Shape* operand : all) {
            if (axis + operand->size() >= rank) {
                result[axis] = BroadcastDim(result[axis], (*operand)[axis + operand->size() - rank]);
            }
        }
    }
    return result;
}

} // namespace opcall

#endif // OPGEN_SHAPES_H
