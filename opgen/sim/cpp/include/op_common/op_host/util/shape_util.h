// Shapes that a graph does not know yet: -1 stands for a dim, and [-2] for the whole shape.
#pragma once

#include "exe_graph/runtime/shape.h"

namespace Ops::Base {
template <typename Rank, typename Axis>
bool CheckAxisBounds(Rank rank, Axis axis)
{
    const int64_t limit = static_cast<int64_t>(rank);
    return axis == 0 || (-limit <= static_cast<int64_t>(axis) && static_cast<int64_t>(axis) < limit);
}

inline void SetUnknownRank(gert::Shape& shape)
{
    shape = {ge::UNKNOWN_DIM_NUM};
}

inline bool IsUnknownRank(const gert::Shape& shape)
{
    return shape == gert::Shape{ge::UNKNOWN_DIM_NUM};
}

inline void SetUnknownShape(int64_t rank, gert::Shape& shape)
{
    shape.SetScalar();
    for (int64_t axis = 0; axis < rank; ++axis) {
        shape.AppendDim(ge::UNKNOWN_DIM);
    }
}

inline bool IsUnknownShape(const gert::Shape& shape)
{
    for (size_t axis = 0; axis < shape.GetDimNum(); ++axis) {
        if (shape[axis] == ge::UNKNOWN_DIM) {
            return true;
        }
    }
    return false;
}
} // namespace Ops::Base
