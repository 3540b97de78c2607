// The source of gathers whose indices are tiles. What a chunk's indices can choose is brought into a window in UB,
// whole or slab by slab, and stays there as long as it serves. A block of zeros follows the window, and every index
// that is out of range leads there.

#ifndef OPGEN_SOURCE_H
#define OPGEN_SOURCE_H

#include "kernel_operator.h"
#include "opgen_lane_gather.h"
#include "opgen_source_window.h"

namespace opgen {
using namespace AscendC;

class Source {
public:
    __aicore__ inline Source(const SourceTiling& tiling, const MovedTiling& moved, const Chunk& chunk,
                             const Areas& areas, GM_ADDR address)
        : tiling_(tiling),
          moved_(moved),
          chunk_(chunk),
          areas_(areas),
          window_(tiling, Mover(moved, chunk, areas), chunk, areas.scratch[tiling.windowOffsetBytes], address)
    {
        PipeBarrier<PIPE_V>();
        Clear(areas.scratch, tiling.zeroBytes);
        if (tiling.reading != Reading::NONE) {
            Clear(window_.Bytes()[tiling.windowBytes], BLOCK_BYTES);
        }
        PipeBarrier<PIPE_V>();
    }

    // What an index adds to each lane's offset in the window. Gathers that share the index share this.
    __aicore__ inline void Locate(const LocalTensor<int32_t>& places, uint32_t axis,
                                  const LocalTensor<int32_t>& index) const
    {
        PipeBarrier<PIPE_V>();
        if (tiling_.reading == Reading::ELEMENTS) {
            BitCopy(places, index, Lanes());
        } else if (tiling_.reading != Reading::NONE) {
            Place(places, tiling_.axes[axis], index, Work());
        }
        PipeBarrier<PIPE_V>();
    }

    // For each axis it takes what Locate made of an int32 index, or else an int64 index as it is.
    template <typename T, typename... Indices>
    __aicore__ inline void Take(const LocalTensor<T>& dst, const LocalTensor<Indices>&... indices)
    {
        PipeBarrier<PIPE_V>();
        if (tiling_.reading == Reading::NONE) {
            Clear(dst, Lanes() * Max<uint32_t>(tiling_.elementBytes, sizeof(T))); // a skipped source has no size
        } else if (tiling_.reading == Reading::ELEMENTS) {
            TakeElements(dst, indices...);
        } else {
            const GatherWork work = Work();
            uint32_t axis = 0;
            LocalTensor<int32_t> sum = As<int32_t>(areas_.scratch[moved_.table.offsetBytes]);
            (AddPlaces(sum, axis++, indices, work), ...);
            if (tiling_.reading == Reading::WHOLE) {
                TakeFromWhole(dst, sum, work);
            } else if (!TakeFromSlabs(dst, sum, work)) {
                TakeElements(dst, indices...);
            }
        }
        PipeBarrier<PIPE_V>();
    }

private:
    // Only floats have reduce instructions. From the least normal one on, they are in the order of their bits.
    static constexpr int32_t FIRST_NORMAL = 1 << 23;

    template <typename T>
    __aicore__ inline static void Clear(const LocalTensor<T>& tile, uint32_t bytes)
    {
        if (bytes > 0) {
            Duplicate(As<uint16_t>(tile), uint16_t{0}, DivideUp(bytes, sizeof(uint16_t)));
        }
    }

    __aicore__ inline uint32_t Lanes() const
    {
        return (chunk_.lines.count - 1) * chunk_.lines.pitch + chunk_.lines.width;
    }

    __aicore__ inline GatherWork Work() const
    {
        return GatherWork(areas_.work, tiling_.tileLanes);
    }

    __aicore__ inline int32_t ZeroOffset() const
    {
        return static_cast<int32_t>(tiling_.windowBytes);
    }

    // Of the slab axis, for the lanes that no slab has served yet. Two more tiles follow it.
    __aicore__ inline LocalTensor<int32_t> Pending() const
    {
        return As<int32_t>(areas_.scratch[tiling_.offsetBytes]);
    }

    // The lanes between lines hold anything.
    __aicore__ inline void ClearPadding(const LocalTensor<int32_t>& tile) const
    {
        if (chunk_.lines.count > 1) {
            ClearLanes(As<float>(tile), chunk_.lines.width, chunk_.lines.pitch, chunk_.lines.count - 1,
                       chunk_.lines.pitch);
        }
        PipeBarrier<PIPE_V>();
    }

