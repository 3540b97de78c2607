#pragma once

#include <stdint.h>

constexpr uint32_t kCores = 2;
constexpr uint32_t kShare = 128; // elements of each tensor for each core
constexpr int64_t kSortingLines = 10000; // added to the line of a mistake in sorting_mistakes.h

struct BrokenTilingData {
    int64_t line; // of the mistake in mistakes.h, or less than 0 for one in hand_written_mistakes.h
    int64_t wrong;
};
