// Plans the window in UB through which a gather reads its source, for one shape of chunk.

#ifndef OPGEN_SOURCE_PLANNER_H
#define OPGEN_SOURCE_PLANNER_H

#include "opgen_rows_strategy.h"

namespace opgen {

// Python's `least_ub_bytes` follows `PlanLanes` and `LEAST_BYTES`.
class SourcePlanner {
public:
    static constexpr uint64_t LEAST_BYTES = (REPEAT_ELEMENTS + 1) * UB_BLOCK_BYTES; // to read element by element

    OPGEN_INLINE void Init(SourceTiling& tiling)
    {
        tiling = SourceTiling();
        tiling_ = &tiling;
    }

    // How many gathers read it in all passes. Indices that follow from counters alone are likely to rise slowly.
    OPGEN_INLINE SourcePlanner& Gathers(uint64_t count, bool areCounted)
    {
        gathers_ = count;
        areCounted_ = areCounted;
        return *this;
    }

    OPGEN_INLINE void Describe(RowsOperand& operand, const View& view)
    {
        bool hasElements = true;
        tiling_->elementBytes = static_cast<uint32_t>(operand.elementBytes);
        tiling_->indices = view.indices;
        for (uint32_t at = 0; at < view.indices; ++at) {
            SourceAxisTiling& axis = tiling_->axes[at];
            axis.size = static_cast<uint64_t>(view.indexed[at].size);
            axis.stride = view.indexed[at].stride;
            hasElements = hasElements && axis.size > 0;
            choices_ = Times(choices_, axis.size);
            slabAxis_ = Magnitude(axis.stride) > Magnitude(tiling_->axes[slabAxis_].stride) ? at : slabAxis_;
        }
        tiling_->slabAxis = slabAxis_;
        operand_ = hasElements ? &operand : nullptr;
    }

    OPGEN_INLINE bool IsRead() const
    {
        return operand_ != nullptr;
    }

    // The most elements that a chunk should have along some axes, if its window is to fit a share of UB.
    OPGEN_INLINE uint64_t LikelyElements(const RowsJob& job, uint32_t lastAxis, uint64_t bytes) const
    {
        constexpr uint64_t SPARSE = 64; // elements of the source for each that is read
        const int64_t stride = job.axes.Stride(operand_->view, lastAxis);
        if (stride == 0 || choices_ / SPARSE > FreeElements(job)) {
            return IMPOSSIBLE;
        }
        const uint64_t least = Magnitude(stride) == 1 ? UB_BLOCK_BYTES / operand_->elementBytes : 1;
        return Max(bytes / operand_->elementBytes / choices_, least);
    }

    // Before UB is laid out. False if the chunk has too many axes.
    OPGEN_INLINE bool PlanLanes(const RowsJob& job, const Strategy& strategy)
    {
        constexpr uint64_t WORK_TILES = 3; // of 32-bit lanes
        const uint64_t elementBytes = operand_->elementBytes;
        const uint64_t lanes = job.tile.lanes;
        const uint64_t quads = elementBytes > sizeof(int64_t) ? elementBytes : 0;
        operand_->cost.workBytes = lanes * (WORK_TILES * sizeof(int32_t) + quads) + lanes / 8;
        tiling_->tileLanes = static_cast<uint32_t>(lanes);
        tiling_->rank = tiling_->indices;
        freeInChunk_ = 1;
        if (!AddAxes(job, strategy, /* isKept */ true) || !AddAxes(job, strategy, /* isKept */ false)) {
            return false;
        }
        Sort();
        MovedTiling& moved = *operand_->tiling;
        moved = MovedTiling();
        moved.elementBytes = sizeof(int32_t); // of its table
        moved.table.lanes =
            tiling_->rank > tiling_->indices ? static_cast<uint32_t>(job.tile.lines * job.tile.pitch) : 0;
        return moved.table.lanes == 0 || CountingPlan(job, strategy, Strides()).cost.Total() != IMPOSSIBLE;
    }

