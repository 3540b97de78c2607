// The UB of a kernel: a queue for what is loaded, one for what is stored, and the scratch.

#ifndef OPGEN_QUEUES_H
#define OPGEN_QUEUES_H

#include "kernel_operator.h"
#include "opgen_tile_copies.h"

namespace opgen {
using namespace AscendC;

class Queues {
public:
    __aicore__ inline void Init(const QueuesTiling& tiling, TPipe& pipe)
    {
        tiling_ = &tiling;
        pipe.InitBuffer(inQueue_, tiling.buffers, tiling.inQueueBytes);
        pipe.InitBuffer(outQueue_, tiling.buffers, tiling.outQueueBytes);
        pipe.InitBuffer(scratchBuffer_, tiling.scratchBytes);
        area_ = scratchBuffer_.Get<uint8_t>();
    }

    __aicore__ inline Scratch GetScratch() const
    {
        Scratch scratch;
        scratch.Init(area_, tiling_->slotBytes, area_[tiling_->masksOffsetBytes], tiling_->maskBytes);
        return scratch;
    }

    template <typename T = uint8_t>
    __aicore__ inline LocalTensor<T> In(uint32_t offsetBytes) const
    {
        return As<T>(in_[offsetBytes]);
    }

    template <typename T = uint8_t>
    __aicore__ inline LocalTensor<T> Out(uint32_t offsetBytes) const
    {
        return As<T>(out_[offsetBytes]);
    }

    template <typename T = uint8_t>
    __aicore__ inline LocalTensor<T> Kept(uint32_t offsetBytes) const
    {
        return As<T>(area_[offsetBytes]);
    }

    __aicore__ inline void BeginLoads()
    {
        in_ = inQueue_.AllocTensor<uint8_t>();
    }

    // The work on the last tile may still be using the scratch.
    __aicore__ inline void EndLoads()
    {
        inQueue_.EnQue(in_);
        in_ = inQueue_.DeQue<uint8_t>();
        PipeBarrier<PIPE_V>();
    }

    __aicore__ inline void FreeInputs()
    {
        inQueue_.FreeTensor(in_);
    }

    __aicore__ inline void BeginOutputs()
    {
        out_ = outQueue_.AllocTensor<uint8_t>();
    }

    __aicore__ inline void BeginStores()
    {
        outQueue_.EnQue(out_);
        out_ = outQueue_.DeQue<uint8_t>();
    }

    __aicore__ inline void EndStores()
    {
        outQueue_.FreeTensor(out_);
    }

private:
    const QueuesTiling* tiling_ = nullptr;
    TQue<TPosition::VECIN, 1> inQueue_;
    TQue<TPosition::VECOUT, 1> outQueue_;
    TBuf<TPosition::VECCALC> scratchBuffer_;
    LocalTensor<uint8_t> area_;
    LocalTensor<uint8_t> in_;
    LocalTensor<uint8_t> out_;
};

} // namespace opgen

#endif // OPGEN_QUEUES_H
