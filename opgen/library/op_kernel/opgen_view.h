// The index map: which element of a buffer each element of a view is, as an offset and strides.

#ifndef OPGEN_VIEW_H
#define OPGEN_VIEW_H

#include "opgen_view_shapes.h"

namespace opgen {

using opcall::Shape;

// A list of like tensors is taken for one buffer, in which the members lie this many elements apart.
constexpr int64_t MEMBER_STRIDE = int64_t{1} << 48;

// An axis, or after a reshape perhaps a part of one. Its size is 2 at least.
struct Factor {
    int64_t size;
    int64_t stride; // in elements, of either sign
};

// An axis along which a tensor of indices chooses.
struct IndexedAxis {
    int64_t size;
    int64_t stride;
};

constexpr uint32_t MAX_INDICES = 8;

// From the outermost.
struct Factors {
    OPGEN_INLINE const Factor& operator[](uint32_t at) const
    {
        return items[at];
    }

    // Merges it with the last one, if the strides allow that and the last one is not before `first`.
    OPGEN_INLINE void Append(const Factor& inner, uint32_t first)
    {
        if (inner.size == 1) {
            return;
        }
        if (count > first && items[count - 1].stride == inner.size * inner.stride) {
            items[count - 1] = Factor{items[count - 1].size * inner.size, inner.stride};
        } else if (count < opcall::kMaxViewRank) {
            items[count++] = inner;
        } else {
            areTooMany = true;
        }
    }

    Factor items[opcall::kMaxViewRank];
    uint32_t count = 0;
    bool areTooMany = false;
};

// A bad argument leaves it invalid, and so does a step that strides cannot express, such as some reshapes of a
// transposed view. It may stand for several pieces that differ only in their offsets.
class View {
public:
    OPGEN_INLINE explicit View(const Shape& dims) : shape(dims), isValid(IsViewShape(dims))
    {
        int64_t stride = opcall::ElementCount(dims);
        for (size_t axis = 0; isValid && stride != 0 && axis < dims.size(); ++axis) {
            stride /= dims[axis];
            factors.Append(Factor{dims[axis], stride}, factors.count);
        }
    }

    // Of a list, whose members are its pieces.
    OPGEN_INLINE View(const Shape& dims, int64_t members) : View(dims)
    {
        pieces = members;
        pieceStride = MEMBER_STRIDE;
    }

    // A first step, for a buffer that reaches from a strided tensor's lowest element to its highest. With no strides,
    // the tensor is contiguous.
    OPGEN_INLINE View& LaidOut(const Shape& strides)
    {
        if (strides.empty() || !Require(strides.size() == shape.size())) {
            return *this;
        }
        Factors result;
        for (size_t axis = 0; axis < shape.size(); ++axis) {
            result.Append(Factor{shape[axis], strides[axis]}, result.count);
            offset -= strides[axis] < 0 ? (shape[axis] - 1) * strides[axis] : 0;
        }
        return Become(shape, result);
    }

    OPGEN_INLINE bool HasElements() const
    {
        return isValid && opcall::ElementCount(shape) != 0;
    }

    // Of the axis's innermost factor; 0 if it has none.
    OPGEN_INLINE int64_t Stride(size_t axis) const
    {
        return HasElements() && shape[axis] > 1 ? factors[FirstFactor(axis + 1) - 1].stride : 0;
    }

    OPGEN_INLINE View& Reshape(const Shape& dims)
    {
        Require(IsViewShape(dims) && opcall::ElementCount(dims) == opcall::ElementCount(shape));
        Factors merged;
        Copy(merged, 0, factors.count);
        Factors result;
        uint32_t next = 0;
        for (size_t axis = 0; HasElements() && axis < dims.size(); ++axis) {
            for (int64_t left = dims[axis]; isValid && left > 1;) {
                Factor& outer = merged.items[next];
                const int64_t taken = left < outer.size ? left : outer.size;
                Require(left % taken == 0 && outer.size % taken == 0);
                left /= taken;
                outer.size /= taken;
                result.Append(Factor{taken, outer.stride * outer.size}, result.count);
                next += outer.size == 1 ? 1 : 0;
            }
        }
        return Become(dims, result);
    }

