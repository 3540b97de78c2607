// Views of tensors as strides, and the space over which they all lie.

#ifndef OPGEN_ROWS_VIEWS_H
#define OPGEN_ROWS_VIEWS_H

#include <vector>

#include "host_views.h"

namespace opgen {
namespace {

using opcall::Shape;

// After a reshape, one axis may be several of these, the outermost first.
struct Factor {
    int64_t size;
    int64_t stride;

    bool operator==(const Factor& other) const
    {
        return size == other.size && stride == other.stride;
    }
};

using Factors = std::vector<Factor>;

// A step that strides cannot express, such as some reshapes of a transposed view, leaves it invalid.
struct View {
    explicit View(const Shape& dims) : shape{opcall::ElementCount(dims)}, axes(1)
    {
        Append(axes[0], Factor{shape[0], 1});
        Reshape(dims);
    }

    bool HasElements() const
    {
        return isValid && opcall::ElementCount(shape) != 0;
    }

    View& Reshape(const Shape& dims)
    {
        isValid = isValid && opcall::IsShape(dims) && opcall::ElementCount(dims) == opcall::ElementCount(shape);
        Factors all;
        for (const Factors& axis : axes) {
            for (const Factor& factor : axis) {
                Append(all, factor);
            }
        }
        shape = dims;
        axes.assign(dims.size(), Factors());
        for (size_t axis = 0; HasElements() && axis < dims.size(); ++axis) {
            for (int64_t left = dims[axis]; isValid && left > 1;) {
                Factor& next = all.front();
                const int64_t taken = left < next.size ? left : next.size;
                isValid = left % taken == 0 && next.size % taken == 0;
                left /= taken;
                next.size /= taken;
                Append(axes[axis], Factor{taken, next.stride * next.size});
                all.erase(all.begin(), all.begin() + (next.size == 1 ? 1 : 0));
            }
        }
        return *this;
    }

    View& Broadcast(const Shape& dims)
    {
        for (; shape.size() > dims.size(); axes.erase(axes.begin())) {
            isValid = isValid && shape.front() == 1;
            shape.erase(shape.begin());
        }
        axes.insert(axes.begin(), dims.size() - shape.size(), Factors());
        shape.insert(shape.begin(), dims.size() - shape.size(), 1);
        for (size_t axis = 0; axis < dims.size(); ++axis) {
            if (shape[axis] != dims[axis]) {
                isValid = isValid && shape[axis] == 1;
                axes[axis] = {Factor{dims[axis], 0}};
            }
        }
        shape = dims;
        return *this;
    }

    View& Slice(int64_t listed, int64_t start, int64_t stop, int64_t step)
    {
        const int64_t axis = Checked(listed);
        if (isValid) {
            const opcall::Stretch stretch(shape[axis], start, stop, step);
            if (stretch.count != shape[axis]) {
                const int64_t stride = StrideOf(axis);
                offset += stretch.first * stride;
                axes[axis] = stretch.count > 1 ? Factors{Factor{stretch.count, stride * step}} : Factors();
                shape[axis] = stretch.count;
            }
        }
        return *this;
    }

    View& Transpose(const Shape& order)
    {
        const View before = *this;
        isValid = isValid && opcall::IsShape(opcall::Transposed(shape, order));
        for (size_t axis = 0; isValid && axis < order.size(); ++axis) {
            shape[axis] = before.shape[Checked(order[axis])];
            axes[axis] = before.axes[Checked(order[axis])];
        }
        return *this;
    }

    // All of the equal pieces of an axis, which follow one another or take turns.
    View& Pieces(int64_t listed, int64_t count, bool interleave)
    {
        int64_t axis = Checked(listed);
        if (isValid) {
            Shape dims = shape;
            dims[axis] /= count;
            axis += interleave ? 1 : 0;
            dims.insert(dims.begin() + axis, count);
            Reshape(dims);
            pieces = count;
            pieceStride = StrideOf(axis);
            shape.erase(shape.begin() + axis);
            axes.erase(axes.begin() + axis);
        }
        return *this;
    }

    View& Piece(int64_t listed, int64_t count, bool interleave, int64_t index)
    {
        const View before = *this;
        offset += index * Pieces(listed, count, interleave).pieceStride;
        pieces = before.pieces;
        pieceStride = before.pieceStride;
        return *this;
    }

    // Gives a result the shape of the space, or of its rows, if it has as many elements.
    View& Fit(const Shape& space, const Shape& rows)
    {
        const int64_t elements = opcall::ElementCount(shape);
        return elements == opcall::ElementCount(space)  ? Reshape(space)
               : elements == opcall::ElementCount(rows) ? Reshape(rows)
                                                        : *this;
    }

    Shape shape;
    std::vector<Factors> axes;
    int64_t offset = 0;
    int64_t pieces = 1;
    int64_t pieceStride = 0;
    bool isValid = true;

private:
    static void Append(Factors& factors, const Factor& inner)
    {
        if (!factors.empty() && factors.back().stride == inner.size * inner.stride) {
            factors.back() = Factor{factors.back().size * inner.size, inner.stride};
        } else if (inner.size != 1) {
            factors.push_back(inner);
        }
    }

