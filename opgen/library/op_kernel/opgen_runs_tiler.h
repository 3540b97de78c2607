// What either rows tiler gains for a stage in which indices choose where runs lie.

#ifndef OPGEN_RUNS_TILER_H
#define OPGEN_RUNS_TILER_H

#include "opgen_rows_planner.h"
#include "opgen_runs_layout.h"
#include "opgen_runs_planner.h"
#include "opgen_window_sizes.h"

namespace opgen {

static_assert(sizeof(LookupTiling::indexedSizes) == MAX_INDICES * sizeof(int64_t), "there is a size for each index");

struct Indirect {
    uint32_t lookup;  // an indirect operand is one too
    uint32_t indices; // the same for operands that have the same
    uint64_t reads;   // a bit for each lookup that those read
};

struct IndexingParts {
    IndexingTiling& indexing;
    IndirectTiling* indirect;
    LookupTiling* lookups;
};

// For up to OPERANDS operands and LOOKUPS lookups.
template <typename Tiler, uint32_t OPERANDS, uint32_t LOOKUPS>
class WithRuns : public Tiler {
public:
    // A view of which the scalar unit reads elements.
    OPGEN_INLINE void Lookup(uint32_t lookup, const View& view)
    {
        if (space_.Reaches(view)) {
            Record(lookup, AddOwnView(view), view);
            parts_.lookups[lookup].offset = parts_.lookups[lookup].lastOffset = view.offset;
        }
    }

    OPGEN_INLINE void LoadRuns(const Indirect& indirect, MovedTiling& moved, uint64_t elementBytes, const View& view,
                               uint64_t passes, bool isUpdated = false)
    {
        this->Load(moved, elementBytes, view, passes, isUpdated);
        RecordOperand(indirect, view);
    }

    OPGEN_INLINE void StoreRuns(const Indirect& indirect, MovedTiling& moved, uint64_t elementBytes, const View& view,
                                bool hasValuePerRow = false)
    {
        this->Store(moved, elementBytes, view);
        RecordOperand(indirect, view);
        parts_.indirect[indirect.lookup].isPerRow = hasValuePerRow;
    }

protected:
    using Tiler::job_;
    using Tiler::rows_;
    using Tiler::space_;

    struct Found {
        RowsOperand* operand; // if it is an indirect one
        Indirect indirect;
        uint32_t view;
        uint32_t axes; // a bit for each of the job's that an operand's positions have
        bool isUsed;
        bool mayRepeat; // it is a store that must find its duplicates
    };

    template <typename Cores>
    OPGEN_INLINE WithRuns(Cores& cores, const Space& space, RowsTiling& rows, const IndexingParts& parts)
        : Tiler(cores, space, rows), parts_(parts)
    {
        job_.axes = Axes(strides_);
    }

    // In the place of `Arrange`.
    OPGEN_INLINE bool ArrangePositions()
    {
        if (space_.IsValid() && space_.RowCount() > 0) {
            order_ = AddOwnView(View(space_.Lanes()));
        }
        if (!this->Arrange()) {
            return false;
        }
        FindAxes();
        ListAxes();
        ReserveWindows();
        return true;
    }

    // Whether the job has the axes of a store's positions in the order of the domain.
    OPGEN_INLINE bool HasAxesInOrder(const Found& store) const
    {
        uint32_t last = 0;
        for (uint32_t at = 0; at < parts_.indexing.rank; ++at) {
            const uint32_t axis = parts_.indexing.axes[at];
            if (Has(store.axes, axis) && axis < last) {
                return false;
            }
            last = Has(store.axes, axis) ? axis : last;
        }
        return true;
    }

    // Whether the chunks, in their order, bring the positions of each element in theirs.
    OPGEN_INLINE bool KeepsOrder(const Found& store, const Strategy& strategy) const
    {
        return HasAxesInOrder(store) && (store.axes >> strategy.kept.end == 0 || !HasKeptAxis(store, strategy) ||
                                         strategy.kept.Elements() == 1 || strategy.reduced.stretches == 1);
    }

    OPGEN_INLINE static bool HasKeptAxis(const Found& store, const Strategy& strategy)
    {
        return store.axes % (1U << strategy.kept.end) != 0;
    }

    OPGEN_INLINE bool IsInOrder(const Found& store, const Strategy& strategy) const
    {
        return KeepsOrder(store, strategy) &&
               (strategy.cores == 1 || (!HasKeptAxis(store, strategy) && strategy.parts == 1));
    }

