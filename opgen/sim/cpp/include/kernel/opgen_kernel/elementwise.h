// The instructions that work lane by lane. A scalar must have the tensor's own type, or deduction fails.
#pragma once

#include "masks.h"

// Declares both forms of an instruction. The variable arguments are its operands, as parameters.
#define OPGEN_BOTH_FORMS(name, Types, Params, src0, src1, scalar, ...)                                       \
    template <Types, bool isSetMask = true>                                                                  \
    void name(__VA_ARGS__, OPGEN_COUNT_FORM)                                                                 \
    {                                                                                                        \
        simDevice::MapLanes(simKernel::Op::k##name, dst.view, src0, src1, scalar, {count}, site);            \
    }                                                                                                        \
    template <Types, bool isSetMask = true>                                                                  \
    void name(__VA_ARGS__, OPGEN_REPEAT_FORM(Params))                                                        \
    {                                                                                                        \
        simDevice::MapLanes(simKernel::Op::k##name, dst.view, src0, src1, scalar, OPGEN_REPEAT_LANES, site); \
    }

#define OPGEN_TWO_TYPES typename T, typename U
#define OPGEN_UNARY(name)                                                                                         \
    OPGEN_BOTH_FORMS(name, typename T, UnaryRepeatParams, &src.view, nullptr, nullptr, const LocalTensor<T>& dst, \
                     const LocalTensor<T>& src)
#define OPGEN_BINARY(name)                                                                                             \
    OPGEN_BOTH_FORMS(name, typename T, BinaryRepeatParams, &src0.view, &src1.view, nullptr, const LocalTensor<T>& dst, \
                     const LocalTensor<T>& src0, const LocalTensor<T>& src1)
#define OPGEN_WITH_SCALAR(name)                                                                                   \
    OPGEN_BOTH_FORMS(name, typename T, UnaryRepeatParams, &src.view, nullptr, &scalar, const LocalTensor<T>& dst, \
                     const LocalTensor<T>& src, const T& scalar)

namespace AscendC {

OPGEN_UNARY(Exp)
OPGEN_UNARY(Ln)
OPGEN_UNARY(Abs)
OPGEN_UNARY(Reciprocal)
OPGEN_UNARY(Sqrt)
OPGEN_UNARY(Rsqrt)
OPGEN_UNARY(Relu)
OPGEN_UNARY(Not)

OPGEN_BINARY(Add)
OPGEN_BINARY(Sub)
OPGEN_BINARY(Mul)
OPGEN_BINARY(Div)
OPGEN_BINARY(Max)
OPGEN_BINARY(Min)
OPGEN_BINARY(And)
OPGEN_BINARY(Or)
OPGEN_BINARY(FusedMulAdd)

OPGEN_WITH_SCALAR(Adds)
OPGEN_WITH_SCALAR(Muls)
OPGEN_WITH_SCALAR(Maxs)
OPGEN_WITH_SCALAR(Mins)
OPGEN_WITH_SCALAR(LeakyRelu)
OPGEN_WITH_SCALAR(ShiftLeft)
OPGEN_WITH_SCALAR(ShiftRight)

OPGEN_BOTH_FORMS(Axpy, OPGEN_TWO_TYPES, UnaryRepeatParams, &src.view, nullptr, &scalar, const LocalTensor<T>& dst,
                 const LocalTensor<U>& src, const U& scalar)
OPGEN_BOTH_FORMS(MulAddDst, OPGEN_TWO_TYPES, BinaryRepeatParams, &src0.view, &src1.view, nullptr,
                 const LocalTensor<T>& dst, const LocalTensor<U>& src0, const LocalTensor<U>& src1)

template <typename T>
void Duplicate(const LocalTensor<T>& dst, const T& scalar, OPGEN_COUNT_FORM)
{
    simDevice::MapLanes(simKernel::Op::kDuplicate, dst.view, nullptr, nullptr, &scalar, {count}, site);
}

template <typename T, bool isSetMask = true>
void Duplicate(const LocalTensor<T>& dst, const T& scalar, const simKernel::Mask& mask, int64_t repeats,
               uint16_t blockStride, uint8_t repeatStride, OPGEN_SITE)
{
    simDevice::MapLanes(simKernel::Op::kDuplicate, dst.view, nullptr, nullptr, &scalar,
                        {repeats, &mask, isSetMask, {blockStride, repeatStride}}, site);
}

template <typename T>
void CreateVecIndex(const LocalTensor<T>& dst, const T& first, OPGEN_COUNT_FORM)
{
    simDevice::NumberLanes(dst.view, &first, {count}, site);
}

template <typename T>
void CreateVecIndex(const LocalTensor<T>& dst, const T& first, const simKernel::Mask& mask, int64_t repeats,
                    uint16_t blockStride, uint8_t repeatStride, OPGEN_SITE)
{
    simDevice::NumberLanes(dst.view, &first, {repeats, &mask, true, {blockStride, repeatStride}}, site);
}

template <typename T, typename U>
void Cast(const LocalTensor<T>& dst, const LocalTensor<U>& src, RoundMode mode, OPGEN_COUNT_FORM)
{
    simDevice::CastLanes(dst.view, src.view, mode, {count}, site);
}

template <typename T, typename U, bool isSetMask = true>
void Cast(const LocalTensor<T>& dst, const LocalTensor<U>& src, RoundMode mode, OPGEN_REPEAT_FORM(UnaryRepeatParams))
{
    simDevice::CastLanes(dst.view, src.view, mode, OPGEN_REPEAT_LANES, site);
}

template <typename T, typename U>
void Compare(const LocalTensor<U>& dst, const LocalTensor<T>& src0, const LocalTensor<T>& src1, CMPMODE mode,
             OPGEN_COUNT_FORM)
{
    simDevice::CompareLanes(dst.view, src0.view, &src1.view, nullptr, mode, {count}, site);
}

template <typename T, typename U, bool isSetMask = true>
void Compare(const LocalTensor<U>& dst, const LocalTensor<T>& src0, const LocalTensor<T>& src1, CMPMODE mode,
             OPGEN_REPEAT_FORM(BinaryRepeatParams))
{
    simDevice::CompareLanes(dst.view, src0.view, &src1.view, nullptr, mode, OPGEN_REPEAT_LANES, site);
}

template <typename T, typename U>
void CompareScalar(const LocalTensor<U>& dst, const LocalTensor<T>& src, T scalar, CMPMODE mode, OPGEN_COUNT_FORM)
{
    simDevice::CompareLanes(dst.view, src.view, nullptr, &scalar, mode, {count}, site);
}

template <typename T, typename U, bool isSetMask = true>
void CompareScalar(const LocalTensor<U>& dst, const LocalTensor<T>& src, T scalar, CMPMODE mode,
                   OPGEN_REPEAT_FORM(UnaryRepeatParams))
{
    simDevice::CompareLanes(dst.view, src.view, nullptr, &scalar, mode, OPGEN_REPEAT_LANES, site);
}

template <typename T, typename U>
void Select(const LocalTensor<T>& dst, const LocalTensor<U>& bitmap, const LocalTensor<T>& src0,
            const LocalTensor<T>& src1, SELMODE mode, OPGEN_COUNT_FORM)
{
    simDevice::SelectLanes(dst.view, bitmap.view, src0.view, &src1.view, nullptr, mode, {count}, site);
}

template <typename T, typename U, bool isSetMask = true>
void Select(const LocalTensor<T>& dst, const LocalTensor<U>& bitmap, const LocalTensor<T>& src0,
            const LocalTensor<T>& src1, SELMODE mode, OPGEN_REPEAT_FORM(BinaryRepeatParams))
{
    simDevice::SelectLanes(dst.view, bitmap.view, src0.view, &src1.view, nullptr, mode, OPGEN_REPEAT_LANES, site);
}

template <typename T, typename U>
void Select(const LocalTensor<T>& dst, const LocalTensor<U>& bitmap, const LocalTensor<T>& src, T scalar, SELMODE mode,
            OPGEN_COUNT_FORM)
{
    simDevice::SelectLanes(dst.view, bitmap.view, src.view, nullptr, &scalar, mode, {count}, site);
}

template <typename T, typename U, bool isSetMask = true>
void Select(const LocalTensor<T>& dst, const LocalTensor<U>& bitmap, const LocalTensor<T>& src, T scalar, SELMODE mode,
            OPGEN_REPEAT_FORM(BinaryRepeatParams))
{
    simDevice::SelectLanes(dst.view, bitmap.view, src.view, nullptr, &scalar, mode, OPGEN_REPEAT_LANES, site);
}

} // namespace AscendC

#undef OPGEN_BOTH_FORMS
#undef OPGEN_TWO_TYPES
#undef OPGEN_UNARY
#undef OPGEN_BINARY
#undef OPGEN_WITH_SCALAR
