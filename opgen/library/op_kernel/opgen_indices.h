// Indices on the scalar unit: what they read at one position, and where they lead.

#ifndef OPGEN_INDICES_H
#define OPGEN_INDICES_H

#include "kernel_operator.h"
#include "opgen_integers.h"
#include "opgen_runs_layout.h"
#include "opgen_vector_ops.h"

namespace opgen {
using namespace AscendC;

constexpr int64_t NOWHERE = -INT64_MAX; // the target of an index that is out of range
constexpr uint32_t MAX_POSITION_AXES = sizeof(IndexingTiling::axes) / sizeof(uint32_t);

struct IndexReader {
    GM_ADDR address = nullptr;
    int64_t line = -1; // of the scalar unit's cache, that it read last
};

class Position {
public:
    __aicore__ inline Position(const IndexingTiling& indexing, const LookupTiling* lookups, IndexReader* readers)
        : indexing_(indexing), lookups_(lookups), readers_(readers)
    {
    }

    // In elements. A negative index counts from the end.
    template <typename... Index>
    __aicore__ inline int64_t Target(uint32_t lookup, Index... indices) const
    {
        const LookupTiling& view = lookups_[lookup];
        int64_t offset = view.offset;
        for (uint32_t axis = 0; axis < indexing_.rank; ++axis) {
            offset += static_cast<int64_t>(along[axis]) * view.strides[axis];
        }
        [[maybe_unused]] uint32_t number = 0;
        return (view.isUsed && ... && Follow(offset, view, number++, indices)) ? offset : NOWHERE;
    }

    // Out of range it is 0.
    template <typename T, typename... Index>
    __aicore__ inline T Read(uint32_t lookup, Index... indices) const
    {
        const int64_t offset = Target(lookup, indices...);
        if (offset == NOWHERE) {
            return 0;
        }
        if constexpr (sizeof...(indices) == 0) {
            PreloadNextLine(lookup, offset, sizeof(T));
        }
        GlobalTensor<Lane<T>> gm;
        gm.SetGlobalBuffer(reinterpret_cast<__gm__ Lane<T>*>(readers_[lookup].address));
        return static_cast<T>(gm.GetValue(offset));
    }

    // Among the positions of some axes, which have a bit each.
    __aicore__ inline uint64_t Number(uint32_t axes) const
    {
        uint64_t number = 0;
        for (uint32_t axis = 0; axis < indexing_.rank; ++axis) {
            number = (axes >> axis & 1) != 0 ? number * indexing_.sizes[axis] + along[axis] : number;
        }
        return number;
    }

    __aicore__ inline void MoveTo(uint32_t axes, uint64_t number)
    {
        for (uint32_t axis = indexing_.rank; axis-- > 0;) {
            const uint64_t size = (axes >> axis & 1) != 0 ? indexing_.sizes[axis] : 1;
            along[axis] = number % size;
            number /= size;
        }
    }

    __aicore__ inline void MoveOn(uint32_t axes)
    {
        for (uint32_t axis = indexing_.rank; axis-- > 0; along[axis] = 0) {
            if ((axes >> axis & 1) != 0 && ++along[axis] < indexing_.sizes[axis]) {
                return;
            }
        }
    }

    uint64_t along[MAX_POSITION_AXES];

private:
    __aicore__ inline void PreloadNextLine(uint32_t lookup, int64_t offset, int64_t elementBytes) const
    {
        constexpr int64_t LINE_BYTES = 64;
        IndexReader& reader = readers_[lookup];
        const int64_t line = offset * elementBytes / LINE_BYTES;
        if (line != reader.line && (line + 1) * LINE_BYTES <= lookups_[lookup].lastOffset * elementBytes) {
            GlobalTensor<uint64_t> gm;
            gm.SetGlobalBuffer(reinterpret_cast<__gm__ uint64_t*>(reader.address));
            DataCachePreload(gm, (line + 1) * LINE_BYTES);
        }
        reader.line = line;
    }

    __aicore__ inline static bool Follow(int64_t& offset, const LookupTiling& view, uint32_t number, int64_t index)
    {
        const int64_t size = view.indexedSizes[number];
        const int64_t wrapped = index < 0 ? index + size : index;
        if (wrapped < 0 || wrapped >= size) {
            return false;
        }
        offset += wrapped * view.indexedStrides[number];
        return true;
    }

    const IndexingTiling& indexing_;
    const LookupTiling* lookups_;
    IndexReader* readers_;
};

// For indices that this launch has stored. The scalar unit's cache may hold their lines from before that.
__aicore__ inline void ForgetScalarReads(GM_ADDR indices)
{
    GlobalTensor<uint8_t> gm;
    gm.SetGlobalBuffer(indices);
    DataCacheCleanAndInvalid<uint8_t, CacheLine::ENTIRE_DATA_CACHE>(gm);
}

} // namespace opgen

#endif // OPGEN_INDICES_H
