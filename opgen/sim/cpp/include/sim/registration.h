// How the build tells the runtime what an operator's folder holds. CANN reads the same facts from its binary package.
#pragma once

#include <stdint.h>

namespace simhost {
using KernelThunk = void (*)(uint8_t* const* arguments);

// The signature names the dtype of each tensor, as in " x=1 y=1 ".
bool RegisterKernel(const char* signature, KernelThunk thunk, unsigned parameterCount);
// One entry of an AI CPU kernel's JSON, such as "input0". Bit n of the mask allows the ge::DataType n.
bool RegisterCpuTypes(const char* opType, const char* entry, uint64_t mask);

template <typename... Parameters>
constexpr unsigned CountParameters(void (*)(Parameters...))
{
    return sizeof...(Parameters);
}

template <auto entry, typename... Taken>
void CallEntry(uint8_t* const* arguments, Taken... taken)
{
    if constexpr (sizeof...(Taken) == CountParameters(entry)) {
        entry(taken...);
    } else {
        CallEntry<entry>(arguments + 1, taken..., *arguments);
    }
}

template <auto entry>
bool RegisterEntry(const char* signature)
{
    return RegisterKernel(signature, CallEntry<entry>, CountParameters(entry));
}
} // namespace simhost
