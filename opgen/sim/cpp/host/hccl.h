// The one group of devices that can exist at a time: its windows, and the work that waits for all of its ranks.
#pragma once

#include <functional>

#include "host/session.h"

namespace simhost {
// Negative if the tiling data holds the address of no rank's HCCL context.
int32_t RankWhoseContextIsIn(const std::vector<uint8_t>& tilingData);

// The rank's context, and then every rank's window.
void AddWindows(int32_t rank, std::vector<opgen::device::Region>& regions);

// Work that needs the other ranks, and all after it on the same device, is put off until they all synchronise.
void RunOrDefer(std::function<void()> work, bool needsRanks);
aclnnStatus FinishDeferred();
} // namespace simhost