    int64_t Checked(int64_t listed)
    {
        const int64_t axis = opcall::Axis(listed, opcall::Length(shape));
        isValid = isValid && axis >= 0;
        return axis;
    }

    int64_t StrideOf(int64_t axis)
    {
        isValid = isValid && (!HasElements() || axes[axis].size() <= 1);
        return axes[axis].empty() ? 0 : axes[axis][0].stride;
    }
};

// An axis along which every view has one stride.
struct Axis {
    uint64_t size;
    std::vector<uint64_t> strides; // for each view
};

// The shape that the reductions see, or else that of the outputs.
class Space {
public:
    void Reduce(const Shape& shape, const Shape& axes)
    {
        const Shape marks = opcall::Marked(shape, axes);
        const Shape rows = opcall::Reduced(shape, axes, true);
        Require(!isSet_ || (shape == shape_ && rows == rows_),
                "the reductions are not all over the same axes of one shape");
        Require(opcall::IsShape(rows), "a reduction has a bad axis");
        shape_ = shape;
        marks_ = marks;
        rows_ = rows;
        isSet_ = true;
    }

    // For a call without reductions.
    void Default(const View& output)
    {
        if (!isSet_) {
            Reduce(output.shape, Shape());
        }
    }

    View Fit(View view) const
    {
        return view.Fit(shape_, rows_);
    }

    // The kernel takes a value to lie over the space as an array of the shape `assumed` would.
    void Confirm(View view, const Shape& assumed)
    {
        const View wanted = View(assumed).Broadcast(shape_);
        view.Broadcast(shape_);
        Require(IsEmpty() || (view.isValid && wanted.isValid && view.axes == wanted.axes),
                "a reduction's result meets other rows than its own; give it keepdims=True");
    }

    void Require(bool condition, const char* otherwise)
    {
        error_ = error_ == nullptr && !condition ? otherwise : error_;
    }

    const char* Error() const
    {
        return error_;
    }

    bool IsEmpty() const
    {
        return opcall::ElementCount(shape_) == 0;
    }

    int64_t RowCount() const
    {
        return opcall::ElementCount(rows_);
    }

    int64_t RowLength() const
    {
        return RowCount() == 0 ? 0 : opcall::ElementCount(shape_) / RowCount();
    }

    // Rows of no length are still taken as one lane each, for the outputs that have an element for each row.
    bool Reaches(View view) const
    {
        return !IsEmpty() || (view.HasElements() && view.Broadcast(rows_).HasElements());
    }

    // The fewest axes that give each view one stride: the reduced ones, or the kept ones. There is always one.
    std::vector<Axis> Axes(std::vector<View> views, bool reduced)
    {
        const Shape& shape = IsEmpty() ? rows_ : shape_;
        std::vector<Axis> found;
        for (View& view : views) {
            Require(view.Broadcast(shape).isValid, "a view cannot be laid over the rows with strides");
        }
        for (size_t axis = 0; error_ == nullptr && axis < shape.size(); ++axis) {
            for (int64_t left = (marks_[axis] != 0) == reduced ? shape[axis] : 1; error_ == nullptr && left > 1;) {
                int64_t size = left;
                for (const View& view : views) {
                    size = CommonDivisor(size, view.axes[axis].front().size);
                }
                Require(size > 1, "two views cut one axis in ways that do not nest");
                left /= size;
                Append(found, TakeOutermost(views, axis, size));
            }
        }
        return found.empty() ? std::vector<Axis>{Axis{1, std::vector<uint64_t>(views.size())}} : found;
    }

private:
    static int64_t CommonDivisor(int64_t a, int64_t b)
    {
        return b == 0 ? a : CommonDivisor(b, a % b);
    }

    static Axis TakeOutermost(std::vector<View>& views, size_t axis, int64_t size)
    {
        Axis taken{static_cast<uint64_t>(size), {}};
        for (View& view : views) {
            Factors& factors = view.axes[axis];
            factors.front().size /= size;
            taken.strides.push_back(static_cast<uint64_t>(factors.front().stride * factors.front().size));
            factors.erase(factors.begin(), factors.begin() + (factors.front().size == 1 ? 1 : 0));
        }
        return taken;
    }

    static void Append(std::vector<Axis>& axes, Axis inner)
    {
        bool merges = !axes.empty();
        for (size_t view = 0; merges && view < inner.strides.size(); ++view) {
            merges = axes.back().strides[view] == inner.size * inner.strides[view];
        }
        if (merges) {
            inner.size *= axes.back().size;
            axes.pop_back();
        }
        axes.push_back(inner);
    }

    Shape shape_;
    Shape marks_;
    Shape rows_; // with 1 for each reduced axis
    bool isSet_ = false;
    const char* error_ = nullptr;
};

} // namespace
} // namespace opgen

#endif // OPGEN_ROWS_VIEWS_H
