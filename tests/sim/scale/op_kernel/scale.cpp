#include "kernel_operator.h"
#include "scale_tiling_data.h"

using namespace AscendC;

// The name is also libm's.
extern "C" __global__ __aicore__ void log(GM_ADDR x, GM_ADDR y, GM_ADDR, GM_ADDR tiling)
{
    REGISTER_TILING_DEFAULT(ScaleTilingData);
    GET_TILING_DATA_WITH_STRUCT(ScaleTilingData, data, tiling);
    for (volatile uint32_t spins = data.spins; spins != 0;) {
    }
    TPipe pipe;
    TQue<TPosition::VECIN, 1> inputs;
    TQue<TPosition::VECOUT, 1> outputs;
    pipe.InitBuffer(inputs, 2, kTileElements * sizeof(DTYPE_X));
    pipe.InitBuffer(outputs, 1, kTileElements * sizeof(DTYPE_Y));
    GlobalTensor<DTYPE_X> source;
    GlobalTensor<DTYPE_Y> target;
    source.SetGlobalBuffer(reinterpret_cast<__gm__ DTYPE_X*>(x));
    target.SetGlobalBuffer(reinterpret_cast<__gm__ DTYPE_Y*>(y));

    const uint64_t begin = GetBlockIdx() * data.elementsPerCore;
    for (uint64_t at = begin; at < begin + data.elementsPerCore && at < data.elements; at += kTileElements) {
        const uint32_t count = data.elements - at < kTileElements ? data.elements - at : kTileElements;
        const DataCopyExtParams copy{1, static_cast<uint32_t>(count * sizeof(DTYPE_X)), 0, 0, 0};
        LocalTensor<DTYPE_X> input = inputs.AllocTensor<DTYPE_X>();
        DataCopyPad(input, source[at], copy, DataCopyPadExtParams<DTYPE_X>());
        inputs.EnQue(input);
        input = inputs.DeQue<DTYPE_X>();
        LocalTensor<DTYPE_Y> output = outputs.AllocTensor<DTYPE_Y>();
        Muls(output, input, static_cast<DTYPE_X>(data.factor), count);
        inputs.FreeTensor(input);
        outputs.EnQue(output);
        output = outputs.DeQue<DTYPE_Y>();
        DataCopyPad(target[at], output, copy);
        outputs.FreeTensor(output);
    }
}
