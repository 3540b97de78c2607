// Moves the operands whose runs indices choose: one block of the copy for each position of the chunk.

#ifndef OPGEN_RUNS_H
#define OPGEN_RUNS_H

#include "kernel_operator.h"
#include "opgen_rows.h"
#include "opgen_target_window.h"

namespace opgen {
using namespace AscendC;

// Goes through the positions of a chunk, in their order.
class ChunkPositions {
public:
    __aicore__ inline ChunkPositions(const Position& any, const IndexingTiling& indexing, const Chunk& chunk)
        : position(any), rank_(indexing.rank)
    {
        for (uint32_t at = 0; at < rank_; ++at) {
            const Stretch& stretch = indexing.axes[at] < chunk.reduced.firstAxis ? chunk.kept : chunk.reduced;
            const uint32_t axis = indexing.axes[at] - stretch.firstAxis;
            const bool isSplit = axis + 1 == stretch.rank;
            const uint64_t steps = isSplit ? stretch.steps + stretch.missingSteps : 1;
            position.along[at] = axis < stretch.rank ? stretch.indices[axis] * steps : 0;
            sizes_[at] = isSplit ? stretch.steps : axis < stretch.rank ? 1 : static_cast<uint32_t>(indexing.sizes[at]);
            done_[at] = 0;
        }
    }

    // False after the operand's last.
    __aicore__ inline bool MoveOn(const IndirectTiling& operand)
    {
        for (uint32_t at = rank_; at-- > 0;) {
            if ((operand.axes >> at & 1) != 0 && done_[at] + 1 < sizes_[at]) {
                ++done_[at];
                ++position.along[at];
                copyOffsetBytes += operand.copyStepBytes[at];
                return true;
            }
            position.along[at] -= done_[at];
            copyOffsetBytes -= done_[at] * operand.copyStepBytes[at];
            done_[at] = 0;
        }
        return false;
    }

    __aicore__ inline void MoveToLast()
    {
        for (uint32_t at = 0; at < rank_; ++at) {
            position.along[at] += sizes_[at] - 1 - done_[at];
            done_[at] = sizes_[at] - 1;
        }
    }

    Position position;
    uint32_t copyOffsetBytes = 0;

private:
    uint32_t sizes_[MAX_POSITION_AXES];
    uint32_t done_[MAX_POSITION_AXES];
    uint32_t rank_;
};

// The stage has `int64_t Locate(uint32_t lookup, const Position&)`. Of its lookups, the first are those of its indirect
// operands, which are listed here.
template <typename Stage, uint32_t LOOKUPS, uint32_t... INDIRECT>
class Runs {
public:
    static constexpr uint32_t COUNT = sizeof...(INDIRECT);

    class RunsMover : public Mover {
    public:
        __aicore__ inline RunsMover(const Mover& mover, Runs& runs, uint32_t lookup)
            : Mover(mover), runs_(runs), lookup_(lookup)
        {
        }

        __aicore__ inline void Load(const LocalTensor<uint8_t>& copy, GM_ADDR address) const
        {
            if (lookup_ < COUNT) {
                CopyBlocks<Way::IN>(address, copy);
            } else {
                LoadBands(Tensor(address), copy, FirstRuns());
            }
        }

        __aicore__ inline void Unpack(const LocalTensor<uint8_t>& copy) const
        {
            if (tiling_.movement != Movement::FILL || tiling_.copyLineBytes == 0) {
                Mover::Unpack(copy);
            } else if (tiling_.elementBytes == sizeof(uint32_t)) {
                FillFromBlocks<uint32_t>(copy);
            } else {
                FillFromBlocks<uint16_t>(copy);
            }
        }

        __aicore__ inline void Pack(const LocalTensor<uint8_t>& copy) const
        {
            if (lookup_ < COUNT && tiling_.movement == Movement::GATHER) {
                PackLanes(copy, tiling_.table.lanes);
            } else {
                Mover::Pack(copy);
            }
        }

        __aicore__ inline void Store(GM_ADDR address, const LocalTensor<uint8_t>& copy) const
        {
            if (lookup_ == COUNT) {
                Mover::Store(address, copy);
            } else if (tiling_.movement != Movement::NONE &&
                       !(runs_.indirect[lookup_].isPerRow && chunk_.reduced.IsRepeated(tiling_.strides))) {
                CopyBlocks<Way::OUT>(address, copy);
            }
        }

    private:
        // Each line's element is the first of a block.
        template <typename T>
        __aicore__ inline void FillFromBlocks(const LocalTensor<uint8_t>& copy) const
        {
            constexpr uint32_t BLOCK = BLOCK_BYTES / sizeof(T);
            PipeBarrier<PIPE_V>();
            FillBlocks(As<T>(areas_.work), As<T>(copy), chunk_.lines.count * BLOCK);
            CopyLines(As<T>(Tile(copy, 0)), chunk_.lines, As<T>(areas_.work), BLOCK * BLOCK, 0);
            PipeBarrier<PIPE_V>();
        }

        __aicore__ inline uint32_t Bands() const
        {
            const bool hasBands = tiling_.movement == Movement::DIRECT && tiling_.bandLines > 0;
            return hasBands ? chunk_.lines.count / tiling_.bandLines : 1;
        }

        __aicore__ inline void LoadBands(const GlobalTensor<uint8_t>& gm, const LocalTensor<uint8_t>& copy,
                                         RowsCopy runs) const
        {
            for (uint32_t band = 0; band < Bands(); ++band) {
                CopyPieces<Way::IN>(gm, copy, runs);
                runs.gmOffset += tiling_.copyBandBytes;
                runs.ubOffset += runs.rows * runs.ubPitch;
            }
        }

