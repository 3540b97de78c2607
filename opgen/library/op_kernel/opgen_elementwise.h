// Cuts a core's share of the output into tiles, and moves a tensor tile by tile.

#ifndef OPGEN_ELEMENTWISE_H
#define OPGEN_ELEMENTWISE_H

#include "kernel_operator.h"
#include "opgen_core_split.h"
#include "opgen_elementwise_layout.h"
#include "opgen_platform.h"
#include "opgen_vector_ops.h"

namespace opgen {
using namespace AscendC;

struct Tile {
    uint64_t offset;   // in elements, from the start of the output
    uint32_t elements; // 0 once the share is done
};

class Tiles {
public:
    __aicore__ inline void Init(const SplitTiling& split)
    {
        split_ = &split;
        const uint64_t core = GetBlockIdx();
        begin_ = ShareBegin(core);
        end_ = ShareBegin(core + 1);
    }

    __aicore__ inline Tile First() const
    {
        return From(begin_);
    }

    __aicore__ inline bool IsFirst(const Tile& tile) const
    {
        return tile.offset == begin_;
    }

    __aicore__ inline Tile After(const Tile& tile) const
    {
        return From(tile.offset + tile.elements);
    }

private:
    __aicore__ inline uint64_t ShareBegin(uint64_t core) const
    {
        const CoreSplitTiling& blocks = split_->blocks;
        return core < blocks.cores ? FirstTile(blocks, core) * split_->blockElements : split_->totalElements;
    }

    __aicore__ inline Tile From(uint64_t offset) const
    {
        const uint64_t runEnd = (offset / split_->runElements + 1) * split_->runElements;
        const uint64_t left = (runEnd < end_ ? runEnd : end_) - offset;
        if (left <= split_->tileElements) {
            return {offset, static_cast<uint32_t>(left)};
        }
        // The last group reaches back over earlier elements. In place, those must not have been stored yet.
        if (left < split_->tileElements + GROUP_ELEMENTS) {
            return {offset, split_->tileElements - GROUP_ELEMENTS};
        }
        return {offset, split_->tileElements};
    }

    const SplitTiling* split_ = nullptr;
    uint64_t begin_ = 0;
    uint64_t end_ = 0;
};

// A tensor of the output's shape.
class Stream {
public:
    __aicore__ inline void Init(GM_ADDR address, uint32_t elementBytes, const OperandTiling& tiling)
    {
        tiling_ = &tiling;
        elementBytes_ = elementBytes;
        gm_.SetGlobalBuffer(address);
        if (tiling.bypassesL2) {
            gm_.SetL2CacheHint(CacheMode::CACHE_MODE_DISABLE);
        }
    }

    // Its part of a queue buffer.
    template <typename T>
    __aicore__ inline LocalTensor<T> In(const LocalTensor<uint8_t>& buffer) const
    {
        return As<T>(buffer[tiling_->queueOffsetBytes]);
    }

    __aicore__ inline void Load(const LocalTensor<uint8_t>& buffer, const Tile& tile) const
    {
        if (tiling_->isMoved) {
            LoadRun(In<uint8_t>(buffer), gm_[tile.offset * elementBytes_], tile.elements, elementBytes_);
        }
    }

    __aicore__ inline void Store(const LocalTensor<uint8_t>& buffer, const Tile& tile) const
    {
        StoreRun(gm_[tile.offset * elementBytes_], In<uint8_t>(buffer), tile.elements, elementBytes_);
    }

private:
    GlobalTensor<uint8_t> gm_;
    const OperandTiling* tiling_ = nullptr;
    uint32_t elementBytes_ = 0;
};

} // namespace opgen

#endif // OPGEN_ELEMENTWISE_H
