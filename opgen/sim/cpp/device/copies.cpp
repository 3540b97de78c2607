// DataCopy and DataCopyPad.
#include <algorithm>
#include <cstring>

#include "arithmetic.h"
#include "global_memory.h"
#include "operands.h"
#include "trace.h"
#include "windows.h"

namespace opgen::device {

namespace {

constexpr int64_t kMaxCopyRows = 4095;
constexpr int64_t kAllocatorPadding = 512;
constexpr int64_t kMaxPaddedRowBytes = (1 << 21) - 1;

// A copy in bytes. Strides run from the start of one row to the start of the next.
struct Transfer {
    int64_t rows = 0;
    int64_t rowBytes = 0;
    int64_t ubRowBytes = 0; // with its padding
    int64_t srcStride = 0;
    int64_t dstStride = 0;

    bool IsEmpty() const
    {
        return rows == 0 || rowBytes == 0;
    }

    int64_t Extent(int64_t stride, int64_t lastRowBytes) const
    {
        return (rows - 1) * stride + lastRowBytes;
    }
};

enum class Direction { kLoad, kStore, kMove };

Transfer MeasurePadded(const Rows& rows, Type type, Direction direction, int64_t padBytes)
{
    const bool loads = direction == Direction::kLoad;
    const int64_t gmGap = loads ? rows.srcGap : rows.dstGap;
    const int64_t ubGap = loads ? rows.dstGap : rows.srcGap;
    RequireRange("blockLen", rows.length, 0, kMaxPaddedRowBytes);
    if (rows.length % SizeOf(type) != 0) {
        Fail("truncated-count", "blockLen is %" PRId64 " bytes, which is not a whole number of %s", rows.length,
             NameOf(type));
    }
    if (chip.registerBased) {
        RequireRange("the gap in UB", ubGap, 0, UINT16_MAX);
        RequireRange("the gap in GM", gmGap, loads ? -rows.length : 0, (int64_t{1} << 40) - 1);
    }
    const int64_t ubRowBytes = RoundUpToBlock(rows.length + padBytes);
    const int64_t ubStride = ubRowBytes + ubGap * kBlockBytes;
    const int64_t gmStride = rows.length + gmGap;
    return {rows.count, rows.length, ubRowBytes, loads ? gmStride : ubStride, loads ? ubStride : gmStride};
}

// Starts the call.
Transfer Measure(const Rows& rows, Type type, Direction direction, int64_t padBytes, Site site)
{
    const Op op = rows.form == Rows::kBytes ? Op::kDataCopyPad : Op::kDataCopy;
    Enter(NameOf(op), site);
    RequireInstruction(op, type);
    // An empty copy is documented to do nothing only on the chips that have DataCopyPad.
    const int64_t least = chip.hasCopyPad ? 0 : 1;
    RequireRange("blockCount", rows.count, least, kMaxCopyRows);
    if (rows.form == Rows::kBytes) {
        return MeasurePadded(rows, type, direction, padBytes);
    }
    RequireRange(rows.form == Rows::kBlocks ? "blockLen" : "the count", rows.length, least, UINT32_MAX);
    const int64_t bytes = rows.length * (rows.form == Rows::kBlocks ? kBlockBytes : SizeOf(type));
    if (bytes % kBlockBytes != 0) {
        Fail("truncated-count",
             "%" PRId64 " elements are %" PRId64 " bytes, which the hardware rounds down to a multiple of 32",
             rows.length, bytes);
    }
    return {rows.count, bytes, bytes, bytes + rows.srcGap * kBlockBytes, bytes + rows.dstGap * kBlockBytes};
}

// The GM side of a copy.
class GmRows {
public:
    GmRows(const Global& tensor, const Transfer& transfer, int64_t stride, bool writes)
        : address_(static_cast<int64_t>(tensor.address)), stride_(stride), bytes_(transfer.rowBytes)
    {
        if (address_ % SizeOf(tensor.type) != 0) {
            Fail("misaligned", "the GM address is not a multiple of the size of %s", NameOf(tensor.type));
        }
        const Span hull{address_, address_ + transfer.Extent(stride, bytes_)};
        // Without DataCopyPad there is no way to load a tail but to round it up.
        const int64_t unavoidable = writes || chip.hasCopyPad ? 0 : kBlockBytes - 1;
        region = LocateGm(tensor, hull, writes, session.options.paddedAllocations ? kAllocatorPadding : unavoidable);
        limit_ = SpanOf(session.launch->regions[region]).end;
        if (hull.end > limit_ + unavoidable) {
            Warn("gm-padding", "%s %s, of which the last %" PRId64 " are the allocator's padding",
                 writes ? "writes" : "reads", DescribeGm(region, hull).c_str(), hull.end - limit_);
        }
    }

