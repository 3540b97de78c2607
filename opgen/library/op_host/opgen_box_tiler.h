// Chooses the box in which a strided view is copied to the output, by pricing some candidates.

#ifndef OPGEN_BOX_TILER_H
#define OPGEN_BOX_TILER_H

#include <algorithm>
#include <cstdlib>
#include "../op_kernel/opgen_view.h"
#include "opgen_staging_planner.h"

namespace opgen {
// Private to each operator's tiling, since several operators may be linked together, each with its own copy.
namespace {

class BoxTiler {
public:
    BoxTiler(const MoveJob& job, const View& view)
        : job_(job), axes_(MergedAxes(view)), planner_(job, CommonElements(view))
    {
        job.launch.Require(view.isValid, "no strides describe the view");
        DescribeInWords(view);
    }

    void Finish(CoreSplitTiling& split, StagingTiling& staging, BoxTiling& box)
    {
        constexpr uint64_t LONG_RUN_BYTES = 4096; // rows that waste too little for gathering to pay
        constexpr int SIZES_TO_TRY = 5;
        const uint64_t runBytes = RunElements() * job_.sourceBytes;
        int sizesLeft = SIZES_TO_TRY;
        for (uint64_t lanes = Min(planner_.MostLanes(), Max(totalWords_, 1)); lanes > 0 && sizesLeft > 0;
             lanes = lanes * 3 / 4) {
            const uint64_t before = best_.cycles;
            for (uint64_t sourceRun = lanes; sourceRun > 0; sourceRun /= 4) {
                Try(lanes, sourceRun, 1, false);
                for (uint64_t targetRun = lanes / sourceRun * 4; targetRun > 0 && runBytes < LONG_RUN_BYTES;
                     targetRun /= 2) {
                    Try(lanes, sourceRun, Min(targetRun, lanes), true);
                }
            }
            sizesLeft -= best_.cycles == before && best_.tiles >= job_.launch.machine.cores;
        }
        staging = best_.staging;
        box = best_.box;
        if (job_.launch.RequireFit(best_.cores != 0)) {
            split = job_.launch.Split(totalWords_ == 0 ? 0 : best_.tiles, best_.cores);
        }
    }

private:
    struct StridedAxis {
        int64_t size;
        int64_t stride;     // in elements
        int64_t memberStep; // through a list that is the source
    };

    struct Candidate {
        BoxTiling box;
        StagingTiling staging;
        uint64_t tiles;
        uint64_t cores;
        uint64_t cycles;
    };

    // What one side makes of a box.
    struct Traffic {
        uint64_t runWords;
        uint64_t ubWords;
        uint64_t cycles;
        uint64_t memoryBytes;
        bool readsOnce; // no other tile shares its sectors of GM, or few do
    };

    // Takes the whole members out of a stride or an offset.
    static StridedAxis InMembers(int64_t size, int64_t stride)
    {
        const int64_t members = (stride + (stride < 0 ? -MEMBER_STRIDE : MEMBER_STRIDE) / 2) / MEMBER_STRIDE;
        return StridedAxis{size, stride - members * MEMBER_STRIDE, members};
    }

    // From the innermost, with neighbours merged where the source allows it. The target always does.
    static std::vector<StridedAxis> MergedAxes(View view)
    {
        const Factors& factors = view.Reshape(Shape{opcall::ElementCount(view.shape)}).factors;
        std::vector<StridedAxis> merged;
        for (uint32_t at = factors.count; at-- > 0;) {
            merged.push_back(InMembers(factors[at].size, factors[at].stride));
        }
        return merged;
    }

    // That both sides have in one piece.
    uint64_t RunElements() const
    {
        return !axes_.empty() && axes_[0].stride == 1 && axes_[0].memberStep == 0 ? axes_[0].size : 1;
    }

    // A multiple of any power of two that divides the run and the start of every run.
    uint64_t CommonElements(const View& view) const
    {
        uint64_t bits = RunElements() | view.offset | view.pieceStride;
        for (size_t at = 1; at < axes_.size(); ++at) {
            bits |= axes_[at].stride;
        }
        return bits;
    }