    // Takes the quickest way that fits, and returns the bytes that it needs. There are LEAST_BYTES at least.
    OPGEN_INLINE uint64_t PlanWindow(const RowsJob& job, const Strategy& strategy, uint64_t offsetBytes, uint64_t bytes)
    {
        const uint64_t elements = job.tile.lines * job.tile.width;
        const uint64_t scalarCycles = elements * SCALAR_CYCLES * (tiling_->indices + 2) + LATENCY_CYCLES;
        const uint64_t chunks = CeilDiv(strategy.kept.stretches * strategy.reduced.stretches, strategy.cores);
        Option best{0, 0, 0, chunks * gathers_ * scalarCycles, false};
        for (uint32_t inRun = 0; inRun <= tiling_->moving && (inRun == 0 || MayJoinRun(inRun - 1)); ++inRun) {
            const Option option = Price(job, strategy, inRun, bytes, scalarCycles);
            best = option.cycles < best.cycles ? option : best;
        }
        cycles_ = best.cycles;
        const bool isWhole = best.steps == tiling_->axes[slabAxis_].size;
        tiling_->reading = best.steps == 0 ? Reading::ELEMENTS : isWhole ? Reading::WHOLE : Reading::SLABS;
        tiling_->inRun = best.inRun;
        tiling_->slabSteps = best.steps;
        tiling_->mostSlabs = static_cast<uint32_t>(best.mostSlabs);
        tiling_->takesPartsFirst = best.takesPartsFirst;
        tiling_->outsideBytes = static_cast<int32_t>(OutsideBytes());
        const uint64_t work = tiling_->reading == Reading::SLABS ? SlabWorkBytes(job) : 0;
        const uint64_t staged =
            Min(job.tile.lanes, MostWindowBytes(bytes) / (LEAST_BYTES - UB_BLOCK_BYTES) * REPEAT_ELEMENTS);
        const uint64_t window = best.steps == 0 ? staged * UB_BLOCK_BYTES : Lay(best.inRun, best.steps).bytes;
        tiling_->offsetBytes = static_cast<uint32_t>(offsetBytes);
        tiling_->windowOffsetBytes = static_cast<uint32_t>(offsetBytes + work);
        tiling_->windowBytes = static_cast<uint32_t>(isWhole ? window : Max(window, LEAST_BYTES - UB_BLOCK_BYTES));
        TableTiling& table = operand_->tiling->table;
        const uint32_t tableOffsetBytes = table.offsetBytes;
        table = best.steps > 0 && tiling_->rank > tiling_->indices ? Table(job, strategy) : TableTiling();
        table.offsetBytes = tableOffsetBytes;
        return work + tiling_->windowBytes + UB_BLOCK_BYTES;
    }

    // Even one that is not read does this.
    OPGEN_INLINE void Publish(const RowsJob& job)
    {
        tiling_->zeroBytes = static_cast<uint32_t>(job.zeroBytes);
    }

    // Of the slowest core, beyond one Gather for each gather.
    OPGEN_INLINE uint64_t Cycles() const
    {
        return cycles_;
    }

private:
    static constexpr uint32_t MAX_SOURCE_AXES = sizeof(SourceTiling::axes) / sizeof(SourceAxisTiling);
    static constexpr uint64_t SCALAR_CYCLES = 14;      // for each index of an element, its offset and its copy
    static constexpr uint64_t HUGE_BYTES = 1ULL << 31; // more than any window

    struct Option {
        uint32_t inRun;
        uint64_t steps; // of the slab axis that UB holds at once; with none it is read element by element
        uint64_t mostSlabs;
        uint64_t cycles;
        bool takesPartsFirst;
    };

    struct Window {
        uint64_t bytes;
        uint64_t runs;
        uint64_t loadCycles;
    };

