// Reduces over the ranks of a group, through their HCCL windows.
//
// Core i deals only with core i of each other rank, in a part of the windows that is the same for every call. It works
// in numbered rounds, which go on from call to call. In each it copies some tiles of its operands into its own window,
// writes the round's number to its flag in every window, waits until all flags in its own have that number or a later
// one, and reads every rank's tiles. Odd and even rounds use different halves: a rank sets its flag for the next round
// only when it has read all of this one, so nobody is still reading the half that the round after that overwrites.

#ifndef OPGEN_RANKS_H
#define OPGEN_RANKS_H

#include "kernel_operator.h"
#include "opgen_outer.h"

namespace opgen {
using namespace AscendC;

template <uint32_t TERMS, uint32_t INPUTS, uint32_t COUNT>
class Ranks : public Outer<TERMS, INPUTS, COUNT> {
    using Base = Outer<TERMS, INPUTS, COUNT>;
    using Base::operands_;
    using Base::queues_;
    using Base::tile_;
    using Base::tiling_;
    using typename Base::Tile;

public:
    __aicore__ inline void Init(const OuterTiling& tiling, const RepeatedTiling (&operands)[COUNT], TPipe& pipe)
    {
        Base::Init(tiling, operands, pipe);
        pipe.InitBuffer(sendQueue_, 2, tiling.termOperandBytes);
        pipe.InitBuffer(flagsBuffer_, (MAX_RANKS + 1) * BLOCK_BYTES);
        if (static_cast<uint32_t>(GetBlockIdx()) >= tiling.split.cores) {
            return;
        }
        context_.SetGlobalBuffer(reinterpret_cast<__gm__ uint64_t*>(tiling.context));
        rank_ = static_cast<uint32_t>(context_.GetValue(RANK_WORD));
        ranks_ = static_cast<uint32_t>(context_.GetValue(RANK_WORD) >> 32);
        const uint64_t windowBytes = context_.GetValue(WINDOW_SIZE_WORD);
        halfBytes_ = windowBytes < FLAG_AREA_BYTES
                         ? 0
                         : (windowBytes - FLAG_AREA_BYTES) / (2 * WINDOW_CORES) / LINE_BYTES * LINE_BYTES;
        if (halfBytes_ < tiling.sentBytes) {
            Trap(); // HCCL_BUFFSIZE must be 5 or more
        }
        round_ = ReadFlags().GetValue(rank_ * FLAG_WORDS);
    }

    // False once this core's share is done.
    __aicore__ inline bool NextTile()
    {
        if (!Base::NextTile()) {
            return false;
        }
        if (++slot_ >= sentTiles_) {
            Exchange();
            slot_ = 0;
        }
        return true;
    }

    // The operands of the next rank's terms. All ranks add in one order, and so get the same bits.
    __aicore__ inline bool CopyInTerms()
    {
        if (!this->BeginSource(ranks_)) {
            return false;
        }
        CopySlot<Way::IN>(this->source_ - 1, slot_, tile_, queues_.In(0));
        queues_.EndLoads();
        return true;
    }

private:
    // The words of HCCL's context: its workspace and that one's size, this rank and their number, and then these.
    static constexpr uint32_t RANK_WORD = 2;
    static constexpr uint32_t WINDOW_SIZE_WORD = 3;
    static constexpr uint32_t WINDOWS_WORD = 4;
    static constexpr uint32_t MAX_RANKS = 64;
    static constexpr uint64_t WINDOW_CORES = 64;
    static constexpr uint64_t FLAG_AREA_BYTES = 1 << 20;
    static constexpr uint64_t LINE_BYTES = 512;
    static constexpr uint32_t FLAG_WORDS = BLOCK_BYTES / sizeof(uint32_t);

    __aicore__ inline GlobalTensor<uint8_t> Window(uint32_t rank) const
    {
        GlobalTensor<uint8_t> window;
        window.SetGlobalBuffer(reinterpret_cast<GM_ADDR>(context_.GetValue(WINDOWS_WORD + rank)));
        return window;
    }

