#pragma once

#include <cstddef>
#include <initializer_list>

namespace op {
// A vector for plain values. Including <vector> instead would double the time that an operator's API takes to compile.
template <typename T, size_t = 8>
class FVector {
public:
    using value_type = T;

    FVector() = default;
    explicit FVector(size_t count, const T& value = T())
    {
        resize(count, value);
    }
    FVector(const T* first, const T* last)
    {
        assign(first, last);
    }
    FVector(std::initializer_list<T> values)
    {
        assign(values.begin(), values.end());
    }
    FVector(const FVector& other)
    {
        assign(other.begin(), other.end());
    }
    ~FVector()
    {
        delete[] items_;
    }
    FVector& operator=(const FVector& other)
    {
        assign(other.begin(), other.end());
        return *this;
    }

    size_t size() const
    {
        return size_;
    }
    bool empty() const
    {
        return size_ == 0;
    }
    T* data()
    {
        return items_;
    }
    const T* data() const
    {
        return items_;
    }
    T* begin()
    {
        return items_;
    }
    const T* begin() const
    {
        return items_;
    }
    T* end()
    {
        return items_ + size_;
    }
    const T* end() const
    {
        return items_ + size_;
    }
    T& back()
    {
        return items_[size_ - 1];
    }
    const T& back() const
    {
        return items_[size_ - 1];
    }
    T& operator[](size_t index)
    {
        return items_[index];
    }
    const T& operator[](size_t index) const
    {
        return items_[index];
    }

    void clear()
    {
        size_ = 0;
    }
    void emplace_back(T value)
    {
        push_back(value);
    }
    void push_back(T value)
    {
        reserve(size_ + 1);
        items_[size_++] = value;
    }
    void assign(const T* first, const T* last)
    {
        for (clear(); first != last; ++first) {
            push_back(*first);
        }
    }
    void resize(size_t count, T value = T())
    {
        while (size_ < count) {
            push_back(value);
        }
        size_ = count;
    }
    void reserve(size_t count)
    {
        if (count <= capacity_) {
            return;
        }
        capacity_ = 2 * count;
        T* grown = new T[capacity_];
        for (size_t index = 0; index < size_; ++index) {
            grown[index] = items_[index];
        }
        delete[] items_;
        items_ = grown;
    }

private:
    T* items_ = nullptr;
    size_t size_ = 0;
    size_t capacity_ = 0;
};
} // namespace op
