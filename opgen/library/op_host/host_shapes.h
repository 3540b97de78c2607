// Shapes and lists for an operator's host code. Every function has a result for any argument.
#ifndef OPGEN_HOST_SHAPES_H
#define OPGEN_HOST_SHAPES_H

#include <cstddef>
#include <cstdint>
#include <vector>

namespace opcall {

using Shape = std::vector<int64_t>;

constexpr size_t kMaxRank = 8;
constexpr int64_t kUnknownDim = -1;      // in a graph, until it runs
constexpr int64_t kUnknownRank = -2;     // likewise, as a shape's only dim
constexpr int64_t kConflict = INT64_MIN; // a dim on which the operands of Broadcast disagree

template <typename T>
int64_t Length(const std::vector<T>& items)
{
    return static_cast<int64_t>(items.size());
}

// A negative index counts from the end. One that is out of range gives 0.
template <typename T>
T Item(const std::vector<T>& items, int64_t index)
{
    const int64_t position = index < 0 ? index + Length(items) : index;
    return position >= 0 && position < Length(items) ? items[static_cast<size_t>(position)] : T();
}

template <typename T, typename Wanted>
bool Contains(const std::vector<T>& items, Wanted wanted)
{
    for (const T item : items) {
        if (item == wanted) {
            return true;
        }
    }
    return false;
}

inline int64_t ElementCount(const Shape& shape)
{
    uint64_t count = 1;
    for (const int64_t dim : shape) {
        count *= static_cast<uint64_t>(dim);
    }
    return static_cast<int64_t>(count);
}

inline bool AnyNegative(const Shape& shape)
{
    for (const int64_t dim : shape) {
        if (dim < 0) {
            return true;
        }
    }
    return false;
}

// The dims that remain without the first `front` and the last `back`.
inline Shape Trim(const Shape& shape, int64_t front, int64_t back)
{
    return front + back < Length(shape) ? Shape(shape.data() + front, shape.data() + Length(shape) - back) : Shape();
}

template <typename... Shapes>
Shape Concatenate(const Shapes&... pieces)
{
    Shape joined;
    for (const Shape* piece : {&pieces...}) {
        joined.insert(joined.end(), piece->begin(), piece->end());
    }
    return joined;
}

// False for the result of an operation that was given something wrong.
inline bool IsShape(const Shape& shape)
{
    for (const int64_t dim : shape) {
        if (dim < kUnknownRank) {
            return false;
        }
    }
    return true;
}

inline int64_t BroadcastDim(int64_t a, int64_t b)
{
    return a == 1 ? b : a == b || b == 1 ? a : kConflict;
}

// As numpy broadcasts. IsShape tells whether it could.
template <typename... Shapes>
Shape Broadcast(const Shapes&... operands)
{
    size_t rank = 0;
    for (const Shape* operand : {&operands...}) {
        if (!IsShape(*operand)) {
            return *operand;
        }
        rank = operand->size() > rank ? operand->size() : rank;
    }
    Shape result(rank);
    for (size_t axis = 0; axis < rank; ++axis) {
        result[axis] = 1;
        for (const Shape* operand : {&operands...}) {
            if (axis + operand->size() >= rank) {
                result[axis] = BroadcastDim(result[axis], (*operand)[axis + operand->size() - rank]);
            }
        }
    }
    return result;
}

// From a gert::Shape.
template <typename CannShape>
auto DimsOf(const CannShape& shape) -> decltype(shape.GetDimNum(), Shape())
{
    Shape dims(shape.GetDimNum());
    for (size_t axis = 0; axis < dims.size(); ++axis) {
        dims[axis] = shape.GetDim(axis);
    }
    return dims;
}

// From a gert::StorageShape.
template <typename CannShape>
auto DimsOf(const CannShape& shape) -> decltype(shape.GetStorageShape(), Shape())
{
    return DimsOf(shape.GetStorageShape());
}

// To a gert::Shape.
template <typename CannShape>
void CopyDims(const Shape& dims, CannShape& shape)
{
    shape.SetDimNum(0);
    for (const int64_t dim : dims) {
        shape.AppendDim(dim);
    }
}

} // namespace opcall

#endif // OPGEN_HOST_SHAPES_H
