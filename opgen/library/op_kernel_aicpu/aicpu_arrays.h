// Intermediate tensors, and the reductions and views between them. Each function is given the shape of its result,
// which the call's checks have found to be valid, and returns false if memory runs out.
#ifndef OPGEN_AICPU_ARRAYS_H
#define OPGEN_AICPU_ARRAYS_H

#include <algorithm>
#include <cmath>
#include <limits>
#include <memory>
#include <new>

#include "../op_host/host_views.h"
#include "cpu_kernel.h"

namespace aicpu {
namespace opgen {

using opcall::Shape;

// It answers to the names of a Tensor's methods, so that an elementwise loop can take either.
template <typename T>
class Array {
public:
    bool Allocate(const Shape& shape)
    {
        owned_.reset(new (std::nothrow) T[opcall::ElementCount(shape)]);
        return Borrow(owned_.get(), shape) && owned_ != nullptr;
    }

    bool Borrow(void* data, const Shape& shape)
    {
        data_ = static_cast<T*>(data);
        shape_ = shape;
        return data != nullptr || NumElements() == 0;
    }

    template <typename Target>
    bool CopyTo(const Target* tensor) const
    {
        if (tensor == nullptr) {
            return false;
        }
        const bool fits =
            tensor->NumElements() == NumElements() && (tensor->GetData() != nullptr || NumElements() == 0);
        std::copy_n(data_, fits ? NumElements() : 0, static_cast<T*>(tensor->GetData()));
        return fits;
    }

    T* GetData() const
    {
        return data_;
    }

    int64_t NumElements() const
    {
        return opcall::ElementCount(shape_);
    }

    const Array* GetTensorShape() const
    {
        return this;
    }

