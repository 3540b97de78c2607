// The part of Rows that waits for other cores. CANN's compiler takes the mere text of such a wait for a use of it, so
// only the kernels that reduce include this.

#ifndef OPGEN_ROWS_FINISH_H
#define OPGEN_ROWS_FINISH_H

#include "kernel_operator.h"
#include "opgen_rows.h"

namespace opgen {
using namespace AscendC;

template <uint32_t COUNT>
template <Fold FOLD, typename T>
__aicore__ inline void Rows<COUNT>::Finish(const LocalTensor<T>& results, bool isLastPass)
{
    if (!tiling_->sharesRows) {
        return;
    }
    const uint32_t bytes = RowCount() * sizeof(T);
    const uint32_t pitch = RoundUp(tiling_->kept.steps * tiling_->kept.stepElements, BLOCK_LANES);
    const uint32_t gapBytes = pitch * sizeof(T) - bytes;
    GlobalTensor<T> gm;
    gm.SetGlobalBuffer(reinterpret_cast<__gm__ T*>(GetUserWorkspace(workspace_)));
    const uint64_t firstPart = sharedResults_++ * GetBlockNum() + GetBlockIdx() - part_;
    Await<HardEvent::V_MTE3>();
    DataCopyPad(gm[(firstPart + part_) * pitch], results, DataCopyExtParams{1, bytes, 0, 0, 0});
    SyncAll();
    if (isLastPass && part_ != 0) {
        return;
    }
    Start<FOLD>(results);
    const LocalTensor<T> work = As<T>(areas_.work);
    const uint32_t parts = static_cast<uint32_t>(tiling_->parts);
    const uint32_t most = areas_.workBytes / sizeof(T) / pitch;
    for (uint32_t done = 0; done < parts; done += most) {
        const uint16_t count = static_cast<uint16_t>(Lesser(parts - done, most));
        Await<HardEvent::V_MTE2>();
        DataCopyPad(work, gm[(firstPart + done) * pitch],
                    DataCopyExtParams{count, bytes, gapBytes, gapBytes / BLOCK_BYTES, 0},
                    DataCopyPadExtParams<T>{false, 0, 0, 0});
        Await<HardEvent::MTE2_V>();
        PipeBarrier<PIPE_V>();
        Folder<FOLD, T>(work, work).Across(results, work, Lines{count, RowCount(), pitch});
    }
    PipeBarrier<PIPE_V>();
}

} // namespace opgen

#endif // OPGEN_ROWS_FINISH_H
