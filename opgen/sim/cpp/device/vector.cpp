// Vector instructions in their count forms: their checks, and how undefined lanes pass through them.
#include <cstring>

#include "arithmetic.h"
#include "local_memory.h"

namespace opgen::device {
namespace {

struct Operand {
    const Local* tensor; // null if the instruction lacks it
    int64_t bytes;
};

Operand Whole(const Local* tensor, int64_t count)
{
    return {tensor, tensor == nullptr ? 0 : count * SizeOf(tensor->type)};
}

// False if there is nothing to compute.
bool Begin(Op op, const Lanes& lanes, Operand dst, std::initializer_list<Operand> sources, Site site)
{
    if (lanes.mask != nullptr) {
        Fail("not-modelled", site, "the simulator has only the count form of ", NameOf(op));
    }
    if (lanes.count < 0 || (lanes.count == 0 && chip.registerBased)) {
        Fail("truncated-count", site, NameOf(op), " is given a count of ", lanes.count);
    }
    if (lanes.count == 0) {
        return false;
    }
    Issue(kVectorPipe, site);
    TraceEvent* event = Trace(TraceKind::kInstruction, kVectorPipe, NameOf(op), site);
    int64_t widest = dst.bytes;
    size_t position = 1;
    for (const Operand& source : sources) {
        if (source.tensor != nullptr) {
            UseLocal(*source.tensor, source.bytes, kBlockBytes, kVectorPipe, false, site);
            const int64_t apart = source.tensor->address - dst.tensor->address;
            if (apart < dst.bytes && -apart < source.bytes && (apart != 0 || source.bytes < dst.bytes)) {
                Fail("overlap", site, "a source and the destination of ", NameOf(op), " overlap in part");
            }
            widest = std::max(widest, source.bytes);
            if (event != nullptr && position < 3) {
                event->sourceDtype = position == 1 ? static_cast<uint8_t>(source.tensor->type) : event->sourceDtype;
                event->ubAddress[position] = static_cast<int32_t>(source.tensor->address);
            }
        }
        ++position;
    }
    UseLocal(*dst.tensor, dst.bytes, kBlockBytes, kVectorPipe, true, site);
    if (event != nullptr) {
        event->ubAddress[0] = static_cast<int32_t>(dst.tensor->address);
        event->dtype = static_cast<uint8_t>(dst.tensor->type);
        event->elements = static_cast<uint32_t>(lanes.count);
        event->repeats = static_cast<uint32_t>(RoundUp(widest, kRepeatBytes) / kRepeatBytes);
        std::fill_n(event->blockStride, 3, 1);
        std::fill_n(event->repeatStride, 3, kRepeatBytes / kBlockBytes);
    }
    return !IsTimingOnly();
}

bool AreDefined(std::initializer_list<const Local*> sources, int64_t count, Site site)
{
    for (const Local* source : sources) {
        if (source != nullptr && !IsDefined(source->address, count * SizeOf(source->type))) {
            core.firstUndefinedRead = core.firstUndefinedRead.line == 0 ? site : core.firstUndefinedRead;
            return false;
        }
    }
    return true;
}

bool IsLaneUndefined(const Local* tensor, int64_t lane)
{
    return tensor != nullptr && !IsDefined(tensor->address + lane * SizeOf(tensor->type), SizeOf(tensor->type));
}

// A lane of the result is undefined if either source's is.
void Propagate(const Local& dst, const Local* a, const Local* b, int64_t count, Site site)
{
    const int64_t size = SizeOf(dst.type);
    if (AreDefined({a, b}, count, site)) {
        std::memset(UndefinedAt(dst), 0, count * size);
        return;
    }
    for (int64_t lane = 0; lane < count; ++lane) {
        std::memset(UndefinedAt(dst) + lane * size, IsLaneUndefined(a, lane) || IsLaneUndefined(b, lane) ? 0xFF : 0,
                    size);
    }
}

template <typename Visit>
void WithWidth(Type type, Visit visit)
{
    const int64_t size = SizeOf(type);
    size == 1 ? visit(uint8_t()) : size == 2 ? visit(uint16_t()) : size == 4 ? visit(uint32_t()) : visit(uint64_t());
}

bool BitAt(const uint8_t* bitmap, int64_t index)
{
    return (bitmap[index / 8] >> (index % 8) & 1) != 0;
}

} // namespace

void MapLanes(Op op, const Local& dst, const Local* src0, const Local* src1, const void* scalar, const Lanes& lanes,
              Site site)
{
    const int64_t count = lanes.count;
    RequireType(op, dst.type, site);
    if (op == Op::kAxpy || op == Op::kMulAddDst || op == Op::kFusedMulAdd || op == Op::kCopy) {
        Fail("not-modelled", site, "the simulator lacks ", NameOf(op));
    }
    if (!Begin(op, lanes, Whole(&dst, count), {Whole(src0, count), Whole(src1, count)}, site)) {
        return;
    }
    if (op == Op::kAnd || op == Op::kOr || op == Op::kNot) {
        const Local& other = src1 == nullptr ? *src0 : *src1;
        MapValues(Op::kOr, Type::kUint8, UndefinedAt(dst), UndefinedAt(*src0), UndefinedAt(other), false,
                  count * SizeOf(dst.type));
    } else {
        Propagate(dst, src0, src1, count, site);
    }
    if (op == Op::kDuplicate) {
        WithWidth(dst.type, [&](auto value) {
            std::memcpy(&value, scalar, sizeof(value));
            std::fill_n(At<decltype(value)>(dst), count, value);
        });
    } else {
        MapValues(op, dst.type, At<void>(dst), At<void>(*src0), src1 == nullptr ? scalar : At<void>(*src1),
                  src1 == nullptr, count);
    }
}

void CastLanes(const Local& dst, const Local& src, RoundMode mode, const Lanes& lanes, Site site)
{
    RequireCast(src.type, dst.type, mode, site);
    if (Begin(Op::kCast, lanes, Whole(&dst, lanes.count), {Whole(&src, lanes.count)}, site)) {
        Propagate(dst, &src, nullptr, lanes.count, site);
        CastValues(dst.type, src.type, mode, At<void>(dst), At<void>(src), lanes.count);
    }
}

void NumberLanes(const Local& dst, const void* first, const Lanes& lanes, Site site)
{
    RequireType(Op::kCreateVecIndex, dst.type, site);
    if (Begin(Op::kCreateVecIndex, lanes, Whole(&dst, lanes.count), {}, site)) {
        Propagate(dst, nullptr, nullptr, lanes.count, site);
        for (int32_t lane = 0; lane < lanes.count; ++lane) {
            CastValues(dst.type, Type::kInt32, RoundMode::CAST_RINT, At<uint8_t>(dst) + lane * SizeOf(dst.type), &lane,
                       1);
        }
        MapValues(Op::kAdds, dst.type, At<void>(dst), At<void>(dst), first, true, lanes.count);
    }
}

void CompareLanes(const Local& dst, const Local& src0, const Local* src1, const void* scalar, CMPMODE mode,
                  const Lanes& lanes, Site site)
{
    const Op op = src1 == nullptr ? Op::kCompareScalar : Op::kCompare;
    const int64_t count = lanes.count;
    RequireType(op, src0.type, site);
    if (!chip.registerBased && !IsFloat(src0.type) && mode != CMPMODE::EQ) {
        Fail("unsupported", site, chip.name, " compares integers only for equality");
    }
    if (count * SizeOf(src0.type) % kRepeatBytes != 0) {
        Fail("truncated-count", site, NameOf(op), " skips what is left of ", count,
             " elements after whole repeats of 256 bytes");
    }
    if (!Begin(op, lanes, {&dst, count / 8}, {Whole(&src0, count), Whole(src1, count)}, site)) {
        return;
    }
    const bool areDefined = AreDefined({&src0, src1}, count, site);
    std::memset(UndefinedAt(dst), 0, count / 8);
    for (int64_t lane = 0; !areDefined && lane < count; ++lane) {
        UndefinedAt(dst)[lane / 8] |= (IsLaneUndefined(&src0, lane) || IsLaneUndefined(src1, lane)) << lane % 8;
    }
    CompareValues(mode, src0.type, At<uint8_t>(dst), At<void>(src0), src1 == nullptr ? scalar : At<void>(*src1),
                  src1 == nullptr, count);
}

void SelectLanes(const Local& dst, const Local& bitmap, const Local& src0, const Local* src1, const void* scalar,
                 SELMODE mode, const Lanes& lanes, Site site)
{
    const int64_t count = lanes.count;
    RequireType(Op::kSelect, dst.type, site);
    if (mode != SELMODE::VSEL_CMPMASK_SPR && core.ubUsed > chip.ubSafe) {
        Fail("ub-over-budget", site, "Select keeps its scratch above byte ", chip.ubSafe,
             " of UB, but the buffers reach ", core.ubUsed);
    }
    const int64_t period = mode == SELMODE::VSEL_CMPMASK_SPR ? std::min(count, kRepeatBytes / SizeOf(dst.type)) : count;
    if (!Begin(Op::kSelect, lanes, Whole(&dst, count),
               {Whole(&src0, count), Whole(src1, count), {&bitmap, (period + 7) / 8}}, site)) {
        return;
    }
    const bool areDefined = AreDefined({&src0, src1}, count, site) && IsDefined(bitmap.address, (period + 7) / 8);
    WithWidth(dst.type, [&](auto other) {
        using T = decltype(other);
        std::memcpy(&other, src1 == nullptr ? scalar : At<void>(*src1), sizeof(T));
        const T* first = At<T>(src0);
        const T* second = src1 == nullptr ? nullptr : At<T>(*src1);
        const uint8_t* bits = At<uint8_t>(bitmap);
        T* results = At<T>(dst);
        for (int64_t lane = 0, bit = 0; lane < count; ++lane, bit = bit + 1 == period ? 0 : bit + 1) {
            const T isFirst = -T(BitAt(bits, bit));
            results[lane] = (first[lane] & isFirst) | ((second == nullptr ? other : second[lane]) & ~isFirst);
            if (!areDefined) {
                const bool isUndefined =
                    BitAt(UndefinedAt(bitmap), bit) || IsLaneUndefined(isFirst != 0 ? &src0 : src1, lane);
                std::memset(UndefinedAt(dst) + lane * sizeof(T), isUndefined ? 0xFF : 0, sizeof(T));
            }
        }
    });
    if (areDefined) {
        std::memset(UndefinedAt(dst), 0, count * SizeOf(dst.type));
    }
}

void GatherLanes(const Local& dst, const Local& src, const Local& offsets, int64_t base, const Lanes& lanes, Site site)
{
    const int64_t count = lanes.count;
    RequireType(Op::kGather, dst.type, site);
    if (!Begin(Op::kGather, lanes, Whole(&dst, count), {Whole(&offsets, count)}, site)) {
        return;
    }
    RequireDefined(offsets.address, count * sizeof(uint32_t), "Gather takes its offsets from", site);
    const uint32_t* table = At<uint32_t>(offsets);
    uint32_t furthest = 0;
    uint32_t anyBits = static_cast<uint32_t>(base);
    for (int64_t lane = 0; lane < count; ++lane) {
        furthest = std::max(furthest, table[lane]);
        anyBits |= table[lane];
    }
    const int64_t size = SizeOf(dst.type);
    if (anyBits % size != 0) {
        Fail("misaligned", site, "an offset of Gather is not a multiple of ", size);
    }
    const int64_t reach = base + furthest + size;
    UseLocal(src, reach, kBlockBytes, kVectorPipe, false, site);
    if (src.address < dst.address + count * size && dst.address < src.address + reach) {
        Fail("overlap", site, "the source and the destination of Gather overlap");
    }
    WithWidth(dst.type, [&](auto zero) {
        using T = decltype(zero);
        for (uint8_t* memory : {ub.data(), undefinedBits.data()}) {
            for (int64_t lane = 0; lane < count; ++lane) {
                reinterpret_cast<T*>(memory + dst.address)[lane] =
                    *reinterpret_cast<const T*>(memory + src.address + base + table[lane]);
            }
        }
    });
}

} // namespace opgen::device
