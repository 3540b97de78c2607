#pragma once

#include "kernel_operator.h"
#include "tile_size.h"

// Calls compute(y, x, count) for each tile of this core's share.
template <typename Compute>
__aicore__ inline void EachTile(GM_ADDR from, GM_ADDR to, uint32_t elements, uint32_t share, Compute compute)
{
    using namespace AscendC;
    GlobalTensor<float> source;
    GlobalTensor<float> target;
    source.SetGlobalBuffer((__gm__ float*)from);
    target.SetGlobalBuffer((__gm__ float*)to);
    TPipe pipe;
    TQue<QuePosition::VECIN, 1> inputs;
    TQue<QuePosition::VECOUT, 1> outputs;
    pipe.InitBuffer(inputs, 1, kTile * sizeof(float));
    pipe.InitBuffer(outputs, 1, kTile * sizeof(float));
    const uint32_t first = GetBlockIdx() * share;
    const uint32_t end = min(elements, first + share);
    for (uint32_t at = first; at < end; at += kTile) {
        const uint32_t count = min(kTile, end - at);
        const DataCopyExtParams bytes{1, count * 4, 0, 0, 0};
        LocalTensor<float> x = inputs.AllocTensor<float>();
        DataCopyPad(x, source[at], bytes, {false, 0, 0, 0});
        inputs.EnQue(x);
        x = inputs.DeQue<float>();
        LocalTensor<float> y = outputs.AllocTensor<float>();
        compute(y, x, count);
        inputs.FreeTensor(x);
        outputs.EnQue(y);
        y = outputs.DeQue<float>();
        DataCopyPad(target[at], y, bytes);
        outputs.FreeTensor(y);
    }
}
