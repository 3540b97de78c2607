// How the build tells the runtime what an operator's folder holds. CANN reads the same facts from its binary package.
#pragma once

#include <stdint.h>

namespace simhost {
using KernelThunk = void (*)(uint8_t* const* arguments);

// The signature names the dtype of each tensor, as in " x=1 y=1 ". The op type may be empty if only one is loaded.
bool RegisterKernel(const char* opType, const char* signature, KernelThunk thunk, unsigned parameterCount);
// Forgets the other OpDefs that have been registered so far.
bool KeepOnlyDefinition(const char* opType);
// One entry of an AI CPU kernel's JSON, such as "input0". Bit n of the mask allows the ge::DataType n.
bool RegisterCpuTypes(const char* opType, const char* entry, uint64_t mask);
} // namespace simhost