    // The part of a row that lies inside the region.
    Span Row(int64_t row) const
    {
        const int64_t begin = address_ + row * stride_;
        return {begin, std::max(begin, std::min(begin + bytes_, limit_))};
    }

    size_t region;

private:
    int64_t address_;
    int64_t stride_;
    int64_t bytes_;
    int64_t limit_;
};

void TraceTransfer(const Transfer& transfer, const Local& ub, const Global& gm, size_t region, bool stores)
{
    if (TraceEvent* event = Trace(TraceKind::kInstruction, stores ? kStorePipe : kLoadPipe)) {
        event->rows = static_cast<uint32_t>(transfer.rows);
        event->rowBytes = static_cast<uint32_t>(transfer.rowBytes);
        event->dtype = event->sourceDtype = static_cast<uint8_t>(ub.type);
        event->gmOffset = gm.address - reinterpret_cast<uintptr_t>(session.launch->regions[region].address);
        event->gmStride = stores ? transfer.dstStride : transfer.srcStride;
        event->region = static_cast<int16_t>(region);
        event->bypassesL2 = stores ? gm.writesBypassL2 : gm.readsBypassL2;
        event->atomic = stores && running->atomic;
        TraceOperand(*event, stores, &ub, {1, (stores ? transfer.srcStride : transfer.dstStride) / kBlockBytes});
    }
}

void CheckPadding(const Padding& padding, int64_t size)
{
    RequireRange("leftPadding in bytes", padding.left * size, 0, kBlockBytes);
    RequireRange("rightPadding in bytes", padding.right * size, 0, kBlockBytes);
    if (size == 8 && padding.hasValue && FirstNonzero(static_cast<const uint8_t*>(padding.value), size) < size) {
        Fail("bad-argument", "a 64-bit type can be padded only with 0");
    }
}

// Fills the part of a loaded row that lies around its data.
void PadRow(const Span& row, const Span& data, const Padding& padding, int64_t size, bool firstIsDefined)
{
    uint8_t* ub = running->ub->bytes;
    const bool repeatsFirst = padding.left == 0 && padding.right == 0;
    const auto* filler = repeatsFirst ? ub + data.begin : static_cast<const uint8_t*>(padding.value);
    for (const Span& pad : {Span{row.begin, data.begin}, Span{data.end, row.end}}) {
        if (repeatsFirst ? firstIsDefined : padding.hasValue) {
            Fill(ub + pad.begin, filler, size, pad.Size() / size);
        } else {
            running->ub->definedness.Undefine(pad);
        }
    }
}

void StoreRow(const Global& dst, size_t region, const Span& span, const uint8_t* data)
{
    if (const std::optional<Atomic>& atomic = running->atomic) {
        RecordGmWrite(region, span, kStorePipe, GmAccess::kAtomic);
        const Op op = atomic->op == Op::kSetAtomicAdd   ? Op::kAdd
                      : atomic->op == Op::kSetAtomicMax ? Op::kMax
                                                        : Op::kMin;
        Compute(op, dst.type, PointerTo(span.begin), {PointerTo(span.begin)}, {data}, span.Size() / SizeOf(dst.type));
        return;
    }
    // The vendor's way to prepare the flags of a software SyncAll is for every core to clear all of them.
    const bool clears =
        session.launch->regions[region].role == Role::kWorkspace && FirstNonzero(data, span.Size()) == span.Size();
    RecordGmWrite(region, span, kStorePipe, clears ? GmAccess::kZeroFill : GmAccess::kPlain);
    std::memcpy(PointerTo(span.begin), data, span.Size());
}

} // namespace

void Load(const Local& dst, const Global& src, const Rows& rows, const Padding* padding, Site site)
{
    const int64_t size = SizeOf(dst.type);
    const int64_t leftBytes = padding == nullptr ? 0 : padding->left * size;
    const Transfer transfer =
        Measure(rows, dst.type, Direction::kLoad, padding == nullptr ? 0 : leftBytes + padding->right * size, site);
    if (padding != nullptr) {
        CheckPadding(*padding, size);
    }
    if (transfer.IsEmpty()) {
        return;
    }
    CheckTensor("dst", dst, transfer.Extent(transfer.dstStride, transfer.ubRowBytes));
    const GmRows gm(src, transfer, transfer.srcStride, false);
    GiveWayAtWindow(gm.region, {gm.Row(0).begin, gm.Row(transfer.rows - 1).end}, false);
    TraceTransfer(transfer, dst, src, gm.region, false);
    if (session.options.timingOnly) {
        return;
    }
    const Operand target("dst", dst, Footprint(dst.address, transfer.ubRowBytes, transfer.rows, transfer.dstStride));
    Access(kLoadPipe, &target);
    target.Define();
    std::vector<Span> undefined;
    for (int64_t row = 0; row < transfer.rows; ++row) {
        const Span source = gm.Row(row);
        const int64_t rowStart = dst.address + row * transfer.dstStride;
        const Span data{rowStart + leftBytes, rowStart + leftBytes + transfer.rowBytes};
        undefined.clear();
        if (source.Size() > 0) {
            RecordGmRead(gm.region, source, kLoadPipe, undefined);
            std::memcpy(running->ub->bytes + data.begin, PointerTo(source.begin), source.Size());
        }
        if (source.Size() < transfer.rowBytes) {
            undefined.push_back({source.end, source.begin + transfer.rowBytes});
        }
        for (const Span& part : undefined) {
            running->ub->definedness.Undefine(
                {part.begin - source.begin + data.begin, part.end - source.begin + data.begin});
        }
        if (transfer.ubRowBytes > transfer.rowBytes) {
            PadRow({rowStart, rowStart + transfer.ubRowBytes}, data, *padding, size,
                   undefined.empty() || undefined[0].begin >= source.begin + size);
        }
    }
}

void Store(const Global& dst, const Local& src, const Rows& rows, Site site)
{
    const Transfer transfer = Measure(rows, src.type, Direction::kStore, 0, site);
    if (transfer.IsEmpty()) {
        return;
    }
    CheckTensor("src", src, transfer.Extent(transfer.srcStride, transfer.rowBytes));
    const GmRows gm(dst, transfer, transfer.dstStride, true);
    GiveWayAtWindow(gm.region, {gm.Row(0).begin, gm.Row(transfer.rows - 1).end}, true);
    const std::optional<Atomic>& atomic = running->atomic;
    if (atomic && atomic->type != dst.type) {
        Fail("bad-argument", "it stores %s, but %s chose %s", NameOf(dst.type), Describe(atomic->setBy).c_str(),
             NameOf(atomic->type));
    }
    TraceTransfer(transfer, src, dst, gm.region, true);
    if (session.options.timingOnly) {
        return;
    }
    Footprint stored;
    for (int64_t row = 0; row < transfer.rows && gm.Row(row).Size() > 0; ++row) {
        stored.Append(src.address + row * transfer.srcStride, gm.Row(row).Size());
    }
    const Operand source("src", src, std::move(stored));
    Access(kStorePipe, nullptr, {&source});
    source.RequireDefined("stores");
    for (int64_t row = 0; row < transfer.rows && gm.Row(row).Size() > 0; ++row) {
        if (atomic) {
            RequireGmDefined(dst, gm.Row(row), "accumulates into");
        }
        StoreRow(dst, gm.region, gm.Row(row), running->ub->bytes + src.address + row * transfer.srcStride);
    }
}

void Move(const Local& dst, const Local& src, const Rows& rows, Site site)
{
    const Transfer transfer = Measure(rows, dst.type, Direction::kMove, 0, site);
    if (transfer.IsEmpty()) {
        return;
    }
    const Operand target("dst", dst, Footprint(dst.address, transfer.rowBytes, transfer.rows, transfer.dstStride));
    const Operand source("src", src, Footprint(src.address, transfer.rowBytes, transfer.rows, transfer.srcStride));
    TraceVector(transfer.rows * CeilDivide(transfer.rowBytes, kRepeatBytes),
                target.footprint.Bytes() / SizeOf(dst.type), {0}, dst, &src);
    if (session.options.timingOnly) {
        return;
    }
    RequireDisjoint(target, source);
    Access(kVectorPipe, &target, {&source});
    if (source.MayBeUndefined()) {
        Propagate(target, source.Shadow(), {&source});
    } else {
        target.Define();
    }
    target.Commit(source.Read());
}

void CheckBfloatPadding(float value, Site site)
{
    Enter("DataCopyPadExtParams", site);
    if (value != 0) {
        Fail("unsupported", "a float does not convert to bfloat16_t by itself; call ToBfloat16");
    }
}

void SetAtomic(Op op, Type type, Site site)
{
    Core& core = Enter(NameOf(op), site);
    RequireInstruction(op, type);
    core.atomic = Atomic{op, type, core.call};
}

void ClearAtomic()
{
    running->atomic.reset();
}

} // namespace opgen::device