    // Those along which the source differs within a chunk.
    OPGEN_INLINE bool AddAxes(const RowsJob& job, const Strategy& strategy, bool isKept)
    {
        const Partition& partition = isKept ? strategy.kept : strategy.reduced;
        uint64_t inner = 1;
        for (uint32_t axis = partition.end; axis-- > partition.split; inner *= job.axes.sizes[axis]) {
            const uint64_t size = axis == partition.split ? partition.steps : job.axes.sizes[axis];
            const int64_t stride = job.axes.Stride(operand_->view, axis);
            freeInChunk_ *= stride == 0 ? size : 1;
            if (size > 1 && stride != 0) {
                if (tiling_->rank == MAX_SOURCE_AXES) {
                    return false;
                }
                domainAxes_[tiling_->rank] = axis;
                tiling_->axes[tiling_->rank++] = SourceAxisTiling{size,
                                                                  stride,
                                                                  0,
                                                                  static_cast<uint32_t>(inner),
                                                                  isKept,
                                                                  isKept == strategy.rowsAreColumns,
                                                                  axis == partition.split};
            }
        }
        return true;
    }

    OPGEN_INLINE uint64_t StrideAt(uint32_t place) const
    {
        return Magnitude(tiling_->axes[tiling_->order[place]].stride);
    }

    OPGEN_INLINE void Sort()
    {
        tiling_->moving = 0;
        for (uint32_t axis = 0; axis < tiling_->rank; ++axis) {
            const uint64_t stride = Magnitude(tiling_->axes[axis].stride);
            if (stride != 0) {
                uint32_t place = tiling_->moving++;
                for (; place > 0 && StrideAt(place - 1) > stride; --place) {
                    tiling_->order[place] = tiling_->order[place - 1];
                }
                tiling_->order[place] = static_cast<uint8_t>(axis);
            }
        }
    }

    // A run of an updated input has no gaps, since other cores may be storing the elements in them.
    OPGEN_INLINE bool MayJoinRun(uint32_t place) const
    {
        if (!operand_->isUpdated || place == 0) {
            return !operand_->isUpdated || StrideAt(0) == 1;
        }
        const SourceAxisTiling& inner = tiling_->axes[tiling_->order[place - 1]];
        return !inner.isSplit && tiling_->order[place - 1] != slabAxis_ &&
               StrideAt(place) == StrideAt(place - 1) * inner.size;
    }

    OPGEN_INLINE static uint64_t Times(uint64_t a, uint64_t b)
    {
        return Min(Min(a, HUGE_BYTES) * Min(b, HUGE_BYTES), HUGE_BYTES);
    }

    // The first axes, in the order of GM, lie in UB as they do there. The others count such runs.
    OPGEN_INLINE Window Lay(uint32_t inRun, uint64_t slabSteps)
    {
        constexpr uint64_t ROW_CYCLES = 6;
        constexpr uint64_t COPY_CYCLES = 22;
        uint64_t runBytes = operand_->elementBytes;
        uint64_t runs = 1;
        uint64_t copies = 1;
        for (uint32_t place = 0; place < tiling_->moving; ++place) {
            SourceAxisTiling& axis = tiling_->axes[tiling_->order[place]];
            const uint64_t size = tiling_->order[place] == slabAxis_ ? slabSteps : axis.size;
            const uint64_t strideBytes = Times(StrideAt(place), operand_->elementBytes);
            axis.windowBytes =
                static_cast<uint32_t>(place < inRun ? strideBytes : Times(runs, CeilTo(runBytes, UB_BLOCK_BYTES)));
            runBytes += place < inRun ? Times(size - 1, strideBytes) : 0;
            runs = Times(runs, place < inRun ? 1 : size);
            copies = Times(copies, place > inRun || (place == inRun && strideBytes < runBytes) ? size : 1);
        }
        const uint64_t bytes = Times(runs, CeilTo(runBytes, UB_BLOCK_BYTES));
        const uint64_t link = Max(copies * COPY_CYCLES, runs * ROW_CYCLES);
        return Window{bytes, runs, LATENCY_CYCLES + Max(link, bytes / (2 * MEMORY_BYTES_PER_CYCLE))};
    }

