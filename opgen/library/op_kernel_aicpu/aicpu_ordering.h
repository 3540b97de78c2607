// Scans and sorts of the rows of a stage.
#ifndef OPGEN_AICPU_ORDERING_H
#define OPGEN_AICPU_ORDERING_H

#include <algorithm>
#include <cmath>

#include "../op_host/host_scalars.h"
#include "aicpu_arrays.h"
#include "aicpu_reductions.h"

namespace aicpu {
namespace opgen {

// The results up to each term of one row.
template <typename T, typename Operation>
class Scan {
public:
    T Next(T term)
    {
        result_ = isStarted_ ? Operation::Apply(result_, term) : term;
        isStarted_ = true;
        return result_;
    }

private:
    T result_ = T();
    bool isStarted_ = false;
};

// In double, since a long sum in float stops growing. One that has overflowed stays infinite even so.
template <>
class Scan<float, reduction::Addition> {
public:
    float Next(float term)
    {
        sum_ += term;
        const auto result = static_cast<float>(sum_);
        sum_ = std::isinf(result) ? result : sum_;
        return result;
    }

private:
    double sum_ = -0.0; // which leaves either zero as it is
};

// A stable sort of one row after another. NaN is the largest, and the zeros are equal.
template <typename T>
class Sorter {
public:
    struct Item {
        T value;
        int32_t index;
    };

    Sorter(const Viewed& source, const Rows& rows, int64_t count, bool descends)
        : reader_(source, rows.elements), length_(rows.length), count_(count), descends_(descends)
    {
        hasMemory_ = items_.Allocate({length_});
    }

    bool IsValid() const
    {
        return reader_.IsValid();
    }

    bool HasMemory() const
    {
        return hasMemory_;
    }

    // The first `count` items of the next row.
    const Item* Next()
    {
        Item* const items = static_cast<Item*>(items_.GetData());
        for (int64_t done = 0; done < length_; done += kChunkElements) {
            const int64_t count = std::min(length_ - done, int64_t{kChunkElements});
            const T* chunk = reader_.Next(count);
            for (int64_t i = 0; i < count; ++i) {
                items[done + i] = {chunk[i], static_cast<int32_t>(done + i)};
            }
        }
        const auto precedes = [this](const Item& a, const Item& b) {
            const int order = Compare(Widen(a.value), Widen(b.value));
            return order == 0 ? a.index < b.index : (order > 0) == descends_;
        };
        std::nth_element(items, items + count_, items + length_, precedes);
        std::sort(items, items + count_, precedes);
        return items;
    }

private:
    static int Compare(Widened<T> a, Widened<T> b)
    {
        return a < b ? -1 : b < a ? 1 : static_cast<int>(a != a) - static_cast<int>(b != b);
    }

    Reader<T> reader_;
    Temporary<Item> items_;
    int64_t length_;
    int64_t count_;
    bool descends_;
    bool hasMemory_;
};

} // namespace opgen
} // namespace aicpu

#endif // OPGEN_AICPU_ORDERING_H
