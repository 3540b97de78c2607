// Concatenates members of different widths.

#ifndef OPGEN_RAGGED_MOVER_H
#define OPGEN_RAGGED_MOVER_H

#include "kernel_operator.h"
#include "opgen_box_mover.h"

namespace opgen {
using namespace AscendC;

// Whole rows of a tile are stored, if its members can be loaded side by side or are narrow enough to be gathered.
// Otherwise they pass through UB one at a time.
class RaggedMover {
public:
    template <typename Tiling>
    __aicore__ inline RaggedMover(const Tiling& tiling, const Tensors& source, const Tensors& target, Staging& staging)
        : shape_(tiling.ragged),
          members_(tiling.members),
          words_(tiling.staging),
          source_(source),
          target_(target),
          staging_(staging),
          tiles_(tiling.split)
    {
    }

    // False once this core's tiles are done.
    __aicore__ inline bool CopyIn()
    {
        column_ += columns_;
        if (column_ == endColumn_ && !NextTile()) {
            return false;
        }
        cursor_.MoveTo(column_, source_, members_);
        columns_ = Extent(column_, endColumn_,
                          words_.gathers || shape_.areAligned ? shape_.tileColumns : cursor_.end - column_);
        // Whole rows of the output are one run, which needs no padding.
        pitch_ = words_.gathers && columns_ == shape_.columns ? columns_ : RoundUp(columns_, shape_.granule);
        const bool needsTable = words_.gathers && column_ != tableColumn_;
        if (needsTable) {
            WaitFor<HardEvent::V_S>();
        }
        LoadPieces(staging_.BeginLoads(), needsTable);
        if (needsTable) {
            BuildTable();
        }
        staging_.EndLoads(rows_ * pitch_);
        return true;
    }

    __aicore__ inline void CopyOut()
    {
        CopyPiece<Way::OUT>(target_.Member(0), shape_.columns, column_, columns_, staging_.BeginStores(), pitch_,
                            words_.targetWordBytes);
        staging_.EndStores();
    }

    // Zeroes the lanes after each row.
    __aicore__ inline void ClearPadding(const LocalTensor<float>& tile) const
    {
        ClearLanes(tile, columns_, pitch_, rows_, pitch_);
    }

private:
    // All tiles of some columns come together, since they share a table.
    __aicore__ inline bool NextTile()
    {
        if (tiles_.next == tiles_.end) {
            return false;
        }
        const uint64_t bands = (shape_.rows - 1) / shape_.tileRows + 1;
        row_ = tiles_.next % bands * shape_.tileRows;
        rows_ = Extent(row_, shape_.rows, shape_.tileRows);
        column_ = tiles_.next++ / bands * shape_.tileColumns;
        endColumn_ = column_ + Extent(column_, shape_.columns, shape_.tileColumns);
        return true;
    }

    template <Way WAY>
    __aicore__ inline void CopyPiece(const GlobalTensor<uint8_t>& gm, uint64_t width, uint64_t column, uint32_t columns,
                                     const LocalTensor<uint8_t>& buffer, uint32_t pitch, uint32_t wordBytes) const
    {
        const uint64_t offset = (row_ * width + column) * wordBytes;
        if (pitch == width && columns == width) {
            CopyRun<WAY>(gm, offset, buffer, rows_ * columns * wordBytes);
        } else {
            CopyRows<WAY>(gm, buffer,
                          RowsCopy{static_cast<int64_t>(offset), static_cast<int64_t>(width * wordBytes), 0,
                                   pitch * wordBytes, columns * wordBytes, rows_});
        }
    }

