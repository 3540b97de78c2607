// The runtime of a scatter. Each element of the target belongs to one tile, and so to one core: there are no atomics.

#ifndef OPGEN_SCATTER_H
#define OPGEN_SCATTER_H

#include "kernel_operator.h"
#include "opgen_scatter_elements.h"
#include "opgen_scatter_rows.h"
#include "opgen_stages.h"

namespace opgen {

using ScatterTiles = scattering::Tiles;

// The kernel does the work on lanes, with `scratch`. Its elements are those of the target, and each has `count` last:
//   ComputeIndices(tiles), ComputeValue(tiles)
//   Fill(elements), Widen(held, elements), Narrow(elements, held), Combine(held, held, held update)
template <uint32_t COUNT>
class Scatterer {
public:
    __aicore__ inline void Bind(uint32_t operand, GM_ADDR address)
    {
        addresses_[operand] = address;
    }

    // `first` is the tensor whose copy it starts as.
    __aicore__ inline void BindTarget(GM_ADDR target, GM_ADDR first = nullptr)
    {
        target_ = target;
        first_ = first;
    }

    // `core` counts among those that the tiling is for.
    template <typename Kernel>
    __aicore__ inline void Run(Kernel& kernel, Scratch& scratch, const ScatterTiling& tiling,
                               const ScatterOperandTiling (&operands)[COUNT], uint64_t core, TPipe& pipe) const
    {
        if (core >= tiling.split.cores) {
            return;
        }
        const scattering::Operands loaded{operands, addresses_, COUNT};
        scattering::Parts parts(tiling, loaded, target_, first_, pipe);
        scratch = parts.scratch;
        if (tiling.method == ScatterMethod::ROWS) {
            scattering::RowScatter<Kernel>(kernel, parts, pipe).Run(core);
        } else {
            scattering::ElementScatter<Kernel>(kernel, parts, pipe).Run(core);
        }
        // The pipe must let go of the queues while they exist.
        EndStage(pipe);
    }

private:
    GM_ADDR addresses_[COUNT] = {};
    GM_ADDR target_ = nullptr;
    GM_ADDR first_ = nullptr;
};

} // namespace opgen

#endif // OPGEN_SCATTER_H
