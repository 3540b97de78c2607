// Which addresses are device memory.
#pragma once

#include <cstdint>

namespace simhost {
void AddDeviceMemory(const void* address, uint64_t bytes);
void RemoveDeviceMemory(const void* address);
// Whether the range lies within one allocation.
bool IsDeviceMemory(const void* address, uint64_t bytes);
} // namespace simhost
