#pragma once

#include "opdev/common_types.h"

namespace op {
// Whether the elements are stored in one of the chip's blocked layouts.
bool IsPrivateFormat(Format format);
ge::AscendString ToString(Format format);
} // namespace op
