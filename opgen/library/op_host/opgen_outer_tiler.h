// Splits an output among the cores that reduce it over members or ranks, sizes its tiles, and lays out UB.

#ifndef OPGEN_OUTER_TILER_H
#define OPGEN_OUTER_TILER_H

#include <utility>
#include "../op_kernel/opgen_outer_layout.h"
#include "host_shapes.h"
#include "opgen_ub_plan.h"

namespace opgen {
// Private to each operator's tiling, since several operators may be linked together, each with its own copy.
namespace {

class OuterTiler {
public:
    // Each operand's shape on the way to the output, with the shape that it is broadcast to.
    using Broadcasts = std::vector<std::pair<opcall::Shape, opcall::Shape>>;

    OuterTiler(Launch& launch, OuterTiling& tiling) : launch_(launch), tiling_(tiling) {}

    void OverRanks(const int64_t* context)
    {
        launch_.Require(context != nullptr && *context != 0,
                        "it needs the HCCL context that its aclnn function passes");
        launch_.StartTogether();
        tiling_.context = context == nullptr ? 0 : *context;
    }

    void OverMembers(int64_t count)
    {
        tiling_.members = static_cast<uint32_t>(count);
    }

    // These come before the other inputs.
    void LoadTerm(RepeatedTiling& operand, uint64_t elementBytes, const opcall::Shape& shape,
                  const Broadcasts& broadcasts, bool isRead)
    {
        Load(operand, elementBytes, shape, broadcasts, isRead);
        termOperands_ = inputs_.size();
    }

    void Load(RepeatedTiling& operand, uint64_t elementBytes, const opcall::Shape& shape, const Broadcasts& broadcasts,
              bool isRead)
    {
        operand.elementBytes = static_cast<uint32_t>(isRead ? elementBytes : 0);
        operand.period = Max(opcall::ElementCount(shape), 1);
        operand.repeat = 1;
        operand.isWidened = !broadcasts.empty() && elementBytes < sizeof(float);
        for (size_t at = 0; isRead && at < broadcasts.size(); ++at) {
            operand.repeat *= Repeat(broadcasts[at].first, broadcasts[at].second);
        }
        inputs_.push_back({&operand, elementBytes});
    }

    void Store(RepeatedTiling& operand, uint64_t elementBytes, const opcall::Shape& shape)
    {
        tiling_.totalElements = opcall::ElementCount(shape);
        operand.elementBytes = static_cast<uint32_t>(elementBytes);
        outputs_.push_back({&operand, elementBytes});
    }

    void Need(const ComputeNeed& need, uint64_t reductions)
    {
        need_ = need;
        reductions_ = reductions;
    }

    // Every rank comes to the same tiles.
    void Finish()
    {
        constexpr uint64_t LIKELY_RANKS = 8;
        const uint64_t total = tiling_.totalElements;
        const uint64_t sources = tiling_.context == 0 ? tiling_.members : LIKELY_RANKS;
        uint64_t readBytes = 0;
        for (size_t at = 0; at < inputs_.size(); ++at) {
            readBytes += (at < termOperands_ ? sources : 1) * total / inputs_[at].tiling->repeat *
                         inputs_[at].tiling->elementBytes;
        }
        const uint64_t computing =
            sources * (total / REPEAT_ELEMENTS * (need_.cyclesPerRepeat + reductions_) + LATENCY_CYCLES / 2);
        const uint64_t most = launch_.CoresFor(Max(readBytes / LINK_BYTES_PER_CYCLE, computing), readBytes);
        tiling_.granule = LANE_GROUP;
        tiling_.split =
            launch_.Split(CeilDiv(total, LANE_GROUP), tiling_.context == 0 ? most : Min(most, WINDOW_CORES));
        const uint64_t share = Max(FirstTile(tiling_.split, 1), 1) * LANE_GROUP;
        const auto fits = [this](uint64_t tile) { return LayOut(tile); };
        const uint64_t longest = EvenTile(share, LANE_GROUP, launch_, fits);
        const uint64_t even = EvenInPeriod(longest, share);
        tiling_.tileElements = static_cast<uint32_t>(even == longest || LayOut(even) ? even : 0);
        tiling_.bypassesL2 = launch_.BypassesL2(readBytes + total * outputs_[0].elementBytes);
        launch_.RequireFit(tiling_.tileElements != 0);
    }

private:
    // As in the kernel's Ranks.
    static constexpr uint64_t WINDOW_CORES = 64;
    static constexpr uint64_t MOST_SENT_BYTES = 32768;

