// Rows whose chunks tiling may give to several cores, which then wait for one another. CANN's compiler takes the mere text of such a wait for a use of it, so
// only the kernels that reduce include this.

#ifndef OPGEN_ROWS_FINISH_H
#define OPGEN_ROWS_FINISH_H

#include "kernel_operator.h"
#include "opgen_rows.h"

namespace opgen {
using namespace AscendC;

template <uint32_t COUNT>
class SharedRows : public Rows<COUNT> {
protected:
    using Base = Rows<COUNT>;
    using Base::areas_;
    using Base::part_;
    using Base::tiling_;

public:
    // A wait is for all cores of the launch, so one that the stage does not use must join each.
    template <typename Movers = StridedMovers>
    __aicore__ inline bool NextTile(uint64_t inputs, Movers&& movers = Movers())
    {
        if (static_cast<uint32_t>(GetBlockIdx()) < tiling_->cores) {
            return Base::NextTile(inputs, movers);
        }
        for (uint64_t wait = 0; wait < tiling_->waits; ++wait) {
            SyncAll();
        }
        return false;
    }

    __aicore__ inline bool SharesRows() const
    {
        return tiling_->sharesRows;
    }

    // Where cores share the rows, each combines the results of all parts, in one order. After the last pass only the
    // core that stores them need do so. Each tile calls it once for each reduction that tiling was told of.
    template <Reduction REDUCTION, typename T>
    __aicore__ inline void Finish(const LocalTensor<T>& results, bool isLastPass = false)
    {
        Pool<REDUCTION>(results, isLastPass && part_ != 0 ? 0 : tiling_->parts);
    }

    // The same for a scan, which needs the results of the parts before this core's.
    template <Reduction REDUCTION, typename T>
    __aicore__ inline void FinishEarlierParts(const LocalTensor<T>& results)
    {
        Pool<REDUCTION>(results, part_);
    }

private:
    template <Reduction REDUCTION, typename T>
    __aicore__ inline void Pool(const LocalTensor<T>& results, uint64_t pooledParts)
    {
        if (!tiling_->sharesRows) {
            return;
        }
        const uint32_t bytes = this->RowCount() * sizeof(T);
        const uint32_t pitch = RoundUp(tiling_->kept.steps * tiling_->kept.stepElements, BLOCK_LANES);
        const uint32_t gapBytes = pitch * sizeof(T) - bytes;
        GlobalTensor<T> gm;
        gm.SetGlobalBuffer(
            reinterpret_cast<__gm__ T*>(GetUserWorkspace(this->workspace_) + tiling_->partsOffsetBytes + sharedBytes_));
        const uint64_t firstPart = GetBlockIdx() - part_;
        sharedBytes_ += uint64_t{tiling_->cores} * pitch * sizeof(T);
        WaitFor<HardEvent::V_MTE3>();
        DataCopyPad(gm[(firstPart + part_) * pitch], results, DataCopyExtParams{1, bytes, 0, 0, 0});
        SyncAll();
        if (pooledParts == 0) {
            return;
        }
        this->template Start<REDUCTION>(results);
        const LocalTensor<T> work = As<T>(areas_.work);
        const uint32_t parts = static_cast<uint32_t>(pooledParts);
        const uint32_t most = Reducer<REDUCTION, T>::LanesFor(areas_.workBytes) / pitch;
        for (uint32_t done = 0; done < parts; done += most) {
            const uint16_t count = static_cast<uint16_t>(Min(parts - done, most));
            WaitFor<HardEvent::V_MTE2>();
            DataCopyPad(work, gm[(firstPart + done) * pitch],
                        DataCopyExtParams{count, bytes, gapBytes, gapBytes / BLOCK_BYTES, 0},
                        DataCopyPadExtParams<T>{false, 0, 0, 0});
            WaitFor<HardEvent::MTE2_V>();
            PipeBarrier<PIPE_V>();
            Reducer<REDUCTION, T>(work, work).OfColumns(results, work, Lines{count, this->RowCount(), pitch});
        }
        PipeBarrier<PIPE_V>();
    }

    uint64_t sharedBytes_ = 0; // of the workspace, that earlier results have taken
};

} // namespace opgen

#endif // OPGEN_ROWS_FINISH_H
