// The instructions that move elements between lanes. Each element takes its shadow with it.
#include <algorithm>
#include <cstring>

#include "lanes.h"
#include "shadows.h"
#include "trace.h"
#include "vectorise.h"

namespace opgen::device {

namespace {

constexpr int64_t kTileSide = 16;
constexpr int64_t kBlocksPerRepeat = kRepeatBytes / kBlockBytes;

uint8_t* Picked(const uint8_t* elements, const int32_t* indices, int64_t size, int64_t count)
{
    uint8_t* picked = Scratch(size * count);
    WithWord(size, [&](auto word) {
        using Word = decltype(word);
        ForLanes(reinterpret_cast<Word*>(picked), count,
                 [=](int64_t i) { return reinterpret_cast<const Word*>(elements)[indices[i]]; });
    });
    return picked;
}

// dst[i] = src[indices[i]]
void Permute(const Operand& dst, const Operand& src, const int32_t* indices)
{
    const int64_t size = SizeOf(dst.type);
    const int64_t count = dst.footprint.Bytes() / size;
    if (src.MayBeUndefined()) {
        Propagate(dst, Picked(src.Shadow(), indices, size, count), {&src});
    } else {
        dst.Define();
    }
    dst.Commit(Picked(src.Read(), indices, size, count));
}

// Patterns 1 and 2 keep every second element, 3 to 6 every fourth, and 7 all.
bool PatternKeeps(uint8_t pattern, int64_t lane)
{
    return pattern == 7 || (pattern <= 2 ? lane % 2 == pattern - 1 : lane % 4 == pattern - 3);
}

// One of the 16 rows of TransDataTo5HD: a block, or half of one, in each repeat.
Operand PlaceRow(const char* role, const Local& tensor, int64_t stride, int64_t repeats, int64_t offset, int64_t bytes)
{
    // With a single repeat the stride is documented to act as an offset.
    const int64_t start = tensor.address + offset + (repeats == 1 ? stride * kBlockBytes : 0);
    return Operand(role, tensor, Footprint(start, bytes, repeats, stride * kBlockBytes));
}

struct Offsets {
    const uint32_t* bytes;
    uint32_t least;
    uint32_t most;
};

// Those of Gather or Scatter, for elements of this type.
Offsets ReadOffsets(const Operand& table, int64_t base, Type type, int64_t count)
{
    const int64_t size = SizeOf(type);
    Access(kVectorPipe, nullptr, {&table});
    table.RequireDefined("takes an offset from");
    Offsets offsets{reinterpret_cast<const uint32_t*>(table.Read()), UINT32_MAX, 0};
    auto lowBits = static_cast<uint32_t>(base);
    for (int64_t i = 0; i < count; ++i) {
        offsets.least = std::min(offsets.least, offsets.bytes[i]);
        offsets.most = std::max(offsets.most, offsets.bytes[i]);
        lowBits |= offsets.bytes[i];
    }
    if (lowBits % size != 0) {
        Fail("misaligned", "an offset is not a multiple of the size of %s; offsets count bytes", NameOf(type));
    }
    if (chip.registerBased && size <= 2) {
        RequireRange("an offset", base + offsets.most, 0, (size << 16) - 1);
    }
    return offsets;
}

} // namespace

// It counts as writing all bytes from its least offset to its greatest.
void ScatterLanes(const Local& dst, const Local& src, const Local& offsets, int64_t base, int64_t count, Site site)
{
    Enter("Scatter", site);
    RequireInstruction(Op::kScatter, dst.type);
    RequireRange("the number of elements", count, 1, kMaxUbBytes);
    const int64_t size = SizeOf(dst.type);
    TraceVector(CeilDivide(count * size, kRepeatBytes), count, {count}, dst, &src, &offsets);
    if (session.options.timingOnly) {
        return;
    }
    const Operand source("src", src, count * size);
    const Operand table("the offsets", offsets, count * SizeOf(offsets.type));
    const Offsets read = ReadOffsets(table, base, dst.type, count);
    const Operand target("dst", dst,
                         Footprint(dst.address + base + read.least, int64_t{read.most} - read.least + size));
    RequireDisjoint(target, source);
    RequireDisjoint(target, table);
    Access(kVectorPipe, &target, {&source});
    const uint8_t* sourceShadow = source.Shadow();
    uint8_t* shadow = target.Shadow();
    std::vector<bool> isTaken(target.footprint.Bytes() / size);
    for (int64_t i = 0; i < count; ++i) {
        const int64_t at = read.bytes[i] - read.least;
        if (isTaken[at / size]) {
            Fail("overlap", "two elements have the offset %u, and which of them stays is undefined", read.bytes[i]);
        }
        isTaken[at / size] = true;
        std::memcpy(target.Target() + at, source.Read() + i * size, size);
        std::memcpy(shadow + at, sourceShadow + i * size, size);
    }
    Propagate(target, shadow, {&source, &target});
}

void GatherLanes(const Local& dst, const Local& src, const Local& offsets, int64_t base, const Lanes& lanes, Site site)
{
    Enter("Gather", site);
    RequireInstruction(Op::kGather, dst.type);
    const int64_t size = SizeOf(dst.type);
    const LaneShape shape(lanes, size);
    const int64_t count = shape.Count();
    // Unlike the other count forms, this one is built on the repeat form.
    if (!chip.registerBased && count / shape.LanesPerRepeat() > UINT8_MAX) {
        Fail("truncated-count", "%" PRId64 " elements are over 255 repeats, and the number of repeats wraps", count);
    }
    TraceVector(shape.Repeats(), count, lanes, dst, &src, &offsets);
    if (session.options.timingOnly) {
        return;
    }
    const Operand target = shape.PlaceDst(dst, lanes.dst);
    const Operand table =
        shape.Place("the offsets", offsets, {1, shape.LanesPerRepeat() * SizeOf(offsets.type) / kBlockBytes});
    const Offsets read = ReadOffsets(table, base, dst.type, count);
    const Operand source("src", src,
                         Footprint(src.address + base + read.least, int64_t{read.most} - read.least + size));
    RequireDisjoint(target, source);
    RequireDisjoint(target, table);
    Access(kVectorPipe, &target, {&source});
    int32_t* indices = Scratch<int32_t>(count);
    const int shift = __builtin_ctzll(size);
    ForLanes(indices, count, [=](int64_t i) { return (read.bytes[i] - read.least) >> shift; });
    Permute(target, source, indices);
}

uint64_t CompactLanes(const Local& dst, const Local& src, const Local* bitmap, uint8_t pattern,
                      const GatherMaskShape& shape, Site site)
{
    Core& core = Enter("GatherMask", site);
    RequireInstruction(Op::kGatherMask, dst.type);
    // The 310P, the one chip without DataCopyPad, lacks pattern 7 and counts over all repeats.
    if (bitmap == nullptr) {
        RequireRange("the pattern", pattern, 1, chip.hasCopyPad ? 7 : 6);
    }
    RequireRange("repeatTimes", shape.repeats, 1, shape.counted && !chip.hasCopyPad ? 1 : UINT16_MAX);
    const int64_t size = SizeOf(dst.type);
    const int64_t lanes = shape.counted ? shape.count : kRepeatBytes / size;
    RequireRange("the number of elements", lanes * shape.repeats, 1, kMaxUbBytes);
    core.mask.counting = false;
    TraceVector(shape.repeats * CeilDivide(lanes * size, kRepeatBytes), shape.repeats * lanes,
                {0, nullptr, true, {1, 8}, shape.src}, dst, &src, bitmap);

    Footprint read;
    for (int64_t repeat = 0; repeat < shape.repeats; ++repeat) {
        for (int64_t block = 0; block * kBlockBytes < lanes * size; ++block) {
            read.Append(src.address + (repeat * shape.src.repeat + block * shape.src.block) * kBlockBytes,
                        std::min(kBlockBytes, lanes * size - block * kBlockBytes));
        }
    }
    const Operand source("src0", src, std::move(read));
    const int64_t patternBytes = CeilDivide(lanes, 8);
    std::optional<Operand> bits;
    const uint8_t* keeps = nullptr;
    const uint8_t* unknown = nullptr;
    if (bitmap != nullptr && !session.options.timingOnly) {
        bits.emplace("the pattern", *bitmap,
                     Footprint(bitmap->address, patternBytes, shape.repeats, shape.patternStride * kBlockBytes));
        Access(kVectorPipe, nullptr, {&*bits});
        keeps = UnpackBits(bits->Read(), bits->footprint.Bytes());
        unknown = UnpackBits(bits->Shadow(), bits->footprint.Bytes());
    }
    // A plan has no data. A generated kernel may take addresses from what it keeps, so it keeps nothing.
    if (bitmap != nullptr && session.options.timingOnly && core.isGenerated) {
        return 0;
    }
    int32_t* indices = Scratch<int32_t>(lanes * shape.repeats);
    int64_t kept = 0;
    for (int64_t repeat = 0; repeat < shape.repeats; ++repeat) {
        for (int64_t lane = 0; lane < lanes; ++lane) {
            const int64_t bit = repeat * patternBytes * 8 + lane;
            if (bits && unknown[bit] != 0) {
                bits->RequireDefined("chooses by");
            }
            if (bitmap == nullptr ? PatternKeeps(pattern, lane) : !bits || keeps[bit] != 0) {
                indices[kept++] = static_cast<int32_t>(repeat * lanes + lane);
            }
        }
    }
    if (kept > 0 && !session.options.timingOnly) {
        const Operand target("dst", dst, kept * size);
        if (dst.address != src.address) {
            RequireDisjoint(target, source);
        }
        if (bits) {
            RequireDisjoint(target, *bits);
        }
        Access(kVectorPipe, &target, {&source});
        Permute(target, source, indices);
    }
    return static_cast<uint64_t>(kept);
}

void BroadcastBlocks(const Local& dst, const Local& src, int64_t repeats, Strides strides, Site site)
{
    const Core& core = Enter("Brcb", site);
    RequireInstruction(Op::kBrcb, dst.type);
    RequireRange("the number of repeats", repeats, 1, kMaxRepeats);
    RequireRange("the block stride of dst", strides.block, 1, UINT16_MAX);
    // The 310P, the one chip without DataCopyPad, builds it from other instructions.
    if (!chip.hasCopyPad && core.ubUsed > chip.ubSafe) {
        Fail("ub-overflow", "it overwrites UB from byte %" PRId64 ", but the buffers reach %" PRId64, chip.ubSafe,
             core.ubUsed);
    }
    const int64_t size = SizeOf(dst.type);
    const int64_t count = repeats * kRepeatBytes / size;
    TraceVector(repeats, count, {0, nullptr, true, strides}, dst, &src);
    if (session.options.timingOnly) {
        return;
    }
    Footprint written;
    for (int64_t repeat = 0; repeat < repeats; ++repeat) {
        for (int64_t block = 0; block < kBlocksPerRepeat; ++block) {
            written.Append(dst.address + (repeat * strides.repeat + block * strides.block) * kBlockBytes, kBlockBytes);
        }
    }
    const Operand target("dst", dst, std::move(written));
    const Operand source("src", src, repeats * kBlocksPerRepeat * size);
    RequireDisjoint(target, source);
    Access(kVectorPipe, &target, {&source});
    int32_t* indices = Scratch<int32_t>(count);
    ForLanes(indices, count, [=](int64_t i) { return i * size / kBlockBytes; });
    Permute(target, source, indices);
}

void TransposeTile(const Local& dst, const Local& src, Site site)
{
    Enter("Transpose", site);
    RequireInstruction(Op::kTranspose, dst.type);
    constexpr int64_t kElements = kTileSide * kTileSide;
    TraceVector(kElements * SizeOf(dst.type) / kRepeatBytes, kElements, {0}, dst, &src);
    if (session.options.timingOnly) {
        return;
    }
    const Operand target("dst", dst, kElements * SizeOf(dst.type));
    const Operand source("src", src, kElements * SizeOf(dst.type));
    if (dst.address != src.address) {
        RequireDisjoint(target, source);
    }
    Access(kVectorPipe, &target, {&source});
    int32_t indices[kElements];
    ForLanes(indices, kElements, [](int64_t i) { return i % kTileSide * kTileSide + i / kTileSide; });
    Permute(target, source, indices);
}

void TransposeBlocks(const Local* dst, const Local* src, const TransposeShape& shape, Site site)
{
    Enter("TransDataTo5HD", site);
    RequireInstruction(Op::kTransDataTo5HD, dst->type);
    RequireRange("repeatTimes", shape.repeats, 1, kMaxRepeats);
    const int64_t size = SizeOf(dst->type);
    const int64_t rowBytes = size == 1 ? kBlockBytes / 2 : kBlockBytes;
    const int64_t rowLanes = rowBytes / size;
    const int64_t count = shape.repeats * kTileSide * rowLanes;
    TraceVector(shape.repeats, count,
                {0,
                 nullptr,
                 true,
                 {(dst[1].address - dst->address) / kBlockBytes, shape.dstStride},
                 {(src[1].address - src->address) / kBlockBytes, shape.srcStride}},
                *dst, src);
    if (session.options.timingOnly) {
        return;
    }
    // The rows may lie in different buffers, so each is checked alone and then they are joined.
    std::vector<Operand> targets;
    std::vector<Operand> sources;
    for (int64_t row = 0; row < kTileSide; ++row) {
        targets.push_back(PlaceRow("dst", dst[row], shape.dstStride, shape.repeats,
                                   size == 1 && shape.dstHighHalf ? rowBytes : 0, rowBytes));
        sources.push_back(PlaceRow("src", src[row], shape.srcStride, shape.repeats,
                                   size == 1 && shape.srcHighHalf ? rowBytes : 0, rowBytes));
    }
    const auto join = [](const std::vector<Operand>& rows) {
        Operand all = rows.front();
        for (size_t row = 1; row < rows.size(); ++row) {
            for (const Span& span : rows[row].footprint) {
                all.footprint.Append(span.begin, span.Size());
            }
        }
        return all;
    };
    const Operand target = join(targets);
    const Operand source = join(sources);
    if (!(target.footprint == source.footprint)) {
        RequireDisjoint(target, source);
    }
    AccessAll(kVectorPipe, targets, sources);
    // A repeat writes the columns of its 16 source rows one after another, across its 16 rows of dst.
    int32_t* indices = Scratch<int32_t>(count);
    int32_t* next = indices;
    for (int64_t row = 0; row < kTileSide; ++row) {
        for (int64_t repeat = 0; repeat < shape.repeats; ++repeat) {
            for (int64_t position = row * rowLanes; position < (row + 1) * rowLanes; ++position) {
                *next++ = static_cast<int32_t>((position % kTileSide * shape.repeats + repeat) * rowLanes +
                                               position / kTileSide);
            }
        }
    }
    Permute(target, source, indices);
}

Local TensorAt(uint64_t address, Type type, const char* call, Site site)
{
    const Core& core = Enter(call, site);
    const auto start = static_cast<int64_t>(address);
    for (size_t index = core.retiredBuffers; index < core.buffers.size(); ++index) {
        const Buffer& buffer = core.buffers[index];
        if (buffer.span.Meets({start, start + 1})) {
            return {start, buffer.span.end, static_cast<uint32_t>(index + 1), buffer.generation, type};
        }
    }
    Fail("ub-out-of-bounds", "the address %" PRIu64 " is in no buffer", address);
}

} // namespace opgen::device
