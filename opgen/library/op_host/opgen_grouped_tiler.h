// Sizes the tiles of an operator with groups, and lays out UB. Only the kernel can split them among cores, since it alone sees the ends.

#ifndef OPGEN_GROUPED_TILER_H
#define OPGEN_GROUPED_TILER_H

#include "../op_kernel/opgen_grouped_layout.h"
#include "host_shapes.h"
#include "opgen_ub_plan.h"

namespace opgen {
// Private to each operator's tiling, since several operators may be linked together, each with its own copy.
namespace {

// The lines of a tensor that a group reads or writes; see SliceTiling. At first it is one line for all groups.
struct GroupSlice {
    GroupSlice& AtRow(uint32_t divisor, uint32_t perQuotient)
    {
        tiling.divisor = divisor;
        tiling.perQuotient = perQuotient;
        return *this;
    }

    GroupSlice& PerGroup(uint32_t lines)
    {
        tiling.perGroup = lines;
        return *this;
    }

    GroupSlice& Offset(uint32_t lines)
    {
        tiling.offset = lines;
        return *this;
    }

    GroupSlice& RowsPerLine(uint32_t rows)
    {
        tiling.unit = rows;
        return *this;
    }

    GroupSlice& PaddedTo(uint32_t rows)
    {
        tiling.span = rows;
        return *this;
    }

    GroupSlice& Interleaving(uint32_t lines)
    {
        tiling.interleave = lines;
        return *this;
    }

    GroupSlice()
    {
        tiling.divisor = tiling.span = tiling.interleave = 1;
    }

    SliceTiling tiling = SliceTiling();
};

class GroupedTiler {
public:
    GroupedTiler(Launch& launch, GroupsTiling& tiling) : launch_(launch), tiling_(tiling) {}

    void Groups(int64_t groups, int64_t rows, int64_t columns, uint32_t period)
    {
        tiling_.groups = groups;
        tiling_.rows = rows < 0 ? 0 : rows;
        tiling_.columns = columns;
        tiling_.period = period;
    }

    void Load(SliceTiling& tiling, uint64_t elementBytes, const GroupSlice& slice, bool isRead)
    {
        Describe(tiling, isRead ? elementBytes : 0, slice);
        inputs_.push_back({&tiling, elementBytes});
    }

    void Store(SliceTiling& tiling, uint64_t elementBytes, const GroupSlice& slice, const opcall::Shape& shape)
    {
        Describe(tiling, elementBytes, slice);
        tiling.lines = opcall::ElementCount(shape) / Max(tiling_.columns * tiling.interleave, 1);
        outputs_.push_back({&tiling, elementBytes});
    }

    void Keep(BufferOfLines& buffer, uint64_t elementBytes, uint32_t unit)
    {
        buffer.unit = unit;
        kept_.push_back({&buffer, elementBytes});
    }

    void Need(const ComputeNeed& need)
    {
        need_ = need;
    }

    void Finish()
    {
        const uint64_t cores = launch_.MostCores();
        if (!launch_.RequireFit(SizeTiles(cores, launch_.choices.Buffers()) || SizeTiles(cores, 1))) {
            return;
        }
        tiling_.bypassesL2 = launch_.BypassesL2(tiling_.rows * tiling_.columns * rowBytes_);
        const uint64_t mostBands = Min(tiling_.rows, tiling_.rows / tiling_.tileRows + tiling_.groups);
        tiling_.cores =
            static_cast<uint32_t>(Max(Min(cores, mostBands * CeilDiv(tiling_.columns, tiling_.tileColumns)), 1));
        launch_.Use(tiling_.cores);
    }

private:
    template <typename Tiling>
    struct Sized {
        Tiling* tiling;
        uint64_t elementBytes;
    };

    void Describe(SliceTiling& tiling, uint64_t elementBytes, const GroupSlice& slice)
    {
        tiling = slice.tiling;
        tiling.elementBytes = static_cast<uint32_t>(elementBytes);
        rowBytes_ += tiling.unit == 1 ? elementBytes : 0;
    }

