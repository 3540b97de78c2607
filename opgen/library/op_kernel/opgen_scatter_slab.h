// Some lines of a scatter's target, held in UB while they take their updates.

#ifndef OPGEN_SCATTER_SLAB_H
#define OPGEN_SCATTER_SLAB_H

#include "kernel_operator.h"
#include "opgen_scatter_loader.h"

namespace opgen {
namespace scattering {

// The held elements are wider than the stored ones if they are combined in float32 or int32. Bytes that are only
// moved are held as halves, which Gather and Select can take.
class Slab {
public:
    // `first` is the tensor whose copy the target starts as, if any.
    __aicore__ inline Slab(const Areas& areas, GM_ADDR target, GM_ADDR first, TPipe& pipe)
        : areas_(areas),
          tiling_(areas.tiling),
          walk_(tiling_.lineSizes, tiling_.lineStrides, tiling_.lineAxes),
          target_(target),
          first_(first),
          holdsHalves_(tiling_.elementBytes == 1 && !tiling_.combines)
    {
        pipe.InitBuffer(held_.buffer, areas.sizes.updates + areas.sizes.slab);
        held_.Begin();
        if (areas.sizes.spare != 0) {
            pipe.InitBuffer(spare_.buffer, areas.sizes.spare);
            spare_.Begin();
        }
        pipe.InitBuffer(inQueue_, 1, tiling_.room.slabLanes * tiling_.elementBytes);
        pipe.InitBuffer(outQueue_, 1, tiling_.room.slabLanes * tiling_.elementBytes);
    }

    // A list's values, if they are sorted. The slab follows them, so that one Gather can choose among both.
    __aicore__ inline LocalTensor<uint8_t> Updates(uint32_t lane = 0) const
    {
        return held_.At<uint8_t>(lane * tiling_.heldBytes);
    }

    __aicore__ inline LocalTensor<uint8_t> Held(uint32_t lane = 0) const
    {
        return held_.At<uint8_t>(areas_.sizes.updates + lane * tiling_.heldBytes);
    }

    __aicore__ inline void BeginLoads(ScatterStart start)
    {
        start_ = start;
        stored_ = inQueue_.AllocTensor<uint8_t>();
    }

    // Lines of the box that are a step apart, and those of the slab from `slabLine` on.
    template <Way WAY>
    __aicore__ inline void Move(const Box& box, uint32_t boxLine, uint32_t slabLine, uint32_t lines) const
    {
        if (WAY == Way::IN && start_ == ScatterStart::FILL) {
            return;
        }
        const bool isOfCopy = WAY == Way::IN && start_ == ScatterStart::COPY;
        GlobalTensor<uint8_t> gm;
        gm.SetGlobalBuffer(isOfCopy ? first_ : target_);
        if (isOfCopy && tiling_.bypassesL2) {
            gm.SetL2CacheHint(CacheMode::CACHE_MODE_DISABLE);
        }
        const uint32_t bytes = tiling_.elementBytes;
        const uint32_t pitch = tiling_.slabPitch * bytes;
        const uint32_t step = tiling_.lineStep;
        for (uint32_t done = 0; done < lines;) {
            const uint64_t line = box.firstLine + boxLine + done * step;
            const uint32_t count = DivideUp(walk_.Run(line, (lines - done - 1) * step + 1), step);
            const int64_t offset = tiling_.offset + walk_.Offset(line) + static_cast<int64_t>(box.column);
            CopyRows<WAY>(gm, stored_,
                          RowsCopy{offset * bytes, walk_.Stride() * step * bytes, (slabLine + done) * pitch, pitch,
                                   box.width * bytes, count});
            done += count;
        }
    }

    template <typename Kernel>
    __aicore__ inline void EndLoads(Kernel& kernel, const Box& box, uint32_t lines)
    {
        lanes = (lines - 1) * tiling_.slabPitch + box.width;
        isOpen = true;
        inQueue_.EnQue(stored_);
        stored_ = inQueue_.DeQue<uint8_t>();
        for (uint32_t done = 0; done < lanes; done += tiling_.room.slotLanes) {
            const uint32_t count = Min(lanes - done, tiling_.room.slotLanes);
            if (start_ == ScatterStart::FILL) {
                kernel.Fill(stored_[done * tiling_.elementBytes], count);
                PipeBarrier<PIPE_V>();
            }
            Widen(kernel, Held(done), stored_[done * tiling_.elementBytes], count);
        }
        inQueue_.FreeTensor(stored_);
    }

