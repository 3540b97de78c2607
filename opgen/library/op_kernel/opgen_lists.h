// Reads the words in which CANN passes a tensor list: the byte offset of the addresses; for each member its rank, in
// the low half of a word, and its dims; then the addresses. ListTensorDesc cannot step over members of mixed rank.
// Under aclnn a 0-d member has rank 0, but a graph writes it as [1].

#ifndef OPGEN_LISTS_H
#define OPGEN_LISTS_H

#include "kernel_operator.h"
#include "opgen_parts_layout.h"

namespace opgen {
using namespace AscendC;

// A list, or one tensor that stands for every member.
class Tensors {
public:
    __aicore__ inline void Init(GM_ADDR address, bool bypassesL2 = false)
    {
        address_ = address;
        bypassesL2_ = bypassesL2;
    }

    __aicore__ inline void InitList(GM_ADDR list, bool bypassesL2 = false)
    {
        Init(nullptr, bypassesL2);
        words_.SetGlobalBuffer(reinterpret_cast<__gm__ uint64_t*>(list));
        addresses_ = words_.GetValue(0) / sizeof(uint64_t);
    }

    __aicore__ inline GM_ADDR Address(uint32_t index) const
    {
        return addresses_ == 0 ? address_ : reinterpret_cast<GM_ADDR>(words_.GetValue(addresses_ + index));
    }

    // Where a member's one element is: at the start of the member, or else in turn in the one tensor.
    __aicore__ inline uint64_t NumberOffset(uint32_t index, uint32_t elementBytes) const
    {
        return addresses_ == 0 ? uint64_t{index} * elementBytes : 0;
    }

    // Not for an empty member, which may have no address.
    __aicore__ inline GlobalTensor<uint8_t> Member(uint32_t index) const
    {
        GlobalTensor<uint8_t> gm;
        gm.SetGlobalBuffer(Address(index));
        if (bypassesL2_) {
            gm.SetL2CacheHint(CacheMode::CACHE_MODE_DISABLE);
        }
        return gm;
    }

    __aicore__ inline uint32_t RankAt(uint32_t record) const
    {
        return static_cast<uint32_t>(words_.GetValue(record));
    }

    __aicore__ inline int64_t DimAt(uint32_t record) const
    {
        return static_cast<int64_t>(words_.GetValue(record));
    }

    // Of the member whose record starts at this word, which it moves on to the next record.
    __aicore__ inline uint64_t ReadElementCount(uint32_t& record) const
    {
        uint64_t count = 1;
        for (uint32_t dims = RankAt(record++); dims > 0; --dims) {
            count *= words_.GetValue(record++);
        }
        return count;
    }

private:
    GlobalTensor<uint64_t> words_;
    GM_ADDR address_ = nullptr;
    uint64_t addresses_ = 0; // the word at which they start
    bool bypassesL2_ = false;
};

// One of the members that `MembersTiling` lays end to end.
class MemberCursor {
public:
    // To the member that takes up this position. It may be called again for any later one, or an earlier one.
    __aicore__ inline void MoveTo(uint64_t position, const Tensors& list, const MembersTiling& tiling)
    {
        if (end == 0 || position < begin) {
            uint32_t mark = tiling.marks - 1;
            while (tiling.markPositions[mark] > position) {
                --mark;
            }
            next_ = mark * tiling.membersPerMark;
            record_ = tiling.markRecords[mark];
            if (tiling.markScalars[mark] != 0 && list.RankAt(tiling.firstScalarRecord) != 0) {
                record_ += tiling.markScalars[mark];
            }
            end = tiling.markPositions[mark];
        }
        while (end <= position) {
            index = next_++;
            begin = end;
            size = list.ReadElementCount(record_) * tiling.factor / tiling.divisor;
            const uint64_t granule = tiling.granule;
            end += granule == 0 ? size : size == 0 ? granule : (size + granule - 1) / granule * granule;
        }
    }

    uint64_t begin = 0;
    uint64_t end = 0; // with its padding
    uint64_t size = 0;
    uint32_t index = 0;

private:
    uint32_t next_ = 0;
    uint32_t record_ = 0;
};

} // namespace opgen

#endif // OPGEN_LISTS_H