    // What a whole chunk has of an axis.
    OPGEN_INLINE uint64_t ChunkSize(const Strategy& strategy, uint32_t axis) const
    {
        const Partition& partition = axis < strategy.kept.end ? strategy.kept : strategy.reduced;
        return axis < partition.split ? 1 : axis == partition.split ? partition.steps : job_.axes.sizes[axis];
    }

    // After `Publish`.
    OPGEN_INLINE void PublishBlocks(const Strategy& strategy)
    {
        for (uint32_t lookup = 0; lookup < count_; ++lookup) {
            if (found_[lookup].operand != nullptr) {
                PublishBlocks(found_[lookup], strategy, parts_.indirect[lookup]);
            }
        }
    }

    OPGEN_INLINE static bool Has(uint64_t bits, uint32_t bit)
    {
        return (bits >> bit & 1) != 0;
    }

    IndexingParts parts_;
    Found found_[LOOKUPS] = {};
    uint32_t count_ = 0; // up to the last that is used

private:
    static_assert(LOOKUPS <= 64, "each lookup has a bit");

    OPGEN_INLINE uint32_t AddOwnView(const View& view)
    {
        RowsOperand unmoved = RowsOperand();
        this->AddView(unmoved, view, 0);
        return unmoved.view;
    }

    OPGEN_INLINE void Record(uint32_t lookup, uint32_t number, const View& view)
    {
        LookupTiling& tiling = parts_.lookups[lookup];
        found_[lookup].view = number;
        found_[lookup].isUsed = tiling.isUsed = true;
        count_ = Max(count_, lookup + 1);
        for (uint32_t index = 0; index < view.indices; ++index) {
            tiling.indexedSizes[index] = view.indexed[index].size;
            tiling.indexedStrides[index] = view.indexed[index].stride;
        }
    }

    // The last that was added.
    OPGEN_INLINE void RecordOperand(const Indirect& indirect, const View& view)
    {
        if (space_.Reaches(view)) {
            Found& found = found_[indirect.lookup];
            found.operand = job_.operands.end() - 1;
            found.indirect = indirect;
            Record(indirect.lookup, found.operand->view, view);
        }
    }

    // A store that has no stride along an axis meets each target once for each step, so those are positions too.
    OPGEN_INLINE void FindAxes()
    {
        for (uint32_t lookup = 0; lookup < count_; ++lookup) {
            Found& found = found_[lookup];
            if (found.operand == nullptr) {
                continue;
            }
            const uint32_t varying = AxesWithStrides(found.indirect.reads);
            const uint32_t own = AxesWithStrides(uint64_t{1} << lookup);
            const uint32_t all = AxesOfView(order_);
            const uint32_t reduced = job_.HasRows() ? all >> job_.axes.kept << job_.axes.kept : 0;
            bool& isPerRow = parts_.indirect[lookup].isPerRow;
            isPerRow = isPerRow && reduced != 0 && ((varying | own) & reduced) == 0;
            const bool isStore = found.operand->role == RowsOperand::OUTPUT;
            found.axes = varying | (isStore ? all & ~own & ~(isPerRow ? reduced : 0) : 0);
            found.mayRepeat = isStore && (found.axes & ~own) != 0;
            found.axes |= found.mayRepeat ? all & AxesBefore(found.axes & ~reduced) : 0;
            for (uint32_t other = 0; found.mayRepeat && other < lookup; ++other) {
                if (HaveSameDuplicates(lookup, other)) {
                    found.mayRepeat = false;
                    parts_.indirect[lookup].duplicates = Duplicates::SHARED;
                    parts_.indirect[lookup].sharesWith = other;
                }
            }
        }
    }

    OPGEN_INLINE bool HaveSameDuplicates(uint32_t store, uint32_t other) const
    {
        const Found& own = found_[store];
        const Found& theirs = found_[other];
        bool areSame = theirs.mayRepeat && own.indirect.indices == theirs.indirect.indices && own.axes == theirs.axes &&
                       ((AxesOfView(own.view) ^ AxesOfView(theirs.view)) & own.axes) == 0;
        for (uint32_t index = 0; index < MAX_INDICES; ++index) {
            areSame = areSame && parts_.lookups[store].indexedSizes[index] == parts_.lookups[other].indexedSizes[index];
        }
        return areSame;
    }

    // A store takes these among its positions too, so that neighbouring tiles have neighbouring positions.
    OPGEN_INLINE static uint32_t AxesBefore(uint32_t axes)
    {
        uint32_t before = 0;
        while ((axes >>= 1) != 0) {
            before = before * 2 + 1;
        }
        return before;
    }

