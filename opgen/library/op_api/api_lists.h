// The checks and steps of api_checks.h, for each member of a tensor list.
#ifndef OPGEN_API_LISTS_H
#define OPGEN_API_LISTS_H

#include <algorithm>
#include <string>

#include "aclnn_kernels/cast.h"
#include "aclnn_kernels/contiguous.h"
#include "../op_host/host_lists.h"
#include "api_promotion.h"

namespace opapi {

using Tensors = std::vector<const aclTensor*>;

inline Tensors MembersOf(const aclTensorList* list)
{
    return {list->GetData(), list->GetData() + list->Size()};
}

inline Tensors MembersOf(const aclTensor* tensor)
{
    return {tensor};
}

template <typename... Arguments>
Tensors AllMembers(const Arguments*... arguments)
{
    Tensors all;
    for (const Tensors& members : {MembersOf(arguments)...}) {
        all.insert(all.end(), members.begin(), members.end());
    }
    return all;
}

// The status of a list that cannot be looked into, or else ACLNN_SUCCESS. All that follows needs such a list.
inline aclnnStatus CheckList(const char* name, const aclTensorList* list)
{
    if (list == nullptr) {
        OP_LOGE(ACLNN_ERR_PARAM_NULLPTR, "%s must not be null.", name);
        return ACLNN_ERR_PARAM_NULLPTR;
    }
    if (!opcall::IsListLength(static_cast<int64_t>(list->Size()))) {
        OP_LOGE(ACLNN_ERR_PARAM_INVALID, "%s must have 1 to %ld members, but has %lu.", name, opcall::kMostMembers,
                list->Size());
        return ACLNN_ERR_PARAM_INVALID;
    }
    for (uint64_t member = 0; member < list->Size(); ++member) {
        if ((*list)[member] == nullptr) {
            OP_LOGE(ACLNN_ERR_PARAM_NULLPTR, "%s[%lu] must not be null.", name, member);
            return ACLNN_ERR_PARAM_NULLPTR;
        }
    }
    return ACLNN_SUCCESS;
}

inline op::DataType DtypeIfPresent(const aclTensorList* list)
{
    return (*list)[0]->GetDataType();
}

inline ge::AscendString Describe(const aclTensorList* list)
{
    constexpr uint64_t kMostShown = 8;
    std::string text = "a list of " + std::to_string(list->Size()) + ":";
    for (uint64_t member = 0; member < list->Size() && member < kMostShown; ++member) {
        text.append(" ").append(Describe((*list)[member]).GetString());
    }
    return ge::AscendString(text.append(list->Size() > kMostShown ? " ..." : "").c_str());
}

inline opcall::Shapes ViewDims(const aclTensorList* list)
{
    opcall::Shapes shapes;
    for (const aclTensor* member : MembersOf(list)) {
        shapes.push_back(ViewDims(member));
    }
    return shapes;
}

// `check` takes a member's name and its index.
template <typename Check>
bool CheckEach(const char* name, const aclTensorList* list, Check check)
{
    for (uint64_t member = 0; member < list->Size(); ++member) {
        if (!check((std::string(name) + "[" + std::to_string(member) + "]").c_str(), member)) {
            return false;
        }
    }
    return true;
}

inline bool CheckDtype(const char* name, const aclTensorList* list, op::DataType dtype)
{
    return CheckEach(name, list,
                     [&](const char* own, uint64_t member) { return CheckDtype(own, (*list)[member], dtype); });
}

inline bool CheckCastable(const char* name, const aclTensorList* list, op::DataType result)
{
    return CheckEach(name, list,
                     [&](const char* own, uint64_t member) { return CheckCastable(own, (*list)[member], result); });
}

inline bool CheckRankAndFormat(const char* name, const aclTensorList* list)
{
    return CheckEach(name, list,
                     [&](const char* own, uint64_t member) { return CheckRankAndFormat(own, (*list)[member]); });
}

inline bool CheckShape(const char* name, const aclTensorList* list, const opcall::Shapes& shapes)
{
    if (list->Size() != shapes.size()) {
        OP_LOGE(ACLNN_ERR_PARAM_INVALID, "%s must have %zu members, but has %lu.", name, shapes.size(), list->Size());
        return false;
    }
    return CheckEach(
        name, list, [&](const char* own, uint64_t member) { return CheckShape(own, (*list)[member], shapes[member]); });
}

// No two outputs may overlap, nor an output and an input. But with `mayUpdate`, a member may be the very memory of the
// member at its index in an input list, since each of its elements is read before it is written.
inline bool CheckListOverlap(std::initializer_list<Tensors> inputs, std::initializer_list<Tensors> outputs,
                             bool mayUpdate)
{
    struct Written {
        ByteRange range;
        const aclTensor* tensor;
        size_t member;
        size_t members;
    };
    std::vector<Written> written;
    Tensors members;
    for (const Tensors& list : outputs) {
        members.insert(members.end(), list.begin(), list.end());
        for (size_t member = 0; member < list.size(); ++member) {
            if (const ByteRange range(list[member]); range.begin < range.end) {
                written.push_back({range, list[member], member, list.size()});
            }
        }
    }
    std::sort(written.begin(), written.end(),
              [](const Written& a, const Written& b) { return a.range.begin < b.range.begin; });
    const auto overlap = [](const Written& a, const Written& b) { return a.range.Overlaps(b.range); };
    if (std::adjacent_find(written.begin(), written.end(), overlap) != written.end()) {
        OP_LOGE(ACLNN_ERR_PARAM_INVALID, "Two outputs overlap in memory.");
        return false;
    }
    for (const Tensors& list : inputs) {
        for (size_t member = 0; member < list.size(); ++member) {
            const ByteRange read(list[member]);
            const auto next = std::partition_point(written.begin(), written.end(),
                                                   [&](const Written& each) { return each.range.end <= read.begin; });
            if (next != written.end() && next->range.Overlaps(read) &&
                !(mayUpdate && next->member == member && next->members == list.size() &&
                  next->range.begin == read.begin && next->range.end == read.end &&
                  next->tensor->Numel() == list[member]->Numel())) {
                OP_LOGE(ACLNN_ERR_PARAM_INVALID, "An output overlaps an input; pass a copy of the input.");
                return false;
            }
        }
    }
    return CheckOwnElements(members);
}

// A list of what `make` gives for each index, or nullptr if it gives a null.
template <typename Make>
const aclTensorList* MakeList(uint64_t members, aclOpExecutor* executor, Make make)
{
    Tensors made;
    for (uint64_t member = 0; member < members; ++member) {
        made.push_back(make(member));
        if (made.back() == nullptr) {
            return nullptr;
        }
    }
    return executor->AllocTensorList(made.data(), made.size());
}

inline const aclTensorList* AllocList(const opcall::Shapes& shapes, op::DataType dtype, aclOpExecutor* executor)
{
    return MakeList(shapes.size(), executor,
                    [&](uint64_t member) { return executor->AllocTensor(ToOpShape(shapes[member]), dtype); });
}

// An empty member has nothing to copy or convert, so a new tensor stands in for it.
inline const aclTensor* EmptyLike(const aclTensor* member, op::DataType dtype, aclOpExecutor* executor)
{
    return executor->AllocTensor(member->GetViewShape(), dtype);
}

inline const aclTensorList* Contiguous(const aclTensorList* list, aclOpExecutor* executor)
{
    return MakeList(list->Size(), executor, [&](uint64_t member) {
        const aclTensor* tensor = (*list)[member];
        return tensor->IsEmpty() ? EmptyLike(tensor, tensor->GetDataType(), executor)
                                 : l0op::Contiguous(tensor, executor);
    });
}

inline const aclTensor* CastMember(const aclTensor* member, op::DataType dtype, aclOpExecutor* executor)
{
    return member->IsEmpty() ? EmptyLike(member, dtype, executor) : l0op::Cast(member, dtype, executor);
}

inline const aclTensorList* Cast(const aclTensorList* list, op::DataType dtype, aclOpExecutor* executor)
{
    return MakeList(list->Size(), executor,
                    [&](uint64_t member) { return CastMember((*list)[member], dtype, executor); });
}

// Each member to the dtype of its counterpart.
inline const aclTensorList* Cast(const aclTensorList* list, const aclTensorList* like, aclOpExecutor* executor)
{
    return MakeList(list->Size(), executor, [&](uint64_t member) {
        return CastMember((*list)[member], (*like)[member]->GetDataType(), executor);
    });
}

inline const aclTensorList* ViewCopy(const aclTensorList* from, const aclTensorList* to, aclOpExecutor* executor)
{
    for (uint64_t member = 0; member < to->Size(); ++member) {
        if (!(*to)[member]->IsEmpty() && CopyBack((*from)[member], (*to)[member], executor) == nullptr) {
            return nullptr;
        }
    }
    return to;
}

// The list in bundles, each of which `queue` is to fill from some of the members.
template <typename Queue>
const aclTensorList* Bundles(const aclTensorList* list, aclOpExecutor* executor, Queue queue)
{
    const op::DataType dtype = DtypeIfPresent(list);
    const int64_t elementBytes = static_cast<int64_t>(op::TypeSize(dtype));
    const uint64_t bundles = (list->Size() + opcall::kMostAiCpuInputs - 1) / opcall::kMostAiCpuInputs;
    return MakeList(bundles, executor, [&](uint64_t index) -> const aclTensor* {
        const uint64_t first = index * opcall::kMostAiCpuInputs;
        const uint64_t members = std::min<uint64_t>(list->Size() - first, opcall::kMostAiCpuInputs);
        int64_t bytes = 0;
        for (uint64_t member = first; member < first + members; ++member) {
            bytes += opcall::BundledBytes((*list)[member]->Numel() * elementBytes);
        }
        const aclTensorList* part = executor->AllocTensorList(list->GetData() + first, members);
        const aclTensor* bundle = executor->AllocTensor(ToOpShape({bytes / elementBytes}), dtype);
        return part != nullptr && bundle != nullptr && queue(part, bundle, executor) == ACLNN_SUCCESS ? bundle
                                                                                                      : nullptr;
    });
}

} // namespace opapi

#endif // OPGEN_API_LISTS_H
