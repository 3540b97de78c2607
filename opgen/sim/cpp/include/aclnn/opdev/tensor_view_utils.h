#pragma once

#include "opdev/common_types.h"

namespace op {
bool IsContiguous(const aclTensor* tensor);
// Whether the view stays inside its storage.
bool Validate(const aclTensor* tensor);
} // namespace op
