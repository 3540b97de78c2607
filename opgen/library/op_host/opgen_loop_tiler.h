// The host's part of a stage that the kernel tiles itself, once for each member or group.

#ifndef OPGEN_LOOP_TILER_H
#define OPGEN_LOOP_TILER_H

#include "../op_kernel/opgen_rows_layout.h"
#include "opgen_launch.h"

namespace opgen {
namespace {

// The last two are for all iterations together, and may be rough.
inline void TileLoop(Launch& launch, LoopTiling& loop, uint64_t iterations, uint64_t elements, uint64_t movedBytes)
{
    const uint64_t shares = iterations == 0 ? 0 : iterations + elements / LOOP_SHARE_ELEMENTS;
    loop.cores = static_cast<uint32_t>(Min(shares, launch.MostCores()));
    loop.ubBytes = static_cast<uint32_t>(launch.machine.ubBytes);
    loop.buffers = static_cast<uint32_t>(launch.choices.buffers);
    loop.tileElements = static_cast<uint32_t>(launch.choices.tileElements);
    loop.bypassesL2 = launch.BypassesL2(movedBytes);
    launch.Use(loop.cores);
}

} // namespace
} // namespace opgen

#endif // OPGEN_LOOP_TILER_H
