// The domain of a stage, and the axes of it along which every view has one stride.

#ifndef OPGEN_SPACE_H
#define OPGEN_SPACE_H

#include "opgen_tiling_basics.h"
#include "opgen_view.h"

namespace opgen {

constexpr uint32_t MAX_AXES = opcall::kMaxViewRank + 1; // with one of size 1, if none is kept or none is reduced

// A shape, of which some axes may be reduced. A row is all the elements that differ only along those.
class Space {
public:
    OPGEN_INLINE explicit Space(const Shape& shape, const Shape& axes = Shape()) : shape_(shape)
    {
        const Shape marks = opcall::Marked(shape, axes);
        isValid_ = shape.size() <= opcall::kMaxViewRank && !opcall::AnyNegative(shape) && opcall::IsShape(marks);
        rowCount_ = rowLength_ = isValid_ ? 1 : 0;
        for (size_t axis = 0; isValid_ && axis < shape.size(); ++axis) {
            reduced_ |= marks[axis] != 0 && shape[axis] != 1 ? 1U << axis : 0;
            (marks[axis] != 0 ? rowLength_ : rowCount_) *= static_cast<uint64_t>(shape[axis]);
        }
    }

    OPGEN_INLINE bool IsValid() const
    {
        return isValid_;
    }

    OPGEN_INLINE bool IsEmpty() const
    {
        return RowCount() == 0 || RowLength() == 0;
    }

    OPGEN_INLINE int64_t RowCount() const
    {
        return static_cast<int64_t>(rowCount_);
    }

    OPGEN_INLINE int64_t RowLength() const
    {
        return static_cast<int64_t>(rowLength_);
    }

    OPGEN_INLINE bool IsReduced(size_t axis) const
    {
        return (reduced_ >> axis & 1) != 0;
    }

    // Whether the elements of a row lie further apart than those of neighbouring rows.
    OPGEN_INLINE bool KeepsLastAxis() const
    {
        size_t end = shape_.size();
        while (end > 0 && shape_[end - 1] == 1) {
            --end;
        }
        return end > 0 && !IsReduced(end - 1);
    }

    // What views are broadcast to. Rows of no length are still taken as one lane each, for the outputs that have an
    // element for each row.
    OPGEN_INLINE Shape Lanes() const
    {
        return IsEmpty() ? Rows() : shape_;
    }

    OPGEN_INLINE bool Reaches(const View& view) const
    {
        return !IsEmpty() || (view.HasElements() && View(view).Broadcast(Rows()).HasElements());
    }

private:
    OPGEN_INLINE Shape Rows() const
    {
        Shape rows = shape_;
        for (size_t axis = 0; isValid_ && axis < rows.size(); ++axis) {
            rows[axis] = IsReduced(axis) ? 1 : rows[axis];
        }
        return rows;
    }

    Shape shape_;
    uint64_t rowCount_ = 0;
    uint64_t rowLength_ = 0;
    uint32_t reduced_ = 0; // a bit for each axis, but those of size 1
    bool isValid_ = true;
};

struct Strides {
    int64_t along[MAX_AXES];
};

// Each view that is added may split axes. `Arrange` then merges all that it can.
class Axes {
public:
    // `strides` has room for each view.
    OPGEN_INLINE explicit Axes(Strides* strides) : strides_(strides) {}

    // False if strides cannot lay it over the space beside the earlier ones.
    OPGEN_INLINE bool Add(const Space& space, View view)
    {
        Begin(space);
        Strides& own = strides_[views_++] = Strides();
        if (!view.Broadcast(space.Lanes()).isValid) {
            return false;
        }
        uint32_t axis = count;
        for (uint32_t at = view.factors.count; at-- > 0;) {
            for (Factor left = view.factors[at]; left.size > 1;) {
                const uint64_t size = static_cast<uint64_t>(left.size);
                if (size % sizes[--axis] != 0) {
                    if (sizes[axis] % size != 0 || count == opcall::kMaxViewRank) {
                        return false;
                    }
                    Split(axis++, size);
                }
                own.along[axis] = left.stride;
                left = Factor{left.size / Size(axis), left.stride * Size(axis)};
            }
        }
        return true;
    }

