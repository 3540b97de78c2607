// CANN's executor cache knows no addresses, and a call that it finds skips every check. So an aclnn function adds to
// its key how its tensors share memory. It then finds only a call that passed the checks for overlap in the same way.
#ifndef OPGEN_API_SHARING_H
#define OPGEN_API_SHARING_H

#include <map>
#include <string>
#include <utility>

#include "api_checks.h"

namespace opapi {

// The memory of a tensor, from its lowest element. An absent or empty one has none.
class Footprint {
public:
    explicit Footprint(const aclTensor* tensor) : tensor_(tensor)
    {
        if (tensor == nullptr || tensor->GetStorageAddr() == nullptr || tensor->IsEmpty()) {
            return;
        }
        begin = reinterpret_cast<uintptr_t>(tensor->GetData());
        elementBytes = op::TypeSize(tensor->GetDataType());
        rank = std::min<size_t>(tensor->GetViewStrides().size(), tensor->GetViewShape().GetDimNum());
        for (size_t axis = 0; axis < rank; ++axis) {
            begin -= tensor->GetViewStrides()[axis] < 0 ? Steps(axis) * StepBytes(axis) : 0;
        }
    }

    uint64_t Steps(size_t axis) const
    {
        return static_cast<uint64_t>(tensor_->GetViewShape().GetDim(axis)) - 1;
    }

    // The magnitude of a stride.
    uint64_t StepBytes(size_t axis) const
    {
        const int64_t stride = tensor_->GetViewStrides()[axis];
        return (stride < 0 ? -static_cast<uint64_t>(stride) : static_cast<uint64_t>(stride)) * elementBytes;
    }

    // The bytes from its lowest to its highest. With a period, it leaves out the axes that step by whole periods.
    uint64_t Reach(uint64_t period = 0) const
    {
        uint64_t reach = elementBytes;
        for (size_t axis = 0; axis < rank; ++axis) {
            reach += period != 0 && StepBytes(axis) % period == 0 ? 0 : Steps(axis) * StepBytes(axis);
        }
        return reach;
    }

    uintptr_t End() const
    {
        return begin + Reach();
    }

    uintptr_t begin = 0;
    uint64_t elementBytes = 0;
    size_t rank = 0;

private:
    const aclTensor* tensor_;
};

inline void AddFootprints(const aclTensor* tensor, std::vector<Footprint>& footprints)
{
    footprints.emplace_back(tensor);
}

inline void AddFootprints(const aclTensorList* list, std::vector<Footprint>& footprints)
{
    for (uint64_t member = 0; list != nullptr && member < list->Size(); ++member) {
        footprints.emplace_back((*list)[member]);
    }
}

struct Placement {
    uintptr_t begin = 0;
    uintptr_t end = 0;
    size_t index = 0; // among the call's tensors and members
};

// As in "3=0+16 ": tensor 3 starts 16 bytes after tensor 0. It is empty if all are apart. Any argument may be null.
template <typename... Arguments>
std::string DescribeSharing(const Arguments*... arguments)
{
    std::vector<Footprint> footprints;
    footprints.reserve(sizeof...(arguments));
    (AddFootprints(arguments, footprints), ...);
    std::vector<Placement> placements;
    placements.reserve(footprints.size());
    for (const Footprint& each : footprints) {
        placements.push_back({each.begin, each.End(), placements.size()});
    }
    std::sort(placements.begin(), placements.end(), [](const Placement& a, const Placement& b) {
        return std::make_pair(a.begin, a.index) < std::make_pair(b.begin, b.index);
    });
    std::map<size_t, std::string> links; // by index, so that the order in memory of unrelated tensors does not show
    Placement run;                       // the first of some tensors that overlap in a chain, with the end of them all
    for (const Placement& each : placements) {
        if (each.begin < run.end) {
            links[each.index] = std::to_string(run.index) + "+" + std::to_string(each.begin - run.begin);
            run.end = std::max(run.end, each.end);
        } else {
            run = each;
        }
    }
    std::string text;
    for (const auto& [index, link] : links) {
        text += std::to_string(index) + "=" + link + " ";
    }
    return text;
}

} // namespace opapi

#endif // OPGEN_API_SHARING_H
