// The bounds-checked C functions that host code uses.
#pragma once

#include <cstring>

using errno_t = int;
constexpr errno_t EOK = 0;
constexpr errno_t kSimOutOfRange = 34;

inline errno_t memset_s(void* target, size_t room, int value, size_t bytes)
{
    return target != nullptr && bytes <= room ? (memset(target, value, bytes), EOK) : kSimOutOfRange;
}

inline errno_t memcpy_s(void* target, size_t room, const void* source, size_t bytes)
{
    return target != nullptr && source != nullptr && bytes <= room ? (memcpy(target, source, bytes), EOK)
                                                                   : kSimOutOfRange;
}

inline errno_t strcat_s(char* target, size_t room, const char* source)
{
    const size_t used = strnlen(target, room);
    return memcpy_s(target + used, room - used, source, strlen(source) + 1);
}