    // Taken as unsigned, the lesser of an index and that plus the size is the step that it means, or else too large.
    // The instructions know only signed order, so all is shifted by the sign bit. The index may be overwritten.
    __aicore__ inline void Place(const LocalTensor<int32_t>& places, const SourceAxisTiling& axis,
                                 const LocalTensor<int32_t>& index, const GatherWork& work) const
    {
        const uint32_t count = Lanes();
        const int32_t last = static_cast<int32_t>(axis.size - 1);
        const int32_t stepBytes = static_cast<int32_t>(axis.windowBytes);
        const LocalTensor<int32_t> step = work.second;
        Adds(step, index, INT32_MIN + last + 1, count);
        PipeBarrier<PIPE_V>();
        Adds(places, index, INT32_MIN, count);
        PipeBarrier<PIPE_V>();
        Min(step, step, places, static_cast<int32_t>(count));
        PipeBarrier<PIPE_V>();
        Mins(places, step, INT32_MIN + last, count);
        PipeBarrier<PIPE_V>();
        Compare(work.mask, places, step, CMPMODE::EQ, RoundUp(count, REPEAT_LANES));
        PipeBarrier<PIPE_V>();
        Muls(places, places, axis.stride < 0 ? -stepBytes : stepBytes, count);
        PipeBarrier<PIPE_V>();
        // An even factor drops the sign bit. The window has the order of GM, so a flipped axis counts from its end.
        const int32_t rest = (stepBytes % 2 == 0 ? 0 : INT32_MIN) + (axis.stride < 0 ? last * stepBytes : 0);
        if (rest != 0) {
            Adds(places, places, rest, count);
            PipeBarrier<PIPE_V>();
        }
        SelectBitsScalar(places, work.mask, places, tiling_.outsideBytes, count);
        PipeBarrier<PIPE_V>();
    }

    // `sum` is at first the table of the lanes' own offsets, if there is one.
    __aicore__ inline void AddPlaces(LocalTensor<int32_t>& sum, uint32_t axis, const LocalTensor<int32_t>& places,
                                     const GatherWork& work) const
    {
        if (tiling_.reading == Reading::SLABS && axis == tiling_.slabAxis) {
            Adds(Pending(), places, -tiling_.outsideBytes, Lanes());
            PipeBarrier<PIPE_V>();
        }
        if (axis == 0 && moved_.table.lanes == 0) {
            sum = places;
        } else {
            Add(work.offsets, sum, places, Lanes());
            sum = work.offsets;
        }
        PipeBarrier<PIPE_V>();
    }

    // The Cast saturates, so a huge index stays out of range.
    __aicore__ inline void AddPlaces(LocalTensor<int32_t>& sum, uint32_t axis, const LocalTensor<int64_t>& index,
                                     const GatherWork& work) const
    {
        const LocalTensor<int32_t> places = axis == 0 ? work.offsets : work.first;
        Cast(places, index, RoundMode::CAST_NONE, Lanes());
        PipeBarrier<PIPE_V>();
        Place(places, tiling_.axes[axis], places, work);
        AddPlaces(sum, axis, places, work);
    }

    template <typename T>
    __aicore__ inline void TakeFromWhole(const LocalTensor<T>& dst, LocalTensor<int32_t> sum, const GatherWork& work)
    {
        window_.Hold(0);
        if (window_.ShiftBytes() != 0) {
            Adds(work.offsets, sum, window_.ShiftBytes(), Lanes());
            PipeBarrier<PIPE_V>();
            sum = work.offsets;
        }
        Mins(work.offsets, sum, ZeroOffset(), Lanes());
        ClearPadding(work.offsets);
        GatherElements(dst, window_.Bytes(), work.offsets, work, tiling_.elementBytes, Lanes());
    }

