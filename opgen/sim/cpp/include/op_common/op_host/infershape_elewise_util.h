#pragma once

#include "register/op_impl_registry.h"

namespace Ops::Base {
inline ge::graphStatus InferShape4Elewise(gert::InferShapeContext* context)
{
    for (size_t index = 0; index < context->GetComputeNodeOutputNum(); ++index) {
        *context->GetOutputShape(index) = *context->GetInputShape(0);
    }
    return ge::GRAPH_SUCCESS;
}
} // namespace Ops::Base
