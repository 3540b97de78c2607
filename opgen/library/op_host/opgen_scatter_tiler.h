// Tiles a scatter on the host, for as many cores as it is worth.

#ifndef OPGEN_SCATTER_TILER_H
#define OPGEN_SCATTER_TILER_H

#include "../op_kernel/opgen_scatter_planner.h"
#include "opgen_launch.h"

namespace opgen {
namespace {

template <uint32_t COUNT>
class ScatterTiler : public ScatterPlannerOf<COUNT> {
public:
    ScatterTiler(Launch& launch, const Space& space, ScatterTiling& tiling, ScatterOperandTiling (&operands)[COUNT])
        : ScatterPlannerOf<COUNT>(launch.machine, launch.choices, space, tiling, operands), launch_(launch)
    {
    }

    void Finish()
    {
        constexpr uint32_t TRIES = 3;
        if (!launch_.Require(this->IsValid(), "strides cannot describe a view of a scatter")) {
            return;
        }
        const uint64_t cycles = this->Plan(1, TRIES);
        if (launch_.RequireFit(cycles != ScatterPlanner::UNFIT)) {
            launch_.RequireFit(this->Plan(launch_.CoresFor(cycles, 0), TRIES) != ScatterPlanner::UNFIT);
        }
        ScatterTiling& tiling = this->tiling_;
        const uint64_t rowBytes = uint64_t{tiling.columnStep} * tiling.elementBytes;
        const uint64_t lines = tiling.outers * (tiling.positions + Min(this->slots_, tiling.positions));
        tiling.bypassesL2 = launch_.BypassesL2(lines * tiling.sizes[tiling.columnAxis] * tiling.elementBytes,
                                               tiling.method != ScatterMethod::SORT && rowBytes >= 2 * GM_LINE_BYTES);
        launch_.Use(tiling.split.cores);
    }

private:
    Launch& launch_;
};

} // namespace
} // namespace opgen

#endif // OPGEN_SCATTER_TILER_H