    __aicore__ inline uint64_t FlagOffset(uint32_t rank) const
    {
        return (GetBlockIdx() * MAX_RANKS + rank) * BLOCK_BYTES;
    }

    // Between a slot of a window and a queue buffer.
    template <Way WAY>
    __aicore__ inline void CopySlot(uint32_t rank, uint32_t slot, const Tile& tile,
                                    const LocalTensor<uint8_t>& buffer) const
    {
        const uint64_t start =
            FLAG_AREA_BYTES + (2 * GetBlockIdx() + round_ % 2) * halfBytes_ + slot * uint64_t{tiling_->sentBytes};
        for (uint32_t operand = 0; operand < TERMS; ++operand) {
            const RepeatedTiling& own = operands_[operand];
            if (own.elementBytes > 0) {
                CopyRun<WAY>(Window(rank), start + own.sentOffsetBytes, buffer[own.queueOffsetBytes],
                             this->ValuesIn(tile, operand) * own.elementBytes);
            }
        }
    }

    // One round, for the tiles from the current one on.
    __aicore__ inline void Exchange()
    {
        ++round_;
        WaitFor<HardEvent::MTE2_MTE3>(); // the last round has been read
        const uint64_t slots = halfBytes_ / tiling_->sentBytes;
        sentTiles_ = 0;
        for (Tile tile = tile_; tile.elements > 0 && sentTiles_ < slots; tile = this->After(tile)) {
            LocalTensor<uint8_t> buffer = sendQueue_.template AllocTensor<uint8_t>();
            this->Load(0, TERMS, 0, tile, buffer);
            sendQueue_.EnQue(buffer);
            buffer = sendQueue_.template DeQue<uint8_t>();
            CopySlot<Way::OUT>(rank_, sentTiles_++, tile, buffer);
            sendQueue_.FreeTensor(buffer);
        }
        SetFlags();
        for (uint32_t rank = 0; rank < ranks_;) {
            const LocalTensor<uint32_t> flags = ReadFlags();
            while (rank < ranks_ && static_cast<int32_t>(flags.GetValue(rank * FLAG_WORDS) - round_) >= 0) {
                ++rank;
            }
        }
    }

    __aicore__ inline void SetFlags()
    {
        LocalTensor<uint32_t> flag = flagsBuffer_.template Get<uint32_t>()[MAX_RANKS * FLAG_WORDS];
        WaitFor<HardEvent::MTE3_S>(); // the tiles are in the window
        flag.SetValue(0, round_);
        WaitFor<HardEvent::S_MTE3>();
        for (uint32_t turn = 1; turn <= ranks_; ++turn) {
            CopyRun<Way::OUT>(Window((rank_ + turn) % ranks_), FlagOffset(rank_), As<uint8_t>(flag), sizeof(uint32_t));
        }
        WaitFor<HardEvent::MTE3_MTE2>();
    }

    __aicore__ inline LocalTensor<uint32_t> ReadFlags()
    {
        const LocalTensor<uint8_t> flags = flagsBuffer_.template Get<uint8_t>();
        WaitFor<HardEvent::S_MTE2>();
        CopyRun<Way::IN>(Window(rank_), FlagOffset(0), flags, ranks_ * BLOCK_BYTES);
        WaitFor<HardEvent::MTE2_S>();
        return As<uint32_t>(flags);
    }

    TQueBind<TPosition::VECIN, TPosition::VECOUT, 1> sendQueue_;
    TBuf<TPosition::VECCALC> flagsBuffer_;
    GlobalTensor<uint64_t> context_;
    uint64_t halfBytes_ = 0;
    uint32_t rank_ = 0;
    uint32_t ranks_ = 0;
    uint32_t round_ = 0;
    uint32_t sentTiles_ = 0; // in this round
    uint32_t slot_ = 0;      // of the current tile among them
};

} // namespace opgen

#endif // OPGEN_RANKS_H
