#include "bench.h"

extern "C" __global__ __aicore__ void broken(GM_ADDR x, GM_ADDR y, GM_ADDR workspace, GM_ADDR tiling)
{
    REGISTER_TILING_DEFAULT(BrokenTilingData);
    GET_TILING_DATA(data, tiling);
    Bench(x, y, workspace, tiling, data.wrong != 0).Run(data.line);
}
