// Copies between GM and UB, and the scalar unit's access to UB.
#include <cstring>

#include "global_memory.h"
#include "local_memory.h"

namespace opgen::device {
namespace {

constexpr int64_t kMostRows = 4095;
constexpr int64_t kMostBlocks = 65535;
constexpr int64_t kMostPaddedBytes = 2097151;

// In bytes.
struct Shape {
    int64_t count;
    int64_t length;
    int64_t gmGap;
    int64_t ubGap;
};

Shape ShapeOf(const Rows& rows, Type type, bool loads, Site site)
{
    const int64_t size = SizeOf(type);
    RequireType(rows.form == Rows::kBytes ? Op::kDataCopyPad : Op::kDataCopy, type, site);
    const int64_t gmGap = loads ? rows.srcGap : rows.dstGap;
    const int64_t ubGap = (loads ? rows.dstGap : rows.srcGap) * kBlockBytes;
    const int64_t length = rows.length * (rows.form == Rows::kElements ? size
                                          : rows.form == Rows::kBlocks ? kBlockBytes
                                                                       : 1);
    const int64_t unit = rows.form == Rows::kBytes ? size : kBlockBytes;
    if (length % unit != 0) {
        Fail("truncated-count", site, "the hardware would round ", length, " bytes down to a multiple of ", unit);
    }
    if (length < 0 || rows.count > kMostRows ||
        length > (rows.form == Rows::kBytes ? kMostPaddedBytes : kMostBlocks * kBlockBytes)) {
        Fail("truncated-count", site, rows.count, " rows of ", length, " bytes do not fit the instruction's fields");
    }
    return {length == 0 ? 0 : rows.count, length, rows.form == Rows::kBytes ? gmGap : gmGap * kBlockBytes, ubGap};
}

void TraceCopy(const Local& local, const Global& global, const Region& region, const Shape& shape, int64_t pitch,
               Pipe pipe, Site site)
{
    if (global.address % SizeOf(global.type) != 0) {
        Fail("misaligned", site, "this GM address is not a multiple of ", SizeOf(global.type));
    }
    if (TraceEvent* event = Trace(TraceKind::kInstruction, pipe, "DataCopy", site)) {
        event->gmAddress = global.address;
        event->gmStride = shape.length + shape.gmGap;
        event->rows = static_cast<uint32_t>(shape.count);
        event->rowBytes = static_cast<uint32_t>(shape.length);
        event->ubAddress[pipe == kLoadPipe ? 0 : 1] = static_cast<int32_t>(local.address);
        event->repeatStride[pipe == kLoadPipe ? 0 : 1] = static_cast<uint32_t>(pitch / kBlockBytes);
        event->region = static_cast<int16_t>(&region - launch->regions.data());
        event->dtype = event->sourceDtype = static_cast<uint8_t>(local.type);
        event->bypassesL2 = pipe == kLoadPipe ? global.readsBypassL2 : global.writesBypassL2;
    }
}

void Pad(int64_t address, int64_t bytes, const void* value, int64_t size)
{
    std::memset(undefinedBits.data() + address, value == nullptr ? 0xFF : 0, bytes);
    for (int64_t done = 0; value != nullptr && done < bytes; done += size) {
        std::memcpy(ub.data() + address + done, value, size);
    }
}

Local Element(const Local& tensor, int64_t index, bool writes, Site site)
{
    Issue(kScalarPipe, site);
    Trace(TraceKind::kInstruction, kScalarPipe, writes ? "SetValue" : "GetValue", site);
    Local element = tensor;
    element.address += index * SizeOf(tensor.type);
    UseLocal(element, SizeOf(tensor.type), SizeOf(tensor.type), kScalarPipe, writes, site);
    return element;
}

} // namespace

void Load(const Local& dst, const Global& src, const Rows& rows, const Padding* padding, Site site)
{
    const Shape shape = ShapeOf(rows, dst.type, true, site);
    if (shape.count == 0) {
        return;
    }
    Issue(kLoadPipe, site);
    const int64_t size = SizeOf(dst.type);
    const int64_t left = padding == nullptr ? 0 : padding->left * size;
    const int64_t right = padding == nullptr ? 0 : padding->right * size;
    if (left > kBlockBytes || right > kBlockBytes) {
        Fail("truncated-count", site, "a pad is at most 32 bytes");
    }
    const int64_t occupied = RoundUp(left + shape.length + right, kBlockBytes);
    const int64_t pitch = occupied + shape.ubGap;
    const Region& region = RegionOf(src, false, site);
    TraceCopy(dst, src, region, shape, pitch, kLoadPipe, site);
    UseLocal(dst, (shape.count - 1) * pitch + occupied, kBlockBytes, kLoadPipe, true, site);
    for (int64_t row = 0; row < shape.count; ++row) {
        const uintptr_t from = src.address + row * (shape.length + shape.gmGap);
        // With no exact copy, a load has to read the rest of a tensor's last block.
        const auto beyond =
            static_cast<int64_t>(from + shape.length - reinterpret_cast<uintptr_t>(region.address) - region.bytes);
        const int64_t length = shape.length - (!chip.hasCopyPad && beyond > 0 && beyond < kBlockBytes ? beyond : 0);
        CheckBounds(region, from, length, site);
        UseGlobal(region, from, length, kLoadPipe, false, site);
        if (!IsTimingOnly()) {
            const int64_t to = dst.address + row * pitch;
            std::memcpy(ub.data() + to + left, reinterpret_cast<const void*>(from), length);
            std::memset(undefinedBits.data() + to + left, 0, length);
            const void* filler = left + right > 0 && padding->hasValue ? padding->value : nullptr;
            Pad(to, left, filler, size);
            Pad(to + left + length, occupied - left - length, filler, size);
        }
    }
}

void Store(const Global& dst, const Local& src, const Rows& rows, Site site)
{
    const Shape shape = ShapeOf(rows, src.type, false, site);
    if (shape.count == 0) {
        return;
    }
    Issue(kStorePipe, site);
    const int64_t pitch = RoundUp(shape.length, kBlockBytes) + shape.ubGap;
    const Region& region = RegionOf(dst, true, site);
    TraceCopy(src, dst, region, shape, pitch, kStorePipe, site);
    UseLocal(src, (shape.count - 1) * pitch + shape.length, kBlockBytes, kStorePipe, false, site);
    for (int64_t row = 0; row < shape.count; ++row) {
        const uintptr_t to = dst.address + row * (shape.length + shape.gmGap);
        CheckBounds(region, to, shape.length, site);
        UseGlobal(region, to, shape.length, kStorePipe, true, site);
        if (!IsTimingOnly()) {
            RequireDefined(src.address + row * pitch, shape.length, "this stores", site);
            std::memcpy(reinterpret_cast<void*>(to), At<uint8_t>(src) + row * pitch, shape.length);
        }
    }
}

void ReadLocal(void* value, const Local& tensor, int64_t index, Site site)
{
    const Local element = Element(tensor, index, false, site);
    if (!IsTimingOnly()) {
        RequireDefined(element.address, SizeOf(tensor.type), "GetValue reads", site);
    }
    std::memcpy(value, At<uint8_t>(element), SizeOf(tensor.type));
}

void WriteLocal(const void* value, const Local& tensor, int64_t index, Site site)
{
    const Local element = Element(tensor, index, true, site);
    std::memcpy(At<uint8_t>(element), value, SizeOf(tensor.type));
    std::memset(UndefinedAt(element), 0, SizeOf(tensor.type));
}

} // namespace opgen::device
