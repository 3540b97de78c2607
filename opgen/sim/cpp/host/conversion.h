// Converts elements between dtypes, for the built-in Cast and for scalars.
#pragma once

#include "graph/types.h"

namespace simhost {
bool IsConvertible(ge::DataType dataType);
// Floats round to nearest even. A float becomes an integer by truncating and saturating, and an integer wraps.
void Convert(const void* source, ge::DataType from, void* target, ge::DataType to, uint64_t count);
} // namespace simhost
