// What every tiler knows of the machine, the spec and the kernel.

#ifndef OPGEN_TILING_BASICS_H
#define OPGEN_TILING_BASICS_H

#include <stdint.h>

#include <cmath>

#include "graph/types.h"

namespace opgen {
// Private to each operator's tiling, since several operators may be linked together, each with its own copy.
namespace {

constexpr uint64_t GM_LINE_BYTES = 512; // copies that start on such a line are the fastest
constexpr uint64_t UB_BLOCK_BYTES = 32;
constexpr uint64_t LANE_GROUP = 256;       // buffers grow by this many lanes, so that masks are whole blocks
constexpr uint64_t BANK_CYCLE_BYTES = 512; // two sources a multiple of this apart halve an instruction's speed
constexpr uint64_t SELECT_BYTES = 8192;    // at the top of UB, where Select keeps its own scratch
constexpr uint64_t AUTO = 0;

// Rough costs, which decide only between tilings that are all correct.
constexpr uint64_t REPEAT_ELEMENTS = 64;
constexpr uint64_t CALL_CYCLES = 25;
constexpr uint64_t CORE_START_CYCLES = 100;
constexpr uint64_t LATENCY_CYCLES = 500;        // from asking for a load to its first byte
constexpr uint64_t LINK_BYTES_PER_CYCLE = 64;   // between one core and L2, each way
constexpr uint64_t MEMORY_BYTES_PER_CYCLE = 16; // for each core of the chip
constexpr uint64_t MIN_COPY_BYTES = 8192;       // shorter copies are far from the peak rate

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
};

// What the kernel's Compute needs for one dtype.
struct ComputeNeed {
    uint64_t slots;
    uint64_t laneBytes;
    uint64_t masks;
    uint64_t reservedBytes;
    uint64_t calls;
    uint64_t cyclesPerRepeat; // for REPEAT_ELEMENTS
};

inline uint64_t Least(uint64_t a, uint64_t b)
{
    return a < b ? a : b;
}

inline uint64_t Greatest(uint64_t a, uint64_t b)
{
    return a > b ? a : b;
}

inline uint64_t CeilDiv(uint64_t value, uint64_t divisor)
{
    return (value + divisor - 1) / divisor;
}

inline uint64_t CeilTo(uint64_t value, uint64_t multiple)
{
    return CeilDiv(value, multiple) * multiple;
}

inline uint64_t RoughRoot(uint64_t value)
{
    return static_cast<uint64_t>(std::sqrt(static_cast<double>(value)) + 0.5);
}

inline uint64_t BytesOf(ge::DataType type)
{
    return static_cast<uint64_t>(ge::GetSizeByDataType(type));
}

// Neighbours start half a bank cycle apart.
inline uint64_t Staggered(uint64_t bytes)
{
    return bytes % BANK_CYCLE_BYTES == 0 ? bytes + BANK_CYCLE_BYTES / 2 : bytes;
}

} // namespace
} // namespace opgen

#endif // OPGEN_TILING_BASICS_H
