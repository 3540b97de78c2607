// UB, and which of its bits hold nothing that was ever written.
#pragma once

#include "core.h"

namespace opgen::device {

extern std::vector<uint8_t> ub;
extern std::vector<uint8_t> undefinedBits; // for each byte of UB

template <typename T>
T* At(const Local& tensor)
{
    return reinterpret_cast<T*>(ub.data() + tensor.address);
}

inline uint8_t* UndefinedAt(const Local& tensor)
{
    return undefinedBits.data() + tensor.address;
}

void BeginLocalMemory();
void MarkUndefined(int64_t address, int64_t bytes);
bool IsDefined(int64_t address, int64_t bytes);
void RequireDefined(int64_t address, int64_t bytes, const char* use, Site site);

// Checks an access to some bytes of a tensor, and records it.
void UseLocal(const Local& tensor, int64_t bytes, int64_t alignment, Pipe pipe, bool writes, Site site);

} // namespace opgen::device
