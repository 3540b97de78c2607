// Takes a core through its tiles of the output, each of which is reduced over the members of some lists.

#ifndef OPGEN_OUTER_H
#define OPGEN_OUTER_H

#include "kernel_operator.h"
#include "opgen_outer_layout.h"
#include "opgen_lines.h"
#include "opgen_lists.h"
#include "opgen_queues.h"

namespace opgen {
using namespace AscendC;

// Of its COUNT operands, the first INPUTS are read, and of those the first TERMS for each source: a member or a rank.
template <uint32_t TERMS, uint32_t INPUTS, uint32_t COUNT>
class Outer {
public:
    __aicore__ inline void Init(const OuterTiling& tiling, const RepeatedTiling (&operands)[COUNT], TPipe& pipe)
    {
        tiling_ = &tiling;
        operands_ = operands;
        queues_.Init(tiling.queues, pipe);
        const TileRange granules(tiling.split);
        tile_.begin = Min(granules.next * tiling.granule, tiling.totalElements);
        shareEnd_ = Min(granules.end * tiling.granule, tiling.totalElements);
    }

    __aicore__ inline void Bind(uint32_t operand, GM_ADDR address)
    {
        tensors_[operand].Init(address, BypassesL2(operand) && operand >= TERMS);
    }

    __aicore__ inline void BindList(uint32_t operand, GM_ADDR list)
    {
        tensors_[operand].InitList(list, BypassesL2(operand));
    }

    __aicore__ inline Scratch GetScratch() const
    {
        return queues_.GetScratch();
    }

    // False once this core's share is done.
    __aicore__ inline bool NextTile()
    {
        tile_ = After(tile_);
        source_ = 0;
        return tile_.elements > 0;
    }

    // The operands of the next member's terms. False after the last.
    __aicore__ inline bool CopyInTerms()
    {
        if (!BeginSource(tiling_->members)) {
            return false;
        }
        Load(0, TERMS, source_ - 1, tile_, queues_.In(0));
        queues_.EndLoads();
        return true;
    }

    // What the formula reads after its reductions.
    __aicore__ inline void CopyInRest()
    {
        if constexpr (TERMS < INPUTS) {
            queues_.BeginLoads();
            Load(TERMS, INPUTS, 0, tile_, queues_.In(0));
            queues_.EndLoads();
        } else {
            PipeBarrier<PIPE_V>();
        }
        queues_.BeginOutputs();
    }

    __aicore__ inline void CopyOut()
    {
        if constexpr (TERMS < INPUTS) {
            queues_.FreeInputs();
        }
        queues_.BeginStores();
        for (uint32_t operand = INPUTS; operand < COUNT; ++operand) {
            const uint32_t bytes = operands_[operand].elementBytes;
            if (bytes > 0) {
                CopyRun<Way::OUT>(tensors_[operand].Member(0), tile_.begin * bytes, Output<uint8_t>(operand),
                                  tile_.elements * bytes);
            }
        }
        queues_.EndStores();
    }

    __aicore__ inline uint32_t Lanes() const
    {
        return tile_.elements;
    }

    // How many of an operand's elements the tile takes.
    __aicore__ inline uint32_t Values(uint32_t operand) const
    {
        return ValuesIn(tile_, operand);
    }

    template <typename T>
    __aicore__ inline LocalTensor<T> Loaded(uint32_t operand) const
    {
        return queues_.In<T>(operands_[operand].queueOffsetBytes);
    }

    __aicore__ inline LocalTensor<float> Wide(uint32_t operand) const
    {
        return operands_[operand].isWidened ? queues_.Kept<float>(operands_[operand].wideOffsetBytes)
                                            : Loaded<float>(operand);
    }

    // Gives each lane of the tile its element.
    __aicore__ inline void Broadcast(uint32_t operand) const
    {
        PipeBarrier<PIPE_V>();
        if (operands_[operand].repeat > 1) {
            const uint32_t values = Values(operand);
            const uint32_t width = values == 1 ? tile_.elements : static_cast<uint32_t>(operands_[operand].repeat);
            FillLines(Input<float>(operand), Lines{values, width, RoundUp(width, BLOCK_LANES)}, Wide(operand),
                      queues_.Kept<float>(tiling_->blocksOffsetBytes));
            PipeBarrier<PIPE_V>();
        }
    }