    const Shape& GetDimSizes() const
    {
        return shape_;
    }

private:
    std::unique_ptr<T[]> owned_;
    T* data_ = nullptr;
    Shape shape_;
};

inline Shape StridesOf(const Shape& shape)
{
    Shape strides(shape.size(), 1);
    for (size_t axis = shape.size(); axis > 1; --axis) {
        strides[axis - 2] = strides[axis - 1] * shape[axis - 1];
    }
    return strides;
}

template <typename T>
bool CopyStrided(Array<T>& result, const Shape& shape, const Array<T>& source, int64_t offset, const Shape& strides)
{
    if (!result.Allocate(shape)) {
        return false;
    }
    Shape index(shape.size(), 0);
    for (T *element = result.GetData(), *end = element + result.NumElements(); element != end; ++element) {
        *element = source.GetData()[offset];
        for (size_t axis = shape.size(); axis-- > 0; index[axis] = 0) {
            offset += strides[axis];
            if (++index[axis] < shape[axis]) {
                break;
            }
            offset -= shape[axis] * strides[axis];
        }
    }
    return true;
}

template <typename T>
bool Slice(Array<T>& result, const Shape& shape, const Array<T>& source, int64_t axis, int64_t start, int64_t stop,
           int64_t step)
{
    axis = opcall::Axis(axis, opcall::Length(shape));
    Shape strides = StridesOf(source.GetDimSizes());
    const int64_t offset = opcall::Stretch(source.GetDimSizes()[axis], start, stop, step).first * strides[axis];
    strides[axis] *= shape[axis] > 1 ? step : 0;
    return CopyStrided(result, shape, source, offset, strides);
}

template <typename T>
bool Strided(Array<T>& result, const Shape& shape, const Array<T>& source, const Shape& axes, const Shape& begins,
             const Shape& ends, const Shape& steps)
{
    Shape strides = StridesOf(source.GetDimSizes());
    int64_t offset = 0;
    for (size_t i = 0; i < axes.size() && !shape.empty(); ++i) {
        const int64_t axis = opcall::Axis(axes[i], opcall::Length(shape));
        offset += opcall::Stretch(source.GetDimSizes()[axis], begins[i], ends[i], steps[i]).first * strides[axis];
        strides[axis] *= shape[axis] > 1 ? steps[i] : 0;
    }
    return CopyStrided(result, shape, source, offset, strides);
}

template <typename T>
bool Split(Array<T>& result, const Shape& shape, const Array<T>& source, int64_t axis, int64_t index)
{
    const int64_t size = opcall::Item(shape, axis);
    return Slice(result, shape, source, axis, index * size, (index + 1) * size, 1);
}

template <typename T>
bool Reshape(Array<T>& result, const Shape& shape, const Array<T>& source)
{
    return result.Borrow(source.GetData(), shape);
}

template <typename T>
bool Transpose(Array<T>& result, const Shape& shape, const Array<T>& source, const Shape& axes)
{
    const Shape strides = opcall::Transposed(StridesOf(source.GetDimSizes()), axes);
    return std::is_sorted(strides.rbegin(), strides.rend()) ? Reshape(result, shape, source)
                                                            : CopyStrided(result, shape, source, 0, strides);
}

template <typename T, typename... Pieces>
bool Concatenate(Array<T>& result, const Shape& shape, int64_t axis, const Pieces&... pieces)
{
    if (!result.Allocate(shape)) {
        return false;
    }
    const int64_t outer = opcall::ElementCount(opcall::Part(shape, 0, axis, 1));
    T* next = result.GetData();
    for (int64_t index = 0; index < outer; ++index) {
        for (const Array<T>* piece : {&pieces...}) {
            const int64_t length = piece->NumElements() / outer;
            next = std::copy_n(piece->GetData() + index * length, length, next);
        }
    }
    return true;
}

// Copies a piece into a concatenation, `filled` elements along the axis. Returns its own size along the axis.
template <typename T>
int64_t Insert(const Array<T>& result, const Array<T>& piece, int64_t axis, int64_t filled)
{
    const Shape& shape = result.GetDimSizes();
    axis = opcall::Axis(axis, opcall::Length(shape));
    const int64_t inner = StridesOf(shape)[axis];
    const int64_t length = piece.GetDimSizes()[axis] * inner;
    for (int64_t index = 0; index * length < piece.NumElements(); ++index) {
        std::copy_n(piece.GetData() + index * length, length,
                    result.GetData() + (index * shape[axis] + filled) * inner);
    }
    return piece.GetDimSizes()[axis];
}

namespace fold {

// Integers wrap.
template <typename T>
using Arithmetic = typename std::conditional<std::numeric_limits<T>::is_integer, uint64_t, T>::type;

template <typename T, typename Combine>
T Pairwise(const T* row, int64_t length, T identity, Combine combine)
{
    constexpr int64_t kInOrder = 8;
    if (length > kInOrder) {
        const int64_t half = length / 2;
        return combine(Pairwise(row, half, identity, combine), Pairwise(row + half, length - half, identity, combine));
    }
    for (int64_t i = 0; i < length; ++i) {
        identity = combine(identity, row[i]);
    }
    return identity;
}

template <typename T>
T Sum(const T* row, int64_t length)
{
    return Pairwise(row, length, T(0), [](Arithmetic<T> a, Arithmetic<T> b) { return static_cast<T>(a + b); });
}

template <typename T>
T Prod(const T* row, int64_t length)
{
    return Pairwise(row, length, T(1), [](Arithmetic<T> a, Arithmetic<T> b) { return static_cast<T>(a * b); });
}

// The sum's rounding must not take it outside the row's elements, or a constant row would not have its own mean.
template <typename T>
T Mean(const T* row, int64_t length)
{
    const T mean = Sum(row, length) / static_cast<T>(length);
    if (!std::isfinite(mean)) {
        return mean;
    }
    const auto extremes = std::minmax_element(row, row + length);
    return std::min(std::max(mean, *extremes.first), *extremes.second);
}

template <typename T>
T Any(const T* row, int64_t length)
{
    return std::find(row, row + length, true) != row + length;
}

template <typename T>
T All(const T* row, int64_t length)
{
    return std::find(row, row + length, false) == row + length;
}

// The first NaN, or else the first of the greatest or least elements.
template <bool kGreatest, typename T>
int64_t FirstExtreme(const T* row, int64_t length)
{
    int64_t best = 0;
    for (int64_t i = 1; i < length && row[best] == row[best]; ++i) {
        best = (kGreatest ? row[i] <= row[best] : row[i] >= row[best]) ? best : i;
    }
    return best;
}

template <typename T>
int64_t Argmax(const T* row, int64_t length)
{
    return FirstExtreme<true>(row, length);
}

template <typename T>
int64_t Argmin(const T* row, int64_t length)
{
    return FirstExtreme<false>(row, length);
}

// An empty row gives an infinity. Integers have none, but then no element of an output depends on the result.
template <typename T>
T Max(const T* row, int64_t length)
{
    return length == 0 ? -std::numeric_limits<T>::infinity() : row[Argmax(row, length)];
}

template <typename T>
T Min(const T* row, int64_t length)
{
    return length == 0 ? std::numeric_limits<T>::infinity() : row[Argmin(row, length)];
}

} // namespace fold

template <typename Result, typename T>
bool Reduce(Array<Result>& result, const Shape& shape, const Array<T>& source, const Shape& axes,
            Result (*fold)(const T*, int64_t))
{
    const Shape marks = opcall::Marked(source.GetDimSizes(), axes);
    Shape order = opcall::Range(0, opcall::Length(marks), 1);
    std::stable_partition(order.begin(), order.end(), [&](int64_t axis) { return marks[axis] == 0; });
    Array<T> rows;
    if (!Transpose(rows, opcall::Transposed(source.GetDimSizes(), order), source, order) || !result.Allocate(shape)) {
        return false;
    }
    for (int64_t row = 0, count = result.NumElements(); row < count; ++row) {
        const int64_t length = rows.NumElements() / count;
        result.GetData()[row] = fold(rows.GetData() + row * length, length);
    }
    return true;
}

} // namespace opgen
} // namespace aicpu

#endif // OPGEN_AICPU_ARRAYS_H
