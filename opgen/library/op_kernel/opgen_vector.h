// The list that shape functions work on: std::vector on the host, and one of fixed capacity in a kernel.

#ifndef OPGEN_VECTOR_H
#define OPGEN_VECTOR_H

#include "opgen_portable.h"

#ifndef __CCE_AICORE__
#include <vector>
#endif

namespace opcall {

constexpr size_t kMaxRank = 8;
constexpr size_t kMaxViewRank = 2 * kMaxRank + 2; // with each axis split in two, and then pieces of one
constexpr int64_t kConflict = INT64_MIN;          // a dim on which the operands of Broadcast disagree
constexpr int64_t kBadAxis = kConflict + 1;
constexpr int64_t kBadSize = kConflict + 2;

#ifdef __CCE_AICORE__
// One that outgrows its capacity gets kBadSize for its first item, and so is no shape.
template <typename T>
class Vector {
public:
    OPGEN_INLINE Vector() {}

    // The items, even in parentheses.
    template <typename... Rest>
    OPGEN_INLINE explicit Vector(T first, Rest... rest)
    {
        push_back(first);
        (push_back(static_cast<T>(rest)), ...);
    }

    OPGEN_INLINE Vector(const Vector& other)
    {
        *this = other;
    }

    OPGEN_INLINE Vector& operator=(const Vector& other)
    {
        size_ = other.size_;
        for (size_t at = 0; at < size_; ++at) {
            items_[at] = other.items_[at];
        }
        return *this;
    }

    OPGEN_INLINE bool operator==(const Vector& other) const
    {
        bool isEqual = size_ == other.size_;
        for (size_t at = 0; isEqual && at < size_; ++at) {
            isEqual = items_[at] == other.items_[at];
        }
        return isEqual;
    }

    OPGEN_INLINE bool operator!=(const Vector& other) const
    {
        return !(*this == other);
    }

    OPGEN_INLINE size_t size() const
    {
        return size_;
    }

    OPGEN_INLINE bool empty() const
    {
        return size_ == 0;
    }

    OPGEN_INLINE T& operator[](size_t at)
    {
        return items_[at];
    }

    OPGEN_INLINE const T& operator[](size_t at) const
    {
        return items_[at];
    }

    OPGEN_INLINE T* begin()
    {
        return items_;
    }

    OPGEN_INLINE T* end()
    {
        return items_ + size_;
    }

    OPGEN_INLINE const T* begin() const
    {
        return items_;
    }

    OPGEN_INLINE const T* end() const
    {
        return items_ + size_;
    }

    OPGEN_INLINE void push_back(T item)
    {
        insert(end(), item);
    }

    OPGEN_INLINE void insert(T* place, T item)
    {
        if (size_ == kMaxViewRank) {
            items_[0] = static_cast<T>(kBadSize);
            return;
        }
        for (T* moved = items_ + size_++; moved != place; --moved) {
            *moved = moved[-1];
        }
        *place = item;
    }

    OPGEN_INLINE void erase(T* place)
    {
        for (--size_; place != end(); ++place) {
            *place = place[1];
        }
    }

    OPGEN_INLINE void resize(size_t size, T item = T())
    {
        for (size_t added = size_; added < size; ++added) {
            push_back(item);
        }
        size_ = size < size_ ? size : size_;
    }

private:
    T items_[kMaxViewRank];
    size_t size_ = 0;
};
#else
template <typename T>
using Vector = std::vector<T>;
#endif

using Dim = int64_t;
using Shape = Vector<Dim>;

} // namespace opcall

#endif // OPGEN_VECTOR_H
