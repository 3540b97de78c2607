#include "arithmetic.h"

#include <algorithm>
#include <cmath>
#include <cstring>

#include "vectorise.h"

namespace opgen::device {

namespace {

// Gives a source chunk by chunk, whether it is a tensor or a scalar.
class Chunks {
public:
    Chunks(Source source, int64_t size, int64_t count)
        : data_(source.data), step_(source.isScalar || source.data == nullptr ? 0 : size)
    {
        if (source.isScalar) {
            Fill(repeated_, source.data, size, std::min(count, kChunkLanes));
            data_ = repeated_;
        }
    }

    const uint8_t* At(int64_t lane) const
    {
        return data_ + lane * step_;
    }

private:
    const uint8_t* data_;
    int64_t step_;
    alignas(64) uint8_t repeated_[kChunkLanes * sizeof(uint64_t)];
};

bool RunsOnSpecialUnit(Op op)
{
    return op == Op::kExp || op == Op::kLn || op == Op::kSqrt || op == Op::kRsqrt || op == Op::kReciprocal ||
           op == Op::kDiv;
}

void ComputeFloatChunk(Op op, Type type, uint8_t* dst, const uint8_t* leftBytes, const uint8_t* rightBytes,
                       int64_t count)
{
    alignas(64) float leftBuffer[kChunkLanes];
    alignas(64) float rightBuffer[kChunkLanes];
    const float* left = Widen(type, leftBytes, leftBuffer, count);
    const float* right = rightBytes == nullptr ? nullptr : Widen(type, rightBytes, rightBuffer, count);
    const bool flushes = chip.flushesSubnormals && RunsOnSpecialUnit(op);
    if (flushes) {
        FlushSubnormals(type, leftBuffer, left, count);
        left = leftBuffer;
        if (right != nullptr) {
            FlushSubnormals(type, rightBuffer, right, count);
            right = rightBuffer;
        }
    }
    float* results = type == Type::kFloat32 ? reinterpret_cast<float*>(dst) : leftBuffer;
    ComputeFloats(op, results, left, right, count);
    const bool inexact =
        op == Op::kExp || op == Op::kLn || (chip.inexactDivision && (op == Op::kDiv || op == Op::kSqrt));
    if (inexact && type == Type::kFloat16) {
        PerturbForHalf(results, count);
    }
    if (flushes) {
        FlushSubnormals(type, results, results, count);
    }
    Narrow(type, dst, results, count);
}

template <typename T>
OPGEN_INLINE void CompareAs(CMPMODE mode, uint8_t* results, const T* left, const T* right, int64_t count)
{
    if (mode == CMPMODE::GT || mode == CMPMODE::GE) {
        std::swap(left, right);
    }
    if (mode == CMPMODE::LT || mode == CMPMODE::GT) {
        ForLanes(results, count, [=](int64_t i) { return left[i] < right[i]; });
    } else if (mode == CMPMODE::LE || mode == CMPMODE::GE) {
        ForLanes(results, count, [=](int64_t i) { return left[i] <= right[i]; });
    } else {
        const bool negated = mode == CMPMODE::NE;
        ForLanes(results, count, [=](int64_t i) { return (left[i] == right[i]) != negated; });
    }
}

OPGEN_VECTORISED void CompareFloats(CMPMODE mode, uint8_t* results, const float* left, const float* right,
                                    int64_t count)
{
    if (mode == CMPMODE::NE && !chip.nanIsUnequal) {
        ForLanes(results, count, [=](int64_t i) { return (left[i] < right[i]) | (left[i] > right[i]); });
    } else {
        CompareAs(mode, results, left, right, count);
    }
}

} // namespace

void Fill(uint8_t* dst, const void* element, int64_t size, int64_t count)
{
    WithWord(size, [&](auto word) {
        std::memcpy(&word, element, sizeof(word));
        std::fill_n(reinterpret_cast<decltype(word)*>(dst), count, word);
    });
}

void Compute(Op op, Type type, uint8_t* dst, Source left, Source right, int64_t count)
{
    const int64_t size = SizeOf(type);
    if (op == Op::kAnd || op == Op::kOr || op == Op::kNot) {
        ComputeIntegers(op, Type::kUint8, dst, left.data, right.data, count * size);
        return;
    }
    const Chunks rights(right, size, count);
    for (int64_t lane = 0; lane < count; lane += kChunkLanes) {
        const int64_t lanes = std::min(kChunkLanes, count - lane);
        const auto compute = IsFloat(type) ? ComputeFloatChunk : ComputeIntegers;
        compute(op, type, dst + lane * size, left.data + lane * size, rights.At(lane), lanes);
    }
}

void MultiplyAdd(Type type, uint8_t* dst, const uint8_t* left, Source right, const uint8_t* addend, int64_t count)
{
    const int64_t size = SizeOf(type);
    const Chunks rights(right, size, count);
    for (int64_t lane = 0; lane < count; lane += kChunkLanes) {
        const int64_t lanes = std::min(kChunkLanes, count - lane);
        const int64_t offset = lane * size;
        if (chip.fusesMultiplyAdd && IsFloat(type)) {
            alignas(64) float buffers[3][kChunkLanes];
            const float* a = Widen(type, left + offset, buffers[0], lanes);
            const float* b = Widen(type, rights.At(lane), buffers[1], lanes);
            const float* c = Widen(type, addend + offset, buffers[2], lanes);
            ForLanes(buffers[0], lanes, [=](int64_t i) { return std::fma(a[i], b[i], c[i]); });
            Narrow(type, dst + offset, buffers[0], lanes);
        } else {
            alignas(64) uint8_t products[kChunkLanes * sizeof(uint64_t)];
            Compute(Op::kMul, type, products, {left + offset}, {rights.At(lane)}, lanes);
            Compute(Op::kAdd, type, dst + offset, {products}, {addend + offset}, lanes);
        }
    }
}

void CompareValues(CMPMODE mode, Type type, uint8_t* results, const uint8_t* left, Source right, int64_t count)
{
    const int64_t size = SizeOf(type);
    const Chunks rights(right, size, count);
    for (int64_t lane = 0; lane < count; lane += kChunkLanes) {
        const int64_t lanes = std::min(kChunkLanes, count - lane);
        if (IsFloat(type)) {
            alignas(64) float buffers[2][kChunkLanes];
            CompareFloats(mode, results + lane, Widen(type, left + lane * size, buffers[0], lanes),
                          Widen(type, rights.At(lane), buffers[1], lanes), lanes);
        } else {
            WithInteger(type, [&](auto zero) {
                using T = decltype(zero);
                CompareAs(mode, results + lane, reinterpret_cast<const T*>(left) + lane,
                          reinterpret_cast<const T*>(rights.At(lane)), lanes);
            });
        }
    }
}

} // namespace opgen::device
