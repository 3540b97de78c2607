// What the cores share: the L2 cache, and the bandwidth of L2 and of the memory behind it.
#pragma once

#include <cmath>
#include <queue>
#include <unordered_map>

#include "device/device.h"
#include "parameters.h"

namespace opgen::perf {

// Bandwidth that is divided equally among the transfers in progress.
class SharedRate {
public:
    explicit SharedRate(double bytesPerUs) : rate_(bytesPerUs) {}

    void Add(double now, double bytes, uint32_t transfer)
    {
        MoveTo(now);
        active_.emplace(served_ + bytes, transfer);
    }

    double NextEnd() const
    {
        return active_.empty() ? INFINITY : now_ + (active_.top().first - served_) * active_.size() / rate_;
    }

    // Returns the transfer that ends at NextEnd.
    uint32_t Finish()
    {
        MoveTo(NextEnd());
        const uint32_t transfer = active_.top().second;
        active_.pop();
        return transfer;
    }

private:
    using Entry = std::pair<double, uint32_t>;

    void MoveTo(double now)
    {
        served_ += active_.empty() ? 0 : (now - now_) * rate_ / active_.size();
        now_ = now;
    }

    double rate_;
    double now_ = 0;
    double served_ = 0; // bytes that a transfer would have moved, had it run from the start
    std::priority_queue<Entry, std::vector<Entry>, std::greater<>> active_;
};

// It starts empty. A miss fetches only the sectors of a line that were asked for. A store ends in the cache, and
// reaches memory only when a new line needs the room.
class Cache {
public:
    explicit Cache(const Parameters& parameters)
        : lineBytes_(static_cast<int64_t>(parameters.lineBytes)),
          lineSectors_(lineBytes_ / kSectorBytes),
          capacity_(static_cast<uint64_t>(parameters.l2Bytes / parameters.lineBytes))
    {
    }

    // The bytes that a copy makes memory move.
    int64_t Access(const device::TraceEvent& event, bool stores)
    {
        const bool isOneRun = event.rows == 1 || event.gmStride == event.rowBytes;
        const int64_t rowBytes = isOneRun ? int64_t{event.rows} * event.rowBytes : event.rowBytes;
        const int64_t fewestLines = (rowBytes + lineBytes_ - 1) / lineBytes_;
        int64_t bytes = 0;
        for (int64_t row = 0; row < (isOneRun ? 1 : event.rows); ++row) {
            const int64_t begin = static_cast<int64_t>(event.gmOffset) + row * event.gmStride;
            const int64_t first = begin / kSectorBytes;
            const int64_t last = (begin + rowBytes - 1) / kSectorBytes;
            // A row that straddles one line more than its length needs pays for that line.
            bytes += rowBytes < lineBytes_ ? 0 : (LineOf(last) - LineOf(first) + 1 - fewestLines) * lineBytes_;
            bytes += event.bypassesL2 ? (last - first + 1) * kSectorBytes : Touch(event.region, first, last, stores);
        }
        return bytes;
    }

private:
    static constexpr int64_t kSectorBytes = 128;
    static constexpr int64_t kPageLines = 1024;
    static constexpr int kSectorBits = 8; // the low bits of a stamp

    int64_t LineOf(int64_t sector) const
    {
        return sector >> __builtin_ctzll(lineSectors_);
    }

    // Takes a range of sectors, and returns the bytes that move to or from memory.
    int64_t Touch(int64_t region, int64_t first, int64_t last, bool stores)
    {
        int64_t moved = 0;
        for (int64_t line = LineOf(first); line <= LineOf(last); ++line) {
            uint64_t& stamp = StampOf(region << 48 | line);
            if (stamp == 0 || allocated_ - (stamp >> kSectorBits) >= capacity_) {
                stamp = ++allocated_ << kSectorBits;
                dirty_ += stores;
                const bool evicts = allocated_ > capacity_ && dirty_ > 0;
                dirty_ -= evicts;
                moved += evicts * lineBytes_;
            }
            const int64_t from = std::max<int64_t>(first - line * lineSectors_, 0);
            const int64_t to = std::min(last - line * lineSectors_ + 1, lineSectors_);
            const uint64_t missing = ((1U << to) - (1U << from)) & ~stamp;
            stamp |= missing;
            moved += stores ? 0 : __builtin_popcountll(missing) * kSectorBytes;
        }
        return moved;
    }

    uint64_t& StampOf(int64_t line)
    {
        if (line / kPageLines != pageNumber_) {
            pageNumber_ = line / kPageLines;
            page_ = pages_.try_emplace(pageNumber_, kPageLines).first->second.data();
        }
        return page_[line % kPageLines];
    }

    int64_t lineBytes_;
    int64_t lineSectors_;
    uint64_t capacity_;
    uint64_t allocated_ = 0;
    uint64_t dirty_ = 0;
    std::unordered_map<int64_t, std::vector<uint64_t>>
        pages_; // for each line, `allocated_` when it came in, and its sectors
    int64_t pageNumber_ = -1;
    uint64_t* page_ = nullptr;
};

} // namespace opgen::perf
