// Rows for an operator with sliding windows, whose rows are many, short, and overlap in GM.
//
// Tiling may fold a tile. Each lane is then a row, the lanes lie in lines as the results do in GM, and a chunk is one
// element of each row. So a chunk of windows is a shifted copy of the image, which needs no Gather, and a reduction is
// one instruction for each chunk.

#ifndef OPGEN_WINDOW_ROWS_H
#define OPGEN_WINDOW_ROWS_H

#include "kernel_operator.h"
#include "opgen_rows.h"

namespace opgen {
using namespace AscendC;

// A direct copy may come in bands of lines, which lie `pieceStride` apart in GM.
class BandMover : public Mover {
public:
    __aicore__ inline explicit BandMover(const Mover& mover) : Mover(mover) {}

    __aicore__ inline void Load(const LocalTensor<uint8_t>& copy, GM_ADDR address) const
    {
        for (uint32_t band = 0; band < CopiedBands(); ++band) {
            Mover::Load(copy[band * tiling_.copyBandBytes], address + BandOffset(band));
        }
    }

    __aicore__ inline void Store(GM_ADDR address, const LocalTensor<uint8_t>& copy) const
    {
        for (uint32_t band = 0; band < CopiedBands(); ++band) {
            Mover::Store(address + BandOffset(band), copy[band * tiling_.copyBandBytes]);
        }
    }

    // Each band's element is the first of a block in the copy.
    template <typename T>
    __aicore__ inline void FillBands(const LocalTensor<uint8_t>& copy) const
    {
        constexpr uint32_t BLOCK = BLOCK_BYTES / sizeof(T);
        const Lines& lines = chunk_.lines;
        const uint32_t bands = DivideUp(lines.count, tiling_.bandLines);
        const uint32_t lanes = Min(lines.count, tiling_.bandLines) * lines.pitch;
        FillBlocks(As<T>(areas_.work), As<T>(copy), (bands - 1) * BLOCK + 1);
        CopyLines(As<T>(Tile(copy, 0)), Lines{bands, lanes, lanes}, As<T>(areas_.work), BLOCK * BLOCK, 0);
        PipeBarrier<PIPE_V>();
    }

private:
    __aicore__ inline uint32_t CopiedBands() const
    {
        const bool isBanded = tiling_.movement == Movement::DIRECT && tiling_.bandLines > 0;
        return isBanded ? chunk_.lines.count / tiling_.bandLines : 1;
    }

    __aicore__ inline int64_t BandOffset(uint32_t band) const
    {
        return band * tiling_.pieceStride * tiling_.elementBytes;
    }
};

struct BandMovers {
    __aicore__ inline static BandMover Of(uint32_t /* operand */, const Mover& mover)
    {
        return BandMover(mover);
    }
};

// `Base` is Rows or SharedRows.
template <typename Base>
class WindowRows : public Base {
    using Base::chunk_;
    using Base::operands_;
    using Base::tiling_;

public:
    __aicore__ inline void Fold(bool isFolded)
    {
        isFolded_ = isFolded;
    }

    __aicore__ inline bool NextTile(uint64_t inputs)
    {
        return Base::NextTile(inputs, BandMovers());
    }

    __aicore__ inline bool NextChunk(uint64_t inputs, uint64_t refillInputs = 0)
    {
        if (!Base::NextChunk(inputs, refillInputs, BandMovers())) {
            return false;
        }
        inputs |= this->MustRefill() ? refillInputs : 0;
        for (uint32_t operand = 0; inputs != 0; ++operand, inputs >>= 1) {
            if ((inputs & 1) != 0 && operands_[operand].movement == Movement::BANDS) {
                const BandMover mover(this->MoverOf(operand));
                if (operands_[operand].elementBytes == sizeof(uint32_t)) {
                    mover.FillBands<uint32_t>(this->InputCopy(operand, this->held_));
                } else {
                    mover.FillBands<uint16_t>(this->InputCopy(operand, this->held_));
                }
            }
        }
        return true;
    }

