#pragma once

#include "kernel_operator.h"
#include "broken_tiling_data.h"

using namespace AscendC;

// What a mistake works with. `a` and `b` hold the core's share of x, and `fresh` holds nothing.
class Bench {
public:
    __aicore__ Bench(GM_ADDR input, GM_ADDR output, GM_ADDR workspace, GM_ADDR tilingData, bool isWrong) : wrong(isWrong), tiling(tilingData)
    {
        x.SetGlobalBuffer(reinterpret_cast<__gm__ float*>(input) + core * kShare);
        y.SetGlobalBuffer(reinterpret_cast<__gm__ float*>(output) + core * kShare);
        shared.SetGlobalBuffer(reinterpret_cast<__gm__ float*>(GetUserWorkspace(workspace)));
        pipe.InitBuffer(in, 2, kShare * sizeof(float));
        pipe.InitBuffer(out, 1, kShare * sizeof(float));
        for (TBuf<>& buffer : buffers_) {
            pipe.InitBuffer(buffer, kShare * sizeof(float));
        }
        a = buffers_[0].Get<float>();
        b = buffers_[1].Get<float>();
        fresh = buffers_[2].Get<float>();
        result = buffers_[3].Get<float>();
        DataCopy(a, x, kShare);
        DataCopy(b, x, kShare);
        DataCopy(result, x, kShare);
        PipeBarrier<PIPE_ALL>();
    }

    __aicore__ void Run(int64_t line)
    {
#define MISTAKE(name) if (line == __LINE__)
#include "mistakes.h"
#undef MISTAKE
#define MISTAKE(name) if (line == -__LINE__)
#include "hand_written_mistakes.h"
#undef MISTAKE
#define MISTAKE(name) if (line == kSortingLines + __LINE__)
#include "sorting_mistakes.h"
        PipeBarrier<PIPE_ALL>();
        if (stored != 0) {
            DataCopy(y, result, stored);
        }
    }

private:
    template <HardEvent event>
    __aicore__ void OrderUnlessWrong()
    {
        if (!wrong) {
            SetFlag<event>(EVENT_ID0);
            WaitFlag<event>(EVENT_ID0);
        }
    }

    __aicore__ LocalTensor<uint32_t> Payloads() const
    {
        return b.ReinterpretCast<uint32_t>();
    }

    // The lists that start at these floats.
    __aicore__ MrgSortSrcList<float> Sorted(uint32_t first, uint32_t second, uint32_t third = 0, uint32_t fourth = 0)
    {
        Sort32(fresh, a, Payloads(), 2);
        PipeBarrier<PIPE_V>();
        return {fresh[first], fresh[second], fresh[third], fresh[fourth]};
    }

    __aicore__ static MrgSort4Info Merge(const uint16_t (&lengths)[4], uint16_t validBit, uint16_t repeats = 1, bool stops = false)
    {
        return {lengths, stops, validBit, repeats};
    }

    const bool wrong;
    GM_ADDR tiling;
    const int64_t core = GetBlockIdx();
    uint32_t stored = kShare; // the elements of `result` that go to y at the end
    TPipe pipe;
    TQue<TPosition::VECIN, 1> in;
    TQue<TPosition::VECOUT, 1> out;
    TBuf<> buffers_[4];
    GlobalTensor<float> x, y, shared;
    LocalTensor<float> a, b, fresh, result;
};
