#include "aclnn_scale.h"

#include "../op_host/mistakes.h"
#include "aclnn_kernels/cast.h"
#include "aclnn_kernels/common/op_error_check.h"
#include "aclnn_kernels/contiguous.h"
#include "opdev/aicpu/aicpu_task.h"
#include "opdev/op_dfx.h"

using namespace op;

namespace l0op {
OP_TYPE_REGISTER(Scale);

aclnnStatus Scale(const aclTensor* x, double factor, const char* mistake, const aclTensor* y, aclOpExecutor* executor)
{
    L0_DFX(Scale, x, factor);
    const float narrow = static_cast<float>(factor);
    if (Is(mistake, "no launch")) {
        return ACLNN_SUCCESS;
    }
    if (Is(mistake, "double attr")) {
        return ADD_TO_LAUNCHER_LIST_AICORE(Scale, OP_INPUT(x), OP_OUTPUT(y), OP_ATTR(factor, mistake));
    }
    if (Is(mistake, "missing attr")) {
        return ADD_TO_LAUNCHER_LIST_AICORE(Scale, OP_INPUT(x), OP_OUTPUT(y), OP_ATTR(narrow));
    }
    if (x->GetDataType() == DataType::DT_DOUBLE || x->GetDataType() == DataType::DT_INT64) {
        static internal::AicpuTaskSpace space("Scale");
        return ADD_TO_LAUNCHER_LIST_AICPU(Scale, OP_ATTR_NAMES({"mistake", "factor"}), OP_INPUT(x), OP_OUTPUT(y),
                                          OP_ATTR(mistake, narrow));
    }
    return ADD_TO_LAUNCHER_LIST_AICORE(Scale, OP_INPUT(x), OP_OUTPUT(y), OP_ATTR(narrow, mistake));
}
} // namespace l0op

aclnnStatus aclnnScaleGetWorkspaceSize(const aclTensor* x, double factor, const char* mistake, aclTensor* y,
                                       uint64_t* workspaceSize, aclOpExecutor** executor)
{
    L2_DFX_PHASE_1(aclnnScale, DFX_IN(x, factor, mistake), DFX_OUT(y));
    if (!Is(mistake, "no null check")) {
        OP_CHECK_NULL(x, return ACLNN_ERR_PARAM_NULLPTR);
    }
    OP_CHECK_MAX_DIM(x, 8, return ACLNN_ERR_PARAM_INVALID);
    auto work = CREATE_EXECUTOR();
    const aclTensor* dense = Is(mistake, "not contiguous") ? x : l0op::Contiguous(x, work.get());
    CHECK_RET(dense != nullptr, ACLNN_ERR_INNER_NULLPTR);
    const aclTensor* result = work->AllocTensor(x->GetViewShape(), x->GetDataType());
    CHECK_RET_CODE(l0op::Scale(dense, factor, mistake, result, work.get()), "The launch failed.");
    result = l0op::Cast(result, y->GetDataType(), work.get());
    CHECK_RET(result != nullptr, ACLNN_ERR_INNER_NULLPTR);
    if (Is(mistake, "ignores strides")) {
        y = work->CreateView(y, y->GetViewShape(), y->GetViewOffset());
    }
    CHECK_RET(l0op::ViewCopy(result, y, work.get()) != nullptr, ACLNN_ERR_INNER_NULLPTR);
    *workspaceSize = work->GetWorkspaceSize() - Is(mistake, "small workspace");
    if (!Is(mistake, "no release")) {
        work.ReleaseTo(executor);
    }
    return ACLNN_SUCCESS;
}

aclnnStatus aclnnScale(void* workspace, uint64_t workspaceSize, aclOpExecutor* executor, aclrtStream stream)
{
    L2_DFX_PHASE_2(aclnnScale);
    return CommonOpExecutorRun(workspace, workspaceSize, executor, stream);
}

// Copies x to y with a cast, and no kernel.
extern "C" aclnnStatus aclnnConvertGetWorkspaceSize(const aclTensor* x, aclTensor* y, uint64_t* workspaceSize,
                                                    aclOpExecutor** executor)
{
    auto work = CREATE_EXECUTOR();
    l0op::ViewCopy(l0op::Cast(x, y->GetDataType(), work.get()), y, work.get());
    *workspaceSize = work->GetWorkspaceSize();
    work.ReleaseTo(executor);
    return ACLNN_SUCCESS;
}

extern "C" aclnnStatus aclnnConvert(void* workspace, uint64_t workspaceSize, aclOpExecutor* executor,
                                    aclrtStream stream)
{
    return CommonOpExecutorRun(workspace, workspaceSize, executor, stream);
}

// Refuses every call, with the arguments in its log.
extern "C" aclnnStatus aclnnEchoGetWorkspaceSize(const aclScalar* scalar, const aclIntArray* ints,
                                                 const aclFloatArray* floats, const aclTensorList* list, bool flag,
                                                 int64_t number, uint64_t*, aclOpExecutor**)
{
    OP_LOGE(ACLNN_ERR_PARAM_INVALID, "%g %ld %g %s %d %ld", scalar->ToDouble(), (*ints)[1], (*floats)[0],
            ToString(PromoteType((*list)[0]->GetDataType(), (*list)[1]->GetDataType())).GetString(), flag, number);
    return ACLNN_ERR_PARAM_INVALID;
}

extern "C" void aclnnEcho() {}
