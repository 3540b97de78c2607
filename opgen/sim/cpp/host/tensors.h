// The memory behind an aclTensor.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "opdev/common_types.h"

namespace simhost {
enum class Place { Device, Workspace, Host };

// Shared by a tensor and its views.
struct Storage {
    Place place;
    uint8_t* address = nullptr; // in the workspace, known only in the second phase
    const aclTensor* owner = nullptr;
    std::vector<uint8_t> hostBytes = {};
    bool written = false;              // by the work queued so far
    const aclTensor* target = nullptr; // the caller's tensor that ViewCopy put in the place of this memory
    std::shared_ptr<const aclTensor> handle = nullptr; // until aclDestroyTensor; a kept executor shares it
};

struct TensorAccess {
    static Storage& StorageOf(const aclTensor* tensor)
    {
        return *tensor->storage_;
    }
};

inline Storage& StorageOf(const aclTensor* tensor)
{
    return TensorAccess::StorageOf(tensor);
}

inline uint8_t* DataOf(const aclTensor* tensor)
{
    return static_cast<uint8_t*>(tensor->GetData());
}

inline uint64_t BytesOf(const aclTensor* tensor)
{
    return tensor->Numel() * op::TypeSize(tensor->GetDataType());
}

// The elements from the lowest to the highest that a view reaches, counted from the start of its storage.
struct Span {
    int64_t first;
    int64_t last;
};
Span SpanOf(const aclTensor* tensor);
} // namespace simhost
