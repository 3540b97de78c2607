// For the function that tells the graph compiler whether a node may run on the AI Core.
#ifndef OPGEN_GRAPH_ENGINES_H
#define OPGEN_GRAPH_ENGINES_H

#include "graph/operator.h"
#include "host_shapes.h"

namespace opgraph {

inline ge::graphStatus Accept(ge::AscendString& result)
{
    result = ge::AscendString(R"({"isSupported": "True", "dynamicCompileStatic": "True", "reason": ""})");
    return ge::GRAPH_SUCCESS;
}

// The graph compiler then tries the AI CPU.
inline ge::graphStatus Decline(ge::AscendString& result)
{
    result = ge::AscendString(
        R"({"isSupported": "False", "dynamicCompileStatic": "True", "reason": "It runs on the AI CPU."})");
    return ge::GRAPH_SUCCESS;
}

// TryGetInputDesc cannot tell this, since it takes a 0-d tensor for an absent one.
inline bool IsPresent(const ge::TensorDesc& input)
{
    return input.GetDataType() != ge::DT_UNDEFINED;
}

template <size_t TENSORS>
struct Signature {
    ge::DataType dtypes[TENSORS];
    bool isOnAiCore;
};

// By the first signature that fits. An absent input fits any.
template <size_t TENSORS, size_t COUNT>
bool IsForAiCpu(const ge::DataType (&dtypes)[TENSORS], const Signature<TENSORS> (&signatures)[COUNT])
{
    for (const Signature<TENSORS>& signature : signatures) {
        bool fits = true;
        for (size_t index = 0; index < TENSORS; ++index) {
            fits = fits && (dtypes[index] == ge::DT_UNDEFINED || dtypes[index] == signature.dtypes[index]);
        }
        if (fits) {
            return !signature.isOnAiCore;
        }
    }
    return false;
}

inline std::vector<opcall::Shape> MemberShapes(const ge::Operator& op, const char* list, size_t members)
{
    std::vector<opcall::Shape> shapes;
    for (uint32_t member = 0; member < members; ++member) {
        shapes.push_back(op.GetDynamicInputDesc(list, member).GetShape().GetDims());
    }
    return shapes;
}

template <typename T>
bool ReadAttr(const ge::Operator& op, const char* name, T& value)
{
    return op.GetAttr(name, value) == ge::GRAPH_SUCCESS;
}

inline bool ReadAttr(const ge::Operator& op, const char* name, double& value)
{
    float stored = 0;
    const bool isRead = ReadAttr(op, name, stored);
    value = stored;
    return isRead;
}

inline bool ReadAttr(const ge::Operator& op, const char* name, std::vector<double>& values)
{
    std::vector<float> stored;
    const bool isRead = ReadAttr(op, name, stored);
    values.assign(stored.begin(), stored.end());
    return isRead;
}

} // namespace opgraph

#endif // OPGEN_GRAPH_ENGINES_H
