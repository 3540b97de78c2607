// Reduces each member of some lists. A core that stops inside a member leaves its totals in the workspace, one word for
// each reduction, and the core that has the member's end takes them in, in the order of the cores.

#ifndef OPGEN_FOREACH_REDUCTIONS_H
#define OPGEN_FOREACH_REDUCTIONS_H

#include "kernel_operator.h"
#include "opgen_foreach.h"
#include "opgen_lines.h"

namespace opgen {
using namespace AscendC;

template <uint32_t INPUTS, uint32_t COUNT>
class ForeachReductions : public Foreach<INPUTS, COUNT> {
    using Base = Foreach<INPUTS, COUNT>;
    using Base::member_;
    using Base::queues_;
    using Base::shareBegin_;
    using Base::shareEnd_;
    using Base::tileBegin_;
    using Base::tileEnd_;
    using Base::tiling_;

public:
    __aicore__ inline void BindWorkspace(GM_ADDR workspace)
    {
        parts_.SetGlobalBuffer(GetUserWorkspace(workspace) + tiling_->partsOffsetBytes);
        position_ = shareBegin_;
    }

    __aicore__ inline bool Needs(uint32_t reduction) const
    {
        return (tiling_->neededReductions >> reduction & 1) != 0;
    }

    template <typename T>
    __aicore__ inline LocalTensor<T> Terms(uint32_t reduction) const
    {
        return queues_.template Kept<T>(tiling_->termsOffsetBytes + reduction * tiling_->termsBytes);
    }

    // Steps through the members of the tile whose terms have been computed.
    __aicore__ inline bool NextPiece()
    {
        if (position_ == tileBegin_) {
            queues_.FreeInputs();
        }
        if (position_ == tileEnd_) {
            return false;
        }
        pieceElements_ = this->PieceAt(position_, member_);
        pieceLane_ = static_cast<uint32_t>(position_ - tileBegin_);
        isFirstPiece_ = position_ == member_.begin || position_ == shareBegin_;
        position_ = Min(member_.end, tileEnd_);
        return true;
    }

    template <Reduction REDUCTION, typename T>
    __aicore__ inline void Reduce(uint32_t reduction) const
    {
        if (!Needs(reduction)) {
            return;
        }
        PipeBarrier<PIPE_V>();
        if (isFirstPiece_) {
            Duplicate(Total<T>(reduction), Identity<REDUCTION, T>(), 1);
        }
        if (pieceElements_ > 0) {
            const Reducer<REDUCTION, T> reducer(queues_.template Kept<T>(tiling_->workOffsetBytes),
                                                queues_.template Kept<T>(tiling_->blocksOffsetBytes));
            reducer.OfLines(Total<T>(reduction), Terms<T>(reduction)[pieceLane_],
                            Lines{1, pieceElements_, RoundUp(pieceElements_, REPEAT_LANES)});
        }
        PipeBarrier<PIPE_V>();
    }

    __aicore__ inline bool HasWholeMember() const
    {
        return position_ == member_.end && member_.begin >= shareBegin_;
    }

    // Once all tiles are done. If this core has the end of a member that others began, their totals become the terms
    // of one more piece, and it returns true.
    __aicore__ inline bool PoolParts()
    {
        const uint32_t core = GetBlockIdx();
        if (tiling_->split.cores <= 1) {
            return false;
        }
        if (member_.end > shareEnd_) {
            WaitFor<HardEvent::V_MTE3>();
            CopyParts<Way::OUT>(core, 1);
        }
        SyncAll();
        if (core >= tiling_->split.cores) {
            return false;
        }
        member_.MoveTo(shareBegin_, this->lists_[0], tiling_->members);
        if (member_.begin == shareBegin_ || member_.end > shareEnd_) {
            return false;
        }
        uint32_t first = core;
        while (FirstTile(tiling_->split, first) * tiling_->members.granule > member_.begin) {
            --first;
        }
        WaitFor<HardEvent::V_MTE2>();
        CopyParts<Way::IN>(first, core - first);
        WaitFor<HardEvent::MTE2_V>();
        pieceLane_ = 0;
        pieceElements_ = core - first;
        isFirstPiece_ = false;
        return true;
    }

    // A member that an earlier core began has totals of its own, which wait for PoolParts.
    template <typename T>
    __aicore__ inline LocalTensor<T> Total(uint32_t reduction) const
    {
        return TotalAt<T>(2 * reduction + (member_.begin < shareBegin_));
    }

    __aicore__ inline LocalTensor<float> Length() const
    {
        const LocalTensor<float> length = TotalAt<float>(2 * tiling_->reductions);
        Duplicate(length, static_cast<float>(static_cast<int64_t>(member_.size)), 1);
        PipeBarrier<PIPE_V>();
        return length;
    }

    __aicore__ inline void CopyOut()
    {
        queues_.BeginStores();
        for (uint32_t list = INPUTS; list < COUNT; ++list) {
            const Tensors& target = this->lists_[list];
            const uint32_t bytes = this->listTilings_[list].elementBytes;
            CopyRun<Way::OUT>(target.Member(member_.index), target.NumberOffset(member_.index, bytes),
                              this->template Output<uint8_t>(list), bytes);
        }
        queues_.EndStores();
    }

private:
    static constexpr uint32_t WORD_BYTES = 4;
    static constexpr uint32_t TOTAL_LANES = 256; // the formula may compute on whole repeats

    template <typename T>
    __aicore__ inline LocalTensor<T> TotalAt(uint32_t index) const
    {
        return queues_.template Kept<T>(tiling_->totalsOffsetBytes + index * TOTAL_LANES * WORD_BYTES);
    }

    template <Way WAY>
    __aicore__ inline void CopyParts(uint32_t firstCore, uint32_t cores) const
    {
        for (uint32_t reduction = 0; reduction < tiling_->reductions; ++reduction) {
            if (Needs(reduction)) {
                const uint64_t offset = (reduction * tiling_->split.cores + firstCore) * WORD_BYTES;
                CopyRun<WAY>(parts_, offset, WAY == Way::IN ? Terms<uint8_t>(reduction) : Total<uint8_t>(reduction),
                             cores * WORD_BYTES);
            }
        }
    }

    GlobalTensor<uint8_t> parts_;
    uint64_t position_ = 0; // after the piece
    uint32_t pieceLane_ = 0;
    uint32_t pieceElements_ = 0;
    bool isFirstPiece_ = false;
};

} // namespace opgen

#endif // OPGEN_FOREACH_REDUCTIONS_H