    void DescribeInWords(const View& view)
    {
        const int64_t bytes = static_cast<int64_t>(job_.sourceBytes);
        const int64_t word = static_cast<int64_t>(planner_.WordBytes());
        const uint64_t run = RunElements();
        const StridedAxis start = InMembers(1, view.offset);
        const StridedAxis pieces = InMembers(view.pieces, view.pieceStride);
        totalWords_ = view.HasElements() ? 1 : 0;
        whole_.source.offset = start.stride * bytes / word;
        whole_.source.firstMember = static_cast<int32_t>(start.memberStep);
        AddAxis(StridedAxis{static_cast<int64_t>(run) * bytes / word, 1, 0}, false);
        for (size_t at = run == 1 ? 0 : 1; at < axes_.size(); ++at) {
            AddAxis(StridedAxis{axes_[at].size, axes_[at].stride * bytes / word, axes_[at].memberStep}, false);
        }
        AddAxis(StridedAxis{pieces.size, pieces.stride * bytes / word, pieces.memberStep}, true);
        for (uint32_t axis = 0; axis < whole_.rank; ++axis) {
            targetOrder_.push_back(axis);
        }
        sourceOrder_ = targetOrder_;
        const SideTiling& source = whole_.source;
        std::stable_sort(sourceOrder_.begin(), sourceOrder_.end(), [&](uint32_t a, uint32_t b) {
            return std::make_pair(source.memberSteps[a] != 0, std::llabs(source.strides[a])) <
                   std::make_pair(source.memberSteps[b] != 0, std::llabs(source.strides[b]));
        });
    }

    void AddAxis(const StridedAxis& axis, bool isTargetList)
    {
        if (axis.size != 1) {
            const uint32_t at = whole_.rank++;
            whole_.sizes[at] = Max(axis.size, 1);
            whole_.source.strides[at] = axis.stride;
            whole_.source.memberSteps[at] = static_cast<int32_t>(axis.memberStep);
            whole_.target.strides[at] = isTargetList ? 0 : static_cast<int64_t>(totalWords_);
            whole_.target.memberSteps[at] = isTargetList;
            totalWords_ *= axis.size;
        }
    }

    void Try(uint64_t lanes, uint64_t sourceRun, uint64_t targetRun, bool gathers)
    {
        Candidate tried{whole_, StagingTiling(), 1, 0, 0};
        BoxTiling& box = tried.box;
        std::fill(box.extents, box.extents + box.rank, 1);
        Lengthen(box, sourceOrder_, sourceRun);
        Lengthen(box, targetOrder_, targetRun);
        if (!Fill(box, lanes)) {
            return;
        }
        for (uint32_t axis = 0; axis < box.rank; ++axis) {
            tried.tiles *= CeilDiv(box.sizes[axis], box.extents[axis]);
        }
        const uint32_t commonRun = box.rank > 0 && box.source.strides[0] == 1 && box.source.memberSteps[0] == 0 &&
                                   box.target.memberSteps[0] == 0;
        box.target.runAxes = gathers ? RunAxes(box, box.target, targetOrder_, 0) : commonRun;
        box.source.runAxes =
            gathers ? RunAxes(box, box.source, sourceOrder_, UB_BLOCK_BYTES / planner_.WordBytes()) : commonRun;
        const Traffic out = LayOut(box, box.target, false);
        const Traffic in = LayOut(box, box.source, gathers);
        if (!gathers) {
            std::copy(box.target.ubStrides, box.target.ubStrides + box.rank, box.source.ubStrides);
        }
        box.runLanes = static_cast<uint32_t>(CeilTo(out.runWords, planner_.Granule()));
        const uint64_t workBytes = gathers ? 2 * TABLE_LANE_BYTES * CeilTo(box.runLanes, REPEAT_ELEMENTS) : 0;
        if (planner_.LayOut(LeadWords(box), in.ubWords, out.ubWords, workBytes, tried.staging)) {
            Price(tried, in, out);
            best_ = tried.cycles < best_.cycles ? tried : best_;
        }
    }

