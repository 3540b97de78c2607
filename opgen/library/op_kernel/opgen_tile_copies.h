// Which tiles a core takes, and copies of rows that are evenly spaced in GM and in UB.

#ifndef OPGEN_TILE_COPIES_H
#define OPGEN_TILE_COPIES_H

#include "kernel_operator.h"
#include "opgen_core_split.h"
#include "opgen_vector_ops.h"

namespace opgen {
using namespace AscendC;

struct TileRange {
    __aicore__ inline explicit TileRange(const CoreSplitTiling& split)
        : next(FirstTile(split, GetBlockIdx())), end(FirstTile(split, GetBlockIdx() + 1))
    {
    }

    uint64_t next;
    uint64_t end;
};

// What is left of an axis from `start`, up to a tile's worth.
__aicore__ inline uint32_t Extent(uint64_t start, uint64_t size, uint64_t most)
{
    return static_cast<uint32_t>(size - start < most ? size - start : most);
}

// All in bytes. A pitch runs from the start of one row to the start of the next.
struct RowsCopy {
    int64_t gmOffset;
    int64_t gmPitch;
    uint32_t ubOffset;
    uint32_t ubPitch;
    uint32_t rowBytes;
    uint32_t rows;
};

enum class Way { IN, OUT };

template <Way WAY>
__aicore__ inline void CopyRows(const GlobalTensor<uint8_t>& gm, const LocalTensor<uint8_t>& ub, const RowsCopy& copy)
{
    constexpr uint32_t MAX_COPY_ROWS = 4095;
    const int64_t gap = copy.gmPitch - copy.rowBytes;
    const bool isStrided = copy.rows > 1 && gap >= 0 && gap <= UINT32_MAX;
    const uint32_t gmGap = isStrided ? static_cast<uint32_t>(gap) : 0;
    const uint32_t ubGap = isStrided ? (copy.ubPitch - copy.rowBytes) / BLOCK_BYTES : 0;
    for (uint32_t row = 0; row < copy.rows;) {
        const uint16_t count = static_cast<uint16_t>(isStrided ? Extent(row, copy.rows, MAX_COPY_ROWS) : 1);
        const GlobalTensor<uint8_t> far = gm[copy.gmOffset + row * copy.gmPitch];
        const LocalTensor<uint8_t> near = ub[copy.ubOffset + row * copy.ubPitch];
        if constexpr (WAY == Way::IN) {
            DataCopyPad(near, far, DataCopyExtParams{count, copy.rowBytes, gmGap, ubGap, 0},
                        DataCopyPadExtParams<uint8_t>{false, 0, 0, 0});
        } else {
            DataCopyPad(far, near, DataCopyExtParams{count, copy.rowBytes, ubGap, gmGap, 0});
        }
        row += count;
    }
}

template <Way WAY>
__aicore__ inline void CopyRun(const GlobalTensor<uint8_t>& gm, uint64_t gmOffset, const LocalTensor<uint8_t>& ub,
                               uint32_t bytes)
{
    CopyRows<WAY>(gm, ub, RowsCopy{static_cast<int64_t>(gmOffset), 0, 0, 0, bytes, 1});
}

} // namespace opgen

#endif // OPGEN_TILE_COPIES_H