    // The 950's Gather reaches 2^17 bytes with 16-bit lanes. A block of zeros follows the window.
    OPGEN_INLINE uint64_t MostWindowBytes(uint64_t bytes) const
    {
        constexpr uint64_t NARROW_REACH_BYTES = 1 << 17;
        return (operand_->elementBytes < sizeof(int32_t) ? Min(bytes, NARROW_REACH_BYTES) : bytes) - UB_BLOCK_BYTES;
    }

    OPGEN_INLINE uint64_t SlabWorkBytes(const RowsJob& job) const
    {
        return job.tile.lanes * (2 * sizeof(int32_t) + operand_->elementBytes);
    }

    // The offset of an index that is out of range. One for each index adds up within 32 bits.
    OPGEN_INLINE uint64_t OutsideBytes() const
    {
        return (HUGE_BYTES / 2 / tiling_->indices) / UB_BLOCK_BYTES * UB_BLOCK_BYTES;
    }

    OPGEN_INLINE uint64_t FreeElements(const RowsJob& job) const
    {
        uint64_t elements = 1;
        for (uint32_t axis = 0; axis < job.axes.count; ++axis) {
            elements *= job.axes.Stride(operand_->view, axis) == 0 ? job.axes.sizes[axis] : 1;
        }
        return elements;
    }

    // Through how many of its stretches in a row a group of axes keeps the window, or 0 for all of them.
    OPGEN_INLINE uint64_t Kept(const RowsJob& job, const Partition& partition) const
    {
        uint64_t stretches = 1;
        for (uint32_t axis = partition.split + 1; axis-- > partition.first;) {
            const uint64_t count = CeilDiv(job.axes.sizes[axis], axis == partition.split ? partition.steps : 1);
            if (count > 1 && job.axes.Stride(operand_->view, axis) != 0) {
                return stretches;
            }
            stretches *= count;
        }
        return 0;
    }

    OPGEN_INLINE uint64_t Windows(const RowsJob& job, const Strategy& strategy, const Partition& outer,
                                  const Partition& inner) const
    {
        const uint64_t chunks = CeilDiv(outer.stretches * inner.stretches, strategy.cores);
        const uint64_t alongInner = Kept(job, inner);
        const uint64_t kept = alongInner > 0 ? alongInner : Kept(job, outer) * inner.stretches;
        return kept == 0 ? 1 : CeilDiv(chunks - 1, kept) + 1;
    }

    OPGEN_INLINE Option Price(const RowsJob& job, const Strategy& strategy, uint32_t inRun, uint64_t bytes,
                              uint64_t scalarCycles)
    {
        const uint64_t byTiles = Windows(job, strategy, strategy.kept, strategy.reduced);
        const uint64_t byParts =
            job.HasRows() || job.keepsItemOrder ? byTiles : Windows(job, strategy, strategy.reduced, strategy.kept);
        const uint64_t windows = Min(byTiles, byParts);
        const SourceAxisTiling& axis = tiling_->axes[slabAxis_];
        const Window whole = Lay(inRun, axis.size);
        bool isInReach = true; // of 32-bit indices
        for (uint32_t at = 0; at < tiling_->indices; ++at) {
            isInReach = isInReach && tiling_->axes[at].size < HUGE_BYTES;
        }
        if (isInReach && whole.bytes <= MostWindowBytes(bytes)) {
            return Option{inRun, axis.size, 0, windows * whole.loadCycles, byParts < byTiles};
        }
        const Window one = Lay(inRun, 1);
        const uint64_t work = SlabWorkBytes(job);
        const bool isInRun = one.runs == whole.runs;
        const uint64_t slack = one.bytes + (isInRun ? one.runs * UB_BLOCK_BYTES : 0);
        if (!isInReach || axis.stride == 0 || work + LEAST_BYTES > bytes || slack > MostWindowBytes(bytes - work) ||
            Times(axis.size, axis.windowBytes) > OutsideBytes() / 2) {
            return Option{inRun, 0, 0, IMPOSSIBLE, false};
        }
        const uint64_t stepBytes = isInRun ? one.runs * axis.windowBytes : one.bytes;
        const uint64_t steps = Min(1 + (MostWindowBytes(bytes - work) - slack) / stepBytes, axis.size - 1);
        return PriceSlabs(job, strategy, Option{inRun, steps, 0, 0, byParts < byTiles}, windows, scalarCycles);
    }

