// Takes a core through its tiles of each group. Every value of a tile is lines, which each stand for `unit` rows.

#ifndef OPGEN_GROUPS_H
#define OPGEN_GROUPS_H

#include "kernel_operator.h"
#include "opgen_group_split.h"
#include "opgen_lane_tables.h"
#include "opgen_lines.h"
#include "opgen_queues.h"

namespace opgen {
using namespace AscendC;

// The first INPUTS of its COUNT operands are read, and the rest written.
template <uint32_t INPUTS, uint32_t COUNT>
class Groups {
public:
    __aicore__ inline void Init(GM_ADDR ends, const GroupsTiling& tiling, const SliceTiling (&slices)[COUNT],
                                const BufferOfLines* kept, TPipe& pipe)
    {
        tiling_ = &tiling;
        slices_ = slices;
        kept_ = kept;
        pitch_ = tiling.tileColumns;
        split_.Init(ends, tiling);
        queues_.Init(tiling.queues, pipe);
        Duplicate(queues_.Kept<uint16_t>(tiling.zerosOffsetBytes), uint16_t{0}, tiling.zerosBytes / sizeof(uint16_t));
        WaitFor<HardEvent::V_MTE3>();
    }

    __aicore__ inline void Bind(uint32_t operand, GM_ADDR address)
    {
        const SliceTiling& slice = slices_[operand];
        gm_[operand].SetGlobalBuffer(address);
        if (operand < INPUTS && slice.unit > 0 && tiling_->bypassesL2) {
            gm_[operand].SetL2CacheHint(CacheMode::CACHE_MODE_DISABLE);
        }
        if (slice.interleave > 1) {
            BuildTable(slice);
        }
        if (operand >= INPUTS && GetBlockIdx() == 0) {
            Clear(operand, 0, tiling_->groups == 0 ? slice.lines : slice.offset);
        }
    }

    __aicore__ inline Scratch GetScratch() const
    {
        return queues_.GetScratch();
    }

    // The cores take turns to clear what no group fills, up to the next group's start.
    template <typename T, GroupsBy BY>
    __aicore__ inline bool NextGroup()
    {
        if (!split_.NextGroup<T, BY>()) {
            return false;
        }
        const uint64_t next = split_.group + 1;
        for (uint32_t operand = INPUTS;
             operand < COUNT && next % tiling_->cores == static_cast<uint64_t>(GetBlockIdx()); ++operand) {
            const SliceTiling& slice = slices_[operand];
            const uint64_t filled = FirstLine(slice, split_.lo, split_.group) + LinesOf(slice, split_.hi - split_.lo);
            Clear(operand, filled, next == tiling_->groups ? slice.lines : FirstLine(slice, split_.hi, next));
        }
        return true;
    }

    // False once this core's tiles of the group are done.
    __aicore__ inline bool CopyIn()
    {
        if (split_.nextTile == split_.endTile) {
            return false;
        }
        row_ = split_.nextTile / split_.columnTiles * tiling_->tileRows;
        column_ = split_.nextTile++ % split_.columnTiles * pitch_;
        rows_ = Extent(row_, split_.hi - split_.lo, tiling_->tileRows);
        queues_.BeginLoads();
        for (uint32_t operand = 0; operand < INPUTS; ++operand) {
            CopySlice<Way::IN>(operand, Input<uint8_t>(operand));
        }
        queues_.EndLoads();
        queues_.BeginOutputs();
        return true;
    }

    __aicore__ inline void CopyOut()
    {
        queues_.FreeInputs();
        queues_.BeginStores();
        for (uint32_t operand = INPUTS; operand < COUNT; ++operand) {
            CopySlice<Way::OUT>(operand, Output<uint8_t>(operand));
        }
        queues_.EndStores();
    }

    template <typename T>
    __aicore__ inline LocalTensor<T> Input(uint32_t operand) const
    {
        return queues_.In<T>(slices_[operand].queueOffsetBytes);
    }

    template <typename T>
    __aicore__ inline LocalTensor<T> Output(uint32_t operand) const
    {
        return queues_.Out<T>(slices_[operand].queueOffsetBytes);
    }

