// Takes a core through its share of the members of some lists, which are laid end to end.

#ifndef OPGEN_FOREACH_H
#define OPGEN_FOREACH_H

#include "kernel_operator.h"
#include "opgen_foreach_layout.h"
#include "opgen_lists.h"
#include "opgen_queues.h"
#include "opgen_vector_ops.h"

namespace opgen {
using namespace AscendC;

// The first INPUTS of its COUNT lists are read, and the rest written.
template <uint32_t INPUTS, uint32_t COUNT>
class Foreach {
public:
    __aicore__ inline void Init(const ForeachTiling& tiling, const ListTiling (&lists)[COUNT], TPipe& pipe)
    {
        tiling_ = &tiling;
        listTilings_ = lists;
        queues_.Init(tiling.queues, pipe);
        const TileRange granules(tiling.split);
        tileEnd_ = shareBegin_ = granules.next * tiling.members.granule;
        shareEnd_ = granules.end * tiling.members.granule;
    }

    __aicore__ inline void Bind(uint32_t list, GM_ADDR address)
    {
        lists_[list].InitList(address, list < INPUTS && tiling_->bypassesL2);
    }

    // A tensor with one element for each member.
    __aicore__ inline void BindNumbers(uint32_t list, GM_ADDR address)
    {
        lists_[list].Init(address);
    }

    __aicore__ inline Scratch GetScratch() const
    {
        return queues_.GetScratch();
    }

    // False once this core's share is done.
    __aicore__ inline bool CopyIn()
    {
        tileBegin_ = tileEnd_;
        tileEnd_ += Extent(tileBegin_, shareEnd_, tiling_->tileElements);
        if (tileBegin_ == tileEnd_) {
            return false;
        }
        queues_.BeginLoads();
        CopyPieces<Way::IN>(loaded_, 0, INPUTS);
        queues_.EndLoads();
        return true;
    }

    __aicore__ inline uint32_t Lanes() const
    {
        return static_cast<uint32_t>(tileEnd_ - tileBegin_);
    }

    // Gives each lane of an input's tile the number of its member, as bits.
    template <typename T>
    __aicore__ inline void FillNumbers(uint32_t list) const
    {
        if constexpr (sizeof(T) == sizeof(int16_t)) {
            FillBits<int16_t>(list);
        } else {
            FillBits<int32_t>(list);
        }
        PipeBarrier<PIPE_V>();
    }

    // Zeroes the lanes between the members.
    __aicore__ inline void ClearPadding(const LocalTensor<float>& tile) const
    {
        MemberCursor cursor = member_;
        for (uint64_t position = tileBegin_; position < tileEnd_; position = cursor.end) {
            const uint32_t used = static_cast<uint32_t>(position - tileBegin_) + PieceAt(position, cursor);
            ClearLanes(tile, used, Extent(tileBegin_, cursor.end, Lanes()));
        }
    }

    template <typename T>
    __aicore__ inline LocalTensor<T> Input(uint32_t list) const
    {
        return queues_.In<T>(listTilings_[list].queueOffsetBytes);
    }

    __aicore__ inline void BeginOutputs()
    {
        queues_.BeginOutputs();
    }

    template <typename T>
    __aicore__ inline LocalTensor<T> Output(uint32_t list) const
    {
        return queues_.Out<T>(listTilings_[list].queueOffsetBytes);
    }

    __aicore__ inline void CopyOut()
    {
        queues_.FreeInputs();
        queues_.BeginStores();
        CopyPieces<Way::OUT>(member_, INPUTS, COUNT);
        queues_.EndStores();
    }

protected:
    // Moves the cursor to the member at a position of the tile. Returns the number of its elements from there.
    __aicore__ inline uint32_t PieceAt(uint64_t position, MemberCursor& cursor) const
    {
        cursor.MoveTo(position, lists_[0], tiling_->members);
        return Extent(position, tileEnd_, cursor.begin + cursor.size - position);
    }

    template <typename Bits>
    __aicore__ inline void FillBits(uint32_t list) const
    {
        MemberCursor cursor = member_;
        for (uint64_t position = tileBegin_; position < tileEnd_; position = cursor.end) {
            cursor.MoveTo(position, lists_[0], tiling_->members);
            GM_ADDR number = lists_[list].Address(cursor.index) + lists_[list].NumberOffset(cursor.index, sizeof(Bits));
            Duplicate(Input<Bits>(list)[static_cast<uint32_t>(position - tileBegin_)], ReadUniform<Bits, Bits>(number),
                      Extent(position, tileEnd_, cursor.end - position));
        }
    }

    template <Way WAY>
    __aicore__ inline void CopyPieces(MemberCursor& cursor, uint32_t firstList, uint32_t endList) const
    {
        for (uint64_t position = tileBegin_; position < tileEnd_; position = cursor.end) {
            const uint32_t elements = PieceAt(position, cursor);
            for (uint32_t list = firstList; list < endList; ++list) {
                const uint32_t bytes = listTilings_[list].elementBytes;
                if (elements * bytes > 0) {
                    const LocalTensor<uint8_t> tile = WAY == Way::IN ? Input<uint8_t>(list) : Output<uint8_t>(list);
                    CopyRun<WAY>(lists_[list].Member(cursor.index), (position - cursor.begin) * bytes,
                                 tile[static_cast<uint32_t>(position - tileBegin_) * bytes], elements * bytes);
                }
            }
        }
    }

    const ForeachTiling* tiling_ = nullptr;
    const ListTiling* listTilings_ = nullptr;
    Tensors lists_[COUNT];
    Queues queues_;
    MemberCursor loaded_;
    MemberCursor member_; // that is being finished
    uint64_t shareBegin_ = 0;
    uint64_t shareEnd_ = 0;
    uint64_t tileBegin_ = 0;
    uint64_t tileEnd_ = 0;
};

} // namespace opgen

#endif // OPGEN_FOREACH_H