    // Until the axes, taken in this order, have so many words.
    static void Lengthen(BoxTiling& box, const std::vector<uint32_t>& order, uint64_t words)
    {
        for (size_t at = 0; at < order.size() && words > 1; ++at) {
            const uint32_t axis = order[at];
            box.extents[axis] = static_cast<uint32_t>(Max(box.extents[axis], Min(box.sizes[axis], words)));
            words /= box.sizes[axis];
        }
    }

    // Lengthens the target's runs as far as the lanes allow, and evens out the tiles. False if it has too many already.
    bool Fill(BoxTiling& box, uint64_t lanes) const
    {
        uint64_t words = 1;
        for (uint32_t axis = 0; axis < box.rank; ++axis) {
            words *= box.extents[axis];
        }
        for (uint32_t axis = 0; axis < box.rank && words <= lanes; ++axis) {
            const uint64_t others = words / box.extents[axis];
            const uint64_t size = box.sizes[axis];
            uint64_t most = Min(lanes / others, size);
            // A round extent starts its tiles on lines of GM, or at least pads no rows in UB.
            uint64_t unit = GM_LINE_BYTES / planner_.WordBytes();
            while (unit > 1 && (most == size || unit > most)) {
                unit /= 2;
            }
            most -= most % unit;
            box.extents[axis] = static_cast<uint32_t>(CeilTo(CeilDiv(size, CeilDiv(size, most)), unit));
            words = others * box.extents[axis];
        }
        return words <= lanes;
    }

    // Those that one row of a copy can span, if it may take in gaps of some words.
    static uint32_t RunAxes(const BoxTiling& box, const SideTiling& side, const std::vector<uint32_t>& order,
                            uint64_t gap)
    {
        uint32_t axes = 0;
        uint64_t words = 1;
        for (const uint32_t axis : order) {
            const uint64_t stride = std::llabs(side.strides[axis]);
            if (side.memberSteps[axis] != 0 || stride > words + gap) {
                break;
            }
            axes |= 1U << axis;
            words += (box.extents[axis] - 1) * stride;
        }
        return axes;
    }

    // In UB the rows of a copy follow one another, and then come the other axes. Gather can undo a flip.
    Traffic LayOut(const BoxTiling& box, SideTiling& side, bool mayFlip) const
    {
        uint64_t run = 1;
        uint64_t rows = 1;
        side.rowAxis = box.rank;
        for (uint32_t axis = 0; axis < box.rank; ++axis) {
            if ((side.runAxes >> axis & 1) != 0) {
                side.ubStrides[axis] = static_cast<uint32_t>(std::llabs(side.strides[axis]));
                run += (box.extents[axis] - uint64_t{1}) * side.ubStrides[axis];
            } else if (side.memberSteps[axis] == 0 && (mayFlip || side.strides[axis] > 0) && box.extents[axis] > rows) {
                side.rowAxis = axis;
                rows = box.extents[axis];
            }
        }
        const uint64_t pitch = CeilTo(run, planner_.Granule());
        uint64_t copies = 1;
        for (uint32_t axis = 0; axis < box.rank; ++axis) {
            const bool isLoop = (side.runAxes >> axis & 1) == 0 && axis != side.rowAxis;
            side.flippedAxes |= static_cast<uint32_t>(!isLoop && side.strides[axis] < 0) << axis;
            if (isLoop || axis == side.rowAxis) {
                side.ubStrides[axis] = static_cast<uint32_t>(isLoop ? pitch * rows * copies : pitch);
                copies *= isLoop ? box.extents[axis] : 1;
            }
        }
        const uint64_t runBytes = run * planner_.WordBytes();
        const bool rowsTouch =
            side.rowAxis < box.rank && std::llabs(side.strides[side.rowAxis]) == static_cast<int64_t>(run);
        const uint64_t pieceBytes = rowsTouch ? rows * runBytes : runBytes;
        const uint64_t alignment =
            Alignment(box, side, side.runAxes | static_cast<uint32_t>(rowsTouch) << side.rowAxis);
        // A piece that does not start on a line of GM may straddle one more. Short ones leave more to L2.
        const uint64_t waste =
            pieceBytes < GM_LINE_BYTES ? pieceBytes / 8 : (pieceBytes - 1) % GM_LINE_BYTES / alignment * alignment;
        const bool readsOnce = pieceBytes >= 4 * GM_LINE_BYTES || (alignment | pieceBytes) % GM_SECTOR_BYTES == 0;
        const uint64_t memoryBytes = copies * (rowsTouch ? 1 : rows) * (pieceBytes + waste);
        return Traffic{run, pitch * rows * copies, copies * StagingPlanner::CopyCycles(rows, runBytes), memoryBytes,
                       readsOnce};
    }

