// Cuts a concatenation of members of different widths into tiles.

#ifndef OPGEN_RAGGED_TILER_H
#define OPGEN_RAGGED_TILER_H

#include "opgen_box_tiler.h"
#include "opgen_member_marks.h"

namespace opgen {
// Private to each operator's tiling, since several operators may be linked together, each with its own copy.
namespace {

inline bool IsRagged(const opcall::Shapes& members)
{
    const auto differ = [](const opcall::Shape& a, const opcall::Shape& b) {
        return opcall::ElementCount(a) != opcall::ElementCount(b);
    };
    return std::adjacent_find(members.begin(), members.end(), differ) != members.end();
}

class RaggedTiler {
public:
    // `shape` is that of any member as it is concatenated.
    RaggedTiler(const MoveJob& job, const opcall::Shapes& members, const opcall::Shape& shape, int64_t axis)
        : job_(job),
          members_(members),
          rows_(opcall::ElementCount(opcall::Part(shape, 0, axis, 1))),
          planner_(job, CommonElements())
    {
    }

    void Finish(CoreSplitTiling& split, StagingTiling& staging, RaggedTiling& ragged, MembersTiling& marks) const
    {
        constexpr uint64_t NARROW_BYTES = 64;
        constexpr uint64_t FEWEST_GATHERED_ROWS = 32;
        const uint64_t word = planner_.WordBytes();
        marks.factor = static_cast<uint32_t>(job_.sourceBytes);
        marks.divisor = rows_ * word;
        ragged.rows = rows_;
        ragged.columns = MarkMembers(members_, marks);
        ragged.granule = static_cast<uint32_t>(planner_.Granule());
        const uint64_t words = rows_ * ragged.columns;
        const bool gathers = rows_ >= FEWEST_GATHERED_ROWS && ragged.columns * word < members_.size() * NARROW_BYTES;
        ragged.areAligned = !gathers && CommonElements() * job_.sourceBytes / word % ragged.granule == 0;
        const uint64_t cycles =
            members_.size() * LATENCY_CYCLES / 2 +
            (gathers ? planner_.VectorCycles(words, true)
                     : rows_ * members_.size() * COPY_ROW_CYCLES + words * word / LINK_BYTES_PER_CYCLE);
        const uint64_t cores = job_.launch.CoresFor(cycles, words * word);
        staging.bypassesL2 = !gathers && job_.launch.BypassesL2(2 * words * word);
        // Several tiles for each core even out the shares, and overlap the copies.
        const uint64_t share = Max(words / (16 * cores), Min(CeilDiv(words, cores), 2 * MIN_COPY_BYTES / word));
        for (uint64_t lanes = Min(planner_.MostLanes(), share); lanes > 0; lanes = lanes * 7 / 8) {
            if (gathers ? SizeGathered(lanes, staging, ragged) : SizeCopied(lanes, staging, ragged)) {
                const uint64_t tiles = CeilDiv(rows_, ragged.tileRows) * CeilDiv(ragged.columns, ragged.tileColumns);
                split = job_.launch.Split(tiles, cores);
                return;
            }
        }
        job_.launch.RequireFit(false);
    }

private:
    uint64_t CommonElements() const
    {
        uint64_t bits = 0;
        for (const opcall::Shape& member : members_) {
            bits |= opcall::ElementCount(member) / rows_;
        }
        return bits;
    }

    // Where the members of a tile pass one by one, only the widest must fit.
    bool SizeCopied(uint64_t lanes, StagingTiling& staging, RaggedTiling& ragged) const
    {
        const uint64_t word = planner_.WordBytes();
        uint64_t widest = ragged.areAligned ? ragged.columns : 0;
        for (const opcall::Shape& member : members_) {
            widest = Max(widest, opcall::ElementCount(member) / rows_ * job_.sourceBytes / word);
        }
        const uint64_t line = GM_LINE_BYTES / word;
        const uint64_t wanted = Min(Max(widest, lanes / rows_), lanes);
        const bool takesRows = widest <= lanes && rows_ * lanes >= ragged.columns * widest;
        ragged.tileColumns = takesRows && rows_ > 1 ? ragged.columns
                             : wanted < line        ? CeilTo(wanted, ragged.granule)
                                                    : wanted / line * line;
        const uint64_t pitch = CeilTo(Min(widest, ragged.tileColumns), planner_.Granule());
        ragged.tileRows = static_cast<uint32_t>(Max(Min(lanes / pitch, rows_), 1));
        return planner_.LayOut(0, ragged.tileRows * pitch, ragged.tileRows * pitch, 0, staging);
    }

    // The scalar unit notes each column, so a tile has few. Each member starts on a block, and two may be cut and padded.
    bool SizeGathered(uint64_t lanes, StagingTiling& staging, RaggedTiling& ragged) const
    {
        constexpr uint64_t MOST_COLUMNS = 128;
        const uint64_t granule = planner_.Granule();
        const uint64_t columns = ragged.tileColumns = Min(Min(ragged.columns, MOST_COLUMNS), lanes);
        const bool isPartial = columns < ragged.columns;
        const uint64_t pitch = isPartial ? CeilTo(columns, granule) : columns;
        const uint64_t rows = ragged.tileRows = static_cast<uint32_t>(Max(Min(lanes / pitch, rows_), 1));
        const uint64_t loaded = rows * (columns + 2 * granule * isPartial) + Min(members_.size(), columns) * granule;
        const uint64_t workLanes = 2 * CeilTo(pitch, UB_BLOCK_BYTES) + 3 * CeilTo(rows * pitch, REPEAT_ELEMENTS);
        return planner_.LayOut(0, loaded, rows * pitch, workLanes * TABLE_LANE_BYTES, staging);
    }

    MoveJob job_;
    const opcall::Shapes& members_;
    uint64_t rows_;
    StagingPlanner planner_;
};

} // namespace
} // namespace opgen

#endif // OPGEN_RAGGED_TILER_H
