// CANN's executor cache knows no addresses, and a call that it finds skips every check. So an aclnn function adds to
// its key how its tensors share memory. It then finds only a call that passed the checks for overlap in the same way.
#ifndef OPGEN_API_SHARING_H
#define OPGEN_API_SHARING_H

#include <map>
#include <string>
#include <utility>

#include "api_checks.h"

namespace opapi {

struct Placement {
    uintptr_t begin = 0;
    uintptr_t end = 0;
    size_t index = 0; // among the call's tensors and members
};

inline void AddPlacements(const aclTensor* tensor, std::vector<Placement>& placements)
{
    Placement placement{0, 0, placements.size()};
    if (tensor != nullptr && tensor->GetStorageAddr() != nullptr && !tensor->IsEmpty()) {
        // Of a strided tensor, the checks see only where it starts.
        placement.begin = reinterpret_cast<uintptr_t>(tensor->GetData());
        placement.end = std::max(ByteRange(tensor).end, placement.begin + 1);
    }
    placements.push_back(placement);
}

inline void AddPlacements(const aclTensorList* list, std::vector<Placement>& placements)
{
    for (uint64_t member = 0; list != nullptr && member < list->Size(); ++member) {
        AddPlacements((*list)[member], placements);
    }
}

// As in "3=0+16 ": tensor 3 starts 16 bytes after tensor 0. It is empty if all are apart. Any argument may be null.
template <typename... Arguments>
std::string DescribeSharing(const Arguments*... arguments)
{
    std::vector<Placement> placements;
    placements.reserve(sizeof...(arguments));
    (AddPlacements(arguments, placements), ...);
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