    template <typename T>
    __aicore__ inline LocalTensor<T> Kept(uint32_t buffer) const
    {
        return queues_.Kept<T>(kept_[buffer].offsetBytes);
    }

    __aicore__ inline uint32_t Lanes(uint32_t unit) const
    {
        return LineCount(unit) * pitch_;
    }

    // Zeroes the lanes after the tile's columns, and after its rows, which are rounded up to a multiple of `span` first.
    __aicore__ inline void ClearPadding(const LocalTensor<float>& lines, uint32_t unit, uint32_t span) const
    {
        const uint32_t filled = unit == 0 ? 1 : DivideUp(RoundUp(rows_, span), unit);
        ClearLanes(lines, Extent(column_, tiling_->columns, pitch_), pitch_, filled, pitch_);
        if (filled < LineCount(unit)) {
            Duplicate(lines[filled * pitch_], 0.0f, Lanes(unit) - filled * pitch_);
        }
    }

    // Zeroes the lines after the tile's rows, which are rounded up to a multiple of `span` first.
    template <typename T>
    __aicore__ inline void Pad(const LocalTensor<T>& lines, uint32_t unit, uint32_t span) const
    {
        const uint32_t filled = RoundUp(rows_, span) / unit * pitch_;
        if (filled < Lanes(unit)) {
            Duplicate(As<uint16_t>(lines[filled]), uint16_t{0}, (Lanes(unit) - filled) * sizeof(T) / sizeof(uint16_t));
            PipeBarrier<PIPE_V>();
        }
    }

    // Gives a line for each block, and overwrites the terms.
    template <Reduction REDUCTION, typename T>
    __aicore__ inline void Reduce(uint32_t result, uint32_t terms) const
    {
        const uint32_t block = kept_[result].unit / kept_[terms].unit;
        Duplicate(Kept<T>(result), Identity<REDUCTION, T>(), Lanes(kept_[result].unit));
        PipeBarrier<PIPE_V>();
        for (uint32_t line = 0; line < LineCount(kept_[result].unit); ++line) {
            const LocalTensor<T> lines = Kept<T>(terms)[line * block * pitch_];
            Reducer<REDUCTION, T>(lines, lines)
                .OfColumns(Kept<T>(result)[line * pitch_], lines, Lines{block, pitch_, pitch_});
        }
        PipeBarrier<PIPE_V>();
    }

    // Repeats each line of 32-bit values over its block.
    __aicore__ inline void Broadcast(uint32_t result, uint32_t values) const
    {
        const uint32_t blocks = LineCount(kept_[values].unit);
        const uint32_t block = LineCount(kept_[result].unit) / blocks;
        for (uint32_t line = 0; line < blocks; ++line) {
            CopyLines(Kept<float>(result)[line * block * pitch_], Lines{block, pitch_, pitch_},
                      Kept<float>(values)[line * pitch_], 0, 1);
        }
        PipeBarrier<PIPE_V>();
    }

    // Gather moves 16 or 32 bits a lane, so a byte travels as a half.
    __aicore__ inline void Interleave(uint32_t operand, uint32_t lines) const
    {
        const SliceTiling& slice = slices_[operand];
        const uint32_t lanes = Lanes(slice.unit);
        if (slice.elementBytes == sizeof(uint32_t)) {
            GatherLines(slice, Output<uint32_t>(operand), Kept<uint32_t>(lines));
        } else if (slice.elementBytes == sizeof(uint16_t)) {
            GatherLines(slice, Output<uint16_t>(operand), Kept<uint16_t>(lines));
        } else {
            const LocalTensor<half> widened = queues_.Kept<half>(tiling_->workOffsetBytes);
            Cast(widened, Kept<uint8_t>(lines), RoundMode::CAST_NONE, lanes);
            PipeBarrier<PIPE_V>();
            GatherLines(slice, widened[lanes], widened);
            Cast(Output<uint8_t>(operand), widened[lanes], RoundMode::CAST_NONE, lanes);
            PipeBarrier<PIPE_V>();
        }
    }

private:
    __aicore__ inline uint32_t LineCount(uint32_t unit) const
    {
        return unit == 0 ? 1 : RoundUp(rows_, tiling_->period) / unit;
    }

