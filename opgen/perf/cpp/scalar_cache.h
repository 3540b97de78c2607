// The cache through which one core's scalar unit reads and writes GM.
#pragma once

#include <algorithm>
#include <deque>
#include <unordered_map>

#include "device/device.h"

namespace opgen::perf {

// It starts empty, fetches ahead only when it is told to, and gives up its oldest line first.
class ScalarCache {
public:
    // How long a call of the scalar pipe waits for its line. One that touches no element is a flush, or with an address
    // a preload.
    double Wait(const device::TraceEvent& event, double now, double latency)
    {
        if (event.region < 0) {
            if (event.elements == 0) {
                arrivals_.clear();
                order_.clear();
            }
            return 0;
        }
        const bool isPreload = event.rows == 0;
        const uint64_t line = uint64_t(event.region) << 48 | event.gmOffset / kLineBytes;
        if (arrivals_.count(line) == 0 && !(isPreload && IsCongested(now))) {
            arrivals_[line] = now + latency;
            order_.push_back(line);
            if (order_.size() > kBytes / kLineBytes) {
                arrivals_.erase(order_.front());
                order_.pop_front();
            }
        }
        return isPreload ? 0 : std::max(arrivals_[line] - now, 0.0);
    }

private:
    static constexpr uint64_t kLineBytes = 64;
    static constexpr uint64_t kBytes = 16384;  // the smaller of the two sizes that the vendor gives
    static constexpr size_t kMostPreloads = 4; // on their way; the vendor says that more may do nothing

    bool IsCongested(double now) const
    {
        return order_.size() >= kMostPreloads && arrivals_.at(order_[order_.size() - kMostPreloads]) > now;
    }

    std::unordered_map<uint64_t, double> arrivals_;
    std::deque<uint64_t> order_;
};

} // namespace opgen::perf
