// A copy of a tensor between pages that cannot be touched, since an AI CPU kernel uses plain pointers.
#pragma once

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>

#include "host/session.h"

namespace simhost {
class GuardedBuffer {
public:
    // The data ends where the upper guard starts. What is left of its first page holds poison.
    GuardedBuffer(const uint8_t* source, size_t bytes)
        : page_(sysconf(_SC_PAGESIZE)), room_((bytes + page_ - 1) / page_ * page_)
    {
        void* mapping = mmap(nullptr, room_ + 2 * page_, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        if (mapping == MAP_FAILED) {
            Refuse(ACLNN_ERR_RUNTIME_ERROR, "The machine is out of memory.");
        }
        start_ = static_cast<uint8_t*>(mapping) + page_;
        data_ = start_ + room_ - bytes;
        mprotect(start_, room_, PROT_READ | PROT_WRITE);
        std::fill(start_, data_, kPoison);
        std::copy_n(source, bytes, data_);
    }
    GuardedBuffer(const GuardedBuffer&) = delete;
    ~GuardedBuffer()
    {
        munmap(start_ - page_, room_ + 2 * page_);
    }

    uint8_t* Data() const
    {
        return data_;
    }
    void ForbidWrites()
    {
        mprotect(start_, room_, PROT_READ);
    }
    bool WasWrittenBeforeStart() const
    {
        return std::count(start_, data_, kPoison) != data_ - start_;
    }

private:
    size_t page_;
    size_t room_;
    uint8_t* start_;
    uint8_t* data_;
};
} // namespace simhost
