#pragma once

#include "aclnn/aclnn_base.h"

extern "C" {
aclnnStatus aclnnScaleGetWorkspaceSize(const aclTensor* x, double factor, const char* mistake, aclTensor* y,
                                       uint64_t* workspaceSize, aclOpExecutor** executor);
aclnnStatus aclnnScale(void* workspace, uint64_t workspaceSize, aclOpExecutor* executor, aclrtStream stream);
}
