#include "footprint.h"

#include <algorithm>

namespace opgen::device {

Footprint::Footprint(int64_t address, int64_t bytes, int64_t rows, int64_t stride)
{
    if (stride == bytes) {
        Append(address, bytes * rows);
        return;
    }
    for (int64_t row = 0; row < rows; ++row) {
        Append(address + row * stride, bytes);
    }
}

void Footprint::Append(int64_t address, int64_t bytes)
{
    const Span span{address, address + bytes};
    if (bytes_ == 0) {
        hull_ = span;
    } else if (!IsContiguous() && address == spans_.back().end) {
        spans_.back().end = span.end;
    } else if (!IsContiguous() || address != hull_.end) {
        if (IsContiguous()) {
            spans_.push_back(hull_);
        }
        ascending_ = ascending_ && address >= hull_.end;
        spans_.push_back(span);
    }
    hull_ = {std::min(hull_.begin, span.begin), std::max(hull_.end, span.end)};
    bytes_ += bytes;
}

const Footprint& Footprint::Sorted(Footprint& storage) const
{
    if (ascending_) {
        return *this;
    }
    storage = *this;
    std::sort(storage.spans_.begin(), storage.spans_.end(),
              [](const Span& left, const Span& right) { return left.begin < right.begin; });
    return storage;
}

bool Footprint::Meets(const Footprint& other) const
{
    if (!hull_.Meets(other.hull_)) {
        return false;
    }
    Footprint leftStorage;
    Footprint rightStorage;
    const Footprint& lefts = Sorted(leftStorage);
    const Footprint& rights = other.Sorted(rightStorage);
    const Span* left = lefts.begin();
    const Span* right = rights.begin();
    while (left != lefts.end() && right != rights.end()) {
        if (left->Meets(*right)) {
            return true;
        }
        ++(left->end <= right->begin ? left : right);
    }
    return false;
}

bool Footprint::CoversAByteTwice() const
{
    if (ascending_) {
        return false;
    }
    Footprint storage;
    const Footprint& sorted = Sorted(storage);
    return std::adjacent_find(sorted.begin(), sorted.end(),
                              [](const Span& left, const Span& right) { return left.Meets(right); }) != sorted.end();
}

} // namespace opgen::device
