// Tiles a scatter on the scalar unit, for one iteration of a loop.

#ifndef OPGEN_SCATTER_LOOP_H
#define OPGEN_SCATTER_LOOP_H

#include "kernel_operator.h"
#include "opgen_rotation.h"
#include "opgen_scatter.h"
#include "opgen_scatter_planner.h"

namespace opgen {

template <uint32_t COUNT>
struct ScatterIteration {
    ScatterTiling scatter;
    ScatterOperandTiling operands[COUNT];
};

template <uint32_t COUNT>
class QuickScatterTiler : public ScatterPlannerOf<COUNT> {
public:
    // For the iteration that the rotation has just taken.
    __aicore__ inline QuickScatterTiler(const Rotation& rotation, const Space& space,
                                        ScatterIteration<COUNT>& iteration)
        : ScatterPlannerOf<COUNT>(
              Machine{rotation.cores, rotation.tiling.ubBytes, 0},
              Choices{CoreSplit::BIG_SMALL, AUTO, rotation.tiling.tileElements, AUTO, L2Bypass::NEVER}, space,
              iteration.scatter, iteration.operands),
          cores_(rotation.cores)
    {
    }

    // False if a shape or a view is invalid. Then nothing may be run.
    __aicore__ inline bool Finish()
    {
        if (this->Plan(cores_, /* tries */ 1) == ScatterPlanner::UNFIT) {
            Trap(); // a spec whose smallest tile does not fit is refused when it is rendered
            return false;
        }
        return this->IsValid();
    }

private:
    uint64_t cores_;
};

} // namespace opgen

#endif // OPGEN_SCATTER_LOOP_H
