#include "ordering.h"

#include <algorithm>
#include <map>

namespace opgen::device {

Clock Ordering::Signal(Pipe pipe)
{
    Clock signal = known_[pipe];
    signal[pipe] = ++endedEpochs_[pipe];
    return signal;
}

void Ordering::Await(Pipe pipe, const Clock& signal)
{
    for (Pipe waiting : kPipes) {
        // The scalar pipe issues every instruction, so while it waits none that follows can start.
        if (waiting == pipe || pipe == kScalarPipe) {
            for (Pipe other : kPipes) {
                known_[waiting][other] = std::max(known_[waiting][other], signal[other]);
            }
        }
    }
}

void Ordering::OrderAll()
{
    for (Pipe pipe : kPipes) {
        ++endedEpochs_[pipe];
    }
    known_.fill(endedEpochs_);
}

void AccessLog::Add(const Footprint& footprint, uint32_t epoch, const Call& call)
{
    if (accesses_.size() >= limit_) {
        DropRepeats();
        limit_ = std::max(limit_, 4 * accesses_.size());
    }
    Push({footprint, call, epoch, 0, 0});
}

void AccessLog::Push(Access access)
{
    access.reach = access.footprint.Hull().end;
    access.epochStart = accesses_.size();
    if (!accesses_.empty() && accesses_.back().epoch == access.epoch) {
        access.reach = std::max(access.reach, accesses_.back().reach);
        access.epochStart = accesses_.back().epochStart;
    }
    accesses_.push_back(std::move(access));
}

// Whatever races with an access also races with a later one to the same bytes, so only the last is kept.
void AccessLog::DropRepeats()
{
    std::vector<Access> old;
    old.swap(accesses_);
    const auto keyOf = [](const Access& access) {
        return std::pair(access.footprint.Hull().begin, access.footprint.Hull().end);
    };
    std::map<std::pair<int64_t, int64_t>, size_t> last;
    for (size_t index = 0; index < old.size(); ++index) {
        last[keyOf(old[index])] = index;
    }
    for (size_t index = 0; index < old.size(); ++index) {
        const size_t latest = last[keyOf(old[index])];
        if (latest == index || !(old[latest].footprint == old[index].footprint)) {
            Push(std::move(old[index]));
        }
    }
}

const Call* AccessLog::FindUnfinished(const Footprint& footprint, uint32_t finished) const
{
    size_t count = accesses_.size();
    while (count > 0 && accesses_[count - 1].epoch > finished) {
        const Access& access = accesses_[--count];
        if (access.reach <= footprint.Hull().begin) {
            count = access.epochStart;
        } else if (access.footprint.Hull().Meets(footprint.Hull()) && access.footprint.Meets(footprint)) {
            return &access.call;
        }
    }
    return nullptr;
}

} // namespace opgen::device
