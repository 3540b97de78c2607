// Between two stages of which the second reads what other cores wrote, or writes what they read. CANN's compiler takes
// the mere text of such a wait for a use of it, so only the kernels that need it include this.

#ifndef OPGEN_STAGES_SYNC_H
#define OPGEN_STAGES_SYNC_H

#include "kernel_operator.h"
#include "opgen_stages.h"

namespace opgen {
using namespace AscendC;

// Every core of the launch must call it, also one that had no part in the stage.
__aicore__ inline void EndStageTogether(TPipe& pipe)
{
    EndStage(pipe);
    SyncAll();
}

} // namespace opgen

#endif // OPGEN_STAGES_SYNC_H
