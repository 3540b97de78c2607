// The tensors that a hand-written body is given. An index out of range fails the call, and the log has its place.
#ifndef OPGEN_AICPU_ELEMENTS_H
#define OPGEN_AICPU_ELEMENTS_H

#include <cstdint>
#include <cstdio>
#include <type_traits>

#include "cpu_kernel.h"

namespace aicpu {
namespace opgen {

// An integer, and where it was written.
struct ElementIndex {
    ElementIndex(int64_t value, const char* file = __builtin_FILE(), int line = __builtin_LINE())
        : value(value), file(file), line(line)
    {
    }

    int64_t value;
    const char* file;
    int line;
};

// Logs a call's first error. The later ones tend to follow from it.
class BodyErrors {
public:
    explicit BodyErrors(const char* opType) : opType_(opType) {}

    bool Any() const
    {
        return any_;
    }

    void Report(const char* reason)
    {
        if (reason != nullptr && !any_) {
            (void)std::fprintf(stderr, "[ERROR] %s: %s.\n", opType_, reason);
            any_ = true;
        }
    }

    void ReportIndex(const char* tensor, const ElementIndex& index, int64_t size)
    {
        if (!any_) {
            (void)std::fprintf(stderr, "[ERROR] %s: %s:%d: index %lld is outside the %lld elements of %s.\n", opType_,
                               index.file, index.line, static_cast<long long>(index.value),
                               static_cast<long long>(size), tensor);
            any_ = true;
        }
    }

private:
    const char* opType_;
    bool any_ = false;
};

// A contiguous tensor's elements, in row-major order. An absent input has none.
template <typename T>
class TensorElements {
public:
    TensorElements(const char* name, const Tensor* tensor, BodyErrors& errors)
        : name_(name),
          data_(tensor == nullptr ? nullptr : static_cast<T*>(tensor->GetData())),
          size_(data_ == nullptr ? 0 : tensor->NumElements()),
          errors_(&errors)
    {
    }

    int64_t size() const
    {
        return size_;
    }

    // Without the check.
    T* data() const
    {
        return data_;
    }

    T& operator[](ElementIndex index) const
    {
        if (index.value < 0 || index.value >= size_) {
            errors_->ReportIndex(name_, index, size_);
            return spare_;
        }
        return data_[index.value];
    }

private:
    const char* name_;
    T* data_;
    int64_t size_;
    BodyErrors* errors_;
    mutable typename std::remove_const<T>::type spare_{};
};

template <typename T>
using Input = TensorElements<const T>;

template <typename T>
using Output = TensorElements<T>;

} // namespace opgen
} // namespace aicpu

#endif // OPGEN_AICPU_ELEMENTS_H
