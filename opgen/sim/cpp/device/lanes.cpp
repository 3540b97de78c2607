#include "lanes.h"

#include <algorithm>

namespace opgen::device {

namespace {

constexpr int64_t kMaskBits = 128;

uint64_t LowBits(int64_t count)
{
    return count >= 64 ? UINT64_MAX : (uint64_t{1} << std::max<int64_t>(count, 0)) - 1;
}

void SetLeadingLanes(int64_t count, int64_t lanesPerRepeat)
{
    RequireRange("the mask", count, 1, lanesPerRepeat);
    SetMask(LowBits(count - 64), LowBits(count));
}

void ApplyMaskArgument(const Mask& mask, int64_t lanesPerRepeat)
{
    if (running->mask.counting) {
        SetMask(0, mask.low);
    } else if (!mask.perBit) {
        SetLeadingLanes(static_cast<int64_t>(mask.low), lanesPerRepeat);
    } else if ((mask.low & ~LowBits(lanesPerRepeat)) != 0) {
        Fail("bad-argument", "the mask has bits beyond the %" PRId64 " lanes of a repeat", lanesPerRepeat);
    } else {
        SetMask(lanesPerRepeat > 64 ? *mask.high : 0, mask.low);
    }
}

} // namespace

void SetCounterMode(bool counting, Site site)
{
    running->mask.counting = counting;
    running->mask.countingSince = {"SetMaskCount", site};
}

void SetMask(uint64_t high, uint64_t low)
{
    running->mask.words[0] = low;
    running->mask.words[1] = high;
}

void SetMaskLength(int64_t length, size_t elementBytes, Site site)
{
    Enter("SetVectorMask", site);
    SetLeadingLanes(length, std::min(kMaskBits, kRepeatBytes / static_cast<int64_t>(elementBytes)));
}

LaneShape::LaneShape(const Lanes& lanes, int64_t widestBytes, bool mayBeEmpty)
    : strided_(lanes.mask != nullptr), lanesPerRepeat_(kRepeatBytes / widestBytes)
{
    // Only on the 910B, the one chip that reduces on the scalar pipe, is a count of 0 documented to do nothing.
    const int64_t least = mayBeEmpty && chip.reducesOnScalarPipe && !running->isGenerated ? 0 : 1;
    if (!strided_) {
        RequireRange("the count", lanes.count, least, INT32_MAX);
        denseCount_ = lanes.count;
        repeats_ = CeilDivide(denseCount_, lanesPerRepeat_);
        running->mask = MaskRegister();
        return;
    }
    if (lanesPerRepeat_ > kMaskBits) {
        Fail("unsupported", "an 8-bit type has only the count form");
    }
    if (lanes.setsMask) {
        ApplyMaskArgument(*lanes.mask, lanesPerRepeat_);
    }
    for (const Strides& strides : {lanes.dst, lanes.src0, lanes.src1}) {
        RequireRange("a block stride", strides.block, 0, UINT16_MAX);
        RequireRange("a repeat stride", strides.repeat, 0, UINT16_MAX);
    }
    ReadMaskRegister(lanes.count, least);
}

void LaneShape::ReadMaskRegister(int64_t repeats, int64_t least)
{
    const MaskRegister& mask = running->mask;
    if (mask.counting) {
        denseCount_ = static_cast<int64_t>(mask.words[0]);
        RequireRange("the count in the mask register", denseCount_, 1, 8 * kMaxUbBytes);
        repeats_ = CeilDivide(denseCount_, lanesPerRepeat_);
        return;
    }
    if (repeats > kMaxRepeats) {
        Fail("truncated-count", "%" PRId64 " repeats do not fit in the instruction, which takes 255", repeats);
    }
    RequireRange("the number of repeats", repeats, least, kMaxRepeats);
    repeats_ = repeats;
    for (int64_t lane = 0; lane < lanesPerRepeat_; ++lane) {
        if ((mask.words[lane / 64] >> lane % 64 & 1) == 0) {
            continue;
        }
        if (runs_.empty() || runs_.back().end != lane) {
            runs_.push_back({lane, lane});
        }
        ++runs_.back().end;
    }
    if (runs_.empty()) {
        Fail("bad-argument", "the mask has no lane");
    }
    if (runs_.size() == 1 && runs_[0].begin == 0 && (repeats_ == 1 || runs_[0].end == lanesPerRepeat_)) {
        denseCount_ = repeats_ * runs_[0].end;
    }
}

int64_t LaneShape::Count() const
{
    if (IsDense()) {
        return denseCount_;
    }
    int64_t lanes = 0;
    for (const Span& run : runs_) {
        lanes += run.Size();
    }
    return lanes * repeats_;
}

LaneShape LaneShape::OneRepeat(int64_t repeat) const
{
    LaneShape shape = *this;
    shape.repeats_ = 1;
    shape.denseCount_ = IsDense() ? std::min(lanesPerRepeat_, denseCount_ - repeat * lanesPerRepeat_) : 0;
    return shape;
}

const int32_t* LaneShape::Numbers() const
{
    int32_t* numbers = Scratch<int32_t>(Count());
    int32_t* next = numbers;
    ForEachRun([&](int64_t repeat, int64_t first, int64_t lanes) {
        for (int64_t lane = first; lane < first + lanes; ++lane) {
            *next++ = static_cast<int32_t>(repeat * lanesPerRepeat_ + lane);
        }
    });
    return numbers;
}

Footprint LaneShape::Cover(int64_t address, int64_t elementBytes, Strides strides) const
{
    const bool backToBack = strides.block == 1 && strides.repeat * kBlockBytes == lanesPerRepeat_ * elementBytes;
    if (!strided_ || (IsDense() && backToBack)) {
        return Footprint(address, denseCount_ * elementBytes);
    }
    Footprint footprint;
    ForEachRun([&](int64_t repeat, int64_t first, int64_t lanes) {
        const int64_t start = address + repeat * strides.repeat * kBlockBytes;
        const int64_t end = (first + lanes) * elementBytes;
        for (int64_t offset = first * elementBytes; offset < end;) {
            const int64_t partEnd = strides.block == 1 ? end : std::min(end, (offset | (kBlockBytes - 1)) + 1);
            footprint.Append(start + offset / kBlockBytes * strides.block * kBlockBytes + offset % kBlockBytes,
                             partEnd - offset);
            offset = partEnd;
        }
    });
    return footprint;
}

Operand LaneShape::Place(const char* role, const Local& tensor, Strides strides) const
{
    return Operand(role, tensor, Cover(tensor.address, SizeOf(tensor.type), strides));
}

Operand LaneShape::PlaceDst(const Local& tensor, Strides strides) const
{
    if (strides.block == 0 && OneRepeat(0).Cover(0, SizeOf(tensor.type), {1, 0}).Hull().end > kBlockBytes) {
        Fail("bad-argument", "the block stride of dst is 0, which is undefined");
    }
    return Place("dst", tensor, strides);
}

void CheckOverlap(const LaneShape& shape, const Operand& dst, const Local& dstTensor, Strides dstStrides,
                  const Operand& src, const Local& srcTensor, Strides srcStrides)
{
    if (!dst.footprint.Meets(src.footprint) || (dst.footprint == src.footprint && !dst.footprint.CoversAByteTwice())) {
        return;
    }
    const bool narrows = SizeOf(dst.type) < SizeOf(src.type);
    const auto requireCoincident = [&](const Footprint& written, const Footprint& read) {
        if (written.Meets(read) &&
            !(narrows ? written.Hull().begin <= read.Hull().begin && dstTensor.address == srcTensor.address
                      : written == read)) {
            Fail("overlap", "dst and %s overlap without coinciding", src.role);
        }
    };
    // A destination that starts lower may run over what earlier repeats have read.
    if (dst.footprint.IsContiguous() && src.footprint.IsContiguous() && dstTensor.address >= srcTensor.address) {
        requireCoincident(dst.footprint, src.footprint);
        return;
    }
    Footprint earlier;
    for (int64_t repeat = 0; repeat < shape.Repeats(); ++repeat) {
        const LaneShape one = shape.OneRepeat(repeat);
        const Footprint written =
            one.Cover(dstTensor.address + repeat * dstStrides.repeat * kBlockBytes, SizeOf(dst.type), dstStrides);
        const Footprint read =
            one.Cover(srcTensor.address + repeat * srcStrides.repeat * kBlockBytes, SizeOf(src.type), srcStrides);
        requireCoincident(written, read);
        if (earlier.Meets(read)) {
            Fail("overlap", "repeat %" PRId64 " reads from %s what an earlier repeat writes", repeat, src.role);
        }
        for (const Span& span : written) {
            earlier.Append(span.begin, span.Size());
        }
    }
}

} // namespace opgen::device
