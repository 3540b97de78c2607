// What the parts of a scatter's kernel share: boxes of the target, offsets in GM, and some of UB.
//
// Every function of these parts ends its vector work with a barrier.

#ifndef OPGEN_SCATTER_AREAS_H
#define OPGEN_SCATTER_AREAS_H

#include "kernel_operator.h"
#include "opgen_lane_tables.h"
#include "opgen_lines.h"
#include "opgen_scatter_room.h"
#include "opgen_tile_copies.h"

namespace opgen {
namespace scattering {
using namespace AscendC;

// Lines that are numbered through several axes.
class Walk {
public:
    __aicore__ inline Walk(const uint64_t* sizes, const int64_t* strides, uint32_t axes)
        : sizes_(sizes), strides_(strides), axes_(axes)
    {
        while (axes_ > 0 && sizes[axes_ - 1] == 1) {
            --axes_;
        }
    }

    __aicore__ inline int64_t Offset(uint64_t line) const
    {
        int64_t offset = 0;
        for (uint32_t axis = axes_; axis-- > 1; line /= sizes_[axis]) {
            offset += static_cast<int64_t>(line % sizes_[axis]) * strides_[axis];
        }
        return axes_ == 0 ? 0 : offset + static_cast<int64_t>(line) * strides_[0];
    }

    // How many of the lines from this one on are a stride apart.
    __aicore__ inline uint32_t Run(uint64_t line, uint32_t most) const
    {
        return axes_ < 2 || most == 1 ? most : Extent(line % sizes_[axes_ - 1], sizes_[axes_ - 1], most);
    }

    __aicore__ inline int64_t Stride() const
    {
        return axes_ == 0 ? 0 : strides_[axes_ - 1];
    }

private:
    const uint64_t* sizes_;
    const int64_t* strides_;
    uint32_t axes_;
};

// The part of the target that one tile owns. Its lines follow one another.
struct Box {
    __aicore__ inline Box(const ScatterTiling& tiling, uint64_t tile)
    {
        width = Cut(tile, tiling.sizes[tiling.columnAxis], tiling.columnStep, column);
        number = tile;
        share = static_cast<uint32_t>(tile % tiling.shares);
        tile /= tiling.shares;
        for (uint32_t index = tiling.indices; index-- > 0;) {
            counts[index] = Cut(tile, tiling.indexSizes[index], tiling.indexSteps[index], firsts[index]);
        }
        lines = outers = Cut(tile, tiling.outers, tiling.outerStep, firstOuter);
        firstLine = firstOuter;
        for (uint32_t index = 0; index < tiling.indices; ++index) {
            if (index == tiling.columnIndex) {
                column = firsts[index];
                width = counts[index];
            } else {
                firstLine = firstLine * tiling.indexSizes[index] + firsts[index];
                lines *= counts[index];
            }
        }
    }

    static constexpr uint32_t INDICES = sizeof(ScatterTiling::indexSteps) / sizeof(uint32_t);

    uint64_t number; // the same for boxes that differ only in their columns
    uint64_t firstOuter;
    uint64_t firstLine;
    uint64_t column;
    uint64_t firsts[INDICES]; // of each indexed axis, as is the next
    uint32_t counts[INDICES];
    uint32_t outers;
    uint32_t lines;
    uint32_t width;
    uint32_t share;

private:
    // Takes one axis out of the tile's number.
    __aicore__ inline static uint32_t Cut(uint64_t& tile, uint64_t size, uint32_t step, uint64_t& first)
    {
        const uint64_t parts = CeilDiv(size, step);
        first = tile % parts * step;
        tile /= parts;
        return Extent(first, size, step);
    }
};

// A part of UB. Its owner gives `buffer` its bytes, so that `opgen explain` finds the owner's name for it.
class Area {
public:
    // Once the buffer has its bytes. An area may also be the end of another.
    __aicore__ inline void Begin()
    {
        bytes_ = buffer.Get<uint8_t>();
    }

    __aicore__ inline void Begin(const Area& whole, uint32_t offsetBytes)
    {
        bytes_ = whole.bytes_[offsetBytes];
    }

    template <typename T = int32_t>
    __aicore__ inline LocalTensor<T> At(uint32_t offsetBytes = 0) const
    {
        return As<T>(bytes_[offsetBytes]);
    }

