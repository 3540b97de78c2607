// Happens-before between the pipes of one core, by vector clocks.
#pragma once

#include <array>

#include "fault.h"
#include "footprint.h"

namespace opgen::device {

constexpr Pipe kPipes[] = {kScalarPipe, kVectorPipe, kLoadPipe, kStorePipe};

// For each pipe, the last of its epochs that is known to have finished. An epoch ends at a SetFlag or a barrier.
using Clock = std::array<uint32_t, kAllPipes>;

class Ordering {
public:
    uint32_t Epoch(Pipe pipe) const
    {
        return endedEpochs_[pipe] + 1;
    }

    // The last epoch of `earlier` that has surely finished when the next instruction of `later` starts.
    uint32_t Finished(Pipe earlier, Pipe later) const
    {
        return earlier == kScalarPipe && later == kScalarPipe ? UINT32_MAX : known_[later][earlier];
    }

    Clock Signal(Pipe pipe);
    void Await(Pipe pipe, const Clock& signal);

    void Order(Pipe earlier, Pipe later)
    {
        Await(later, Signal(earlier));
    }

    void OrderAll();

private:
    Clock endedEpochs_ = {};
    std::array<Clock, kAllPipes> known_ = {};
};

// The reads, or the writes, that one pipe has made to one buffer, oldest first.
class AccessLog {
public:
    void Add(const Footprint& footprint, uint32_t epoch, const Call& call);
    // An access after the epoch `finished` that meets the footprint, or null.
    const Call* FindUnfinished(const Footprint& footprint, uint32_t finished) const;

private:
    struct Access {
        Footprint footprint;
        Call call;
        uint32_t epoch;
        // The highest address reached so far in this epoch, and where the epoch starts: a loop that walks upwards
        // through a buffer skips all its earlier accesses at once.
        int64_t reach;
        size_t epochStart;
    };

    void Push(Access access);
    void DropRepeats();

    std::vector<Access> accesses_;
    size_t limit_ = 256;
};

} // namespace opgen::device
