#include <vector>

#include "aclnn_kernels/common/op_error_check.h"
#include "aclnn_kernels/contiguous.h"
#include "opdev/aicpu/aicpu_task.h"
#include "opdev/op_dfx.h"

OP_TYPE_REGISTER(Reverse);

extern "C" aclnnStatus aclnnReverseGetWorkspaceSize(const aclTensorList* x, bool onAiCpu, const aclTensorList* y,
                                                    uint64_t* workspaceSize, aclOpExecutor** result)
{
    auto work = CREATE_EXECUTOR();
    aclOpExecutor* executor = work.get();
    CHECK_RET(executor != nullptr, ACLNN_ERR_INNER_CREATE_EXECUTOR);
    std::vector<const aclTensor*> members;
    for (uint64_t member = 0; member < x->Size(); ++member) {
        members.push_back(l0op::Contiguous((*x)[member], executor));
        CHECK_RET(members.back() != nullptr, ACLNN_ERR_INNER_NULLPTR);
    }
    x = executor->AllocTensorList(members.data(), members.size());
    CHECK_RET(x != nullptr, ACLNN_ERR_INNER_NULLPTR);
    static op::internal::AicpuTaskSpace space("Reverse");
    const aclnnStatus status = onAiCpu ? ADD_TO_LAUNCHER_LIST_AICPU(Reverse, OP_ATTR_NAMES(), OP_INPUT(x), OP_OUTPUT(y))
                                       : ADD_TO_LAUNCHER_LIST_AICORE(Reverse, OP_INPUT(x), OP_OUTPUT(y), OP_ATTR(0));
    CHECK_RET(status == ACLNN_SUCCESS, status);
    *workspaceSize = executor->GetWorkspaceSize();
    work.ReleaseTo(result);
    return ACLNN_SUCCESS;
}

extern "C" aclnnStatus aclnnReverse(void* workspace, uint64_t size, aclOpExecutor* executor, aclrtStream stream)
{
    return CommonOpExecutorRun(workspace, size, executor, stream);
}