    // With `notes`, it also writes down for each column where its first word lands, and how far apart its rows are.
    __aicore__ inline void LoadPieces(const LocalTensor<uint8_t>& buffer, bool notes)
    {
        const uint32_t wordBytes = words_.sourceWordBytes;
        uint32_t landing = 0;
        for (uint32_t done = 0; done < columns_;) {
            cursor_.MoveTo(column_ + done, source_, members_);
            const uint32_t columns = Extent(done, columns_, cursor_.end - column_ - done);
            const uint32_t pitch = shape_.areAligned                           ? pitch_
                                   : words_.gathers && columns == cursor_.size ? columns
                                                                               : RoundUp(columns, shape_.granule);
            CopyPiece<Way::IN>(source_.Member(cursor_.index), cursor_.size, column_ + done - cursor_.begin, columns,
                               buffer[landing * wordBytes], pitch, wordBytes);
            for (uint32_t column = 0; notes && column < columns; ++column) {
                Note(done + column, landing + column, pitch);
            }
            landing += shape_.areAligned ? columns : RoundUp(shape_.tileRows * pitch, shape_.granule);
            done += columns;
        }
    }

    __aicore__ inline void Note(uint32_t column, uint32_t first, uint32_t pitch) const
    {
        LocalTensor<int32_t> notes = staging_.Work<int32_t>();
        notes.SetValue(column, static_cast<int32_t>(first) * staging_.TableStep());
        notes.SetValue(NoteLanes() + column, static_cast<int32_t>(pitch) * staging_.TableStep());
    }

    __aicore__ inline uint32_t NoteLanes() const
    {
        return RoundUp(pitch_, BLOCK_BYTES);
    }

    // A lane's offset is its column's first, plus its row times its column's pitch.
    __aicore__ inline void BuildTable()
    {
        constexpr uint32_t REPEAT_LANES = 64;
        constexpr int32_t NOTE_BYTES = sizeof(int32_t);
        for (uint32_t column = columns_; column < pitch_; ++column) {
            Note(column, 0, 0);
        }
        WaitFor<HardEvent::S_V>();
        const uint32_t lanes = shape_.tileRows * pitch_;
        const int32_t pitch = static_cast<int32_t>(pitch_);
        const LocalTensor<int32_t> table = staging_.Table();
        const LocalTensor<int32_t> firsts = staging_.Work<int32_t>();
        const LocalTensor<int32_t> pitches = firsts[NoteLanes()];
        const LocalTensor<int32_t> columns = pitches[NoteLanes()];
        const LocalTensor<int32_t> looked = columns[RoundUp(lanes, REPEAT_LANES)];
        const LocalTensor<float> steps = As<float>(looked[RoundUp(lanes, REPEAT_LANES)]);
        Duplicate(table, 0, lanes);
        Duplicate(columns, 0, lanes);
        FillWithMiddles(As<float>(looked), lanes);
        AddSteps(table, As<float>(looked), steps, pitch, 1, lanes);
        AddSteps(columns, As<float>(looked), steps, 1, NOTE_BYTES, lanes);
        AddSteps(columns, As<float>(looked), steps, pitch, -pitch * NOTE_BYTES, lanes);
        Gather(looked, pitches, As<uint32_t>(columns), 0, lanes);
        PipeBarrier<PIPE_V>();
        Mul(table, table, looked, lanes);
        PipeBarrier<PIPE_V>();
        Gather(looked, firsts, As<uint32_t>(columns), 0, lanes);
        PipeBarrier<PIPE_V>();
        Add(table, table, looked, lanes);
        tableColumn_ = column_;
    }

    const RaggedTiling& shape_;
    const MembersTiling& members_;
    const StagingTiling& words_;
    const Tensors& source_;
    const Tensors& target_;
    Staging& staging_;
    TileRange tiles_;
    MemberCursor cursor_;
    uint64_t row_ = 0;
    uint64_t column_ = 0;
    uint64_t endColumn_ = 0;
    uint64_t tableColumn_ = UINT64_MAX;
    uint32_t rows_ = 0;
    uint32_t columns_ = 0;
    uint32_t pitch_ = 0; // of the target's rows in UB
};

} // namespace opgen

#endif // OPGEN_RAGGED_MOVER_H
