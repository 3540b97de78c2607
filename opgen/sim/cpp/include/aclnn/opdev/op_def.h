#pragma once

#include "opdev/common_types.h"

namespace op {
enum CoreType { AI_CORE = 0, AI_CPU };
} // namespace op
