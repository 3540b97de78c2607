// The scalar unit reaches GM through a write-back cache of 64-byte lines, one for each core, that nothing keeps
// coherent. The simulator writes through, and faults wherever the cache could make a difference.
#pragma once

#include "core.h"

namespace opgen::device {

void ResetScalarCaches();
// Advances whenever any core loads a line.
uint32_t CacheTime();
// Faults if an access would miss a scalar write that is still in a cache, or be undone when its line is written back.
void CheckDirtyLines(const Span& span, Pipe pipe, bool writes);
void CheckCacheIsClean();

} // namespace opgen::device
