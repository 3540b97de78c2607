// Feeds a stage's innermost loop with chunks of consecutive elements, however its loads and stores lie in memory.
#ifndef OPGEN_AICPU_ELEMENTWISE_H
#define OPGEN_AICPU_ELEMENTWISE_H

#include <cstdint>

#include "aicpu_cursor.h"

namespace aicpu {
namespace opgen {

constexpr int64_t kChunkElements = 256; // the chunks of all operands stay in the first-level cache together

// A load. One that this call does not need is given as null, and yields zeros.
template <typename T>
class Reader {
public:
    Reader(const Viewed& source, const Domain& domain)
    {
        if (source.isGiven && opcall::ElementCount(domain.shape) != 0) {
            data_ = static_cast<const T*>(source.data);
            valid_ = cursor_.Start(source.view, domain, source.elements);
        }
    }

    bool IsValid() const
    {
        return valid_;
    }

    // The next `count` elements: where they lie if they are consecutive, otherwise gathered.
    const T* Next(int64_t count)
    {
        if (data_ == nullptr) {
            return chunk_;
        }
        const T* first = data_ + cursor_.Offset();
        const bool isRun = count <= cursor_.RunLeft();
        if (isRun && (cursor_.Stride() == 1 || count == 1)) {
            cursor_.Advance(count);
            return first;
        }
        const bool isRepeated = isRun && cursor_.Stride() == 0;
        if (isRepeated && first == repeated_ && count <= repeats_) {
            cursor_.Advance(count);
            return chunk_;
        }
        Gather(chunk_, count);
        repeated_ = first;
        repeats_ = isRepeated ? count : 0;
        return chunk_;
    }

protected:
    void Gather(T* target, int64_t count)
    {
        for (int64_t done = 0; done < count;) {
            const int64_t length = cursor_.RunLeft() < count - done ? cursor_.RunLeft() : count - done;
            const int64_t stride = cursor_.Stride();
            const T* run = data_ + cursor_.Offset();
            if (stride == 0) {
                const T value = *run;
                for (int64_t i = 0; i < length; ++i) {
                    target[done + i] = value;
                }
            } else {
                for (int64_t i = 0; i < length; ++i) {
                    target[done + i] = run[i * stride];
                }
            }
            cursor_.Advance(length);
            done += length;
        }
    }

    Cursor cursor_;

private:
    const T* data_ = nullptr;
    const T* repeated_ = nullptr; // the chunk begins with `repeats_` copies of this element
    int64_t repeats_ = 0;
    bool valid_ = true;
    T chunk_[kChunkElements] = {};
};

// A store. Its view has the domain's elements in the same order, but may have another shape.
template <typename T>
class Writer {
public:
    Writer(Viewed target, const Domain& domain) : data_(static_cast<T*>(target.data))
    {
        if (opcall::ElementCount(domain.shape) != 0) {
            valid_ = cursor_.Start(target.view.Reshape(domain.shape), domain, target.elements);
        }
    }

    bool IsValid() const
    {
        return valid_;
    }

    // Room for the next `count` elements: their own places if those are consecutive. `Flush` must follow.
    T* Next(int64_t count)
    {
        if (count > cursor_.RunLeft() || cursor_.Stride() != 1) {
            pending_ = count;
            return chunk_;
        }
        T* first = data_ + cursor_.Offset();
        cursor_.Advance(count);
        return first;
    }

    void Flush()
    {
        for (int64_t done = 0; done < pending_;) {
            const int64_t length = cursor_.RunLeft() < pending_ - done ? cursor_.RunLeft() : pending_ - done;
            const int64_t stride = cursor_.Stride();
            T* run = data_ + cursor_.Offset();
            for (int64_t i = 0; i < length; ++i) {
                run[i * stride] = chunk_[done + i];
            }
            cursor_.Advance(length);
            done += length;
        }
        pending_ = 0;
    }

    // The next element.
    void Put(T value)
    {
        data_[cursor_.Offset()] = value;
        cursor_.Advance(1);
    }

private:
    T* data_;
    int64_t pending_ = 0;
    bool valid_ = true;
    Cursor cursor_;
    T chunk_[kChunkElements];
};

// The elements of an output that is stored whole and in order, or null if it does not have this many.
template <typename T, typename Target>
inline T* OutputData(const Target* tensor, int64_t count)
{
    return tensor->NumElements() == count ? static_cast<T*>(tensor->GetData()) : nullptr;
}

} // namespace opgen
} // namespace aicpu

#endif // OPGEN_AICPU_ELEMENTWISE_H