    // Puts the kept axes first, and leaves the fewest of each kind, but one at least.
    OPGEN_INLINE void Arrange(const Space& space)
    {
        Begin(space);
        for (uint32_t axis = 0; axis < count; ++axis) {
            if (!isReduced_[axis]) {
                Move(axis, kept++);
            }
        }
        for (uint32_t axis = count; axis-- > 1;) {
            if (axis != kept && Follows(axis)) {
                sizes[axis] *= sizes[axis - 1];
                kept -= axis < kept ? 1 : 0;
                Move(axis - 1, --count);
            }
        }
        if (kept == 0) {
            AddUnit();
            Move(count - 1, kept++);
        }
        if (kept == count) {
            AddUnit();
        }
    }

    // The axes between make way.
    OPGEN_INLINE void Move(uint32_t from, uint32_t to)
    {
        for (; from != to; from = from < to ? from + 1 : from - 1) {
            const uint32_t next = from < to ? from + 1 : from - 1;
            Swap(sizes[from], sizes[next]);
            Swap(isReduced_[from], isReduced_[next]);
            for (uint32_t view = 0; view < views_; ++view) {
                Swap(strides_[view].along[from], strides_[view].along[next]);
            }
        }
    }

    OPGEN_INLINE int64_t Stride(uint32_t view, uint32_t axis) const
    {
        return strides_[view].along[axis];
    }

    OPGEN_INLINE const Strides& Of(uint32_t view) const
    {
        return strides_[view];
    }

    uint64_t sizes[MAX_AXES];
    uint32_t count = 0;
    uint32_t kept = 0;

private:
    template <typename T>
    OPGEN_INLINE static void Swap(T& a, T& b)
    {
        const T first = a;
        a = b;
        b = first;
    }

    OPGEN_INLINE int64_t Size(uint32_t axis) const
    {
        return static_cast<int64_t>(sizes[axis]);
    }

    // With the axes of the space, unless a view has done so.
    OPGEN_INLINE void Begin(const Space& space)
    {
        const Shape lanes = views_ == 0 && space.IsValid() && space.RowCount() > 0 ? space.Lanes() : Shape();
        for (size_t axis = 0; axis < lanes.size(); ++axis) {
            if (lanes[axis] > 1) {
                isReduced_[count] = space.IsReduced(axis);
                sizes[count++] = static_cast<uint64_t>(lanes[axis]);
            }
        }
    }

    OPGEN_INLINE void AddUnit()
    {
        for (uint32_t view = 0; view < views_; ++view) {
            strides_[view].along[count] = 0;
        }
        isReduced_[count] = false;
        sizes[count++] = 1;
    }

    // The inner part follows the outer one.
    OPGEN_INLINE void Split(uint32_t axis, uint64_t inner)
    {
        AddUnit();
        Move(count - 1, axis + 1);
        sizes[axis] /= inner;
        sizes[axis + 1] = inner;
        isReduced_[axis + 1] = isReduced_[axis];
        for (uint32_t view = 0; view < views_; ++view) {
            int64_t* along = strides_[view].along;
            along[axis + 1] = along[axis];
            along[axis] *= Size(axis + 1);
        }
    }

    // Whether every view steps from the end of this axis into the next step of the one before.
    OPGEN_INLINE bool Follows(uint32_t axis) const
    {
        for (uint32_t view = 0; view < views_; ++view) {
            if (Stride(view, axis - 1) != Size(axis) * Stride(view, axis)) {
                return false;
            }
        }
        return true;
    }

    Strides* strides_;
    bool isReduced_[MAX_AXES];
    uint32_t views_ = 0;
};

} // namespace opgen

#endif // OPGEN_SPACE_H
