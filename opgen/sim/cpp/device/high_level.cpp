// The high-level calls. Each gives its documented result, and is checked as one instruction that also spoils its scratch.
#include <algorithm>
#include <cmath>
#include <cstring>

#include "arithmetic.h"
#include "events.h"
#include "opgen_kernel/high_level/runtime.h"
#include "reductions.h"
#include "shadows.h"
#include "trace.h"

namespace opgen::device {

namespace {

constexpr int64_t kAllOfIt = INT64_MAX;

// The bytes of scratch that a call needs, and the most that it writes.
struct ScratchSize {
    int64_t least;
    int64_t most;
};

struct Function {
    const char* name;
    double (*evaluate)(double x, double factor);
    // The least scratch, in repeats, as the vendor's Get...MaxMinTmpSize gives it.
    int64_t forFloat;
    int64_t forHalf;
    bool isPeriodic = false; // and so documented only within the range of half, and able to use its source as scratch
    bool worksInPlace = false;
    bool endsWithBarrier = true;
};

double Logistic(double x)
{
    return 1 / (1 + std::exp(-x));
}

double TanhGelu(double x)
{
    return x * Logistic(2 * std::sqrt(2 / M_PI) * (x + 0.044715 * x * x * x));
}

constexpr Function kFunctions[] = {
    {"Sigmoid", [](double x, double) { return Logistic(x); }, 1, 1},
    {"Silu", [](double x, double) { return x * Logistic(x); }, 0, 0},
    {"Swish", [](double x, double beta) { return x * Logistic(beta * x); }, 0, 0},
    {"Gelu", [](double x, double) { return TanhGelu(x); }, 3, 3, false, true},
    {"Tanh", [](double x, double) { return std::tanh(x); }, 1, 4},
    {"Erf", [](double x, double) { return std::erf(x); }, 3, 8},
    {"Sin", [](double x, double) { return std::sin(x); }, 3, 8, true},
    {"Cos", [](double x, double) { return std::cos(x); }, 3, 8, true},
    {"Sinh", [](double x, double) { return std::sinh(x); }, 1, 4},
    {"Cosh", [](double x, double) { return std::cosh(x); }, 2, 6},
    {"Log2", [](double x, double) { return std::log2(x); }, 0, 1, false, false, false},
    {"Log10", [](double x, double) { return std::log10(x); }, 0, 0, false, false, false},
};

Operand PlaceScratch(const Local* given, ScratchSize size)
{
    Local tensor{0, 0, 0, 0, Type::kUint8};
    if (given == nullptr) {
        ViewFreeUb(tensor, running->call.name, running->call.site);
    } else {
        tensor = *given;
    }
    const int64_t bytes = tensor.end - tensor.address;
    if (bytes < size.least) {
        Fail(given == nullptr ? "ub-overflow" : "ub-out-of-bounds",
             "it needs %" PRId64 " bytes of scratch, but %s %" PRId64, size.least,
             given == nullptr ? "the buffers leave only" : "its scratch tensor has", bytes);
    }
    return Operand("the scratch", tensor, std::min(bytes, size.most));
}

// All of a call but its arithmetic. Returns whether that is wanted.
bool Start(const Operand& dst, const Operand* src, const Local* scratch, ScratchSize size, bool endsWithBarrier = true)
{
    std::vector<Operand> written{dst};
    std::vector<Operand> read;
    if (src != nullptr) {
        read.push_back(*src);
    }
    if (size.least > 0) {
        written.push_back(PlaceScratch(scratch, size));
        RequireDisjoint(written.back(), dst);
        RequireDisjoint(written.back(), *src);
    }
    const int64_t bytes = std::max(dst.footprint.Bytes(), src == nullptr ? 0 : src->footprint.Bytes());
    if (TraceEvent* event = Trace(TraceKind::kInstruction, kVectorPipe)) {
        event->repeats = static_cast<uint32_t>(CeilDivide(bytes, kRepeatBytes));
        event->elements = static_cast<uint32_t>(bytes / SizeOf(dst.type));
        event->dtype = event->sourceDtype = static_cast<uint8_t>(dst.type);
        event->highLevel = 1;
    }
    const bool computes = !session.options.timingOnly;
    if (computes) {
        AccessAll(kVectorPipe, written, read);
        if (size.least > 0) {
            running->ub->definedness.Undefine(written.back().footprint.Hull());
        }
    }
    // CANN's code for most of these calls ends with a barrier, and the vendor's kernels count on that.
    if (endsWithBarrier) {
        running->ordering.Order(kVectorPipe, kVectorPipe);
    }
    running->mask = MaskRegister();
    return computes;
}

ScratchSize ScratchOfBroadcast(Matrix to, Matrix from, int32_t axis, int64_t size)
{
    if (chip.registerBased) {
        return {0, 0};
    }
    // Bytes are broadcast as half, in the scratch.
    const int64_t width = std::max<int64_t>(size, 2);
    const int64_t cast =
        size == 1 ? RoundUpToBlock(2 * to.rows * to.columns) + RoundUpToBlock(2 * from.rows * from.columns) : 0;
    if (from.rows * from.columns == 1 || (from.rows == to.rows && from.columns == to.columns)) {
        return {cast, cast};
    }
    if (axis == 0) {
        return {cast + kBlockBytes, cast + kBlockBytes};
    }
    // Each row needs a block, and room for itself if it does not end on one. A block's worth of rows go at once.
    const int64_t rowBytes = to.columns * width;
    const int64_t perRow = kBlockBytes + (rowBytes % kBlockBytes == 0 ? 0 : RoundUpToBlock(rowBytes));
    return {cast + kBlockBytes / width * perRow, cast + CeilDivide(to.rows, 8) * 8 * perRow};
}

const uint8_t* Broadcasted(const uint8_t* source, Matrix to, Matrix from, int64_t size)
{
    const int64_t rowBytes = to.columns * size;
    uint8_t* results = Scratch(to.rows * rowBytes);
    for (int64_t row = 0; row < to.rows; ++row) {
        const uint8_t* start = source + row % from.rows * from.columns * size;
        if (from.columns == 1) {
            Fill(results + row * rowBytes, start, size, to.columns);
        } else {
            std::memcpy(results + row * rowBytes, start, rowBytes);
        }
    }
    return results;
}

bool Holds(const Operand& operand, const void* element)
{
    const int64_t bytes = operand.footprint.Bytes();
    uint8_t* filled = Scratch(bytes);
    Fill(filled, element, SizeOf(operand.type), bytes / SizeOf(operand.type));
    return !operand.MayBeUndefined() && std::memcmp(operand.Read(), filled, bytes) == 0;
}

} // namespace

void MapFunction(const char* name, const Local& dst, const Local& src, const Local* scratch, int64_t count,
                 bool reusesSource, float factor, Site site)
{
    Enter(name, site);
    const Function& function = *std::find_if(std::begin(kFunctions), std::end(kFunctions),
                                             [=](const Function& each) { return std::strcmp(each.name, name) == 0; });
    RequireRange("the count", count, 1, INT32_MAX);
    const int64_t bytes = count * SizeOf(dst.type);
    const Operand target("dst", dst, bytes);
    const Operand source("src", src, bytes);
    if (!function.worksInPlace || dst.address != src.address) {
        RequireDisjoint(target, source);
    }
    const bool isFloat = dst.type == Type::kFloat32;
    const bool spoilsSource = reusesSource && function.isPeriodic && isFloat;
    // The 950 computes in registers. The others cut the scratch into equal parts, of which a single one fills from
    // its start.
    const int64_t parts = chip.registerBased ? 0 : (isFloat ? function.forFloat : function.forHalf) - spoilsSource;
    const ScratchSize size{parts * kRepeatBytes, parts == 1 ? count * int64_t{sizeof(float)} : kAllOfIt};
    if (!Start(target, &source, scratch, size, function.endsWithBarrier)) {
        return;
    }
    const uint8_t* undefined = UndefinedLanes({&source}, count);
    const float* values = Widen(src.type, source.Read(), Scratch<float>(count), count);
    float* results = Scratch<float>(count);
    for (int64_t lane = 0; lane < count; ++lane) {
        if (function.isPeriodic && undefined[lane] == 0 && std::isfinite(values[lane]) &&
            std::abs(values[lane]) > 65504) {
            Fail("bad-argument", "element %" PRId64 " of src is %g, but must be within 65504 of 0", lane, values[lane]);
        }
        results[lane] = static_cast<float>(function.evaluate(values[lane], factor));
    }
    PropagateByLane(target, {&source}, count);
    Narrow(dst.type, target.Target(), results, count);
    if (spoilsSource) {
        running->ub->definedness.Undefine(source.footprint.Hull());
    }
}

void BroadcastMatrix(const Local& dst, const Local& src, const Local* scratch, Matrix to, Matrix from, int32_t axis,
                     Site site)
{
    Enter("Broadcast", site);
    const int64_t size = SizeOf(dst.type);
    const bool fits = axis == 0 ? from.columns == to.columns && (from.rows == 1 || from.rows == to.rows)
                                : from.rows == to.rows && (from.columns == 1 || from.columns == to.columns);
    if (!fits || to.rows * to.columns == 0) {
        Fail("bad-argument", "%" PRId64 " x %" PRId64 " does not broadcast to %" PRId64 " x %" PRId64 " on this axis",
             from.rows, from.columns, to.rows, to.columns);
    }
    if (axis == 0 && from.columns * size % kBlockBytes != 0) {
        Fail("misaligned", "to be repeated, a row must be a multiple of 32 bytes, not %" PRId64, from.columns * size);
    }
    // The 310P is the one chip without DataCopyPad.
    if (axis == 1 && !chip.hasCopyPad && from.rows > 1 && from.rows * size % kBlockBytes != 0) {
        Fail("misaligned", "on %s, src must be a multiple of 32 bytes", chip.name.c_str());
    }
    const Operand target("dst", dst, to.rows * to.columns * size);
    const Operand source("src", src, from.rows * from.columns * size);
    RequireDisjoint(target, source);
    if (Start(target, &source, scratch, ScratchOfBroadcast(to, from, axis, size))) {
        Propagate(target, Broadcasted(source.Shadow(), to, from, size), {&source});
        target.Commit(Broadcasted(source.Read(), to, from, size));
    }
}

void SumRows(const Local& dst, const Local& src, const Local* scratch, Matrix shape, int64_t pitch, Site site)
{
    Enter("Sum", site);
    RequireInstruction(Op::kBlockReduceSum, src.type); // which has the same dtypes on every chip
    const int64_t size = SizeOf(dst.type);
    const int64_t rowBytes = shape.columns * size;
    RequireRange("outter", shape.rows, 1, kMaxUbBytes);
    RequireRange("n", shape.columns, 1, pitch);
    if (pitch * size != RoundUpToBlock(rowBytes)) {
        Fail("bad-argument", "inner must be n rounded up to 32 bytes, which is %" PRId64 ", not %" PRId64,
             RoundUpToBlock(rowBytes) / size, pitch);
    }
    const Operand target("dst", dst, shape.rows * size);
    const Operand source("src", src, Footprint(src.address, rowBytes, shape.rows, pitch * size));
    RequireDisjoint(target, source);
    const int64_t partials = RoundUpToBlock(CeilDivide(rowBytes, kRepeatBytes) * size);
    if (!Start(target, &source, scratch, {partials, partials}, rowBytes > kRepeatBytes)) {
        return;
    }
    for (int64_t row = 0; row < shape.rows; ++row) {
        Enter("Sum", site); // which frees the memory that the last row took
        SumInto(Operand("dst", dst, Footprint(dst.address + row * size, size)),
                Operand("src", src, Footprint(src.address + row * pitch * size, rowBytes)));
    }
}

void WriteProgression(const Local& dst, const void* first, const void* step, int64_t count, Site site)
{
    Enter("Arange", site);
    RequireInstruction(Op::kCreateVecIndex, dst.type);
    RequireRange("the count", count, 1, INT32_MAX);
    const int64_t size = SizeOf(dst.type);
    const auto* stepBytes = static_cast<const uint8_t*>(step);
    const uint64_t zero = 0;
    uint8_t isNegative = 0;
    CompareValues(CMPMODE::LT, dst.type, &isNegative, stepBytes, {reinterpret_cast<const uint8_t*>(&zero), true}, 1);
    if (isNegative != 0) {
        Fail("bad-argument", "the step must not be negative");
    }
    const Operand target("dst", dst, count * size);
    if (!chip.registerBased) {
        // As in CreateVecIndex, the scalar pipe writes the first block. It waits for the vector pipe only if that is all.
        if (count * size <= kBlockBytes) {
            OrderPipes(kVectorPipe, kScalarPipe);
        }
        const Operand firstBlock("dst", dst, std::min(count * size, kBlockBytes));
        if (!session.options.timingOnly) {
            Access(kScalarPipe, &firstBlock);
        }
        OrderPipes(kScalarPipe, kVectorPipe);
        running->ordering.Order(kVectorPipe, kVectorPipe);
    }
    if (!Start(target, nullptr, nullptr, {0, 0})) {
        return;
    }
    const auto fill = [=](auto* values, auto start, auto stride) {
        for (int64_t index = 0; index < count; ++index) {
            values[index] = static_cast<decltype(start)>(start + stride * static_cast<decltype(start)>(index));
        }
    };
    if (IsFloat(dst.type)) {
        float* values = Scratch<float>(count);
        fill(values, *Widen(dst.type, static_cast<const uint8_t*>(first), Scratch<float>(1), 1),
             *Widen(dst.type, stepBytes, Scratch<float>(1), 1));
        Narrow(dst.type, target.Target(), values, count);
    } else {
        WithInteger(dst.type, [&](auto integer) {
            using T = std::make_unsigned_t<decltype(integer)>;
            fill(reinterpret_cast<T*>(target.Target()), *static_cast<const T*>(first), *static_cast<const T*>(step));
        });
    }
    target.Define();
}

// It stages the value in free UB, so what follows must wait for its stores before it writes there.
void FillGlobal(const Global& dst, const void* value, int64_t count, bool isInitOutput, Site site)
{
    Local staged{0, 0, 0, 0, dst.type};
    ViewFreeUb(staged, isInitOutput ? "InitOutput" : "Fill", site);
    if (!isInitOutput && staged.address != 0) {
        Fail("queue-misuse", "it may be called only before the first InitBuffer");
    }
    const int64_t size = SizeOf(dst.type);
    const int64_t most = kMaxRepeats * (isInitOutput ? kBlockBytes : kRepeatBytes);
    const int64_t piece = std::min(most, staged.end - staged.address) / size;
    // The documents ask for an event between two calls only if their values differ.
    if (!Holds(Operand("the scratch", staged, piece * size), value)) {
        MapLanes(Op::kDuplicate, staged, nullptr, nullptr, value, {piece}, site);
    }
    running->mask = MaskRegister();
    OrderPipes(kVectorPipe, kStorePipe);
    Global next = dst;
    for (int64_t done = 0; done < count; done += piece, next.address += piece * size) {
        Store(next, staged, {Rows::kBytes, std::min(piece, count - done) * size}, site);
    }
    if (!isInitOutput) {
        Barrier(kStorePipe, site);
    }
}

} // namespace opgen::device