        template <Way WAY>
        __aicore__ inline void CopyBlocks(GM_ADDR address, const LocalTensor<uint8_t>& copy) const
        {
            const GlobalTensor<uint8_t> gm = Tensor(address);
            const RowsCopy first = FirstRuns();
            ChunkPositions positions = runs_.PositionsOf(chunk_);
            do {
                const int64_t target = runs_.Target(lookup_, positions.position);
                if (target != NOWHERE) {
                    RowsCopy block = first;
                    block.gmOffset += target * tiling_.elementBytes;
                    if constexpr (WAY == Way::IN) {
                        LoadBands(gm, copy[positions.copyOffsetBytes], block);
                    } else {
                        CopyPieces<WAY>(gm, copy[positions.copyOffsetBytes], block);
                    }
                } else if (WAY == Way::IN) {
                    const uint32_t rows = first.rows * Bands();
                    Zero(copy[positions.copyOffsetBytes], (rows - 1) * first.ubPitch + first.rowBytes);
                }
            } while (positions.MoveOn(runs_.indirect[lookup_]));
        }

        // The vector unit is the last to have used the copy, so it need not wait.
        __aicore__ inline void Zero(const LocalTensor<uint8_t>& block, uint32_t bytes) const
        {
            PipeBarrier<PIPE_V>();
            for (uint32_t piece = 0; piece < CopiedPieces(); ++piece) {
                Duplicate(As<uint16_t>(block[piece * tiling_.copyPieceBytes]), uint16_t{0}, WordsOf<uint8_t>(bytes));
            }
            PipeBarrier<PIPE_V>();
        }

        Runs& runs_;
        uint32_t lookup_; // COUNT for an ordinary operand
    };

    // After the rows' own `Init`.
    template <typename Tiling>
    __aicore__ inline void Init(const Stage& stage, const Tiling& tiling, TPipe& pipe)
    {
        stage_ = &stage;
        indexing = &tiling.indexing;
        indirect = tiling.indirect;
        lookups_ = tiling.lookups;
        uint32_t stores = 0;
        for (uint32_t lookup = 0; lookup < COUNT; ++lookup) {
            stores += HasWindow(lookup) ? 1 : 0;
        }
        if (stores == 0) {
            return;
        }
        const uint32_t bytes = WindowBytes(indexing->windowPositions);
        pipe.InitBuffer(windowBuffer_, stores * bytes);
        for (uint32_t lookup = 0; lookup < COUNT; ++lookup) {
            if (HasWindow(lookup)) {
                windows[lookup].Init(windowBuffer_.Get<uint8_t>()[--stores * bytes], indexing->windowPositions);
            }
        }
    }

    __aicore__ inline void Bind(uint32_t lookup, GM_ADDR address)
    {
        readers_[lookup].address = address;
    }

    __aicore__ inline bool HasWindow(uint32_t lookup) const
    {
        return indirect[lookup].duplicates != Duplicates::NONE && indirect[lookup].duplicates != Duplicates::SHARED;
    }

    __aicore__ inline RunsMover Of(uint32_t operand, const Mover& mover)
    {
        uint32_t lookup = 0;
        static_cast<void>(((INDIRECT == operand || (++lookup, false)) || ...));
        return RunsMover(mover, *this, lookup);
    }

    __aicore__ inline ChunkPositions PositionsOf(const Chunk& chunk)
    {
        return ChunkPositions(Position(*indexing, lookups_, readers_), *indexing, chunk);
    }

    // Of a window that has been cleared: it takes as many of these positions as it has room for.
    __aicore__ inline void Fill(uint32_t lookup, uint64_t first, uint64_t end)
    {
        const IndirectTiling& store = indirect[lookup];
        TargetWindow& window = windows[lookup];
        Position position(*indexing, lookups_, readers_);
        position.MoveTo(store.axes, first);
        window.first = window.end = first;
        for (end = Min(end, first + indexing->windowPositions); window.end < end; position.MoveOn(store.axes)) {
            window.Append(stage_->Locate(lookup, position));
        }
        for (; store.duplicates == Duplicates::RECOMPUTED && end < store.positions; ++end) {
            window.Overwrite(stage_->Locate(lookup, position));
            position.MoveOn(store.axes);
        }
    }

    const IndexingTiling* indexing = nullptr;
    const IndirectTiling* indirect = nullptr;
    TargetWindow windows[COUNT];

private:
    // Even one core's stores may pass one another, so those of an earlier window must end first.
    __aicore__ inline int64_t Target(uint32_t lookup, const Position& position)
    {
        const IndirectTiling& operand = indirect[lookup];
        if (operand.duplicates == Duplicates::NONE) {
            return stage_->Locate(lookup, position);
        }
        const uint64_t number = position.Number(operand.axes);
        const uint32_t owner = HasWindow(lookup) ? lookup : operand.sharesWith;
        if (!windows[owner].Has(number)) {
            PipeBarrier<PIPE_MTE3>();
            windows[owner].Clear();
            Fill(owner, number, operand.positions);
        }
        const int64_t target = windows[owner].Target(number);
        return owner == lookup || target == NOWHERE ? target : stage_->Locate(lookup, position);
    }

    const Stage* stage_ = nullptr;
    const LookupTiling* lookups_ = nullptr;
    IndexReader readers_[LOOKUPS];
    TBuf<TPosition::VECCALC> windowBuffer_;
};

} // namespace opgen

#endif // OPGEN_RUNS_H
