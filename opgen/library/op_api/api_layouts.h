// An input that a kernel only indexes, such as a cache, is not copied for being strided. See host_layouts.h.
#ifndef OPGEN_API_LAYOUTS_H
#define OPGEN_API_LAYOUTS_H

#include "../op_host/host_layouts.h"
#include "api_sharing.h"

namespace opapi {

inline bool IsStrided(const aclTensor* tensor)
{
    return tensor != nullptr && !tensor->IsEmpty() && !op::IsContiguous(tensor);
}

// Whether it is seen that no two elements are the same memory: each axis steps over all that the finer ones reach.
inline bool HasOwnElements(const Footprint& tensor)
{
    for (size_t axis = 0; axis < tensor.rank; ++axis) {
        uint64_t finer = tensor.elementBytes;
        for (size_t other = 0; other < tensor.rank; ++other) {
            const bool isFiner = other != axis && tensor.StepBytes(other) <= tensor.StepBytes(axis);
            finer += isFiner ? tensor.Steps(other) * tensor.StepBytes(other) : 0;
        }
        if (tensor.Steps(axis) > 0 && tensor.StepBytes(axis) < finer) {
            return false;
        }
    }
    return true;
}

// Whether each has a part of its own in every step of one of the first tensor's axes, as keys and values may.
inline bool TakeTurns(const Footprint& a, const Footprint& b)
{
    for (size_t axis = 0; axis < a.rank; ++axis) {
        if (const uint64_t period = a.StepBytes(axis); period != 0) {
            const uint64_t lead = (b.begin % period + period - a.begin % period) % period;
            if (a.Reach(period) <= lead && lead + b.Reach(period) <= period) {
                return true;
            }
        }
    }
    return false;
}

// Whether it is seen that they share no byte.
inline bool AreApart(const Footprint& a, const Footprint& b)
{
    return a.End() <= b.begin || b.End() <= a.begin || TakeTurns(a, b) || TakeTurns(b, a);
}

// The tensor itself if the kernel can safely work on it, or else a contiguous copy.
// `others` are the tensors and lists that the call writes; and, if it writes this one, those that it reads too.
template <typename... Others>
const aclTensor* StridedOrContiguous(const aclTensor* tensor, bool isWritten, aclOpExecutor* executor,
                                     const Others*... others)
{
    bool isSafe = IsStrided(tensor) && op::Validate(tensor) && (!isWritten || HasOwnElements(Footprint(tensor)));
    std::vector<Footprint> footprints;
    (AddFootprints(others, footprints), ...);
    for (const Footprint& other : footprints) {
        isSafe = isSafe && AreApart(Footprint(tensor), other);
    }
    return isSafe ? tensor : l0op::Contiguous(tensor, executor);
}

inline opcall::Shape ViewStrides(const aclTensor* tensor)
{
    const auto& strides = tensor->GetViewStrides();
    return opcall::Shape(strides.begin(), strides.end());
}

// The attr that describes these inputs, any of which may be absent.
inline const aclIntArray* Layouts(std::initializer_list<const aclTensor*> tensors, aclOpExecutor* executor)
{
    opcall::Shape items;
    for (const aclTensor* tensor : tensors) {
        const opcall::Shape dims = IsStrided(tensor) ? ViewDims(tensor) : opcall::Shape();
        const opcall::Shape strides = IsStrided(tensor) ? ViewStrides(tensor) : opcall::Shape();
        items = opcall::Concatenate(items, opcall::Shape{opcall::Length(dims)}, dims, strides);
    }
    return ToArray(items, executor);
}

// What the kernel is given of such an input.
inline const aclTensor* Spanned(const aclTensor* tensor, aclOpExecutor* executor)
{
    if (!IsStrided(tensor)) {
        return tensor;
    }
    const opcall::Shape dims = ViewDims(tensor);
    const opcall::Shape strides = ViewStrides(tensor);
    int64_t lowest = tensor->GetViewOffset();
    for (size_t axis = 0; axis < dims.size(); ++axis) {
        lowest += std::min<int64_t>((dims[axis] - 1) * strides[axis], 0);
    }
    return executor->CreateView(tensor, ToOpShape({opcall::SpannedElements(dims, strides)}), lowest);
}

} // namespace opapi

#endif // OPGEN_API_LAYOUTS_H
