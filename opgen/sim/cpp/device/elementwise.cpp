// The instructions whose lane i depends on lane i of their sources.
#include <algorithm>
#include <cstring>

#include "arithmetic.h"
#include "events.h"
#include "lanes.h"
#include "opgen_kernel/half_bits.h"
#include "shadows.h"
#include "trace.h"

namespace opgen::device {

namespace {

struct LaneCall {
    Op op;
    Local dst;
    std::optional<Local> src0;
    std::optional<Local> src1;
    const uint8_t* scalar;
    const Lanes& lanes;
};

Op BinaryFormOf(Op op)
{
    switch (op) {
        case Op::kAdds:
            return Op::kAdd;
        case Op::kMuls:
            return Op::kMul;
        case Op::kMaxs:
            return Op::kMax;
        case Op::kMins:
            return Op::kMin;
        default:
            return op;
    }
}

bool ReadsDst(Op op)
{
    return op == Op::kAxpy || op == Op::kMulAddDst || op == Op::kFusedMulAdd;
}

// The one case in which a repeat may read what the last one wrote.
bool Accumulates(const LaneCall& call)
{
    const bool allowedOp =
        call.op == Op::kAdd || call.op == Op::kSub || call.op == Op::kMul || call.op == Op::kMax || call.op == Op::kMin;
    const bool allowedType =
        call.dst.type == Type::kFloat16 || call.dst.type == Type::kFloat32 || call.dst.type == Type::kInt32;
    return allowedOp && allowedType && call.src1->address == call.dst.address &&
           (call.lanes.dst.repeat == 0 || call.lanes.src1.repeat == 0);
}

void CheckShiftDistance(Type type, const uint8_t* scalar)
{
    WithInteger(type, [&](auto distance) {
        std::memcpy(&distance, scalar, sizeof(distance));
        RequireRange("the shift", static_cast<int64_t>(distance), 0, chip.registerBased ? INT64_MAX : 8 * SizeOf(type));
    });
}

// Axpy and MulAddDst may add products of float16 to float32.
Source AsType(Type target, Type type, Source source, int64_t count)
{
    if (target == type) {
        return source;
    }
    const int64_t lanes = source.isScalar ? 1 : count;
    return {reinterpret_cast<const uint8_t*>(Widen(type, source.data, Scratch<float>(lanes), lanes)), source.isScalar};
}

void Evaluate(Op op, const Operand& dst, const Operand* src0, const Operand* src1, const uint8_t* scalar, int64_t count)
{
    // Shadows first, since dst may be a source.
    if (op == Op::kAnd || op == Op::kOr || op == Op::kNot || op == Op::kCopy) {
        PropagateByBit(op, dst, *src0, src1);
    } else {
        PropagateByLane(dst, {src0, src1, ReadsDst(op) ? &dst : nullptr}, count);
    }
    uint8_t* results = dst.Target();
    const Source left{src0 == nullptr ? nullptr : src0->Read()};
    const Source right{src1 == nullptr ? scalar : src1->Read(), scalar != nullptr};
    if (op == Op::kDuplicate) {
        Fill(results, scalar, SizeOf(dst.type), count);
    } else if (op == Op::kCopy) {
        std::memmove(results, left.data, dst.footprint.Bytes());
    } else if (op == Op::kFusedMulAdd) {
        MultiplyAdd(dst.type, results, dst.Read(), left, right.data, count);
    } else if (ReadsDst(op)) {
        MultiplyAdd(dst.type, results, AsType(dst.type, src0->type, left, count).data,
                    AsType(dst.type, src0->type, right, count), dst.Read(), count);
    } else {
        Compute(BinaryFormOf(op), dst.type, results, left, right, count);
    }
    dst.Commit(results);
}

void EvaluateRepeatByRepeat(LaneCall call, const LaneShape& shape)
{
    const Lanes& lanes = call.lanes;
    for (int64_t repeat = 0; repeat < shape.Repeats(); ++repeat) {
        const LaneShape one = shape.OneRepeat(repeat);
        const Operand dst = one.Place("dst", call.dst, lanes.dst);
        const Operand src0 = one.Place("src0", *call.src0, lanes.src0);
        const Operand src1 = one.Place("src1", *call.src1, lanes.src1);
        CheckOverlap(one, dst, call.dst, lanes.dst, src1, *call.src1, lanes.src1);
        Evaluate(call.op, dst, &src0, &src1, nullptr, one.Count());
        call.dst.address += lanes.dst.repeat * kBlockBytes;
        call.src0->address += lanes.src0.repeat * kBlockBytes;
        call.src1->address += lanes.src1.repeat * kBlockBytes;
    }
}

template <typename T>
const T* OrNull(const std::optional<T>& value)
{
    return value ? &*value : nullptr;
}

void Execute(const LaneCall& call, const LaneShape& shape)
{
    const Lanes& lanes = call.lanes;
    const Operand dst = shape.PlaceDst(call.dst, lanes.dst);
    std::optional<Operand> src0;
    std::optional<Operand> src1;
    if (call.src0) {
        src0 = shape.Place(call.src1 ? "src0" : "src", *call.src0, lanes.src0);
        CheckOverlap(shape, dst, call.dst, lanes.dst, *src0, *call.src0, lanes.src0);
    }
    if (call.src1) {
        src1 = shape.Place("src1", *call.src1, lanes.src1);
    }
    if (ReadsDst(call.op)) {
        CheckOverlap(shape, dst, call.dst, lanes.dst, dst, call.dst, lanes.dst);
    }
    Access(kVectorPipe, &dst, {OrNull(src0), OrNull(src1)});
    if (Accumulates(call)) {
        EvaluateRepeatByRepeat(call, shape);
        return;
    }
    if (src1) {
        CheckOverlap(shape, dst, call.dst, lanes.dst, *src1, *call.src1, lanes.src1);
    }
    Evaluate(call.op, dst, OrNull(src0), OrNull(src1), call.scalar, shape.Count());
}

void Dequantise(uint8_t* results, const int32_t* values, int64_t count)
{
    float* scaled = Scratch<float>(count);
    for (int64_t lane = 0; lane < count; ++lane) {
        scaled[lane] = static_cast<float>(values[lane]) * *running->dequantScale;
    }
    Narrow(Type::kFloat16, results, scaled, count);
}

} // namespace

void MapLanes(Op op, const Local& dst, const Local* src0, const Local* src1, const void* scalar, const Lanes& lanes,
              Site site)
{
    Enter(NameOf(op), site);
    RequireInstruction(op, dst.type);
    if (src0 != nullptr && src0->type != dst.type && (src0->type != Type::kFloat16 || dst.type != Type::kFloat32)) {
        Fail("unsupported", "it cannot add %s to %s", NameOf(src0->type), NameOf(dst.type));
    }
    const auto optional = [](const Local* tensor) { return tensor == nullptr ? std::nullopt : std::optional(*tensor); };
    const LaneCall call{op, dst, optional(src0), optional(src1), static_cast<const uint8_t*>(scalar), lanes};
    if (op == Op::kShiftLeft || op == Op::kShiftRight) {
        CheckShiftDistance(dst.type, call.scalar);
    }
    const LaneShape shape(lanes, SizeOf(dst.type), true);
    if (shape.Repeats() == 0) {
        return;
    }
    TraceVector(shape.Repeats(), shape.Count(), lanes, dst, src0, src1);
    if (!session.options.timingOnly) {
        Execute(call, shape);
    }
}

void CastLanes(const Local& dst, const Local& src, RoundMode mode, const Lanes& lanes, Site site)
{
    const Core& core = Enter("Cast", site);
    // This cast ignores its round mode.
    const bool dequantises = src.type == Type::kInt32 && dst.type == Type::kFloat16;
    if (!dequantises) {
        RequireCast(src.type, dst.type, mode);
    } else if (!core.dequantScale) {
        Fail("undefined-data", "from int32 to float16 it multiplies by a scale, which no SetDeqScale has set");
    }
    const LaneShape shape(lanes, std::max(SizeOf(dst.type), SizeOf(src.type)), true);
    if (shape.Repeats() == 0) {
        return;
    }
    TraceVector(shape.Repeats(), shape.Count(), lanes, dst, &src);
    if (session.options.timingOnly) {
        return;
    }
    const Operand target = shape.PlaceDst(dst, lanes.dst);
    const Operand source = shape.Place("src", src, lanes.src0);
    CheckOverlap(shape, target, dst, lanes.dst, source, src, lanes.src0);
    Access(kVectorPipe, &target, {&source});
    PropagateByLane(target, {&source}, shape.Count());
    uint8_t* results = target.Target();
    if (dequantises) {
        Dequantise(results, reinterpret_cast<const int32_t*>(source.Read()), shape.Count());
    } else {
        Convert(dst.type, results, src.type, source.Read(), mode, shape.Count());
    }
    target.Commit(results);
}

void SetDequantScale(uint16_t halfBits, Site site)
{
    Enter("SetDeqScale", site).dequantScale = HalfToFloat(halfBits);
}

void CastScalar(void* result, Type target, float value, RoundMode mode)
{
    Convert(target, static_cast<uint8_t*>(result), Type::kFloat32, reinterpret_cast<const uint8_t*>(&value), mode, 1);
}

void NumberLanes(const Local& dst, const void* first, const Lanes& lanes, Site site)
{
    Enter("CreateVecIndex", site);
    RequireInstruction(Op::kCreateVecIndex, dst.type);
    const LaneShape shape(lanes, SizeOf(dst.type));
    const Operand target = shape.PlaceDst(dst, lanes.dst);
    if (!chip.registerBased) {
        // The vendor's routine writes the first block from the scalar pipe, and adds to it for the rest.
        const Span& start = *target.footprint.begin();
        const Operand firstBlock("dst", dst, Footprint(start.begin, std::min(start.Size(), kBlockBytes)));
        if (!session.options.timingOnly) {
            Access(kScalarPipe, &firstBlock);
        }
        OrderPipes(kScalarPipe, kVectorPipe);
    }
    TraceVector(shape.Repeats(), shape.Count(), lanes, dst, nullptr);
    if (session.options.timingOnly) {
        return;
    }
    Access(kVectorPipe, &target);
    uint8_t* results = target.Target();
    const int32_t* numbers = shape.Numbers();
    if (IsFloat(dst.type)) {
        Convert(dst.type, results, Type::kInt32, reinterpret_cast<const uint8_t*>(numbers), RoundMode::CAST_RINT,
                shape.Count());
    } else {
        WithInteger(dst.type, [&](auto zero) {
            std::copy_n(numbers, shape.Count(), reinterpret_cast<decltype(zero)*>(results));
        });
    }
    Compute(Op::kAdd, dst.type, results, {results}, {static_cast<const uint8_t*>(first), true}, shape.Count());
    target.Commit(results);
    target.Define();
}

} // namespace opgen::device
