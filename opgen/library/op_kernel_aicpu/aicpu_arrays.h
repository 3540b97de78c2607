// Tensors that a kernel keeps on the heap.
#ifndef OPGEN_AICPU_ARRAYS_H
#define OPGEN_AICPU_ARRAYS_H

#include <cstdlib>
#include <map>
#include <memory>

#include "../op_host/host_shapes.h"

namespace aicpu {
namespace opgen {

constexpr uint32_t kStatusNoMemory = 2; // CANN's inner error

// It answers to the names of a Tensor's methods, so that a load or a store can take either.
class Array {
public:
    void* GetData() const
    {
        return data_;
    }

    int64_t NumElements() const
    {
        return opcall::ElementCount(shape_);
    }

    const Array* GetTensorShape() const
    {
        return this;
    }

    const opcall::Shape& GetDimSizes() const
    {
        return shape_;
    }

protected:
    struct Free {
        void operator()(void* memory) const
        {
            std::free(memory);
        }
    };

    // False if memory runs out.
    bool Own(size_t bytes)
    {
        owned_.reset(std::malloc(bytes == 0 ? 1 : bytes));
        data_ = owned_.get();
        return data_ != nullptr;
    }

    void* data_ = nullptr;
    opcall::Shape shape_;
    std::unique_ptr<void, Free> owned_;
};

// What one stage leaves to later ones.
template <typename T>
class Temporary : public Array {
public:
    // Each stage that stores into it calls this, and it keeps its elements unless it grows, as it may from one
    // round of a loop to the next. False if memory runs out.
    bool Allocate(const opcall::Shape& shape)
    {
        const auto count = static_cast<uint64_t>(opcall::ElementCount(shape));
        const bool fits = data_ != nullptr && count <= static_cast<uint64_t>(NumElements());
        shape_ = shape;
        return fits || (count <= PTRDIFF_MAX / sizeof(T) && Own(count * sizeof(T)));
    }

    void Release()
    {
        owned_.reset();
        data_ = nullptr;
    }
};

// One for each iteration of an outer loop.
template <typename T>
using Temporaries = std::map<int64_t, Temporary<T>>;

} // namespace opgen
} // namespace aicpu

#endif // OPGEN_AICPU_ARRAYS_H