    TBuf<TPosition::VECCALC> buffer;

private:
    LocalTensor<uint8_t> bytes_;
};

// Bytes that are whole blocks, or padded to them.
__aicore__ inline void CopyBytes(const LocalTensor<uint8_t>& dst, const LocalTensor<uint8_t>& src, uint32_t bytes)
{
    BitCopy(dst, src, bytes);
    PipeBarrier<PIPE_V>();
}

struct Areas {
    __aicore__ inline Areas(const ScatterTiling& given, TPipe& pipe) : tiling(given), sizes(given)
    {
        const uint32_t lanes = tiling.room.countingLanes;
        const uint32_t listBytes = (tiling.method == ScatterMethod::ROWS ? 2 : 1) * sizes.list;
        pipe.InitBuffer(list.buffer, listBytes + tiling.room.workBytes);
        list.Begin();
        work.Begin(list, listBytes);
        pipe.InitBuffer(countingTable_.buffer, lanes * WORD_BYTES);
        countingTable_.Begin();
        counting = countingTable_.At();
        FillWithMiddles(work.At<float>(), lanes);
        Cast(counting, work.At<float>(), RoundMode::CAST_FLOOR, lanes);
        PipeBarrier<PIPE_V>();
    }

    // first, first + step, and so on.
    __aicore__ inline void Tabulate(const LocalTensor<int32_t>& table, uint32_t lanes, int32_t first,
                                    int32_t step) const
    {
        for (uint32_t done = 0; done < lanes; done += tiling.room.countingLanes) {
            const uint32_t count = Min(lanes - done, tiling.room.countingLanes);
            Muls(table[done], counting, step, count);
            PipeBarrier<PIPE_V>();
            if (const int32_t start = first + static_cast<int32_t>(done) * step; start != 0) {
                Adds(table[done], table[done], start, count);
                PipeBarrier<PIPE_V>();
            }
        }
    }

    // Adds `step` for each whole `period` of lanes that lies before a lane. It uses the work area.
    __aicore__ inline void AddPeriods(const LocalTensor<int32_t>& table, uint32_t lanes, uint64_t period,
                                      int32_t step) const
    {
        const uint32_t most = tiling.room.countingLanes;
        const LocalTensor<float> middles = work.At<float>();
        for (uint32_t done = 0; done < lanes && period < lanes && step != 0; done += most) {
            const uint32_t count = Min(lanes - done, most);
            Cast(middles, counting, RoundMode::CAST_NONE, count);
            PipeBarrier<PIPE_V>();
            Adds(middles, middles, static_cast<float>(static_cast<int32_t>(done)) + 0.5f, count);
            PipeBarrier<PIPE_V>();
            AddSteps(table[done], middles, middles[most], static_cast<int32_t>(period), step, count);
        }
    }

    const ScatterTiling& tiling;
    const Sizes sizes;
    Area list; // it may run over into the work area, which follows
    Area work;
    LocalTensor<int32_t> counting; // 0, 1, 2 and so on

private:
    Area countingTable_;
};

// The lanes that a mask marks, side by side. Returns how many, which is known only once the vector unit has them.
template <typename T>
__aicore__ inline uint32_t Compact(const LocalTensor<T>& dst, const LocalTensor<T>& src,
                                   const LocalTensor<uint8_t>& mask, uint32_t lanes)
{
    using Bits = typename Conditional<sizeof(T) == sizeof(uint16_t), uint16_t, uint32_t>::type;
    uint64_t taken = 0;
    GatherMask(dst, src, As<Bits>(mask), /* is counted */ true, lanes, GatherMaskParams{1, 1, REPEAT_BLOCKS, 1}, taken);
    PipeBarrier<PIPE_V>();
    return static_cast<uint32_t>(taken);
}

// The same for whoever chooses by the number.
__aicore__ inline uint32_t CompactAndWait(const LocalTensor<int32_t>& dst, const LocalTensor<int32_t>& src,
                                          const LocalTensor<uint8_t>& mask, uint32_t lanes)
{
    const uint32_t count = Compact(dst, src, mask, lanes);
    WaitFor<HardEvent::V_S>();
    return count;
}

} // namespace scattering
} // namespace opgen

#endif // OPGEN_SCATTER_AREAS_H