    // In bytes and up to a line, of every piece of GM that spans these axes of a tile.
    uint64_t Alignment(const BoxTiling& box, const SideTiling& side, uint32_t spanned) const
    {
        uint64_t starts = side.offset;
        for (uint32_t axis = 0; axis < box.rank; ++axis) {
            const uint64_t step = (spanned >> axis & 1) == 0 ? 1 : box.extents[axis] % box.sizes[axis];
            starts |= step * side.strides[axis];
        }
        starts = starts * planner_.WordBytes() | GM_LINE_BYTES;
        return starts & (~starts + 1);
    }

    uint64_t LeadWords(const BoxTiling& box) const
    {
        uint64_t words = 0;
        for (uint32_t axis = 0; axis < box.rank; ++axis) {
            const uint64_t shortfall = CeilTo(box.sizes[axis], box.extents[axis]) - box.sizes[axis];
            words += (box.source.flippedAxes >> axis & 1) * shortfall * box.source.ubStrides[axis];
        }
        return CeilTo(words, planner_.Granule());
    }

    void Price(Candidate& tried, const Traffic& in, const Traffic& out) const
    {
        constexpr uint64_t TABLE_CALLS = 32;
        constexpr uint64_t TABLE_CYCLES_PER_REPEAT = 12;
        const uint64_t vector = planner_.VectorCycles(out.ubWords, tried.staging.gathers);
        const uint64_t serial = in.cycles + vector + out.cycles + LATENCY_CYCLES;
        const uint64_t perTile = Max(Max(Max(in.cycles, out.cycles), vector), serial / job_.launch.choices.Buffers());
        const uint64_t table =
            TABLE_CALLS * CALL_CYCLES + tried.box.runLanes / REPEAT_ELEMENTS * TABLE_CYCLES_PER_REPEAT;
        // Stores end in L2, but for what they waste.
        const uint64_t tileWords = CeilDiv(totalWords_, tried.tiles);
        const uint64_t fullWords = Max(out.ubWords / tried.box.runLanes * out.runWords, 1);
        const uint64_t tileBytes =
            (in.memoryBytes + out.memoryBytes) * tileWords / fullWords - tileWords * planner_.WordBytes();
        const uint64_t memory = MemoryCycles(tried.tiles * tileBytes, job_.launch.machine);
        const uint64_t most = job_.launch.CoresFor(tried.tiles * perTile, tried.tiles * tileBytes);
        const uint64_t rounds = CeilDiv(tried.tiles, most);
        tried.cores = job_.launch.choices.maxCores == AUTO ? CeilDiv(tried.tiles, rounds) : most;
        const uint64_t streaming = Max((rounds - 1) * perTile + in.cycles, memory);
        tried.cycles =
            tried.cores * CORE_START_CYCLES + table * tried.staging.gathers + streaming + vector + out.cycles;
        tried.staging.bypassesL2 = job_.launch.BypassesL2(2 * totalWords_ * planner_.WordBytes(), in.readsOnce);
    }

    MoveJob job_;
    std::vector<StridedAxis> axes_;
    StagingPlanner planner_;
    BoxTiling whole_ = BoxTiling();
    uint64_t totalWords_ = 1;
    std::vector<uint32_t> sourceOrder_; // the axes, from the least stride
    std::vector<uint32_t> targetOrder_;
    Candidate best_{BoxTiling(), StagingTiling(), 0, 0, UINT64_MAX};
};

} // namespace
} // namespace opgen

#endif // OPGEN_BOX_TILER_H