    template <typename Kernel>
    __aicore__ inline void BeginStores(Kernel& kernel)
    {
        isOpen = false;
        stored_ = outQueue_.AllocTensor<uint8_t>();
        for (uint32_t done = 0; done < lanes; done += tiling_.room.slotLanes) {
            const uint32_t count = Min(lanes - done, tiling_.room.slotLanes);
            if (holdsHalves_) {
                Cast(stored_[done], As<half>(Held(done)), RoundMode::CAST_NONE, count);
            } else {
                kernel.Narrow(stored_[done * tiling_.elementBytes], Held(done), count);
            }
            PipeBarrier<PIPE_V>();
        }
        outQueue_.EnQue(stored_);
        stored_ = outQueue_.DeQue<uint8_t>();
    }

    __aicore__ inline void EndStores()
    {
        outQueue_.FreeTensor(stored_);
    }

    // Of the loader's tile, as the slab holds them. They may be in the loader's tile, or else in the work area.
    template <typename Kernel>
    __aicore__ inline LocalTensor<uint8_t> ComputeValues(Kernel& kernel, const Loader& loader) const
    {
        const LocalTensor<uint8_t> values = areas_.work.At<uint8_t>(tiling_.room.valueOffsetBytes);
        const LocalTensor<uint8_t> computed = holdsHalves_ ? values[areas_.sizes.value] : values;
        Tiles tiles(loader, computed, 0);
        kernel.ComputeValue(tiles, loader.Lanes());
        PipeBarrier<PIPE_V>();
        if (holdsHalves_) {
            Widen(kernel, values, tiles.Output<uint8_t>(), loader.Lanes());
        }
        return holdsHalves_ ? values : tiles.Output<uint8_t>();
    }

    // Gives held elements an update each.
    template <typename Kernel>
    __aicore__ inline void Update(Kernel& kernel, const LocalTensor<uint8_t>& held, const LocalTensor<uint8_t>& updates,
                                  uint32_t total) const
    {
        const uint32_t bytes = tiling_.heldBytes;
        for (uint32_t done = 0; done < total; done += tiling_.room.slotLanes) {
            const uint32_t count = Min(total - done, tiling_.room.slotLanes);
            const LocalTensor<uint8_t> old = held[done * bytes];
            if (!tiling_.combines) {
                BitCopy(old, updates[done * bytes], count * bytes);
            } else {
                kernel.Combine(tiling_.needsSpare ? spare_.At<uint8_t>() : old, old, updates[done * bytes], count);
            }
            PipeBarrier<PIPE_V>();
            if (tiling_.needsSpare) {
                CopyBytes(old, spare_.At<uint8_t>(), count * bytes);
            }
        }
    }

    uint32_t lanes = 0;
    bool isOpen = false; // it has been loaded, and not yet stored

private:
    template <typename Kernel>
    __aicore__ inline void Widen(Kernel& kernel, const LocalTensor<uint8_t>& held, const LocalTensor<uint8_t>& stored,
                                 uint32_t count) const
    {
        if (holdsHalves_) {
            Cast(As<half>(held), stored, RoundMode::CAST_NONE, count);
        } else {
            kernel.Widen(held, stored, count);
        }
        PipeBarrier<PIPE_V>();
    }

    const Areas& areas_;
    const ScatterTiling& tiling_;
    const Walk walk_;
    GM_ADDR target_;
    GM_ADDR first_;
    TQue<TPosition::VECIN, 1> inQueue_;
    TQue<TPosition::VECOUT, 1> outQueue_;
    Area held_;
    Area spare_;
    LocalTensor<uint8_t> stored_;
    ScatterStart start_ = ScatterStart::TARGET;
    bool holdsHalves_;
};

} // namespace scattering
} // namespace opgen

#endif // OPGEN_SCATTER_SLAB_H
