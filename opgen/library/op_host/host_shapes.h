// Shapes and lists for an operator's host code, to and from CANN's own.
#ifndef OPGEN_HOST_SHAPES_H
#define OPGEN_HOST_SHAPES_H

#include <cstddef>
#include <cstdint>
#include <vector>

#include "../op_kernel/opgen_shapes.h"

namespace opcall {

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
