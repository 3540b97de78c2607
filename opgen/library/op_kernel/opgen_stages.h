// Between two stages of one launch that need not wait for other cores.

#ifndef OPGEN_STAGES_H
#define OPGEN_STAGES_H

#include "kernel_operator.h"

namespace opgen {
using namespace AscendC;

// Frees all of UB. Every tensor must be back in its queue. Reset alone does not wait for work on the scratch, nor does
// it order this core's stores before its next loads.
__aicore__ inline void EndStage(TPipe& pipe)
{
    PipeBarrier<PIPE_ALL>();
    pipe.Reset();
}

} // namespace opgen

#endif // OPGEN_STAGES_H
