// The tensors in GM, and which core has touched which of their bytes.
#pragma once

#include "core.h"

namespace opgen::device {

void BeginGlobalMemory();
const Region& RegionOf(const Global& tensor, bool writes, Site site);
void CheckBounds(const Region& region, uintptr_t address, uint64_t bytes, Site site);
// Checks an access that is within its region, and records it.
void UseGlobal(const Region& region, uintptr_t address, uint64_t bytes, Pipe pipe, bool writes, Site site);
void CheckCacheAtEnd();
void CheckOutputsAtEnd();

} // namespace opgen::device
