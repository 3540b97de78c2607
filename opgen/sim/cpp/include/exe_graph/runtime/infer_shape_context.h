#pragma once

#include "exe_graph/runtime/extended_kernel_context.h"

namespace gert {
class InferShapeContext : public ExtendedKernelContext {
public:
    InferShapeContext(const simhost::Node& node, Shape* outputs) : ExtendedKernelContext(node), outputs_(outputs) {}

    using ExtendedKernelContext::GetDynamicInputTensor;
    using ExtendedKernelContext::GetInputTensor;
    using ExtendedKernelContext::GetOptionalInputTensor;
    using ExtendedKernelContext::GetRequiredInputTensor;

    const Shape* GetInputShape(size_t index) const;
    const Shape* GetOptionalInputShape(size_t irIndex) const;
    const Shape* GetRequiredInputShape(size_t irIndex) const;
    const Shape* GetDynamicInputShape(size_t irIndex, size_t member) const;
    Shape* GetOutputShape(size_t index);

private:
    Shape* outputs_;
};
} // namespace gert
