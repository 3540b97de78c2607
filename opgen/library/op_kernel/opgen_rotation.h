// Gives the iterations of a loop to the cores. Each core works out the same turns, so none waits for another.

#ifndef OPGEN_ROTATION_H
#define OPGEN_ROTATION_H

#include "kernel_operator.h"
#include "opgen_rows_layout.h"
#include "opgen_space.h"

namespace opgen {
using namespace AscendC;

// An iteration takes as many cores as its size is worth, from the core after those of the iteration before.
class Rotation {
public:
    __aicore__ inline explicit Rotation(const LoopTiling& loop) : tiling(loop) {}

    // Call it for each iteration, on each core. False if this core has no part in it, or if no core has.
    __aicore__ inline bool Takes(const Space& space)
    {
        const uint64_t core = GetBlockIdx();
        if (!space.IsValid() || space.RowCount() == 0 || core >= tiling.cores) {
            return false;
        }
        // A core has whole rows. Where they are the columns of its tiles, it needs some width for its copies.
        const uint64_t rows = space.RowCount();
        const uint64_t worthwhile = Max(rows * Max(space.RowLength(), 1) / LOOP_SHARE_ELEMENTS, 1);
        cores = Min(Min(worthwhile, space.KeepsLastAxis() ? CeilDiv(rows, REPEAT_ELEMENTS) : rows), tiling.cores);
        place = (core + tiling.cores - next_) % tiling.cores;
        next_ = (next_ + cores) % tiling.cores;
        return place < cores;
    }

    const LoopTiling& tiling;
    uint64_t cores = 0; // of the iteration
    uint64_t place = 0; // of this core among them

private:
    uint64_t next_ = 0;
};

} // namespace opgen

#endif // OPGEN_ROTATION_H
