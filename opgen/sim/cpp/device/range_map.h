// A map from disjoint address ranges to values.
#pragma once

#include <algorithm>
#include <map>

#include "footprint.h"

namespace opgen::device {

template <typename Value>
class RangeMap {
public:
    // Calls `visit(part, value)` for each mapped part of the span, in address order.
    template <typename Visit>
    void ForEach(const Span& span, Visit visit) const
    {
        for (auto range = ranges_.upper_bound(span.begin); range != ranges_.end() && range->second.begin < span.end;
             ++range) {
            visit(Span{std::max(range->second.begin, span.begin), std::min(range->first, span.end)},
                  range->second.value);
        }
    }

    void Assign(Span span, const Value& value)
    {
        auto next = ranges_.upper_bound(span.begin);
        if (next != ranges_.end() && next->second.begin < span.begin) {
            ranges_.emplace_hint(next, span.begin, next->second);
            next->second.begin = span.begin;
        }
        while (next != ranges_.end() && next->first <= span.end) {
            next = ranges_.erase(next);
        }
        if (next != ranges_.end()) {
            next->second.begin = std::max(next->second.begin, span.end);
        }
        if (next != ranges_.begin()) {
            const auto previous = std::prev(next);
            if (previous->first == span.begin && previous->second.value == value) {
                span.begin = previous->second.begin;
                ranges_.erase(previous);
            }
        }
        ranges_.emplace_hint(next, span.end, Range{span.begin, value});
    }

    void Clear()
    {
        ranges_.clear();
    }

private:
    struct Range {
        int64_t begin;
        Value value;
    };

    std::map<int64_t, Range> ranges_; // by their ends
};

} // namespace opgen::device
