// What the example programs share: tensors in device memory, and an end to the program if a call fails.

#ifndef OPGEN_EXAMPLE_H
#define OPGEN_EXAMPLE_H

#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <iostream>
#include <utility>
#include <vector>

#include "acl/acl.h"
#include "aclnn/acl_meta.h"
#include "../op_host/host_scalars.h"

#define CHECK_STATUS(call) ::opgen::ExitOnFailure((call), #call)

namespace opgen {

constexpr size_t kMostPrinted = 16;

inline void ExitOnFailure(int status, const char* call)
{
    if (status != ACL_SUCCESS) {
        std::fprintf(stderr, "%s returned %d\n", call, status);
        std::exit(EXIT_FAILURE);
    }
}

template <typename Handle>
Handle* Created(Handle* handle)
{
    if (handle == nullptr) {
        std::fputs("an argument could not be created\n", stderr);
        std::exit(EXIT_FAILURE);
    }
    return handle;
}

// A contiguous tensor in device memory, filled by repeating some values.
template <typename T>
class DeviceTensor {
public:
    DeviceTensor(const std::vector<int64_t>& shape, aclDataType dtype, const std::vector<T>& values = {T()})
    {
        std::vector<int64_t> strides(shape.size());
        for (size_t axis = shape.size(); axis-- > 0;) {
            strides[axis] = static_cast<int64_t>(count_);
            count_ *= static_cast<size_t>(shape[axis]);
        }
        std::vector<T> elements(count_);
        for (size_t i = 0; i < count_; ++i) {
            elements[i] = values[i % values.size()];
        }
        CHECK_STATUS(aclrtMalloc(&memory_, Bytes(), ACL_MEM_MALLOC_HUGE_FIRST));
        CHECK_STATUS(aclrtMemcpy(memory_, Bytes(), elements.data(), Bytes(), ACL_MEMCPY_HOST_TO_DEVICE));
        handle_ = Created(aclCreateTensor(shape.data(), shape.size(), dtype, strides.data(), 0, ACL_FORMAT_ND,
                                          shape.data(), shape.size(), memory_));
    }

    DeviceTensor(const DeviceTensor&) = delete;
    DeviceTensor& operator=(const DeviceTensor&) = delete;

    ~DeviceTensor()
    {
        aclDestroyTensor(handle_);
        aclrtFree(memory_);
    }

    aclTensor* Handle() const
    {
        return handle_;
    }

    aclTensor* ReleaseHandle()
    {
        return std::exchange(handle_, nullptr);
    }

    void Print(const char* name) const
    {
        std::vector<T> elements(count_);
        CHECK_STATUS(aclrtMemcpy(elements.data(), Bytes(), memory_, Bytes(), ACL_MEMCPY_DEVICE_TO_HOST));
        std::cout << name << " =";
        for (size_t i = 0; i < count_ && i < kMostPrinted; ++i) {
            std::cout << ' ' << +aicpu::opgen::Widen(elements[i]); // the plus prints a byte as a number
        }
        std::cout << (count_ > kMostPrinted ? " ...\n" : "\n");
    }

private:
    size_t Bytes() const
    {
        return count_ * sizeof(T);
    }

    size_t count_ = 1;
    void* memory_ = nullptr;
    aclTensor* handle_ = nullptr;
};

} // namespace opgen

#endif // OPGEN_EXAMPLE_H