    // It may also drop leading axes of size 1.
    OPGEN_INLINE View& Broadcast(const Shape& dims)
    {
        Require(IsViewShape(dims));
        const int64_t added = opcall::Length(dims) - opcall::Length(shape);
        Factors result;
        for (int64_t axis = added < 0 ? added : 0; isValid && axis < opcall::Length(dims); ++axis) {
            const int64_t size = axis < added ? 1 : shape[axis - added];
            const int64_t wanted = axis < 0 ? 1 : dims[axis];
            if (size == 1) {
                result.Append(Factor{wanted, 0}, result.count);
            } else if (Require(size == wanted)) {
                CopyAxis(result, axis - added);
            }
        }
        return Become(dims, result);
    }

    OPGEN_INLINE View& Transpose(const Shape& order)
    {
        const Shape dims = opcall::Transposed(shape, order);
        Require(opcall::IsShape(dims));
        Factors result;
        for (size_t axis = 0; isValid && axis < order.size(); ++axis) {
            CopyAxis(result, Checked(order[axis]));
        }
        return Become(dims, result);
    }

    // As Python slices.
    OPGEN_INLINE View& Slice(int64_t listed, int64_t start, int64_t stop, int64_t step)
    {
        const int64_t axis = Checked(listed);
        if (!Require(step != 0)) {
            return *this;
        }
        const opcall::Stretch stretch(shape[axis], start, stop, step);
        Factors result;
        if (HasElements() && stretch.count > 0) {
            CopyAxes(result, 0, axis);
            SliceAxis(result, axis, stretch.first, stretch.count, stretch.count == 1 ? 1 : step);
            CopyAxes(result, axis + 1, shape.size());
        }
        shape[axis] = stretch.count;
        return Become(shape, result);
    }

    OPGEN_INLINE View& Slice(const Shape& axes, const Shape& begins, const Shape& ends, const Shape& steps)
    {
        Require(opcall::IsShape(opcall::StridedShape(shape, axes, begins, ends, steps)));
        for (size_t at = 0; isValid && at < axes.size(); ++at) {
            Slice(axes[at], begins[at], ends[at], steps[at]);
        }
        return *this;
    }

    // All windows along an axis. The elements of each lie along a new last axis, which has the same stride.
    OPGEN_INLINE View& Window(int64_t listed, int64_t size)
    {
        const Shape dims = opcall::Windowed(shape, listed, size);
        const int64_t axis = Checked(listed);
        Factors result;
        if (Require(IsViewShape(dims)) && HasElements()) {
            Require(FirstFactor(axis + 1) - FirstFactor(axis) <= 1);
            CopyAxes(result, 0, axis);
            result.Append(Factor{dims[axis], Stride(axis)}, result.count);
            CopyAxes(result, axis + 1, shape.size());
            result.Append(Factor{size, Stride(axis)}, result.count);
        }
        return Become(dims, result);
    }

    // One of the equal pieces of an axis.
    OPGEN_INLINE View& Piece(int64_t listed, int64_t count, int64_t index)
    {
        const int64_t axis = Checked(listed);
        if (!isValid || !Require(index >= 0 && index < count && shape[axis] % count == 0)) {
            return *this;
        }
        const int64_t size = shape[axis] / count;
        return Slice(axis, index * size, (index + 1) * size, 1);
    }

    // All of them. Later steps apply to each.
    OPGEN_INLINE View& Pieces(int64_t listed, int64_t count)
    {
        const int64_t axis = Checked(listed);
        if (!isValid || !Require(count > 0 && pieces == 1)) {
            return *this;
        }
        pieces = count;
        pieceStride = 0;
        if (HasElements() && count > 1 && shape[axis] > 1) {
            const Factor& outer = factors[FirstFactor(axis)];
            Require(outer.size % count == 0);
            pieceStride = outer.size / count * outer.stride;
        }
        return Piece(axis, count, 0);
    }

    // Concatenates the pieces.
    OPGEN_INLINE View& Join(int64_t listed)
    {
        const int64_t axis = Checked(listed);
        if (!isValid) {
            return *this;
        }
        Factors result;
        if (HasElements()) {
            CopyAxes(result, 0, axis);
            const uint32_t first = result.count;
            result.Append(Factor{pieces, pieceStride}, first);
            for (uint32_t at = FirstFactor(axis); at < FirstFactor(axis + 1); ++at) {
                result.Append(factors[at], first);
            }
            CopyAxes(result, axis + 1, shape.size());
        }
        shape[axis] *= pieces;
        pieces = 1;
        pieceStride = 0;
        return Become(shape, result);
    }

