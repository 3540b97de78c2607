// Compare and Select, which write and read bitmaps.
#include <algorithm>
#include <cstring>

#include "arithmetic.h"
#include "lanes.h"
#include "shadows.h"
#include "trace.h"
#include "vectorise.h"

namespace opgen::device {

namespace {

template <typename Word>
OPGEN_INLINE void BlendAs(uint8_t* dst, const uint8_t* picks, const uint8_t* ifSet, const uint8_t* ifClear,
                          int64_t count)
{
    const auto* a = reinterpret_cast<const Word*>(ifSet);
    const auto* b = reinterpret_cast<const Word*>(ifClear);
    ForLanes(reinterpret_cast<Word*>(dst), count,
             [=](int64_t i) { return b[i] ^ ((a[i] ^ b[i]) & (Word() - picks[i])); });
}

OPGEN_VECTORISED void Blend(int64_t size, uint8_t* dst, const uint8_t* picks, const uint8_t* ifSet,
                            const uint8_t* ifClear, int64_t count)
{
    switch (size) {
        case 1:
            return BlendAs<uint8_t>(dst, picks, ifSet, ifClear, count);
        case 2:
            return BlendAs<uint16_t>(dst, picks, ifSet, ifClear, count);
        case 4:
            return BlendAs<uint32_t>(dst, picks, ifSet, ifClear, count);
        default:
            return BlendAs<uint64_t>(dst, picks, ifSet, ifClear, count);
    }
}

// A byte for each active lane, from that lane's bit.
const uint8_t* BitsOfLanes(const uint8_t* bitmap, int64_t bitmapBytes, const LaneShape& shape, bool reusesBits)
{
    const uint8_t* bits = UnpackBits(bitmap, bitmapBytes);
    if (shape.IsDense() && !reusesBits) {
        return bits;
    }
    uint8_t* lanes = Scratch(shape.Count());
    uint8_t* next = lanes;
    shape.ForEachRun([&](int64_t repeat, int64_t first, int64_t count) {
        std::memcpy(next, bits + (reusesBits ? 0 : repeat * shape.LanesPerRepeat()) + first, count);
        next += count;
    });
    return lanes;
}

int64_t BitmapBytes(const LaneShape& shape, bool reusesBits)
{
    int64_t bits = shape.Count();
    if (!shape.IsDense() || reusesBits) {
        bits = 0;
        shape.ForEachRun([&](int64_t repeat, int64_t first, int64_t count) {
            bits = std::max(bits, (reusesBits ? 0 : repeat * shape.LanesPerRepeat()) + first + count);
        });
    }
    return CeilDivide(bits, 8);
}

void RequireBitmapType(const Local& bitmap)
{
    const Type type = bitmap.type;
    if (type != Type::kInt8 && type != Type::kUint8 && type != Type::kUint16 && type != Type::kUint32 &&
        type != Type::kUint64) {
        Fail("unsupported", "the bitmap must be of int8 or an unsigned type, not %s", NameOf(type));
    }
}

const uint8_t* Repeated(const void* element, int64_t size, int64_t count)
{
    uint8_t* lanes = Scratch(size * count);
    Fill(lanes, element, size, count);
    return lanes;
}

} // namespace

void CompareLanes(const Local& dst, const Local& src0, const Local* src1, const void* scalar, CMPMODE mode,
                  const Lanes& lanes, Site site)
{
    const Op op = src1 == nullptr ? Op::kCompareScalar : Op::kCompare;
    Enter(NameOf(op), site);
    RequireInstruction(op, src0.type);
    if (SizeOf(dst.type) != 1) {
        RequireBitmapType(dst);
    }
    if (src0.type == Type::kInt32 && mode != CMPMODE::EQ && !chip.registerBased) {
        Fail("unsupported", "%s compares int32 only with EQ", chip.name.c_str());
    }
    LaneShape shape(lanes, SizeOf(src0.type), op == Op::kCompare);
    if (shape.Repeats() == 0) {
        return;
    }
    if (lanes.mask == nullptr && shape.Count() % shape.LanesPerRepeat() != 0) {
        Fail("truncated-count", "%" PRId64 " elements are not a multiple of 256 bytes, and the hardware skips the rest",
             shape.Count());
    }
    shape.IgnoreMask();
    const int64_t count = shape.Count();
    TraceVector(shape.Repeats(), count, lanes, dst, &src0, src1);
    if (session.options.timingOnly) {
        return;
    }
    const Operand bitmap("dst", dst, count / 8);
    const Operand left = shape.Place("src0", src0, lanes.src0);
    const std::optional<Operand> second =
        src1 == nullptr ? std::nullopt : std::optional(shape.Place("src1", *src1, lanes.src1));
    const Operand* right = second ? &*second : nullptr;
    RequireDisjoint(bitmap, left);
    if (right != nullptr) {
        RequireDisjoint(bitmap, *right);
    }
    Access(kVectorPipe, &bitmap, {&left, right});
    if (AnyMayBeUndefined({&left, right})) {
        uint8_t* shadow = Scratch(count / 8);
        PackBits(shadow, UndefinedLanes({&left, right}, count), count / 8);
        Propagate(bitmap, shadow, {&left, right});
    } else {
        bitmap.Define();
    }
    uint8_t* results = Scratch(count);
    CompareValues(mode, src0.type, results, left.Read(),
                  {right == nullptr ? static_cast<const uint8_t*>(scalar) : right->Read(), right == nullptr}, count);
    PackBits(bitmap.Target(), results, count / 8);
}

void SelectLanes(const Local& dst, const Local& bitmap, const Local& src0, const Local* src1, const void* scalar,
                 SELMODE mode, const Lanes& lanes, Site site)
{
    const Core& core = Enter("Select", site);
    RequireInstruction(Op::kSelect, dst.type);
    RequireBitmapType(bitmap);
    if ((mode == SELMODE::VSEL_TENSOR_SCALAR_MODE) != (src1 == nullptr)) {
        Fail("bad-argument", "VSEL_TENSOR_SCALAR_MODE goes with a scalar, and the other modes with two tensors");
    }
    const bool reusesBits = mode == SELMODE::VSEL_CMPMASK_SPR;
    const int64_t reach = std::max(core.ubUsed, core.ubPlaced);
    if (!reusesBits && reach > chip.ubSafe) {
        Fail("ub-overflow", "it overwrites UB from byte %" PRId64 ", but the buffers reach %" PRId64, chip.ubSafe,
             reach);
    }
    const int64_t size = SizeOf(dst.type);
    const LaneShape shape(lanes, size, true);
    if (shape.Repeats() == 0) {
        return;
    }
    const int64_t count = shape.Count();
    TraceVector(shape.Repeats(), count, lanes, dst, &src0, src1);
    if (session.options.timingOnly) {
        return;
    }
    const int64_t bitmapBytes = BitmapBytes(shape, reusesBits);
    const Operand target = shape.PlaceDst(dst, lanes.dst);
    const Operand bits("the bitmap", bitmap, bitmapBytes);
    const Operand left = shape.Place("src0", src0, lanes.src0);
    const std::optional<Operand> second =
        src1 == nullptr ? std::nullopt : std::optional(shape.Place("src1", *src1, lanes.src1));
    const Operand* right = second ? &*second : nullptr;
    RequireDisjoint(target, bits);
    CheckOverlap(shape, target, dst, lanes.dst, left, src0, lanes.src0);
    if (right != nullptr) {
        CheckOverlap(shape, target, dst, lanes.dst, *right, *src1, lanes.src1);
    }
    Access(kVectorPipe, &target, {&bits, &left, right});

    const uint8_t* picks = BitsOfLanes(bits.Read(), bitmapBytes, shape, reusesBits);
    if (AnyMayBeUndefined({&bits, &left, right})) {
        constexpr uint64_t kDefinedElement = 0;
        uint8_t* shadow = left.Shadow();
        Blend(size, shadow, picks, shadow, right == nullptr ? Repeated(&kDefinedElement, size, count) : right->Shadow(),
              count);
        const uint8_t* unknownPicks =
            ShadowOfLanes(BitsOfLanes(bits.Shadow(), bitmapBytes, shape, reusesBits), size, count);
        Compute(Op::kOr, dst.type, shadow, {shadow}, {unknownPicks}, count);
        Propagate(target, shadow, {&bits, &left, right});
    } else {
        target.Define();
    }
    uint8_t* results = target.Target();
    Blend(size, results, picks, left.Read(), right == nullptr ? Repeated(scalar, size, count) : right->Read(), count);
    target.Commit(results);
}

} // namespace opgen::device
