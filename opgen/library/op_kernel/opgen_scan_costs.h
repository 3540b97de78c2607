// What a scan of one chunk takes, for the kernel that chooses its method and for the tilers.

#ifndef OPGEN_SCAN_COSTS_H
#define OPGEN_SCAN_COSTS_H

#include "opgen_tiling_basics.h"

namespace opgen {

// Of 32-bit lanes, in the work area.
OPGEN_INLINE uint64_t ScanTiles(uint64_t valueBytes)
{
    return valueBytes > sizeof(float) ? 10 : 2;
}

OPGEN_INLINE uint64_t Doublings(uint64_t length)
{
    uint64_t count = 0;
    while (uint64_t{1} << count < length) {
        ++count;
    }
    return count;
}

// The two ways to scan down the lines.
OPGEN_INLINE uint64_t LineByLineCycles(uint64_t lines, uint64_t pitch)
{
    return lines * (CALL_CYCLES + CeilDiv(pitch, REPEAT_ELEMENTS));
}

OPGEN_INLINE uint64_t DoublingCycles(uint64_t lines, uint64_t pitch)
{
    return Doublings(lines) * 2 * (CALL_CYCLES + lines * pitch / REPEAT_ELEMENTS);
}

OPGEN_INLINE bool ScansLineByLine(uint64_t lines, uint64_t pitch)
{
    return LineByLineCycles(lines, pitch) <= DoublingCycles(lines, pitch);
}

} // namespace opgen

#endif // OPGEN_SCAN_COSTS_H