    struct Operand {
        RepeatedTiling* tiling;
        uint64_t elementBytes;
    };

    // The size of the trailing axes that are broadcast. The only others may be leading ones.
    uint64_t Repeat(const opcall::Shape& shape, const opcall::Shape& result)
    {
        uint64_t repeat = 1;
        uint64_t kept = 1;
        bool isPastKept = false;
        for (int64_t axis = -1; axis >= -opcall::Length(result); --axis) {
            const uint64_t size = Max(opcall::Item(result, axis), 1);
            if (opcall::Item(shape, axis) > 1) {
                kept *= size;
                launch_.Require(!isPastKept, "an operand may be broadcast along leading and trailing axes only");
            } else {
                repeat *= kept == 1 ? size : 1;
                isPastKept = isPastKept || (kept > 1 && size > 1);
            }
        }
        return repeat;
    }

    // A tile ends where an operand starts again, so the tiles up to there should have one length.
    uint64_t EvenInPeriod(uint64_t tile, uint64_t share) const
    {
        uint64_t period = share;
        for (const Operand& input : inputs_) {
            const uint64_t own = input.tiling->period * input.tiling->repeat;
            period = input.tiling->elementBytes > 0 && own > tile ? Min(period, own) : period;
        }
        if (tile == 0 || period == share || launch_.choices.tileElements != AUTO) {
            return tile;
        }
        return Min(CeilTo(CeilDiv(period, CeilDiv(period, tile)), LANE_GROUP), tile);
    }

    bool LayOut(uint64_t tile)
    {
        UbPlan ub(need_, tile);
        const uint64_t wideBytes = ub.lanes * sizeof(float);
        uint64_t blockBytes = 0;
        uint64_t sentBytes = 0;
        for (size_t at = 0; at < inputs_.size(); ++at) {
            RepeatedTiling& operand = *inputs_[at].tiling;
            const uint64_t values = CeilTo(CeilDiv(ub.lanes, operand.repeat), LANE_GROUP);
            operand.queueOffsetBytes = ub.in.Take(values * inputs_[at].elementBytes);
            operand.sentOffsetBytes = static_cast<uint32_t>(sentBytes);
            sentBytes += at < termOperands_ ? CeilTo(values * inputs_[at].elementBytes, GM_LINE_BYTES) : 0;
            operand.wideOffsetBytes = ub.scratch.Take(operand.isWidened ? values * sizeof(float) : 0);
            operand.broadcastOffsetBytes = ub.scratch.Take(operand.repeat > 1 ? wideBytes : 0);
            blockBytes = Max(blockBytes, operand.repeat > 1 ? Min(values * UB_BLOCK_BYTES, wideBytes) : 0);
            tiling_.termOperandBytes =
                at < termOperands_ ? static_cast<uint32_t>(ub.in.Bytes()) : tiling_.termOperandBytes;
        }
        for (const Operand& output : outputs_) {
            output.tiling->queueOffsetBytes = ub.out.Take(ub.lanes * output.elementBytes);
        }
        tiling_.reductionBytes = static_cast<uint32_t>(Staggered(wideBytes));
        tiling_.reductionsOffsetBytes = ub.scratch.Take(2 * reductions_ * tiling_.reductionBytes);
        tiling_.blocksOffsetBytes = ub.scratch.Take(blockBytes);
        if (tiling_.context == 0) {
            return ub.Finish(launch_.machine, launch_.choices.Buffers(), tiling_.queues);
        }
        // Ranks also has two buffers for what it sends, and one for flags.
        constexpr uint64_t FLAGS_BYTES = 4096;
        ub.need.reservedBytes += 2 * tiling_.termOperandBytes + FLAGS_BYTES;
        tiling_.sentBytes = static_cast<uint32_t>(sentBytes);
        return sentBytes <= MOST_SENT_BYTES && ub.Finish(launch_.machine, launch_.choices.Buffers(), tiling_.queues);
    }

    Launch& launch_;
    OuterTiling& tiling_;
    ComputeNeed need_ = ComputeNeed();
    std::vector<Operand> inputs_;
    std::vector<Operand> outputs_;
    size_t termOperands_ = 0;
    uint64_t reductions_ = 0;
};

} // namespace
} // namespace opgen

#endif // OPGEN_OUTER_TILER_H
