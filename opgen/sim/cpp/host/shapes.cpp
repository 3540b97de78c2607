// Shapes, strides and broadcasting.
#include <algorithm>
#include <string>

#include "opdev/shape_utils.h"

namespace gert {
Shape::Shape(const std::initializer_list<int64_t>& dims)
{
    op::ToShape(dims.begin(), dims.size(), *this);
}

bool Shape::operator==(const Shape& other) const
{
    return std::equal(dims_, dims_ + rank_, other.dims_, other.dims_ + other.rank_);
}

int64_t Shape::GetShapeSize() const
{
    int64_t size = 1;
    for (size_t axis = 0; axis < rank_; ++axis) {
        if (__builtin_mul_overflow(size, dims_[axis], &size)) {
            return kInvalidDimValue;
        }
    }
    return size;
}

// CANN gives whatever the array holds beyond the rank.
int64_t Shape::GetDim(size_t index) const
{
    return index < rank_ ? dims_[index] : kInvalidDimValue;
}

void Shape::SetDim(size_t index, int64_t value)
{
    if (index < kMaxDimNum) {
        dims_[index] = value;
        // As in CANN, the rank does not grow to include the new dim.
        rank_ = std::max(rank_, index);
    }
}

Shape& Shape::AppendDim(int64_t value)
{
    if (rank_ < kMaxDimNum) {
        dims_[rank_++] = value;
    }
    return *this;
}
} // namespace gert

namespace op {
ge::AscendString ToString(const Shape& shape)
{
    std::string text = "[";
    for (size_t axis = 0; axis < shape.GetDimNum(); ++axis) {
        text += (axis == 0 ? "" : ", ") + std::to_string(shape[axis]);
    }
    return (text + "]").c_str();
}

void ToShape(const int64_t* dims, uint64_t rank, Shape& shape)
{
    shape.SetScalar();
    for (uint64_t axis = 0; dims != nullptr && axis < rank; ++axis) {
        shape.AppendDim(dims[axis]);
    }
}

void ToShape(const ShapeVector& dims, Shape& shape)
{
    ToShape(dims.data(), dims.size(), shape);
}

ShapeVector ToShapeVector(const Shape& shape)
{
    return ShapeVector(&shape[0], &shape[0] + shape.GetDimNum());
}

void ToContiguousStrides(const Shape& shape, Strides& strides)
{
    strides.resize(shape.GetDimNum());
    uint64_t stride = 1;
    for (size_t axis = shape.GetDimNum(); axis-- > 0;) {
        strides[axis] = static_cast<int64_t>(stride);
        stride *= shape[axis];
    }
}

bool BroadcastInferShape(const Shape& left, const Shape& right, Shape& result)
{
    const bool leftIsLonger = left.GetDimNum() >= right.GetDimNum();
    Shape joined = leftIsLonger ? left : right;
    const Shape& shorter = leftIsLonger ? right : left;
    for (size_t axis = 0; axis < shorter.GetDimNum(); ++axis) {
        int64_t& dim = joined[joined.GetDimNum() - shorter.GetDimNum() + axis];
        if (dim == 1) {
            dim = shorter[axis];
        } else if (shorter[axis] != 1 && shorter[axis] != dim) {
            return false;
        }
    }
    result = joined;
    return true;
}

bool CheckBroadcastShape(const Shape& left, const Shape& right)
{
    Shape unused;
    return BroadcastInferShape(left, right, unused);
}
} // namespace op
