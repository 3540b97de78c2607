// Takes a core through the tiles of a loop whose state stays in UB. A tile is one chunk, so it has whole rows.

#ifndef OPGEN_RESIDENT_H
#define OPGEN_RESIDENT_H

#include "kernel_operator.h"
#include "opgen_resident_layout.h"
#include "opgen_rows.h"

namespace opgen {
using namespace AscendC;

// For COUNT operands in GM, and HELD values in UB.
template <uint32_t COUNT, uint32_t HELD>
class Resident : public Rows<COUNT> {
    using Base = Rows<COUNT>;

public:
    __aicore__ inline void Init(const RowsTiling& tiling, const MovedTiling (&operands)[COUNT], const HeldTiling& held,
                                const PlaceTiling (&places)[HELD], TPipe& pipe)
    {
        Base::Init(tiling, operands, /* workspace */ nullptr, pipe);
        pipe.InitBuffer(heldBuffer_, held.bytes);
        heldArea_ = heldBuffer_.Get<uint8_t>();
        heldTiling_ = &held;
        for (uint32_t value = 0; value < HELD; ++value) {
            places_[value] = places[value];
        }
        const uint64_t core = GetBlockIdx();
        this->nextItem_ = core;
        this->itemStep_ = tiling.cores;
        this->endItem_ = core < tiling.cores ? tiling.kept.stretches * tiling.parts : 0;
    }

    // The cores take tiles in turn. After the last tile of a member or a group, they go on with those of the next.
    __aicore__ inline bool NextTile()
    {
        if (!Base::NextTile(0)) {
            this->nextItem_ -= this->endItem_;
            return false;
        }
        this->MoveToChunk(this->firstChunk_);
        rowsChunk_ = this->chunk_;
        rowsChunk_.lines = Lines{1, Base::RowCount(), RoundUp(Base::RowCount(), BLOCK_BYTES)};
        return true;
    }

    // With the offset of its view's position.
    __aicore__ inline void Bind(uint32_t operand, GM_ADDR address, int64_t elements = 0)
    {
        Base::Bind(operand, address + elements * static_cast<int64_t>(this->operands_[operand].elementBytes));
    }

    __aicore__ inline void BeginInputs(uint64_t inputs)
    {
        PipeBarrier<PIPE_V>();
        this->Load(inputs, this->firstChunk_, this->endChunk_, *this);
        for (uint32_t operand = 0; operand < COUNT; ++operand) {
            if (Base::Has(inputs, operand)) {
                Of(operand, this->MoverOf(operand)).Unpack(this->InputCopy(operand, 0));
            }
        }
        PipeBarrier<PIPE_V>();
    }

    __aicore__ inline void EndInputs()
    {
        PipeBarrier<PIPE_V>();
        this->inQueue_.FreeTensor(this->in_);
    }

    // Unless a load has done so.
    __aicore__ inline void BuildTables()
    {
        if (!this->hasTables_) {
            BeginInputs(0);
            EndInputs();
        }
    }

    __aicore__ inline void BeginOutputs()
    {
        BuildTables();
        this->BeginChunkOutputs();
    }

    __aicore__ inline void Store(uint64_t outputs)
    {
        this->StoreChunk(outputs, *this);
    }

    // Two rounds may store to one place, and even one core's stores can pass each other.
    __aicore__ inline void StoreInOrder(uint64_t outputs)
    {
        PipeBarrier<PIPE_MTE3>();
        Store(outputs);
    }

    template <typename T>
    __aicore__ inline LocalTensor<T> Held(uint32_t value) const
    {
        return As<T>(heldArea_[places_[value].offsetBytes]);
    }

    // For its new elements, while the old ones are still read. After `Swap` it has the old ones.
    template <typename T>
    __aicore__ inline LocalTensor<T> Spare(uint32_t value) const
    {
        return As<T>(heldArea_[places_[value].spareOffsetBytes]);
    }

    __aicore__ inline void Swap(uint32_t value)
    {
        places_[value] = PlaceTiling{places_[value].spareOffsetBytes, places_[value].offsetBytes};
    }

    // A tile with 1 for each lane that a round has left as it was, and 2 for any other.
    template <typename T>
    __aicore__ inline LocalTensor<T> Marks() const
    {
        return As<T>(heldArea_[heldTiling_->marksOffsetBytes]);
    }

    __aicore__ inline bool HasSettled() const
    {
        PipeBarrier<PIPE_V>();
        this->ClearPadding(Marks<float>());
        return GreatestBits(Marks<float>(), this->GetScratch(), this->Lanes()) == BitCast<uint32_t>(1.0f);
    }

    // The mover of an operand, given the one for a whole tile.
    __aicore__ inline Mover Of(uint32_t operand, const Mover& mover) const
    {
        return Base::Has(heldTiling_->byRows, operand) ? Mover(this->operands_[operand], rowsChunk_, this->areas_)
                                                       : mover;
    }

protected:
    Chunk rowsChunk_; // as one line, with a lane for each row
    TBuf<TPosition::VECCALC> heldBuffer_;
    LocalTensor<uint8_t> heldArea_;
    const HeldTiling* heldTiling_ = nullptr;
    PlaceTiling places_[HELD];
};

} // namespace opgen

#endif // OPGEN_RESIDENT_H
