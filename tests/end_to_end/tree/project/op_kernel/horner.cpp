#include "../tiles/each_tile.h"

#if __CCE_AICORE__ == 310
template <uint32_t MODE>
__global__ __aicore__ void polynomial(GM_ADDR x, GM_ADDR, GM_ADDR y, GM_ADDR, GM_ADDR tiling)
{
    REGISTER_TILING_DEFAULT(RegisterTilingData);
}
#else
namespace AscendC {
extern "C" __global__ __aicore__ void polynomial(GM_ADDR x, GM_ADDR, GM_ADDR y, GM_ADDR, GM_ADDR tiling)
{
    using Tile = const LocalTensor<float>&;
    if (TILING_KEY_IS(10)) {
        GET_TILING_DATA(data, tiling);
        EachTile(x, y, data.split.elements, data.split.share, [&](Tile result, Tile values, int32_t count) {
            Duplicate(result, 0.0f, count);
            for (int term = 0; term < data.terms; ++term) {
                PipeBarrier<PIPE_V>();
                Mul(result, result, values, count);
                PipeBarrier<PIPE_V>();
                Adds(result, result, data.coefficients[term], count);
            }
        });
    } else if (TILING_KEY_IS(20)) {
        GET_TILING_DATA_WITH_STRUCT(ConstantTilingData, data, tiling);
        EachTile(x, y, data.split.elements, data.split.share,
                 [&](Tile result, Tile, int32_t count) { Duplicate(result, data.value, count); });
    }
}

void LaunchPolynomial(void* stream, uint8_t* x, uint8_t* y, uint8_t* tiling)
{
    polynomial<<<3, nullptr, stream>>>(x, nullptr, y, nullptr, tiling);
}
} // namespace AscendC
#endif
