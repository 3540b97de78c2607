// The cycles that UB's banks need to serve one repeat of a vector instruction.
#pragma once

#include <algorithm>
#include <array>
#include <map>

#include "device/device.h"
#include "parameters.h"

namespace opgen::perf {

class Banks {
public:
    explicit Banks(const Parameters& parameters)
        : groups_(static_cast<uint32_t>(parameters.bankGroups)), ports_(static_cast<uint32_t>(parameters.bankPorts))
    {
    }

    double CyclesPerRepeat(const device::TraceEvent& event)
    {
        Key key;
        for (size_t slot = 0; slot < kOperands; ++slot) {
            key[slot] = static_cast<uint32_t>(event.ubAddress[slot]);
            key[kOperands + slot] = event.blockStride[slot] << 16 | event.repeatStride[slot];
        }
        const auto [entry, isNew] = known_.try_emplace(key);
        if (isNew) {
            for (uint32_t repeat = 0; repeat < groups_; ++repeat) {
                entry->second += Cycles(event, repeat);
            }
            entry->second /= groups_;
        }
        return entry->second;
    }

private:
    static constexpr size_t kOperands = 3;
    static constexpr uint32_t kBlockBytes = 32;
    static constexpr uint32_t kRepeatBlocks = 8;
    static constexpr uint32_t kMostGroups = 16;
    static constexpr int32_t kSectionBytes = 65536; // with one port, a group has a bank in each
    using Key = std::array<uint32_t, 2 * kOperands>;

    uint32_t Cycles(const device::TraceEvent& event, uint32_t repeat) const
    {
        std::array<uint32_t, kMostGroups> reads = {};
        std::array<uint32_t, kMostGroups> writes = {};
        std::array<uint32_t, 2 * kRepeatBlocks> read = {};
        size_t readCount = 0;
        for (size_t slot = 0; slot < kOperands; ++slot) {
            for (uint32_t step = 0; step < kRepeatBlocks && event.ubAddress[slot] >= 0; ++step) {
                const uint32_t block = static_cast<uint32_t>(event.ubAddress[slot]) / kBlockBytes +
                                       repeat * event.repeatStride[slot] + step * event.blockStride[slot];
                if (slot == 0) {
                    writes[block % groups_] += step == 0 || event.blockStride[0] != 0;
                } else if (std::count(read.begin(), read.begin() + readCount, block) == 0) {
                    read[readCount++] = block;
                    ++reads[block % groups_];
                }
            }
        }
        uint32_t cycles = 1;
        for (uint32_t group = 0; group < groups_; ++group) {
            const uint32_t forReads = ports_ == 1 ? reads[group] : (reads[group] + writes[group] + 1) / ports_;
            cycles = std::max({cycles, forReads, writes[group]});
        }
        return std::max(cycles, ports_ == 1 && WritesWhereItReads(event) ? 2U : 1U);
    }

    // The hardware lets a write trail the reads of its bank, but only by whole repeats.
    static bool WritesWhereItReads(const device::TraceEvent& event)
    {
        const int32_t target = event.ubAddress[0];
        return std::any_of(event.ubAddress + 1, event.ubAddress + kOperands, [&](int32_t source) {
            return source >= 0 && event.dtype == event.sourceDtype &&
                   source / kSectionBytes == target / kSectionBytes &&
                   (target - source) % static_cast<int32_t>(kRepeatBlocks * kBlockBytes) != 0;
        });
    }

    uint32_t groups_;
    uint32_t ports_;
    std::map<Key, double> known_;
};

} // namespace opgen::perf