    // Each slab starts at the least index that is left, so none is loaded in vain. False if there are too many.
    template <typename T>
    __aicore__ inline bool TakeFromSlabs(const LocalTensor<T>& dst, const LocalTensor<int32_t>& sum,
                                         const GatherWork& work)
    {
        const SourceAxisTiling& axis = tiling_.axes[tiling_.slabAxis];
        const uint32_t count = Lanes();
        const uint32_t bytes = count * tiling_.elementBytes;
        const int32_t served = FIRST_NORMAL + tiling_.outsideBytes;
        const LocalTensor<int32_t> pending = Pending();
        const LocalTensor<int32_t> offsets = pending[tiling_.tileLanes];
        const LocalTensor<T> part = As<T>(offsets[tiling_.tileLanes]);
        ClearPadding(pending);
        Adds(pending, pending, served, count);
        Clear(dst, bytes);
        for (uint64_t end = 0, slabs = 0; end < axis.size; ++slabs) {
            const int32_t least = Max(Least(pending, work) - FIRST_NORMAL, 0);
            const uint64_t first = Max<uint64_t>(static_cast<uint32_t>(least) / axis.windowBytes, end);
            if (first >= axis.size) {
                break;
            }
            if (slabs == tiling_.mostSlabs) {
                return false;
            }
            end = window_.Hold(first);
            const float limit = BitCast<float>(FIRST_NORMAL + static_cast<int32_t>(end * axis.windowBytes));
            CompareScalar(work.mask, As<float>(pending), limit, CMPMODE::LT, RoundUp(count, REPEAT_LANES));
            Adds(offsets, sum, window_.ShiftBytes(), count);
            PipeBarrier<PIPE_V>();
            Mins(offsets, offsets, ZeroOffset(), count);
            PipeBarrier<PIPE_V>();
            SelectBitsScalar(offsets, work.mask, offsets, ZeroOffset(), count);
            PipeBarrier<PIPE_V>();
            MaskNot(work.mask, work.mask, count);
            PipeBarrier<PIPE_V>();
            SelectBitsScalar(pending, work.mask, pending, served, count);
            GatherElements(part, window_.Bytes(), offsets, work, tiling_.elementBytes, count);
            BitOr(As<uint8_t>(dst), As<uint8_t>(dst), As<uint8_t>(part), bytes);
        }
        return true;
    }

    // The scalar unit waits for the answer.
    __aicore__ inline int32_t Least(const LocalTensor<int32_t>& tile, const GatherWork& work) const
    {
        using Least = Reducer<Reduction::MIN, float>;
        const LocalTensor<float> result = As<float>(work.second[BLOCK_LANES]);
        PipeBarrier<PIPE_V>();
        Least::Start(result, 1);
        Least(As<float>(work.first), As<float>(work.second))
            .OfLines(result, As<float>(tile), Lines{1, Lanes(), RoundUp(Lanes(), REPEAT_LANES)});
        WaitFor<HardEvent::V_S>();
        const int32_t least = As<int32_t>(result).GetValue(0);
        WaitFor<HardEvent::S_V>();
        PipeBarrier<PIPE_V>();
        return least;
    }

    // The scalar unit copies each element to a block of the window, and Gather then packs those.
    template <typename T, typename... Indices>
    __aicore__ inline void TakeElements(const LocalTensor<T>& dst, const LocalTensor<Indices>&... indices)
    {
        const GatherWork work = Work();
        const Lines& lines = chunk_.lines;
        const uint32_t batch = tiling_.windowBytes / BLOCK_BYTES / REPEAT_LANES * REPEAT_LANES;
        for (uint32_t done = 0; done < Lanes(); done += batch) {
            const uint32_t count = Min(Lanes() - done, batch);
            PipeBarrier<PIPE_V>();
            Duplicate(work.offsets, ZeroOffset(), count);
            WaitFor<HardEvent::V_S>();
            window_.BeginElements();
            for (uint32_t lane = done; lane < done + count; ++lane) {
                const uint32_t column = lane % lines.pitch;
                uint32_t axis = 0;
                int64_t offset = 0;
                if (column < lines.width && (Follow(offset, axis++, indices.GetValue(lane)) && ...)) {
                    work.offsets.SetValue(lane - done, window_.LoadElement(offset, lane / lines.pitch, column));
                }
            }
            WaitFor<HardEvent::S_V>();
            WaitFor<HardEvent::MTE2_V>();
            GatherElements(dst[done * tiling_.elementBytes / sizeof(T)], window_.Bytes(), work.offsets, work,
                           tiling_.elementBytes, count);
        }
    }

    // Adds what an index moves in GM, unless it is out of range.
    template <typename Index>
    __aicore__ inline bool Follow(int64_t& offset, uint32_t number, Index value) const
    {
        const SourceAxisTiling& axis = tiling_.axes[number];
        const int64_t size = static_cast<int64_t>(axis.size);
        int64_t index = value < 0 ? value + size : value;
        if (IS<Index, int32_t> && tiling_.reading != Reading::ELEMENTS) { // it has been located
            const int64_t step = value / Max<int64_t>(axis.windowBytes, 1);
            index = value == tiling_.outsideBytes ? size : axis.stride < 0 ? size - 1 - step : step;
        }
        const bool isInRange = index >= 0 && index < size;
        offset += isInRange ? index * axis.stride : 0;
        return isInRange;
    }

    const SourceTiling& tiling_;
    const MovedTiling& moved_;
    const Chunk& chunk_;
    const Areas& areas_;
    SourceWindow window_;
};

} // namespace opgen

#endif // OPGEN_SOURCE_H
