// What vector instructions compute, on contiguous lanes.
#pragma once

#include "chip.h"

namespace opgen::device {

// A scalar operand is passed as b with a stride of 0.
void MapValues(Op op, Type type, void* dst, const void* a, const void* b, bool isScalar, int64_t count);
void CompareValues(CMPMODE mode, Type type, uint8_t* bitmap, const void* a, const void* b, bool isScalar,
                   int64_t count);
void CastValues(Type target, Type source, RoundMode mode, void* dst, const void* src, int64_t count);

// Calls visit with a value of an integer type.
template <typename Visit>
void WithIntegerType(Type type, Visit visit)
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

inline bool IsFloat(Type type)
{
    return type == Type::kFloat32 || type == Type::kFloat16 || type >= Type::kBfloat16;
}

} // namespace opgen::device
