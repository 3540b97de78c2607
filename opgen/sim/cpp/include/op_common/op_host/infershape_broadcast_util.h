#pragma once

#include <vector>

#include "register/op_impl_registry.h"

namespace Ops::Base {
inline bool BroadcastShape(const std::vector<const gert::Shape*>& inputs, gert::Shape* output)
{
    gert::Shape result;
    for (const gert::Shape* input : inputs) {
        const bool isLonger = input->GetDimNum() > result.GetDimNum();
        const gert::Shape shorter = isLonger ? result : *input;
        result = isLonger ? *input : result;
        for (size_t axis = 0; axis < shorter.GetDimNum(); ++axis) {
            int64_t& dim = result[result.GetDimNum() - shorter.GetDimNum() + axis];
            if (dim != shorter[axis] && dim != 1 && shorter[axis] != 1) {
                return false;
            }
            dim = dim == 1 ? shorter[axis] : dim;
        }
    }
    *output = result;
    return true;
}

inline bool BroadcastShape(const gert::Shape* first, const gert::Shape* second, gert::Shape* output)
{
    return BroadcastShape({first, second}, output);
}

inline ge::graphStatus InferShape4Broadcast(gert::InferShapeContext* context)
{
    const bool fits = BroadcastShape(context->GetInputShape(0), context->GetInputShape(1), context->GetOutputShape(0));
    return fits ? ge::GRAPH_SUCCESS : ge::GRAPH_FAILED;
}
} // namespace Ops::Base
