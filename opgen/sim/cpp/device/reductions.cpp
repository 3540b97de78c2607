// Reductions. Sums are pairwise trees in the element type, as on the hardware.
#include "reductions.h"

#include <algorithm>
#include <cmath>
#include <cstring>

#include "arithmetic.h"
#include "events.h"
#include "lanes.h"
#include "opgen_kernel/half_bits.h"
#include "shadows.h"
#include "trace.h"

namespace opgen::device {

namespace {

enum class Reduction { kSum, kMax, kMin };

Reduction ReductionOf(Op op)
{
    if (op == Op::kWholeReduceSum || op == Op::kBlockReduceSum || op == Op::kReduceSum) {
        return Reduction::kSum;
    }
    return op == Op::kWholeReduceMax || op == Op::kBlockReduceMax || op == Op::kReduceMax ? Reduction::kMax
                                                                                          : Reduction::kMin;
}

// The result of each group of consecutive lanes, in scratch memory.
struct Reduced {
    uint8_t* values;
    uint32_t* indices;  // of the first extreme, within its group
    uint8_t* undefined; // 0 or 1
    uint8_t* active;    // whether the group has an active lane
};

// Sums each group in place, pair by pair, and leaves the totals at the front. `lanes` is a power of two.
template <typename T>
void SumGroups(Type type, T* values, int64_t groups, int64_t lanes)
{
    for (; lanes > 1; lanes /= 2) {
        const int64_t pairs = groups * lanes / 2;
        for (int64_t pair = 0; pair < pairs; ++pair) {
            values[pair] = values[2 * pair] + values[2 * pair + 1];
        }
        if constexpr (std::is_same_v<T, float>) {
            if (type != Type::kFloat32 || chip.saturates) {
                uint8_t* rounded = Scratch(pairs * SizeOf(type));
                Narrow(type, rounded, values, pairs);
                Widen(type, rounded, values, pairs);
            }
        }
    }
}

// Leaves each group's extreme at the front. NaN wins, and so does the first of equals.
template <typename T>
void FindExtremes(Reduction reduction, T* values, uint32_t* indices, const uint8_t* isActive, int64_t groups,
                  int64_t lanes)
{
    for (int64_t group = 0; group < groups; ++group) {
        const T* candidates = values + group * lanes;
        const uint8_t* active = isActive + group * lanes;
        int64_t best = std::find(active, active + lanes - 1, 1) - active;
        T extreme = candidates[best];
        for (int64_t lane = best + 1; lane < lanes && extreme == extreme; ++lane) {
            if (active[lane] != 0 &&
                !(reduction == Reduction::kMax ? candidates[lane] <= extreme : candidates[lane] >= extreme)) {
                best = lane;
                extreme = candidates[lane];
            }
        }
        values[group] = extreme;
        indices[group] = static_cast<uint32_t>(best);
    }
}

// Lays the packed lanes out by their numbers, with `filler` in the inactive ones.
template <typename T>
T* Unpacked(const T* packed, T filler, const LaneShape& shape, int64_t total)
{
    T* all = Scratch<T>(total);
    std::fill_n(all, total, filler);
    shape.ForEachRun([&](int64_t repeat, int64_t first, int64_t count) {
        std::copy_n(packed, count, all + repeat * shape.LanesPerRepeat() + first);
        packed += count;
    });
    return all;
}

Reduced ReduceGroups(Reduction reduction, const Operand& source, const LaneShape& shape, int64_t groups, int64_t lanes)
{
    const Type type = source.type;
    const int64_t count = shape.Count();
    const int64_t total = std::max(groups * lanes, shape.Repeats() * shape.LanesPerRepeat());
    const Reduced reduced{Scratch(groups * SizeOf(type)), Scratch<uint32_t>(groups), Scratch(groups), Scratch(groups)};
    uint8_t* ones = Scratch(count);
    std::memset(ones, 1, count);
    const uint8_t* active = Unpacked<uint8_t>(ones, 0, shape, total);
    const uint8_t* undefined =
        source.MayBeUndefined() ? Unpacked<uint8_t>(UndefinedLanes({&source}, count), 0, shape, total) : nullptr;
    for (int64_t group = 0; group < groups; ++group) {
        reduced.active[group] = std::memchr(active + group * lanes, 1, lanes) != nullptr;
        reduced.undefined[group] = undefined != nullptr && std::memchr(undefined + group * lanes, 1, lanes) != nullptr;
    }
    if (IsFloat(type)) {
        const float identity = reduction == Reduction::kSum   ? 0.0f
                               : reduction == Reduction::kMax ? -INFINITY
                                                              : INFINITY;
        float* values = Unpacked(Widen(type, source.Read(), Scratch<float>(count), count), identity, shape, total);
        reduction == Reduction::kSum ? SumGroups(type, values, groups, lanes)
                                     : FindExtremes(reduction, values, reduced.indices, active, groups, lanes);
        Narrow(type, reduced.values, values, groups);
        return reduced;
    }
    // As unsigned 64-bit values, sums wrap; flipping the top bit of signed ones keeps their order.
    uint64_t* packed = Scratch<uint64_t>(count);
    uint64_t flip = 0;
    WithInteger(type, [&](auto zero) {
        flip = reduction != Reduction::kSum && std::is_signed_v<decltype(zero)> ? uint64_t{1} << 63 : 0;
        std::copy_n(reinterpret_cast<const decltype(zero)*>(source.Read()), count, packed);
    });
    for (int64_t lane = 0; lane < count; ++lane) {
        packed[lane] ^= flip;
    }
    uint64_t* values = Unpacked<uint64_t>(packed, 0, shape, total);
    reduction == Reduction::kSum ? SumGroups(type, values, groups, lanes)
                                 : FindExtremes(reduction, values, reduced.indices, active, groups, lanes);
    for (int64_t group = 0; group < groups; ++group) {
        values[group] ^= flip;
        std::memcpy(reduced.values + group * SizeOf(type), values + group, SizeOf(type));
    }
    return reduced;
}

// The bytes of one result: its value, its index in as many bytes, both, or an index of 32 bits.
int64_t ResultBytes(ReduceOrder order, int64_t size)
{
    if (order == ReduceOrder::ORDER_ONLY_INDEX) {
        return sizeof(uint32_t);
    }
    return order == ReduceOrder::ORDER_ONLY_VALUE ? size : 2 * size;
}

// Writes the results of the chosen groups.
void WriteResults(const Operand& dst, const Operand& source, const Reduced& reduced, int64_t groups, ReduceOrder order,
                  bool skipsInactive)
{
    const int64_t size = SizeOf(dst.type);
    const int64_t bytes = ResultBytes(order, size);
    uint8_t* results = Scratch(groups * bytes);
    uint8_t* shadow = Scratch(groups * bytes);
    int64_t offset = 0;
    for (int64_t group = 0; group < groups; ++group) {
        if (skipsInactive && reduced.active[group] == 0) {
            continue;
        }
        if (order != ReduceOrder::ORDER_ONLY_INDEX) {
            std::memcpy(results + offset + (order == ReduceOrder::ORDER_INDEX_VALUE ? size : 0),
                        reduced.values + group * size, size);
        }
        if (order != ReduceOrder::ORDER_ONLY_VALUE) {
            const uint64_t index = reduced.indices[group];
            std::memcpy(results + offset + (order == ReduceOrder::ORDER_VALUE_INDEX ? size : 0), &index,
                        order == ReduceOrder::ORDER_ONLY_INDEX ? bytes : size);
        }
        std::memset(shadow + offset, reduced.undefined[group] != 0 ? 0xFF : 0, bytes);
        offset += bytes;
    }
    Propagate(dst, shadow, {&source});
    dst.Commit(results);
}

void RequireDisjointOrSameStart(const Operand& dst, const Local& dstTensor, const Operand& src, const Local& srcTensor)
{
    if (dstTensor.address != srcTensor.address) {
        RequireDisjoint(dst, src);
    }
}

LaneShape StartReduction(Op op, const Local& dst, const Local& src, const Lanes& lanes, Site site)
{
    Enter(NameOf(op), site);
    RequireInstruction(op, src.type);
    if (ReductionOf(op) == Reduction::kSum && !IsFloat(src.type) && SizeOf(src.type) == 2) {
        Fail("unsupported", "the simulator does not model the 32-bit sums of 16-bit integers");
    }
    const bool ofWholeTensor = op == Op::kReduceSum || op == Op::kReduceMax || op == Op::kReduceMin;
    const LaneShape shape(lanes, SizeOf(src.type), !ofWholeTensor);
    TraceVector(shape.Repeats(), shape.Count(), lanes, dst, &src);
    return shape;
}

// The sums of the repeats are added one after another where the scalar pipe collects them, and otherwise as a tree.
Reduced SumAll(const Operand& source, const LaneShape& shape, bool inSequence)
{
    int64_t treeLanes = shape.LanesPerRepeat();
    while (!inSequence && treeLanes < shape.Repeats() * shape.LanesPerRepeat()) {
        treeLanes *= 2;
    }
    const int64_t groups = inSequence ? shape.Repeats() : 1;
    const Reduced reduced = ReduceGroups(Reduction::kSum, source, shape, groups, treeLanes);
    for (int64_t group = 1; group < groups; ++group) {
        Compute(Op::kAdd, source.type, reduced.values, {reduced.values}, {reduced.values + group * SizeOf(source.type)},
                1);
        reduced.undefined[0] |= reduced.undefined[group];
    }
    return reduced;
}

// The elements of the work tensor that the vendor's documents ask for.
int64_t WorkElements(Reduction reduction, const LaneShape& shape, bool withIndex, int64_t size)
{
    const int64_t perBlock = kBlockBytes / size;
    int64_t results = shape.Repeats() * (reduction == Reduction::kSum ? 1 : 2);
    int64_t elements = CeilDivide(results, perBlock) * perBlock;
    while (withIndex && results > 2) {
        results = 2 * CeilDivide(results, shape.LanesPerRepeat());
        elements += CeilDivide(results, perBlock) * perBlock;
    }
    return elements;
}

} // namespace

void ReduceRepeats(Op op, const Local& dst, const Local& src, const Lanes& lanes, ReduceOrder order, Site site)
{
    const LaneShape shape = StartReduction(op, dst, src, lanes, site);
    // The 310P, the one chip without DataCopyPad, always writes pairs.
    if (ReductionOf(op) != Reduction::kSum && order >= ReduceOrder::ORDER_ONLY_VALUE && !chip.hasCopyPad) {
        Fail("unsupported", "%s gives only a value together with its index", chip.name.c_str());
    }
    if (session.options.timingOnly || shape.Repeats() == 0) {
        return;
    }
    const int64_t bytes = ResultBytes(order, SizeOf(dst.type));
    const Operand target("dst", dst, Footprint(dst.address, bytes, shape.Repeats(), lanes.dst.repeat * bytes), bytes);
    const Operand source = shape.Place("src", src, lanes.src0);
    RequireDisjointOrSameStart(target, dst, source, src);
    Access(kVectorPipe, &target, {&source});
    WriteResults(target, source, ReduceGroups(ReductionOf(op), source, shape, shape.Repeats(), shape.LanesPerRepeat()),
                 shape.Repeats(), order, false);
}

void ReduceBlocks(Op op, const Local& dst, const Local& src, const Lanes& lanes, Site site)
{
    const LaneShape shape = StartReduction(op, dst, src, lanes, site);
    if (session.options.timingOnly || shape.Repeats() == 0) {
        return;
    }
    constexpr int64_t kResults = kRepeatBytes / kBlockBytes;
    const int64_t size = SizeOf(dst.type);
    const int64_t groups = shape.Repeats() * kResults;
    const Operand source = shape.Place("src", src, lanes.src0);
    const Reduced reduced = ReduceGroups(ReductionOf(op), source, shape, groups, kBlockBytes / size);
    // A wholly masked block leaves its result alone, except on the 950, which writes the identity.
    const bool skipsInactive = !chip.registerBased;
    Footprint written;
    for (int64_t group = 0; group < groups; ++group) {
        if (!skipsInactive || reduced.active[group] != 0) {
            written.Append(dst.address + (group / kResults * lanes.dst.repeat * kResults + group % kResults) * size,
                           size);
        }
    }
    const Operand target("dst", dst, std::move(written), kResults * size);
    RequireDisjointOrSameStart(target, dst, source, src);
    Access(kVectorPipe, &target, {&source});
    WriteResults(target, source, reduced, groups, ReduceOrder::ORDER_ONLY_VALUE, skipsInactive);
}

void ReduceAll(Op op, const Local& dst, const Local& src, const Local& work, const Lanes& lanes, bool withIndex,
               Site site)
{
    const LaneShape shape = StartReduction(op, dst, src, lanes, site);
    const Reduction reduction = ReductionOf(op);
    const int64_t size = SizeOf(dst.type);
    const int64_t total = shape.Repeats() * shape.LanesPerRepeat();
    const bool inSequence = chip.reducesOnScalarPipe && reduction == Reduction::kSum && lanes.mask == nullptr;
    const bool endsOnScalarPipe = inSequence || (chip.reducesOnScalarPipe && reduction != Reduction::kSum);
    const bool usesWork = reduction == Reduction::kSum ? !inSequence : !chip.registerBased;
    if (withIndex && size == 2) {
        RequireRange("the last index", shape.Count() - 1, 0, UINT16_MAX);
    }
    const ReduceOrder order = withIndex ? ReduceOrder::ORDER_VALUE_INDEX : ReduceOrder::ORDER_ONLY_VALUE;
    const Operand target("dst", dst, ResultBytes(order, size), ResultBytes(order, size));
    const Operand source = shape.Place("src", src, lanes.src0);
    const Operand scratch("the work tensor", work,
                          usesWork ? WorkElements(reduction, shape, withIndex, size) * size : 0);
    RequireDisjointOrSameStart(target, dst, source, src);
    RequireDisjointOrSameStart(scratch, work, source, src);
    const bool checks = !session.options.timingOnly;
    if (checks) {
        std::vector<Operand> written;
        if (usesWork) {
            written.push_back(scratch);
        }
        if (!endsOnScalarPipe) {
            written.push_back(target);
        }
        AccessAll(kVectorPipe, written, {source});
        const Reduced reduced = reduction == Reduction::kSum ? SumAll(source, shape, inSequence)
                                                             : ReduceGroups(reduction, source, shape, 1, total);
        running->ub->definedness.Undefine(scratch.footprint.Hull());
        WriteResults(target, source, reduced, 1, order, false);
        if (reduction == Reduction::kSum && lanes.mask == nullptr) {
            uint64_t bits = 0;
            std::memcpy(&bits, reduced.values, size);
            running->accumulator = reduced.undefined[0] != 0 ? std::nullopt : std::optional(bits);
        }
    }
    if (endsOnScalarPipe) {
        OrderPipes(kVectorPipe, kScalarPipe);
        if (checks) {
            Access(kScalarPipe, &target);
        }
        OrderPipes(kScalarPipe, kVectorPipe);
        OrderPipes(kScalarPipe, kStorePipe);
    }
}

uint64_t ReadAccumulator(Site site)
{
    const Core& core = Enter("GetAccVal", site);
    if (!core.accumulator && !session.options.timingOnly) {
        Fail("undefined-data", "no ReduceSum with a count has left a defined sum for it");
    }
    return core.accumulator.value_or(0);
}

void SumInto(const Operand& dst, const Operand& source)
{
    const LaneShape shape({source.footprint.Bytes() / SizeOf(source.type)}, SizeOf(source.type));
    WriteResults(dst, source, SumAll(source, shape, false), 1, ReduceOrder::ORDER_ONLY_VALUE, false);
}

} // namespace opgen::device
