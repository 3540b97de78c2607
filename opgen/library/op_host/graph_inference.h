// Between the contexts of graph mode and what is known of a node's shapes.
#ifndef OPGEN_GRAPH_INFERENCE_H
#define OPGEN_GRAPH_INFERENCE_H

#include "exe_graph/runtime/infer_shape_range_context.h"
#include "register/op_impl_registry.h"
#include "graph_dims.h"

namespace opgraph {

inline bool CanBeShapes(const std::vector<Dims>& shapes)
{
    bool can = true;
    for (const Dims& shape : shapes) {
        can = can && !shape.isInvalid;
        for (const Dim& dim : shape.items) {
            can = can && !(dim.IsKnown() && dim.Value() < 0);
        }
    }
    return can;
}

inline ge::graphStatus SetShapes(gert::InferShapeContext* context, const std::vector<Dims>& outputs)
{
    for (size_t index = 0; index < outputs.size(); ++index) {
        gert::Shape* shape = context->GetOutputShape(index);
        if (shape == nullptr) {
            return ge::GRAPH_FAILED;
        }
        opcall::CopyDims(outputs[index].Value(), *shape);
    }
    return ge::GRAPH_SUCCESS;
}

inline ge::graphStatus SetRanges(gert::InferShapeRangeContext* context, const std::vector<Dims>& outputs)
{
    for (size_t index = 0; index < outputs.size(); ++index) {
        gert::Range<gert::Shape>* range = context->GetOutputShapeRange(index);
        if (range == nullptr || range->GetMin() == nullptr || range->GetMax() == nullptr) {
            return ge::GRAPH_FAILED;
        }
        range->GetMin()->SetDimNum(0);
        range->GetMax()->SetDimNum(0);
        for (const Dim& dim : outputs[index].items) {
            range->GetMin()->AppendDim(dim.IsKnown() ? dim.Value() : 0);
            range->GetMax()->AppendDim(dim.IsKnown() ? dim.Value() : dim.most);
        }
    }
    return ge::GRAPH_SUCCESS;
}

// Lets ReadCall take the least shapes of a context's ranges, or the greatest.
class EndOfRanges {
public:
    EndOfRanges(const gert::InferShapeRangeContext* context, bool isUpper) : context_(context), isUpper_(isUpper) {}

    const gert::Shape* GetDynamicInputShape(size_t position, size_t member) const
    {
        const gert::Range<gert::Shape>* range = context_->GetDynamicInputShapeRange(position, member);
        return range == nullptr ? nullptr : isUpper_ ? range->GetMax() : range->GetMin();
    }

    const gert::Shape* GetRequiredInputShape(size_t position) const
    {
        return GetDynamicInputShape(position, 0);
    }

    const gert::Shape* GetOptionalInputShape(size_t position) const
    {
        return GetDynamicInputShape(position, 0);
    }

    const gert::CompileTimeTensorDesc* GetDynamicInputDesc(size_t position, size_t member) const
    {
        return context_->GetDynamicInputDesc(position, member);
    }

    const gert::CompileTimeTensorDesc* GetRequiredInputDesc(size_t position) const
    {
        return context_->GetRequiredInputDesc(position);
    }

    const gert::CompileTimeTensorDesc* GetOptionalInputDesc(size_t position) const
    {
        return context_->GetOptionalInputDesc(position);
    }

    const gert::CompileTimeTensorDesc* GetOutputDesc(size_t index) const
    {
        return context_->GetOutputDesc(index);
    }

    size_t GetComputeNodeOutputNum() const
    {
        return context_->GetComputeNodeOutputNum();
    }

    const gert::RuntimeAttrs* GetAttrs() const
    {
        return context_->GetAttrs();
    }

private:
    const gert::InferShapeRangeContext* context_;
    bool isUpper_;
};

inline ge::graphStatus SetOutputShape(gert::InferShapeContext* context, size_t index, const opcall::Shape& dims)
{
    gert::Shape* shape = context->GetOutputShape(index);
    if (shape == nullptr) {
        return ge::GRAPH_FAILED;
    }
    opcall::CopyDims(dims, *shape);
    return ge::GRAPH_SUCCESS;
}

inline ge::graphStatus SetOutputShapes(gert::InferShapeContext* context, size_t first, size_t members,
                                       const std::vector<opcall::Shape>& shapes)
{
    for (size_t member = 0; member < members; ++member) {
        if (shapes.size() != members || SetOutputShape(context, first + member, shapes[member]) != ge::GRAPH_SUCCESS) {
            return ge::GRAPH_FAILED;
        }
    }
    return ge::GRAPH_SUCCESS;
}

inline ge::graphStatus SetOutputDataTypes(gert::InferDataTypeContext* context, size_t first, size_t members,
                                          ge::DataType dtype)
{
    for (size_t member = 0; member < members; ++member) {
        if (context->SetOutputDataType(first + member, dtype) != ge::GRAPH_SUCCESS) {
            return ge::GRAPH_FAILED;
        }
    }
    return ge::GRAPH_SUCCESS;
}

} // namespace opgraph

#endif // OPGEN_GRAPH_INFERENCE_H
