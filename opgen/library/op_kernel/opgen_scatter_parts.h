// The parts that every method of scattering is made of.

#ifndef OPGEN_SCATTER_PARTS_H
#define OPGEN_SCATTER_PARTS_H

#include "kernel_operator.h"
#include "opgen_scatter_list.h"
#include "opgen_scatter_slab.h"

namespace opgen {
namespace scattering {

struct Parts {
    __aicore__ inline Parts(const ScatterTiling& tiling, const Operands& operands, GM_ADDR target, GM_ADDR first,
                            TPipe& pipe)
        : areas(tiling, pipe),
          list(areas),
          indices(areas, operands, /* isOfValue */ false, pipe),
          values(areas, operands, /* isOfValue */ true, pipe),
          picker(areas, indices, pipe),
          slab(areas, target, first, pipe)
    {
        const ScatterRoomTiling& room = tiling.room;
        const uint32_t slotsBytes = room.slots * room.slotBytes;
        pipe.InitBuffer(slots_.buffer, slotsBytes + room.masks * areas.sizes.slotMask + BLOCK_BYTES);
        slots_.Begin();
        scratch.Init(slots_.At<uint8_t>(), room.slotBytes, slots_.At<uint8_t>(slotsBytes), areas.sizes.slotMask);
    }

    Areas areas;
    List list;
    Loader indices;
    Loader values;
    Picker picker;
    Slab slab;
    Scratch scratch; // for the formula's own work

private:
    Area slots_;
};

} // namespace scattering
} // namespace opgen

#endif // OPGEN_SCATTER_PARTS_H