    // Before a last pass that gives each row one result. That is stored from the last chunk, so no other is needed.
    __aicore__ inline void SkipToLastChunk()
    {
        this->nextChunk_ = this->endChunk_ - 1;
        this->firstChunk_ = tiling_->isResident ? this->firstChunk_ : this->nextChunk_;
    }

    __aicore__ inline void StoreChunk(uint64_t outputs)
    {
        Base::StoreChunk(outputs, BandMovers());
    }

    __aicore__ inline uint32_t RowCount() const
    {
        return isFolded_ ? (chunk_.kept.elements - 1) * tiling_->pitch + Width() : Base::RowCount();
    }

    __aicore__ inline void StoreRows(uint64_t outputs)
    {
        if (!isFolded_) {
            Base::StoreRows(outputs);
            return;
        }
        this->rowQueue_.EnQue(this->out_);
        this->out_ = this->rowQueue_.template DeQue<uint8_t>();
        const bool isOneRun = Width() == tiling_->pitch;
        for (uint32_t operand = 0; outputs != 0; ++operand, outputs >>= 1) {
            if ((outputs & 1) != 0) {
                const uint32_t bytes = operands_[operand].elementBytes;
                GlobalTensor<uint8_t> gm;
                gm.SetGlobalBuffer(this->addresses_[operand]);
                CopyRows<Way::OUT>(
                    gm, this->out_,
                    RowsCopy{static_cast<int64_t>(chunk_.kept.first * Width() * bytes), Width() * bytes,
                             operands_[operand].copyOffsetBytes, tiling_->pitch * bytes,
                             (isOneRun ? RowCount() : Width()) * bytes, isOneRun ? 1 : chunk_.kept.elements});
            }
        }
        this->rowQueue_.FreeTensor(this->out_);
    }

    template <Reduction REDUCTION, typename T>
    __aicore__ inline void Start(const LocalTensor<T>& results) const
    {
        PipeBarrier<PIPE_V>();
        Reducer<REDUCTION, T>::Start(results, RowCount());
    }

    template <Reduction REDUCTION, typename T, typename Term>
    __aicore__ inline void Reduce(const LocalTensor<T>& results, const LocalTensor<Term>& tile,
                                  bool isNeeded = true) const
    {
        if (!isFolded_) {
            Base::template Reduce<REDUCTION>(results, tile, isNeeded);
            return;
        }
        PipeBarrier<PIPE_V>();
        if (isNeeded && !tiling_->areEmpty) {
            Reducer<REDUCTION, T>(As<T>(this->areas_.work), As<T>(this->areas_.blocks))
                .OfColumns(results, tile, Lines{1, RowCount(), chunk_.kept.elements * tiling_->pitch});
            PipeBarrier<PIPE_V>();
        }
    }

    template <typename T>
    __aicore__ inline void Broadcast(const LocalTensor<T>& tile, const LocalTensor<T>& values,
                                     uint16_t words = sizeof(T) / sizeof(int32_t)) const
    {
        if (!isFolded_) {
            Base::Broadcast(tile, values, words);
            return;
        }
        PipeBarrier<PIPE_V>();
        BitCopy(As<int32_t>(tile), As<int32_t>(values), RowCount() * words);
        PipeBarrier<PIPE_V>();
    }

    template <Arithmetic OP>
    __aicore__ inline void WithRows(const LocalTensor<float>& dst, const LocalTensor<float>& tile,
                                    const LocalTensor<float>& values) const
    {
        if (!isFolded_) {
            Base::template WithRows<OP>(dst, tile, values);
            return;
        }
        PipeBarrier<PIPE_V>();
        ApplyToLines<OP>(dst, tile, Lines{1, RowCount(), chunk_.kept.elements * tiling_->pitch}, values, 0, 1);
        PipeBarrier<PIPE_V>();
    }

private:
    // Of a line in a folded tile.
    __aicore__ inline uint32_t Width() const
    {
        return tiling_->reduced.stepElements;
    }

    bool isFolded_ = false;
};

} // namespace opgen

#endif // OPGEN_WINDOW_ROWS_H
