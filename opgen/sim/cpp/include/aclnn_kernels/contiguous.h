#pragma once

#include "opdev/op_executor.h"

namespace l0op {
// Copies only if the view is not contiguous already.
const aclTensor* Contiguous(const aclTensor* x, aclOpExecutor* executor);
// Copies x into the caller's y. Where it can, it makes x's kernel write straight into y instead.
const aclTensor* ViewCopy(const aclTensor* x, const aclTensor* y, aclOpExecutor* executor);
} // namespace l0op
