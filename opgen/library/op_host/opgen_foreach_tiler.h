// Splits the members of some lists among the cores, sizes the tiles, and lays out UB.

#ifndef OPGEN_FOREACH_TILER_H
#define OPGEN_FOREACH_TILER_H

#include "../op_kernel/opgen_foreach_layout.h"
#include "opgen_member_marks.h"

namespace opgen {
// Private to each operator's tiling, since several operators may be linked together, each with its own copy.
namespace {

class ForeachTiler {
public:
    ForeachTiler(Launch& launch, ForeachTiling& tiling) : launch_(launch), tiling_(tiling) {}

    // The first list, from which the kernel reads the members' sizes. All others have the same.
    void Over(const opcall::Shapes& shapes)
    {
        shapes_ = &shapes;
    }

    void Load(ListTiling& list, uint64_t elementBytes, bool isRead)
    {
        list.elementBytes = static_cast<uint32_t>(isRead ? elementBytes : 0);
        inputs_.push_back({&list, elementBytes});
        readBytes_ += list.elementBytes;
    }

    // An input with one number for each member, with which the kernel fills a tile.
    void Fill(ListTiling& numbers, uint64_t elementBytes)
    {
        Load(numbers, elementBytes, false);
    }

    void Store(ListTiling& list, uint64_t elementBytes)
    {
        list.elementBytes = static_cast<uint32_t>(elementBytes);
        outputs_.push_back({&list, elementBytes});
        writtenBytes_ += elementBytes;
    }

    // With the work on its terms.
    void Reduce(const ComputeNeed& work, bool isNeeded)
    {
        tiling_.neededReductions |= static_cast<uint32_t>(isNeeded) << tiling_.reductions++;
        reductionCycles_ += isNeeded ? work.cyclesPerRepeat + 1 : 0;
    }

    void Need(const ComputeNeed& need)
    {
        need_ = need;
    }

    void Finish()
    {
        MembersTiling& members = tiling_.members;
        members.divisor = members.factor = 1;
        members.granule = REPEAT_ELEMENTS;
        const uint64_t elements = MarkMembers(*shapes_, members);
        const uint64_t writtenBytes = tiling_.reductions > 0 ? 0 : writtenBytes_;
        const uint64_t copying = elements * Max(readBytes_, writtenBytes) / LINK_BYTES_PER_CYCLE;
        const uint64_t computing = elements / REPEAT_ELEMENTS * (need_.cyclesPerRepeat + reductionCycles_);
        const uint64_t cycles = Max(copying, computing) + shapes_->size() * LATENCY_CYCLES / 2;
        const uint64_t most = launch_.CoresFor(cycles, elements * readBytes_);
        // The parts of a member that cores share are reduced as one tile.
        tiling_.split =
            launch_.Split(elements / members.granule, tiling_.reductions > 0 ? Min(most, LANE_GROUP) : most);
        const uint64_t share = FirstTile(tiling_.split, 1) * members.granule;
        const auto fits = [this](uint64_t tile) { return LayOut(tile); };
        tiling_.tileElements = static_cast<uint32_t>(EvenTile(share, members.granule, launch_, fits));
        tiling_.bypassesL2 = launch_.BypassesL2(elements * (readBytes_ + writtenBytes));
        launch_.RequireFit(tiling_.tileElements != 0);
        if (tiling_.reductions > 0 && tiling_.split.cores > 1) {
            tiling_.partsOffsetBytes = launch_.Allocate(tiling_.reductions * tiling_.split.cores * sizeof(uint32_t));
            launch_.StartTogether();
        }
    }

private:
    struct List {
        ListTiling* tiling;
        uint64_t elementBytes;
    };

    bool LayOut(uint64_t tile)
    {
        UbPlan ub(need_, tile);
        for (const List& list : inputs_) {
            list.tiling->queueOffsetBytes = ub.in.Take(ub.lanes * list.elementBytes);
        }
        for (const List& list : outputs_) {
            list.tiling->queueOffsetBytes =
                ub.out.Take((tiling_.reductions > 0 ? LANE_GROUP : ub.lanes) * list.elementBytes);
        }
        if (tiling_.reductions > 0) {
            // There are totals for the member that an earlier core began, totals for any other, and a member's length.
            const uint64_t totalBytes = LANE_GROUP * sizeof(uint32_t);
            tiling_.termsBytes = static_cast<uint32_t>(ub.lanes * sizeof(uint32_t));
            tiling_.termsOffsetBytes = ub.scratch.Take(tiling_.reductions * tiling_.termsBytes);
            tiling_.totalsOffsetBytes = ub.scratch.Take((2 * tiling_.reductions + 1) * totalBytes);
            tiling_.workOffsetBytes = ub.scratch.Take(tiling_.termsBytes);
            tiling_.blocksOffsetBytes = ub.scratch.Take(totalBytes);
        }
        return ub.Finish(launch_.machine, launch_.choices.Buffers(), tiling_.queues);
    }

    Launch& launch_;
    ForeachTiling& tiling_;
    ComputeNeed need_ = ComputeNeed();
    const opcall::Shapes* shapes_ = nullptr;
    std::vector<List> inputs_;
    std::vector<List> outputs_;
    uint64_t readBytes_ = 0; // for each element
    uint64_t writtenBytes_ = 0;
    uint64_t reductionCycles_ = 0;
};

} // namespace
} // namespace opgen

#endif // OPGEN_FOREACH_TILER_H
