// The bytes of UB that one operand covers.
#pragma once

#include <cstdint>
#include <vector>

namespace opgen::device {

struct Span {
    int64_t begin = 0;
    int64_t end = 0;

    int64_t Size() const
    {
        return end - begin;
    }

    bool Meets(const Span& other) const
    {
        return begin < other.end && other.begin < end;
    }

    bool operator==(const Span& other) const
    {
        return begin == other.begin && end == other.end;
    }
};

// Spans in the order of the operand's lanes. A contiguous one, the usual case, allocates nothing.
class Footprint {
public:
    Footprint() = default;

    Footprint(int64_t address, int64_t bytes) : hull_{address, address + bytes}, bytes_(bytes) {}

    // Rows of equal length, `stride` bytes from start to start.
    Footprint(int64_t address, int64_t bytes, int64_t rows, int64_t stride);

    void Append(int64_t address, int64_t bytes);

    const Span& Hull() const
    {
        return hull_;
    }

    int64_t Bytes() const
    {
        return bytes_;
    }

    bool IsContiguous() const
    {
        return spans_.empty();
    }

    const Span* begin() const
    {
        return IsContiguous() ? &hull_ : spans_.data();
    }

    const Span* end() const
    {
        return begin() + (IsContiguous() ? bytes_ > 0 : spans_.size());
    }

    bool Meets(const Footprint& other) const;
    bool CoversAByteTwice() const;

    bool operator==(const Footprint& other) const
    {
        return hull_ == other.hull_ && spans_ == other.spans_;
    }

private:
    // The spans in address order, in `storage` if they are not so already.
    const Footprint& Sorted(Footprint& storage) const;

    Span hull_;
    int64_t bytes_ = 0;
    bool ascending_ = true; // and so disjoint
    std::vector<Span> spans_;
};

} // namespace opgen::device
