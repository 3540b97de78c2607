// The UB in which a core finds the duplicates among the targets of a store. Python's `least_ub_bytes` allows for it.

#ifndef OPGEN_WINDOW_SIZES_H
#define OPGEN_WINDOW_SIZES_H

#include "opgen_tiling_basics.h"

namespace opgen {

constexpr uint32_t LEAST_WINDOW_POSITIONS = 8;
constexpr uint32_t MOST_WINDOW_POSITIONS = 256;
constexpr uint32_t ENTRIES_PER_POSITION = 16; // of a window's table, so that few targets meet in one
constexpr uint32_t MOST_FILTER_TARGETS = 2048;

// Windows shrink where a stage has more than two stores.
OPGEN_INLINE uint32_t WindowPositions(uint64_t positions, uint64_t stores)
{
    uint32_t window = LEAST_WINDOW_POSITIONS;
    while (window < Min(positions, MOST_WINDOW_POSITIONS) && window * stores <= MOST_WINDOW_POSITIONS) {
        window *= 2;
    }
    return window;
}

OPGEN_INLINE uint32_t WindowBytes(uint32_t positions)
{
    return positions * static_cast<uint32_t>(sizeof(int64_t) + ENTRIES_PER_POSITION * sizeof(uint32_t));
}

// From the start of the work area, between two tiles: two batches of targets, three of words, and a mask.
OPGEN_INLINE uint64_t FilterBytes(uint64_t targets)
{
    return targets * (2 * sizeof(int64_t) + 3 * sizeof(uint32_t)) + targets / 8;
}

} // namespace opgen

#endif // OPGEN_WINDOW_SIZES_H
