// In the manner of ops-math: it leaves barriers to the compiler, and rounds its last copy up to whole blocks.
#include "kernel_operator.h"
#include "kernel_tiling/kernel_tiling.h"
#include "math/square_plus/op_kernel/square_plus_tiling_key.h"

using namespace AscendC;

template <typename T, uint32_t BUFFERS>
__global__ __aicore__ void square_plus(GM_ADDR self, GM_ADDR out, GM_ADDR, GM_ADDR tiling)
{
    static_assert(std::is_same_v<T, DTYPE_SELF>);
    constexpr int64_t kTile = 2048;
    REGISTER_TILING_DEFAULT(SquarePlusTilingData);
    GET_TILING_DATA(data, tiling);
    GlobalTensor<T> source;
    GlobalTensor<T> target;
    source.SetGlobalBuffer((__gm__ T*)self);
    target.SetGlobalBuffer((__gm__ T*)out);
    TPipe pipe;
    TQue<QuePosition::VECIN, 1> inputs;
    TQue<QuePosition::VECOUT, 1> outputs;
    pipe.InitBuffer(inputs, BUFFERS, kTile * sizeof(T));
    pipe.InitBuffer(outputs, BUFFERS, kTile * sizeof(T));
    const int64_t end = min(data.elements, (GetBlockIdx() + 1) * data.share);
    for (int64_t at = GetBlockIdx() * data.share; at < end; at += kTile) {
        const uint32_t count = AlignUp(min(kTile, end - at), 32 / sizeof(T));
        LocalTensor<T> x = inputs.AllocTensor<T>();
        DataCopy(x, source[at], count);
        inputs.EnQue(x);
        x = inputs.DeQue<T>();
        LocalTensor<T> y = outputs.AllocTensor<T>();
        Mul(y, x, x, count);
        Adds(y, y, static_cast<T>(data.offset), count);
        inputs.FreeTensor(x);
        outputs.EnQue(y);
        y = outputs.DeQue<T>();
        DataCopy(target[at], y, count);
        outputs.FreeTensor(y);
    }
}
