#pragma once

#include "opdev/op_executor.h"

namespace l0op {
const aclTensor* Cast(const aclTensor* self, op::DataType dstDtype, aclOpExecutor* executor);
} // namespace l0op