    __aicore__ inline static uint64_t FirstLine(const SliceTiling& slice, uint64_t lo, uint64_t group)
    {
        return lo / slice.divisor * slice.perQuotient + group * slice.perGroup + slice.offset;
    }

    // Of GM, for so many rows.
    __aicore__ inline static uint64_t LinesOf(const SliceTiling& slice, uint64_t rows)
    {
        return slice.unit == 0 ? 0
                               : (rows + slice.span - 1) / slice.span * slice.span / (slice.unit * slice.interleave);
    }

    template <Way WAY>
    __aicore__ inline void CopySlice(uint32_t operand, const LocalTensor<uint8_t>& buffer) const
    {
        const SliceTiling& slice = slices_[operand];
        const uint32_t columnBytes = slice.elementBytes * slice.interleave;
        const uint64_t line = FirstLine(slice, split_.lo, split_.group) + LinesOf(slice, row_);
        if (columnBytes > 0) {
            CopyRows<WAY>(gm_[operand], buffer,
                          RowsCopy{static_cast<int64_t>((line * tiling_->columns + column_) * columnBytes),
                                   static_cast<int64_t>(tiling_->columns * columnBytes), 0, pitch_ * columnBytes,
                                   Extent(column_, tiling_->columns, pitch_) * columnBytes,
                                   slice.unit == 0 ? 1 : static_cast<uint32_t>(LinesOf(slice, rows_))});
        }
    }

    __aicore__ inline void Clear(uint32_t operand, uint64_t firstLine, uint64_t endLine) const
    {
        const uint64_t lineBytes = tiling_->columns * slices_[operand].elementBytes * slices_[operand].interleave;
        for (uint64_t at = firstLine * lineBytes; at < endLine * lineBytes; at += tiling_->zerosBytes) {
            CopyRun<Way::OUT>(gm_[operand], at, queues_.Kept(tiling_->zerosOffsetBytes),
                              Extent(at, endLine * lineBytes, tiling_->zerosBytes));
        }
    }

    // Lane i of a line of GM is column i / interleave of line i % interleave.
    __aicore__ inline void BuildTable(const SliceTiling& slice) const
    {
        const uint32_t lanes = pitch_ * slice.interleave;
        const int32_t interleave = static_cast<int32_t>(slice.interleave);
        const int32_t step = slice.elementBytes == sizeof(uint32_t) ? sizeof(uint32_t) : sizeof(half);
        const int32_t lineStep = static_cast<int32_t>(pitch_) * step;
        const LocalTensor<int32_t> table = queues_.Kept<int32_t>(slice.tableOffsetBytes);
        const LocalTensor<float> middles = queues_.Kept<float>(tiling_->workOffsetBytes);
        Duplicate(table, 0, lanes);
        FillWithMiddles(middles, lanes);
        AddSteps(table, middles, middles[lanes], 1, lineStep, lanes);
        AddSteps(table, middles, middles[lanes], interleave, step - interleave * lineStep, lanes);
    }

    template <typename T>
    __aicore__ inline void GatherLines(const SliceTiling& slice, const LocalTensor<T>& dst,
                                       const LocalTensor<T>& src) const
    {
        const uint32_t lanes = pitch_ * slice.interleave;
        for (uint32_t lane = 0; lane < Lanes(slice.unit); lane += lanes) {
            Gather(dst[lane], src[lane], queues_.Kept<uint32_t>(slice.tableOffsetBytes), 0, lanes);
        }
        PipeBarrier<PIPE_V>();
    }

    const GroupsTiling* tiling_ = nullptr;
    const SliceTiling* slices_ = nullptr;
    const BufferOfLines* kept_ = nullptr;
    GlobalTensor<uint8_t> gm_[COUNT];
    GroupSplit split_;
    Queues queues_;
    uint64_t row_ = 0; // of the tile, in its group
    uint64_t column_ = 0;
    uint32_t rows_ = 0;
    uint32_t pitch_ = 0;
};

} // namespace opgen

#endif // OPGEN_GROUPS_H
