#pragma once

#include <initializer_list>

#include "graph/types.h"

namespace gert {
struct Shape {
    static constexpr size_t kMaxDimNum = 25;
    static constexpr int64_t kInvalidDimValue = INT64_MIN;

    Shape() {}
    Shape(const std::initializer_list<int64_t>& dims);

    bool operator==(const Shape& other) const;
    bool operator!=(const Shape& other) const
    {
        return !(*this == other);
    }
    // The number of elements, or kInvalidDimValue if it overflows.
    int64_t GetShapeSize() const;
    bool IsScalar() const
    {
        return rank_ == 0;
    }
    void SetScalar()
    {
        rank_ = 0;
    }
    size_t GetDimNum() const
    {
        return rank_;
    }
    void SetDimNum(size_t rank)
    {
        rank_ = rank;
    }
    int64_t GetDim(size_t index) const;
    void SetDim(size_t index, int64_t value);
    Shape& AppendDim(int64_t value);
    const int64_t& operator[](size_t index) const
    {
        return dims_[index];
    }
    int64_t& operator[](size_t index)
    {
        return dims_[index];
    }

private:
    size_t rank_ = 0;
    int64_t dims_[kMaxDimNum] = {};
};
} // namespace gert