    // A gather gives up on slabs once they have cost as much as its elements would, or sooner if it has little hope.
    OPGEN_INLINE Option PriceSlabs(const RowsJob& job, const Strategy& strategy, Option option, uint64_t windows,
                                   uint64_t scalarCycles)
    {
        constexpr uint64_t SLAB_CALLS = 20;
        constexpr uint64_t SLAB_CYCLES = 10; // for REPEAT_ELEMENTS, beside Gather's
        constexpr uint64_t LITTLE_HOPE = 8;
        const uint64_t size = tiling_->axes[slabAxis_].size;
        const uint64_t chunks = CeilDiv(strategy.kept.stretches * strategy.reduced.stretches, strategy.cores);
        const uint64_t repeats = job.tile.lanes / REPEAT_ELEMENTS;
        const uint64_t gathering = repeats * GATHER_CYCLES * Words(operand_->elementBytes);
        const uint64_t vector = SLAB_CALLS * CALL_CYCLES + repeats * SLAB_CYCLES + gathering;
        const uint64_t load = Lay(option.inRun, option.steps).loadCycles;
        const uint64_t all = CeilDiv(size, option.steps) + 1;
        const uint64_t even = scalarCycles / (vector + load);
        option.mostSlabs = all <= even ? all : areCounted_ ? even : even / LITTLE_HOPE;
        const uint64_t touched = areCounted_ ? Min(size, 2 + size * freeInChunk_ / FreeElements(job)) : size;
        const uint64_t slabs = CeilDiv(touched, option.steps);
        if (slabs > option.mostSlabs) {
            // It is worth a try all the same, since the indices may well be sorted.
            option.cycles = option.mostSlabs > 0 ? chunks * gathers_ * scalarCycles - option.mostSlabs : IMPOSSIBLE;
        } else if (slabs > 1) {
            option.cycles = chunks * gathers_ * (slabs * (vector + load) - gathering);
        } else {
            const uint64_t loads = windows + CeilDiv(2 * chunks * touched, option.steps - touched + 1);
            option.cycles = chunks * gathers_ * (vector - gathering) + Min(loads, 2 * chunks * gathers_) * load;
        }
        return option;
    }

    // Of each lane's offset in the window, before the indices.
    OPGEN_INLINE TableTiling Table(const RowsJob& job, const Strategy& strategy) const
    {
        Strides strides = Strides();
        for (uint32_t at = tiling_->indices; at < tiling_->rank; ++at) {
            const SourceAxisTiling& axis = tiling_->axes[at];
            strides.along[domainAxes_[at]] = (axis.stride < 0 ? -1 : 1) * static_cast<int64_t>(axis.windowBytes);
        }
        return CountingPlan(job, strategy, strides).tiling.table;
    }

    SourceTiling* tiling_ = nullptr;
    RowsOperand* operand_ = nullptr; // none if it is not read, or if no index can be in range
    uint32_t domainAxes_[MAX_SOURCE_AXES] = {};
    uint32_t slabAxis_ = 0;
    uint64_t choices_ = 1;     // the elements that the indices of one lane can choose
    uint64_t freeInChunk_ = 1; // the lanes of a chunk that choose among the same ones
    uint64_t gathers_ = 1;
    uint64_t cycles_ = 0;
    bool areCounted_ = false;
};

} // namespace opgen

#endif // OPGEN_SOURCE_PLANNER_H
