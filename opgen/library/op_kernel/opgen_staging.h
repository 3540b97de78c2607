// Takes a tile of words through UB: from the buffer that it is loaded into, to the one that it is stored from.

#ifndef OPGEN_STAGING_H
#define OPGEN_STAGING_H

#include "kernel_operator.h"
#include "opgen_movement_layout.h"
#include "opgen_queues.h"

namespace opgen {
using namespace AscendC;

class Staging {
public:
    __aicore__ inline void Init(const StagingTiling& tiling, bool computes, TPipe& pipe)
    {
        tiling_ = &tiling;
        computes_ = computes;
        queues_.Init(tiling.queues, pipe);
    }

    __aicore__ inline Scratch GetScratch() const
    {
        return queues_.GetScratch();
    }

    // For each lane of the target, the offset of its word among the loaded ones, in units of `TableStep`.
    __aicore__ inline LocalTensor<int32_t> Table() const
    {
        return queues_.Kept<int32_t>(tiling_->tableOffsetBytes);
    }

    // Gather moves 16 or 32 bits a lane, so a byte travels as a half.
    __aicore__ inline int32_t TableStep() const
    {
        return static_cast<int32_t>(tiling_->sourceWordBytes == 1 ? sizeof(half) : tiling_->sourceWordBytes);
    }

    // Free for building the table.
    template <typename T>
    __aicore__ inline LocalTensor<T> Work() const
    {
        return queues_.Kept<T>(tiling_->workOffsetBytes);
    }

    __aicore__ inline LocalTensor<uint8_t> BeginLoads()
    {
        queues_.BeginLoads();
        return queues_.In(tiling_->leadWords * tiling_->sourceWordBytes);
    }

    // Brings the words into the target's order. The table counts from `shortfall` words before the loaded ones.
    __aicore__ inline void EndLoads(uint32_t lanes, uint32_t shortfall = 0)
    {
        queues_.EndLoads();
        queues_.BeginOutputs();
        lanes_ = lanes;
        if (tiling_->gathers) {
            GatherWords(computes_ ? Source<uint8_t>() : queues_.Out(0), (tiling_->leadWords - shortfall) * TableStep());
            PipeBarrier<PIPE_V>();
        } else if (!computes_) {
            DataCopy(queues_.Out(0), queues_.In(0), RoundUp(lanes * tiling_->sourceWordBytes, BLOCK_BYTES));
        }
    }

    __aicore__ inline uint32_t Lanes() const
    {
        return lanes_;
    }

    template <typename T>
    __aicore__ inline LocalTensor<T> Source() const
    {
        return tiling_->gathers ? queues_.Kept<T>(tiling_->gatheredOffsetBytes) : queues_.In<T>(0);
    }

    template <typename T>
    __aicore__ inline LocalTensor<T> Target() const
    {
        return queues_.Out<T>(0);
    }

    __aicore__ inline LocalTensor<uint8_t> BeginStores()
    {
        queues_.FreeInputs();
        queues_.BeginStores();
        return queues_.Out(0);
    }

    __aicore__ inline void EndStores()
    {
        queues_.EndStores();
    }

private:
    __aicore__ inline void GatherWords(const LocalTensor<uint8_t>& dst, uint32_t baseBytes) const
    {
        const LocalTensor<uint32_t> table = As<uint32_t>(Table());
        if (tiling_->sourceWordBytes == sizeof(uint32_t)) {
            Gather(As<uint32_t>(dst), queues_.In<uint32_t>(0), table, baseBytes, lanes_);
        } else if (tiling_->sourceWordBytes == sizeof(uint16_t)) {
            Gather(As<uint16_t>(dst), queues_.In<uint16_t>(0), table, baseBytes, lanes_);
        } else {
            const LocalTensor<half> widened = Work<half>();
            const LocalTensor<half> gathered = widened[tiling_->queues.inQueueBytes];
            Cast(widened, queues_.In(0), RoundMode::CAST_NONE, tiling_->queues.inQueueBytes);
            PipeBarrier<PIPE_V>();
            Gather(gathered, widened, table, baseBytes, lanes_);
            PipeBarrier<PIPE_V>();
            Cast(dst, gathered, RoundMode::CAST_NONE, lanes_);
        }
    }

    const StagingTiling* tiling_ = nullptr;
    Queues queues_;
    uint32_t lanes_ = 0;
    bool computes_ = false;
};

} // namespace opgen

#endif // OPGEN_STAGING_H
