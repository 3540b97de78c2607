// What every tiler knows of the machine, the spec and the kernel.

#ifndef OPGEN_TILING_BASICS_H
#define OPGEN_TILING_BASICS_H

#include "opgen_portable.h"

namespace opgen {

constexpr uint64_t GM_LINE_BYTES = 512; // copies that start on such a line are the fastest
constexpr uint64_t UB_BLOCK_BYTES = 32;
constexpr uint32_t BLOCK_LANES = 8;        // of 32 bits
constexpr uint64_t LANE_GROUP = 256;       // buffers grow by this many lanes, so that masks are whole blocks
constexpr uint64_t BANK_CYCLE_BYTES = 512; // two sources a multiple of this apart halve an instruction's speed
constexpr uint64_t SELECT_BYTES = 8192;    // at the top of UB, where Select keeps its own scratch
constexpr uint64_t AUTO = 0;

// Rough costs, which decide only between tilings that are all correct.
constexpr uint64_t REPEAT_ELEMENTS = 64;
constexpr uint64_t CALL_CYCLES = 25;
constexpr uint64_t GATHER_CYCLES = 13; // for REPEAT_ELEMENTS
constexpr uint64_t CORE_START_CYCLES = 100;
constexpr uint64_t LATENCY_CYCLES = 500;        // from asking for a load to its first byte
constexpr uint64_t LINK_BYTES_PER_CYCLE = 64;   // between one core and L2, each way
constexpr uint64_t MEMORY_BYTES_PER_CYCLE = 16; // for each core of the chip
constexpr uint64_t MIN_COPY_BYTES = 8192;       // shorter copies are far from the peak rate
constexpr uint64_t LOOP_SHARE_ELEMENTS = 16384; // the fewest for which it pays a core to tile an iteration of a loop

enum class CoreSplit { BIG_SMALL, EVEN };
enum class L2Bypass { AUTOMATIC, ALWAYS, NEVER };

struct Machine {
    uint64_t cores;
    uint64_t ubBytes;
    uint64_t l2Bytes;
};

// The spec's `tiling`.
struct Choices {
    CoreSplit coreSplit;
    uint64_t buffers;
    uint64_t tileElements;
    uint64_t maxCores;
    L2Bypass l2Bypass;

    // For a tiler that does not try both.
    OPGEN_INLINE uint64_t Buffers() const
    {
        return buffers == AUTO ? 2 : buffers;
    }
};

// What the kernel's Compute needs for one dtype.
struct ComputeNeed {
    uint64_t slots;
    uint64_t laneBytes;
    uint64_t masks;
    uint64_t reservedBytes;
    uint64_t calls;
    uint64_t cyclesPerRepeat; // for REPEAT_ELEMENTS

    // Generated code names its numbers with these.
    OPGEN_INLINE ComputeNeed& Slots(uint64_t value)
    {
        slots = value;
        return *this;
    }

    OPGEN_INLINE ComputeNeed& LaneBytes(uint64_t value)
    {
        laneBytes = value;
        return *this;
    }

    OPGEN_INLINE ComputeNeed& Masks(uint64_t value)
    {
        masks = value;
        return *this;
    }

    OPGEN_INLINE ComputeNeed& ReservedBytes(uint64_t value)
    {
        reservedBytes = value;
        return *this;
    }

    OPGEN_INLINE ComputeNeed& Calls(uint64_t value)
    {
        calls = value;
        return *this;
    }

    OPGEN_INLINE ComputeNeed& CyclesPerRepeat(uint64_t value)
    {
        cyclesPerRepeat = value;
        return *this;
    }
};

// In a kernel, a call with tensors still finds the instruction of the same name, by its arguments' namespace.
template <typename T>
OPGEN_INLINE T Min(T a, T b)
{
    return a < b ? a : b;
}

template <typename T>
OPGEN_INLINE T Max(T a, T b)
{
    return a > b ? a : b;
}

// For counts of different types.
OPGEN_INLINE uint64_t Min(uint64_t a, uint64_t b)
{
    return Min<uint64_t>(a, b);
}

OPGEN_INLINE uint64_t Max(uint64_t a, uint64_t b)
{
    return Max<uint64_t>(a, b);
}

OPGEN_INLINE uint64_t CeilDiv(uint64_t value, uint64_t divisor)
{
    return (value + divisor - 1) / divisor;
}

OPGEN_INLINE uint64_t CeilTo(uint64_t value, uint64_t multiple)
{
    return CeilDiv(value, multiple) * multiple;
}

// Neighbours start half a bank cycle apart.
OPGEN_INLINE uint64_t Staggered(uint64_t bytes)
{
    return bytes % BANK_CYCLE_BYTES == 0 ? bytes + BANK_CYCLE_BYTES / 2 : bytes;
}

// Data that cannot stay in L2 until it is used again would only push other data out. But an operand needs L2 unless it
// is streamed: read once, in pieces that no other tile shares.
OPGEN_INLINE bool ShouldBypassL2(uint64_t movedBytes, bool isStreamed, const Machine& machine, const Choices& choices)
{
    return choices.l2Bypass == L2Bypass::AUTOMATIC ? isStreamed && movedBytes > machine.l2Bytes / 2
                                                   : choices.l2Bypass == L2Bypass::ALWAYS;
}

} // namespace opgen

#endif // OPGEN_TILING_BASICS_H
