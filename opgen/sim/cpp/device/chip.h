// The selected chip: its sizes, its habits and the instructions that it has.
#pragma once

#include <string>

#include "opgen_kernel/runtime.h"

namespace opgen::device {

constexpr int64_t kBlockBytes = 32;
constexpr int64_t kRepeatBytes = 256;
constexpr int64_t kMaxUbBytes = 256 * 1024;
constexpr int64_t kMaxRepeats = 255;
constexpr size_t kTypeCodes = 64;

// The fields are explained in opgen/hardware/socs.py.
struct Chip {
    std::string name;
    int64_t vectorCores = 0;
    int64_t ubPhysical = 0;
    int64_t ubReported = 0;
    int64_t ubSafe = 0;
    int64_t systemWorkspace = 0;
    int64_t eventIds = 0;
    bool hasCopyPad = false;
    bool hasHardwareSync = false;
    bool saturates = false;
    bool flushesSubnormals = false;
    bool inexactDivision = false;
    bool fusesMultiplyAdd = false;
    bool nanIsUnequal = false;
    bool reducesOnScalarPipe = false;
    bool registerBased = false;
    uint64_t instructionTypes[static_cast<size_t>(Op::kCount)] = {}; // a bit per Type
    uint8_t castModes[kTypeCodes][kTypeCodes] = {};                  // a bit per RoundMode
};

extern Chip chip;

const char* NameOf(Op op);
const char* NameOf(Type type);
const char* NameOf(Pipe pipe);
int64_t SizeOf(Type type);

inline bool IsFloat(Type type)
{
    return type == Type::kFloat32 || type == Type::kFloat16 || type >= Type::kBfloat16;
}

constexpr int64_t CeilDivide(int64_t value, int64_t divisor)
{
    return (value + divisor - 1) / divisor;
}

constexpr int64_t RoundUpToBlock(int64_t bytes)
{
    return CeilDivide(bytes, kBlockBytes) * kBlockBytes;
}

// Each faults if the chip lacks the thing.
void RequireInstruction(Op op, Type type);
void RequireCast(Type source, Type target, RoundMode mode);

} // namespace opgen::device