    template <typename T>
    __aicore__ inline LocalTensor<T> Input(uint32_t operand) const
    {
        return operands_[operand].repeat > 1 ? queues_.Kept<T>(operands_[operand].broadcastOffsetBytes)
                                             : As<T>(Wide(operand));
    }

    template <typename T>
    __aicore__ inline LocalTensor<T> Output(uint32_t operand) const
    {
        return queues_.Out<T>(operands_[operand].queueOffsetBytes);
    }

    template <typename T>
    __aicore__ inline LocalTensor<T> Total(uint32_t reduction) const
    {
        return queues_.Kept<T>(tiling_->reductionsOffsetBytes + 2 * reduction * tiling_->reductionBytes);
    }

    // The first source's are the totals.
    template <typename T>
    __aicore__ inline LocalTensor<T> Terms(uint32_t reduction) const
    {
        return Total<T>(reduction)[source_ == 1 ? 0 : tiling_->reductionBytes / sizeof(T)];
    }

    template <Reduction REDUCTION, typename T>
    __aicore__ inline void Accumulate(uint32_t reduction) const
    {
        if (source_ > 1) {
            PipeBarrier<PIPE_V>();
            Combine<REDUCTION>(Total<T>(reduction), Total<T>(reduction), Terms<T>(reduction),
                               static_cast<int32_t>(tile_.elements));
        }
    }

protected:
    struct Tile {
        uint64_t begin;
        uint32_t elements;
    };

    // What a tile takes of each operand is one run of it: of single elements, of whole blocks of lanes for each, or one.
    __aicore__ inline Tile After(const Tile& tile) const
    {
        const uint64_t begin = tile.begin + tile.elements;
        uint64_t elements = Extent(begin, shareEnd_, tiling_->tileElements);
        for (uint32_t operand = 0; operand < INPUTS; ++operand) {
            const uint64_t repeat = operands_[operand].repeat;
            const uint64_t period = operands_[operand].period;
            if (operands_[operand].elementBytes > 0) {
                const bool takesSeveral =
                    begin % repeat == 0 && (repeat == 1 || repeat % BLOCK_LANES == 0) && repeat <= elements;
                const uint64_t values = Min(elements / repeat, period - begin / repeat % period);
                elements = takesSeveral ? values * repeat : Min(elements, repeat - begin % repeat);
            }
        }
        return {begin, static_cast<uint32_t>(elements)};
    }

    __aicore__ inline uint32_t ValuesIn(const Tile& tile, uint32_t operand) const
    {
        return static_cast<uint32_t>((tile.elements - 1) / operands_[operand].repeat + 1);
    }

    __aicore__ inline bool BeginSource(uint32_t sources)
    {
        if (source_ > 0) {
            queues_.FreeInputs();
        }
        if (source_ == sources) {
            return false;
        }
        ++source_;
        queues_.BeginLoads();
        return true;
    }

    __aicore__ inline void Load(uint32_t first, uint32_t end, uint32_t member, const Tile& tile,
                                const LocalTensor<uint8_t>& buffer) const
    {
        for (uint32_t operand = first; operand < end; ++operand) {
            const RepeatedTiling& own = operands_[operand];
            if (own.elementBytes > 0) {
                CopyRun<Way::IN>(tensors_[operand].Member(member),
                                 tile.begin / own.repeat % own.period * own.elementBytes, buffer[own.queueOffsetBytes],
                                 ValuesIn(tile, operand) * own.elementBytes);
            }
        }
    }

    // Only what is read once.
    __aicore__ inline bool BypassesL2(uint32_t operand) const
    {
        return tiling_->bypassesL2 && operand < INPUTS && operands_[operand].period == tiling_->totalElements;
    }

    const OuterTiling* tiling_ = nullptr;
    const RepeatedTiling* operands_ = nullptr;
    Tensors tensors_[COUNT];
    Queues queues_;
    Tile tile_ = {0, 0};
    uint64_t shareEnd_ = 0;
    uint32_t source_ = 0; // counted from 1
};

} // namespace opgen

#endif // OPGEN_OUTER_H