    // The widest tile of one period, and then, if that has every column, as many periods as leave each core some tiles.
    bool SizeTiles(uint64_t cores, uint64_t buffers)
    {
        constexpr uint64_t FEWEST_COLUMNS = UB_BLOCK_BYTES; // so that every line is whole blocks
        constexpr uint64_t MOST_COLUMNS = 2048;             // so that it is within the strides of a repeat
        const uint64_t period = tiling_.period;
        const uint64_t columns = Max(tiling_.columns, 1);
        const uint64_t most =
            launch_.choices.tileElements == AUTO ? launch_.machine.ubBytes : launch_.choices.tileElements;
        uint64_t width =
            Max(Min(Min(most / period, MOST_COLUMNS), CeilTo(columns, FEWEST_COLUMNS)) / FEWEST_COLUMNS, 1) *
            FEWEST_COLUMNS;
        while (width > 0 && !LayOut(period, width, buffers)) {
            width -= FEWEST_COLUMNS;
        }
        if (width == 0) {
            return false;
        }
        width = CeilTo(CeilDiv(columns, CeilDiv(columns, width)), FEWEST_COLUMNS);
        const uint64_t share =
            Min(tiling_.rows * CeilDiv(columns, width) / (2 * cores), tiling_.rows / Max(tiling_.groups, 1));
        uint64_t periods = Max(Min(Max(share, MIN_COPY_BYTES / 4 / width), most / width) / period, 1);
        while (!LayOut(periods * period, width, buffers)) {
            periods -= CeilDiv(periods, 8);
        }
        return true;
    }

    bool LayOut(uint64_t rows, uint64_t columns, uint64_t buffers)
    {
        constexpr uint64_t ZEROS_BYTES = 2048;
        constexpr uint64_t MOST_GATHERED_LANES = 255 * REPEAT_ELEMENTS;
        const auto lanes = [=](uint64_t unit) {
            return CeilTo(unit == 0 ? columns : rows / unit * columns, LANE_GROUP);
        };
        UbPlan ub(need_, rows * columns);
        for (const Sized<SliceTiling>& input : inputs_) {
            input.tiling->queueOffsetBytes = ub.in.Take(lanes(input.tiling->unit) * input.elementBytes);
        }
        uint64_t workBytes = 0;
        bool isInReach = true;
        for (const Sized<SliceTiling>& output : outputs_) {
            const uint64_t interleaved = output.tiling->interleave > 1 ? columns * output.tiling->interleave : 0;
            output.tiling->queueOffsetBytes = ub.out.Take(lanes(output.tiling->unit) * output.elementBytes);
            output.tiling->tableOffsetBytes = ub.scratch.Take(interleaved * sizeof(uint32_t));
            workBytes = Max(workBytes,
                            interleaved == 0 ? 0 : Max(2 * interleaved, lanes(output.tiling->unit)) * sizeof(uint32_t));
            isInReach = isInReach && interleaved <= MOST_GATHERED_LANES;
        }
        for (const Sized<BufferOfLines>& buffer : kept_) {
            buffer.tiling->offsetBytes = ub.scratch.Take(lanes(buffer.tiling->unit) * buffer.elementBytes);
        }
        tiling_.workOffsetBytes = ub.scratch.Take(workBytes);
        tiling_.zerosOffsetBytes = ub.scratch.Take(ZEROS_BYTES);
        tiling_.zerosBytes = ZEROS_BYTES;
        tiling_.tileRows = static_cast<uint32_t>(rows);
        tiling_.tileColumns = static_cast<uint32_t>(columns);
        return isInReach && ub.Finish(launch_.machine, buffers, tiling_.queues);
    }

    Launch& launch_;
    GroupsTiling& tiling_;
    std::vector<Sized<SliceTiling>> inputs_;
    std::vector<Sized<SliceTiling>> outputs_;
    std::vector<Sized<BufferOfLines>> kept_;
    ComputeNeed need_ = ComputeNeed();
    uint64_t rowBytes_ = 0; // that move for each element of a row
};

} // namespace
} // namespace opgen

#endif // OPGEN_GROUPED_TILER_H
