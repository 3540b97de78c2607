// The least and the greatest shape that each tensor of a graph's node may come to have. A dim of -1 has no bound.
#pragma once

#include "exe_graph/runtime/extended_kernel_context.h"

namespace gert {
template <typename T>
class Range {
public:
    Range(T* min, T* max) : min_(min), max_(max) {}
    const T* GetMin() const
    {
        return min_;
    }
    const T* GetMax() const
    {
        return max_;
    }
    T* GetMin()
    {
        return min_;
    }
    T* GetMax()
    {
        return max_;
    }

private:
    T* min_;
    T* max_;
};

class InferShapeRangeContext : public ExtendedKernelContext {
public:
    InferShapeRangeContext(const simhost::Node& node, const Range<Shape>* inputs, Range<Shape>* outputs)
        : ExtendedKernelContext(node), inputs_(inputs), outputs_(outputs)
    {
    }

    const Range<Shape>* GetInputShapeRange(size_t index) const;
    const Range<Shape>* GetDynamicInputShapeRange(size_t irIndex, size_t member) const;
    Range<Shape>* GetOutputShapeRange(size_t index);

private:
    const Range<Shape>* inputs_;
    Range<Shape>* outputs_;
};
} // namespace gert
