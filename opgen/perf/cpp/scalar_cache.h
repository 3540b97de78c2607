// The cache through which one core's scalar unit reads and writes GM.
#pragma once

#include <deque>
#include <unordered_set>

#include "device/device.h"

namespace opgen::perf {

// It starts empty, fetches nothing ahead, and gives up its oldest line first.
class ScalarCache {
public:
    // Whether a call of the scalar pipe must wait for a line. One that touches no element is a flush.
    bool Misses(const device::TraceEvent& event)
    {
        if (event.region < 0) {
            if (event.elements == 0) {
                held_.clear();
                order_.clear();
            }
            return false;
        }
        const uint64_t line = uint64_t(event.region) << 48 | event.gmOffset / kLineBytes;
        if (!held_.insert(line).second) {
            return false;
        }
        order_.push_back(line);
        if (order_.size() > kBytes / kLineBytes) {
            held_.erase(order_.front());
            order_.pop_front();
        }
        return true;
    }

private:
    static constexpr uint64_t kLineBytes = 64;
    static constexpr uint64_t kBytes = 16384; // the smaller of the two sizes that the vendor gives

    std::unordered_set<uint64_t> held_;
    std::deque<uint64_t> order_;
};

} // namespace opgen::perf
