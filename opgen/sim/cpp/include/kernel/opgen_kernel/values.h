// What a kernel's calls hand to the runtime.
#pragma once

#include <stddef.h>
#include <stdint.h>

namespace opgen::kernel {

// As a default argument, the place of the call.
struct Site {
    explicit constexpr Site(const char* fileName = __builtin_FILE(), uint32_t lineNumber = __builtin_LINE())
        : file(fileName), line(lineNumber)
    {
    }
    const char* file;
    uint32_t line;
};

// Numbered as in ge::DataType.
enum class Type : uint8_t {
    kFloat32 = 0,
    kFloat16 = 1,
    kInt8 = 2,
    kInt32 = 3,
    kUint8 = 4,
    kInt16 = 6,
    kUint16 = 7,
    kUint32 = 8,
    kInt64 = 9,
    kUint64 = 10,
    kFloat64 = 11,
    kBool = 12,
    kBfloat16 = 27,
    kInt4 = 29,
    kFloat8E5M2 = 35,
    kFloat8E4M3 = 36,
    kFloat8E8M0 = 37,
};

// Numbered as in pipe_t.
enum Pipe : uint8_t { kScalarPipe = 0, kVectorPipe = 1, kLoadPipe = 4, kStorePipe = 5, kAllPipes = 6 };

// clang-format off
#define OPGEN_INSTRUCTIONS(X) \
    X(Add) X(Sub) X(Mul) X(Div) X(Max) X(Min) X(Adds) X(Muls) X(Maxs) X(Mins) X(LeakyRelu) X(Exp) X(Ln) X(Abs) \
    X(Reciprocal) X(Sqrt) X(Rsqrt) X(Relu) X(And) X(Or) X(Not) X(ShiftLeft) X(ShiftRight) X(Axpy) X(MulAddDst) \
    X(FusedMulAdd) X(Compare) X(CompareScalar) X(Select) X(Duplicate) X(Cast) X(CreateVecIndex) X(Copy) X(Gather) \
    X(GatherMask) X(Brcb) X(Transpose) X(TransDataTo5HD) X(WholeReduceSum) X(WholeReduceMax) X(WholeReduceMin) \
    X(BlockReduceSum) X(BlockReduceMax) X(BlockReduceMin) X(ReduceSum) X(ReduceMax) X(ReduceMin) X(DataCopy) \
    X(DataCopyPad) X(SetAtomicAdd) X(SetAtomicMax) X(SetAtomicMin) X(Sort32) X(MrgSort) X(Scatter)
// clang-format on

#define OPGEN_ENUMERATOR(name) k##name,
enum class Op : uint8_t { OPGEN_INSTRUCTIONS(OPGEN_ENUMERATOR) kCount };
#undef OPGEN_ENUMERATOR

enum class RoundMode : uint8_t { CAST_NONE, CAST_RINT, CAST_FLOOR, CAST_CEIL, CAST_ROUND, CAST_TRUNC, CAST_ODD };
enum class CMPMODE : uint8_t { LT, GT, EQ, LE, GE, NE };
enum class SELMODE : uint8_t { VSEL_CMPMASK_SPR, VSEL_TENSOR_SCALAR_MODE, VSEL_TENSOR_TENSOR_MODE };
enum class ReduceOrder : uint8_t { ORDER_VALUE_INDEX, ORDER_INDEX_VALUE, ORDER_ONLY_VALUE, ORDER_ONLY_INDEX };
enum class TPosition : uint8_t { GM, VECIN, VECOUT, VECCALC, LCM = VECCALC, MAX };

// The number of the buffer that stands for UB which a kernel uses without InitBuffer.
constexpr uint32_t kLooseBuffer = UINT32_MAX;

// A view of UB.
struct Local {
    int64_t address;
    int64_t end;
    uint32_t buffer;     // counted from 1; 0 in a tensor that was never assigned
    uint32_t generation; // of the buffer, which each AllocTensor advances
    Type type;
};

// A view of GM.
struct Global {
    uintptr_t origin; // what SetGlobalBuffer was given, which tells the tensor that the kernel means
    uintptr_t address;
    Type type;
    bool readsBypassL2;
    bool writesBypassL2;
};

// A mask argument: a number of leading lanes, or two words with a bit per lane.
struct Mask {
    Mask(uint64_t lanes) : low(lanes), high(nullptr), perBit(false) {}
    template <typename Word>
    Mask(const Word* words) : low(words[0]), high(words + 1), perBit(true)
    {
    }
    uint64_t low;
    const uint64_t* high; // the array has a second word only for lanes of 16 bits or fewer
    bool perBit;
};

// In 32-byte blocks.
struct Strides {
    int64_t block;
    int64_t repeat;
};

// The lanes of a vector instruction: a count of contiguous elements, or masked and strided repeats.
struct Lanes {
    int64_t count; // of elements, or of repeats if there is a mask
    const Mask* mask = nullptr;
    bool setsMask = true; // otherwise the mask register stands in for the argument
    Strides dst = {1, 8};
    Strides src0 = {1, 8};
    Strides src1 = {1, 8};
};

// The rows of a copy, in the units of the call's own parameters.
struct Rows {
    enum Form : uint8_t { kElements, kBlocks, kBytes };
    Form form; // the unit of length: DataCopy with a count, DataCopy with parameters, DataCopyPad
    int64_t length;
    int64_t count = 1;
    int64_t srcGap = 0;
    int64_t dstGap = 0;
};

struct Padding {
    bool hasValue;
    uint8_t left;
    uint8_t right;
    const void* value;
};

struct GatherMaskShape {
    bool counted;
    int64_t count;
    int64_t repeats;
    Strides src;
    int64_t patternStride;
};

struct TransposeShape {
    bool dstHighHalf;
    bool srcHighHalf;
    int64_t repeats;
    int64_t dstStride;
    int64_t srcStride;
};

} // namespace opgen::kernel