    // Each of these axes gets size 1, and stands at its first element. What an index adds to that is in `indexed`.
    // If one is empty, the view may then have elements, but no index is in range.
    OPGEN_INLINE View& Indexed(const Shape& axes)
    {
        Require(indices == 0 && axes.size() <= MAX_INDICES && opcall::IsShape(opcall::Marked(shape, axes)));
        const bool hadElements = HasElements();
        for (; isValid && indices < axes.size(); ++indices) {
            const int64_t axis = Checked(axes[indices]);
            indexed[indices] = IndexedAxis{shape[axis], Stride(axis)};
            if (hadElements) {
                Require(FirstFactor(axis + 1) - FirstFactor(axis) <= 1);
                Slice(axis, 0, 1, 1);
            }
        }
        if (isValid && !hadElements) {
            Shape dims = shape;
            for (size_t at = 0; at < axes.size(); ++at) {
                dims[Checked(axes[at])] = 1;
            }
            shape = Shape();
            Broadcast(dims);
        }
        return *this;
    }

    Shape shape;
    Factors factors; // of each axis in turn; an empty view has none
    int64_t offset = 0;
    int64_t pieces = 1;
    int64_t pieceStride = 0;
    IndexedAxis indexed[MAX_INDICES];
    uint32_t indices = 0;
    bool isValid;

private:
    OPGEN_INLINE static bool IsViewShape(const Shape& dims)
    {
        return dims.size() <= opcall::kMaxViewRank && !opcall::AnyNegative(dims);
    }

    OPGEN_INLINE bool Require(bool condition)
    {
        return isValid = isValid && condition;
    }

    OPGEN_INLINE int64_t Checked(int64_t listed)
    {
        const int64_t axis = opcall::Axis(listed, opcall::Length(shape));
        Require(axis >= 0);
        return axis;
    }

    OPGEN_INLINE View& Become(const Shape& dims, const Factors& result)
    {
        shape = dims;
        factors.count = 0;
        if (HasElements() && Require(!result.areTooMany)) {
            for (; factors.count < result.count; ++factors.count) {
                factors.items[factors.count] = result[factors.count];
            }
        }
        return *this;
    }

    OPGEN_INLINE uint32_t FirstFactor(size_t axis) const
    {
        int64_t before = 1;
        for (size_t outer = 0; outer < axis; ++outer) {
            before *= shape[outer];
        }
        uint32_t at = 0;
        for (int64_t covered = 1; at < factors.count && covered < before; ++at) {
            covered *= factors[at].size;
        }
        return at;
    }

    // As one axis.
    OPGEN_INLINE void Copy(Factors& result, uint32_t first, uint32_t end) const
    {
        const uint32_t start = result.count;
        for (uint32_t at = first; at < end; ++at) {
            result.Append(factors[at], start);
        }
    }

    OPGEN_INLINE void CopyAxes(Factors& result, size_t first, size_t end) const
    {
        for (uint32_t at = FirstFactor(first), last = FirstFactor(end); at < last; ++at) {
            result.Append(factors[at], result.count);
        }
    }

    OPGEN_INLINE void CopyAxis(Factors& result, size_t axis) const
    {
        CopyAxes(result, axis, axis + 1);
    }

    // Goes inwards through the factors. The positions must share an index of each, take whole steps of it, or fill them.
    OPGEN_INLINE void SliceAxis(Factors& result, size_t axis, int64_t first, int64_t count, int64_t step)
    {
        const uint32_t start = result.count;
        int64_t inner = shape[axis];
        for (uint32_t at = FirstFactor(axis); inner > 1; ++at) {
            const int64_t stride = factors[at].stride;
            const int64_t last = first + (count - 1) * step;
            inner /= factors[at].size;
            offset += first / inner * stride;
            if (first / inner != last / inner && step % inner == 0) {
                result.Append(Factor{count, step / inner * stride}, start);
                count = 1;
            } else if (first / inner != last / inner) {
                if (!Require((step == 1 || step == -1) && (step > 0 ? first : last) % inner == 0 &&
                             count % inner == 0)) {
                    return;
                }
                result.Append(Factor{count / inner, step * stride}, start);
                count = inner;
            }
            first %= inner;
        }
    }
};

} // namespace opgen

#endif // OPGEN_VIEW_H
