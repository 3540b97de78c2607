// The calling thread's device, and which addresses are device memory.
#pragma once

#include <cstdint>

namespace simhost {
// Negative before aclrtSetDevice.
int32_t CurrentDevice();

void AddDeviceMemory(const void* address, uint64_t bytes);
void RemoveDeviceMemory(const void* address);
// Whether the range lies within one allocation.
bool IsDeviceMemory(const void* address, uint64_t bytes);
} // namespace simhost
