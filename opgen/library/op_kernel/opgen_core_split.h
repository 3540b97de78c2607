// How tiles are split among cores.

#ifndef OPGEN_CORE_SPLIT_H
#define OPGEN_CORE_SPLIT_H

#include "opgen_parts_layout.h"
#include "opgen_tiling_basics.h"

namespace opgen {

// No core is left without a tile, so no tiles take no cores.
OPGEN_INLINE CoreSplitTiling SplitTiles(uint64_t tiles, uint64_t mostCores, CoreSplit how = CoreSplit::BIG_SMALL)
{
    const uint64_t cores = Min(tiles, mostCores);
    if (cores == 0) {
        return CoreSplitTiling{0, 0, 0, 0};
    }
    if (how == CoreSplit::EVEN) {
        const uint64_t each = CeilDiv(tiles, cores);
        return CoreSplitTiling{tiles, each, 0, static_cast<uint32_t>(CeilDiv(tiles, each))};
    }
    return CoreSplitTiling{tiles, tiles / cores, static_cast<uint32_t>(tiles % cores), static_cast<uint32_t>(cores)};
}

// A core's tiles end where the next core's begin. A core beyond those of the split has none.
OPGEN_INLINE uint64_t FirstTile(const CoreSplitTiling& split, uint64_t core)
{
    return core < split.cores ? core * split.tilesPerCore + Min(core, split.bigCores) : split.tiles;
}

} // namespace opgen

#endif // OPGEN_CORE_SPLIT_H
