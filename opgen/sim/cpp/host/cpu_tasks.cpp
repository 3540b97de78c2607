#include "host/cpu_tasks.h"

namespace simhost {
namespace {
constexpr size_t kKeyBytes = 1024 - sizeof(uint64_t); // after the thread's id

template <typename T>
std::string Bytes(const T* items, size_t count = 1)
{
    return count == 0 ? "" : std::string(reinterpret_cast<const char*>(items), count * sizeof(T));
}

std::string BytesOf(const AttrValue& attr)
{
    switch (attr.kind) {
        case ArgKind::Bool:
            return Bytes(&attr.boolean);
        case ArgKind::Float:
            return Bytes(&attr.single);
        case ArgKind::String:
            return attr.text;
        case ArgKind::Ints:
            return Bytes(attr.ints.data(), attr.ints.size());
        case ArgKind::Floats:
            return Bytes(attr.floats.data(), attr.floats.size());
        default:
            return Bytes(&attr.integer);
    }
}

// It has nothing for an absent input, for the outputs or for the end of an attr, and it is cut where its buffer ends.
std::string KeyOf(const Node& node, const std::vector<std::string>& attrs)
{
    std::string key;
    for (const aclTensor* input : node.inputs.tensors) {
        key += {static_cast<char>(input->GetDataType()), static_cast<char>(input->GetViewFormat())};
    }
    key += '/';
    for (const std::string& attr : attrs) {
        key += attr;
    }
    return key.substr(0, kKeyBytes);
}

struct CpuTask {
    std::string tensors;
    std::vector<std::string> attrs;
};
} // namespace

void CheckTaskReuse(const Node& node, const std::vector<AttrValue>& attrs)
{
    static std::map<std::pair<std::string, std::string>, CpuTask> tasks;
    CpuTask own{node.DescribeTypes(), {}};
    for (const AttrValue& attr : attrs) {
        own.attrs.push_back(BytesOf(attr));
    }
    const CpuTask& first = tasks.try_emplace({node.definition.type, KeyOf(node, own.attrs)}, own).first->second;
    if (first.tensors != own.tensors || first.attrs != own.attrs) {
        RaiseFault("aicpu-task",
                   "CANN would run this launch with the task of an earlier one, which had " +
                       (first.tensors == own.tensors ? "other attrs" : first.tensors + " in place of " + own.tensors),
                   node.site);
    }
}
} // namespace simhost
