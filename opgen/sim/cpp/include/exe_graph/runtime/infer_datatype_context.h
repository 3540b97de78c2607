#pragma once

#include "exe_graph/runtime/extended_kernel_context.h"

namespace gert {
class InferDataTypeContext : public ExtendedKernelContext {
public:
    InferDataTypeContext(const simhost::Node& node, ge::DataType* outputs)
        : ExtendedKernelContext(node), outputs_(outputs)
    {
    }

    ge::DataType GetInputDataType(size_t index) const;
    ge::DataType GetOptionalInputDataType(size_t irIndex) const;
    ge::DataType GetRequiredInputDataType(size_t irIndex) const;
    ge::DataType GetDynamicInputDataType(size_t irIndex, size_t member) const;
    ge::DataType GetOutputDataType(size_t index) const;
    ge::graphStatus SetOutputDataType(size_t index, ge::DataType dataType);

private:
    ge::DataType* outputs_;
};
} // namespace gert
