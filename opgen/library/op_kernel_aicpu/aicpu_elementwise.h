// Feeds an elementwise loop with chunks of consecutive elements, however its inputs broadcast.
#ifndef OPGEN_AICPU_ELEMENTWISE_H
#define OPGEN_AICPU_ELEMENTWISE_H

#include <cstdint>
#include <vector>

#include "cpu_kernel.h"

namespace aicpu {
namespace opgen {

constexpr int64_t kChunkElements = 256; // the chunks of all operands stay in the first-level cache together

// Walks an input in the order of the output's elements, a run at a time. A run is consecutive elements, or one repeated.
class BroadcastCursor {
public:
    // False if the input does not broadcast to the output.
    bool Start(const std::vector<int64_t>& input, const std::vector<int64_t>& output)
    {
        if (output.size() > kMaxAxes) {
            return false;
        }
        int64_t stride = 1;
        for (size_t fromEnd = 1; fromEnd <= output.size() || fromEnd <= input.size(); ++fromEnd) {
            const int64_t size = fromEnd <= output.size() ? output[output.size() - fromEnd] : 1;
            const int64_t own = fromEnd <= input.size() ? input[input.size() - fromEnd] : 1;
            if (own != size && own != 1) {
                return false;
            }
            AddAxis(size, own == 1 ? 0 : stride);
            stride *= own;
        }
        return true;
    }

    int64_t Offset() const
    {
        return offset_;
    }

    int64_t RunLeft() const
    {
        return axes_[0].size - axes_[0].index;
    }

    bool RunRepeats() const
    {
        return axes_[0].stride == 0;
    }

    // By no more than what is left of the run.
    void Advance(int64_t count)
    {
        for (size_t axis = 0; axis < axisCount_; ++axis) {
            Axis& current = axes_[axis];
            current.index += count;
            offset_ += count * current.stride;
            if (current.index < current.size) {
                return;
            }
            current.index = 0;
            offset_ -= current.size * current.stride;
            count = 1;
        }
    }

private:
    static constexpr size_t kMaxAxes = 8;

    struct Axis {
        int64_t size;
        int64_t stride; // in elements; 0 where the input is repeated
        int64_t index;
    };

    // Neighbouring axes merge if both are repeated or neither is, which makes the runs as long as they can be.
    void AddAxis(int64_t size, int64_t stride)
    {
        if (size == 1) {
            return;
        }
        if (axisCount_ > 0 && (axes_[axisCount_ - 1].stride == 0) == (stride == 0)) {
            axes_[axisCount_ - 1].size *= size;
        } else {
            axes_[axisCount_++] = {size, stride, 0};
        }
    }

    Axis axes_[kMaxAxes] = {{1, 0, 0}}; // innermost first
    size_t axisCount_ = 0;
    int64_t offset_ = 0;
};

// An input. One that this call does not read is given as null, and yields zeros.
template <typename T>
class Reader {
public:
    template <typename Source>
    Reader(const Source* tensor, const std::vector<int64_t>& outputShape)
    {
        if (tensor != nullptr) {
            data_ = static_cast<const T*>(tensor->GetData());
            valid_ = data_ != nullptr && cursor_.Start(tensor->GetTensorShape()->GetDimSizes(), outputShape);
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
        if (cursor_.RunLeft() < count) {
            Gather(count);
            return chunk_;
        }
        cursor_.Advance(count);
        if (!cursor_.RunRepeats()) {
            return first;
        }
        if (repeated_ != first) {
            Fill(chunk_, *first, kChunkElements);
            repeated_ = first;
        }
        return chunk_;
    }

private:
    static void Fill(T* target, T value, int64_t count)
    {
        for (int64_t i = 0; i < count; ++i) {
            target[i] = value;
        }
    }

    void Gather(int64_t count)
    {
        repeated_ = nullptr;
        for (int64_t done = 0; done < count;) {
            const int64_t length = cursor_.RunLeft() < count - done ? cursor_.RunLeft() : count - done;
            const T* run = data_ + cursor_.Offset();
            if (cursor_.RunRepeats()) {
                Fill(chunk_ + done, *run, length);
            } else {
                for (int64_t i = 0; i < length; ++i) {
                    chunk_[done + i] = run[i];
                }
            }
            cursor_.Advance(length);
            done += length;
        }
    }

    const T* data_ = nullptr;
    const T* repeated_ = nullptr; // the element of which the chunk is full, if any
    bool valid_ = true;
    BroadcastCursor cursor_;
    T chunk_[kChunkElements] = {};
};

// An output's elements, or null if it does not have this many.
template <typename T, typename Target>
inline T* OutputData(const Target* tensor, int64_t count)
{
    return tensor->NumElements() == count ? static_cast<T*>(tensor->GetData()) : nullptr;
}

} // namespace opgen
} // namespace aicpu

#endif // OPGEN_AICPU_ELEMENTWISE_H
