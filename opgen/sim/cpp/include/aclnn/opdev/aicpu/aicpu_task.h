// Queues a launch on the AI CPU.
#pragma once

#include "opdev/op_dfx.h"

namespace op::internal {
class AicpuTaskSpace {
public:
    AicpuTaskSpace(const char* opType, ge::UnknowShapeOpType = ge::DEPEND_IN_SHAPE, bool isTensorFlow = false)
        : opType_(opType), isTensorFlow_(isTensorFlow)
    {
    }
    // An output that updates an input is passed at that input's address, which needs no record here.
    void SetRef(size_t, bool = true) {}
    aclnnStatus Queue(const char* registeredType, simhost::CallSite site, aclOpExecutor* executor,
                      const FVector<const char*>& attrNames, std::initializer_list<simhost::ArgGroup> groups) const;

private:
    ge::AscendString opType_;
    bool isTensorFlow_;
};
} // namespace op::internal

#define OP_ATTR_NAMES ::op::FVector<const char*>
#define ADD_TO_LAUNCHER_LIST_AICPU(opType, attrNames, ...) \
    space.Queue(opType##OpTypeId(), {__FILE__, __LINE__}, executor, attrNames, {__VA_ARGS__})