    OPGEN_INLINE uint32_t AxesWithStrides(uint64_t lookups) const
    {
        uint32_t axes = 0;
        for (uint32_t lookup = 0; lookup < count_; ++lookup) {
            axes |= Has(lookups, lookup) && found_[lookup].isUsed ? AxesOfView(found_[lookup].view) : 0;
        }
        return axes;
    }

    OPGEN_INLINE uint32_t AxesOfView(uint32_t view) const
    {
        uint32_t axes = 0;
        for (uint32_t axis = 0; axis < job_.axes.count; ++axis) {
            axes |= job_.axes.Stride(view, axis) != 0 ? 1U << axis : 0;
        }
        return axes;
    }

    // In the order of the domain, which is the one in which the last wins.
    OPGEN_INLINE void ListAxes()
    {
        IndexingTiling& indexing = parts_.indexing;
        uint32_t left = 0;
        for (const Found& found : found_) {
            left |= found.axes;
        }
        for (; left != 0; ++indexing.rank) {
            uint32_t outermost = MAX_AXES;
            for (uint32_t axis = 0; axis < job_.axes.count; ++axis) {
                if (Has(left, axis) &&
                    (outermost == MAX_AXES || job_.axes.Stride(order_, axis) > job_.axes.Stride(order_, outermost))) {
                    outermost = axis;
                }
            }
            left -= 1U << outermost;
            ListAxis(outermost, indexing.rank);
        }
    }

    OPGEN_INLINE void ListAxis(uint32_t axis, uint32_t at)
    {
        parts_.indexing.axes[at] = axis;
        parts_.indexing.sizes[at] = job_.axes.sizes[axis];
        for (uint32_t lookup = 0; lookup < count_; ++lookup) {
            const Found& found = found_[lookup];
            if (found_[lookup].isUsed && (found.operand == nullptr || Has(found.axes, axis))) {
                LookupTiling& tiling = parts_.lookups[lookup];
                tiling.strides[at] = job_.axes.Stride(found.view, axis);
                tiling.lastOffset += Max<int64_t>(tiling.strides[at], 0) * (job_.axes.sizes[axis] - 1);
            }
            if (Has(found.axes, axis)) {
                parts_.indirect[lookup].axes |= 1U << at;
                parts_.indirect[lookup].positions = Max(parts_.indirect[lookup].positions, 1) * job_.axes.sizes[axis];
                strides_[found.view].along[axis] = (MAX_AXES - axis) * LOOKED_UP_STRIDE;
            }
        }
    }

    OPGEN_INLINE void ReserveWindows()
    {
        uint64_t stores = 0;
        uint64_t positions = 0;
        for (uint32_t lookup = 0; lookup < count_; ++lookup) {
            stores += found_[lookup].mayRepeat ? 1 : 0;
            positions = Max(positions, found_[lookup].mayRepeat ? parts_.indirect[lookup].positions : 0);
        }
        job_.keepsItemOrder = stores > 0;
        parts_.indexing.windowPositions = WindowPositions(positions, stores);
        this->machine_.ubBytes -= stores * WindowBytes(parts_.indexing.windowPositions);
    }

    OPGEN_INLINE void PublishBlocks(const Found& found, const Strategy& strategy, IndirectTiling& indirect)
    {
        MovedTiling& moved = *found.operand->tiling;
        const LengthTiling& runs = moved.runs;
        const bool isDirect = moved.movement == Movement::DIRECT;
        uint64_t bytes = isDirect ? job_.tile.pitch * moved.elementBytes
                                  : moved.runBytes * (runs.least + (strategy.kept.steps - 1) * runs.perKeptStep +
                                                      (strategy.reduced.steps - 1) * runs.perReducedStep);
        for (uint32_t axis = job_.axes.count; axis-- > 0;) {
            for (uint32_t at = 0; at < parts_.indexing.rank; ++at) {
                if (parts_.indexing.axes[at] == axis) {
                    indirect.copyStepBytes[at] = static_cast<uint32_t>(bytes);
                }
            }
            const bool isOfLines = (axis < strategy.kept.end) != strategy.rowsAreColumns;
            bytes *= (isDirect ? isOfLines : Has(found.axes, axis)) ? ChunkSize(strategy, axis) : 1;
            moved.strides[axis] = Has(found.axes, axis) ? 0 : moved.strides[axis];
        }
        // Indices may choose a run again.
        moved.bypassesL2 = moved.bypassesL2 && this->choices_.l2Bypass == L2Bypass::ALWAYS;
    }

    Strides strides_[OPERANDS + LOOKUPS + 1];
    uint32_t order_ = 0; // the view that counts the elements of the domain
};

} // namespace opgen

#endif // OPGEN_RUNS_TILER_H
