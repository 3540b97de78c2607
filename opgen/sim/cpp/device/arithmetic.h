// The values that instructions compute, on packed lanes.
#pragma once

#include "chip.h"

namespace opgen::device {

struct Source {
    const uint8_t* data = nullptr;
    bool isScalar = false; // one element, for every lane
};

// `op` is a unary or a binary instruction; those with a scalar go by the name of their binary form.
void Compute(Op op, Type type, uint8_t* dst, Source left, Source right, int64_t count);
// dst = left * right + addend
void MultiplyAdd(Type type, uint8_t* dst, const uint8_t* left, Source right, const uint8_t* addend, int64_t count);
// A byte of 0 or 1 for each lane.
void CompareValues(CMPMODE mode, Type type, uint8_t* results, const uint8_t* left, Source right, int64_t count);
void Fill(uint8_t* dst, const void* element, int64_t size, int64_t count);
void Convert(Type target, uint8_t* dst, Type source, const uint8_t* src, RoundMode mode, int64_t count);

// Any float type to float32, exactly. Returns `src` itself if that is float32, and `buffer` otherwise.
const float* Widen(Type type, const uint8_t* src, float* buffer, int64_t count);
// To float16, bfloat16 or float32, with ties to even and the chip's saturation. It may change `values`.
void Narrow(Type type, uint8_t* dst, float* values, int64_t count);

// The parts of Compute.
void ComputeFloats(Op op, float* dst, const float* left, const float* right, int64_t count);
void ComputeIntegers(Op op, Type type, uint8_t* dst, const uint8_t* left, const uint8_t* right, int64_t count);
void FlushSubnormals(Type type, float* dst, const float* src, int64_t count);
// Moves each value by less than half a unit of float16, so that rounding it errs by less than one.
void PerturbForHalf(float* values, int64_t count);

// Calls `visit` with a zero of an integer type.
template <typename Visit>
void WithInteger(Type type, Visit visit)
{
    switch (type) {
        case Type::kInt8:
            return visit(int8_t());
        case Type::kInt16:
            return visit(int16_t());
        case Type::kInt32:
            return visit(int32_t());
        case Type::kInt64:
            return visit(int64_t());
        case Type::kUint16:
            return visit(uint16_t());
        case Type::kUint32:
            return visit(uint32_t());
        case Type::kUint64:
            return visit(uint64_t());
        default:
            return visit(uint8_t());
    }
}

} // namespace opgen::device
