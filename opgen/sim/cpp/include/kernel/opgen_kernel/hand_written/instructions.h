// The basic calls that only hand-written kernels use.
#pragma once

#include "../elementwise.h"
#include "../reductions.h"
#include "../sorting.h"

// An overload with the vendor's exact parameters, for a kernel that passes an instruction as a function pointer. Only
// such a pointer lets `Void` be deduced, so a plain call keeps the overload that knows its line. This one borrows the
// line of the call before it.
#define OPGEN_UNARY_BY_POINTER(name)                                                      \
    template <typename T, bool isSetMask = true, typename Void>                           \
    Void name(const LocalTensor<T>& dst, const LocalTensor<T>& src, const int32_t& count) \
    {                                                                                     \
        name(dst, src, count, simDevice::LastSite());                                     \
    }
#define OPGEN_BINARY_BY_POINTER(name, Second)                                                                  \
    template <typename T, bool isSetMask = true, typename Void>                                                \
    Void name(const LocalTensor<T>& dst, const LocalTensor<T>& src0, const Second& src1, const int32_t& count) \
    {                                                                                                          \
        name(dst, src0, src1, count, simDevice::LastSite());                                                   \
    }

namespace AscendC {

OPGEN_UNARY_BY_POINTER(Exp)
OPGEN_UNARY_BY_POINTER(Ln)
OPGEN_UNARY_BY_POINTER(Abs)
OPGEN_UNARY_BY_POINTER(Reciprocal)
OPGEN_UNARY_BY_POINTER(Sqrt)
OPGEN_UNARY_BY_POINTER(Rsqrt)
OPGEN_UNARY_BY_POINTER(Relu)
OPGEN_BINARY_BY_POINTER(Add, LocalTensor<T>)
OPGEN_BINARY_BY_POINTER(Sub, LocalTensor<T>)
OPGEN_BINARY_BY_POINTER(Mul, LocalTensor<T>)
OPGEN_BINARY_BY_POINTER(Div, LocalTensor<T>)
OPGEN_BINARY_BY_POINTER(Max, LocalTensor<T>)
OPGEN_BINARY_BY_POINTER(Min, LocalTensor<T>)
OPGEN_BINARY_BY_POINTER(Adds, T)
OPGEN_BINARY_BY_POINTER(Muls, T)
OPGEN_BINARY_BY_POINTER(Maxs, T)
OPGEN_BINARY_BY_POINTER(Mins, T)

// CANN 9's name for CompareScalar.
template <typename T, typename U>
void Compares(const LocalTensor<U>& dst, const LocalTensor<T>& src, T scalar, CMPMODE mode, OPGEN_COUNT_FORM)
{
    CompareScalar(dst, src, scalar, mode, count, site);
}

template <typename T, typename U, bool isSetMask = true>
void Compares(const LocalTensor<U>& dst, const LocalTensor<T>& src, T scalar, CMPMODE mode,
              OPGEN_REPEAT_FORM(UnaryRepeatParams))
{
    CompareScalar<T, U, isSetMask>(dst, src, scalar, mode, mask, repeats, params, site);
}

// The factor of a Cast from int32_t to half.
inline void SetDeqScale(half scale, OPGEN_SITE)
{
    simDevice::SetDequantScale(scale.bits, site);
}

template <typename T, typename U, RoundMode mode>
U ScalarCast(T value)
{
    constexpr bool toHalf = IsSameType<U, half>::value && mode == RoundMode::CAST_ODD;
    constexpr bool toInteger =
        IsSameType<U, int32_t>::value && mode >= RoundMode::CAST_RINT && mode <= RoundMode::CAST_ROUND;
    static_assert(IsSameType<T, float>::value && (toHalf || toInteger),
                  "a scalar is cast from float: to half with ODD, or to int32_t with RINT, FLOOR, CEIL or ROUND");
    U result;
    simDevice::CastScalar(&result, simKernel::TypeOf<U>::value, value, mode);
    return result;
}

// CANN 9's names for ScalarCast, ToFloat and ToBfloat16.
template <typename T, typename U, RoundMode mode>
U Cast(T value)
{
    return ScalarCast<T, U, mode>(value);
}

inline float Cast(const bfloat16_t& value)
{
    return ToFloat(value);
}

inline bfloat16_t Cast(const float& value)
{
    return ToBfloat16(value);
}

#if __NPU_ARCH__ != 2002
enum class MemDsbT { ALL, DDR, UB, SEQ };

// It is documented for the scalar unit's accesses, so it is taken to wait for no others.
template <MemDsbT memory>
void DataSyncBarrier(OPGEN_SITE)
{
    if constexpr (memory == MemDsbT::ALL || memory == MemDsbT::UB) {
        simDevice::AwaitScalarAccesses(site);
    }
}

template <typename T = int64_t>
T GetAccVal(OPGEN_SITE)
{
    static_assert(SupportType<T, half, float, int64_t>(), "GetAccVal gives a half, a float or the register's bits");
    const uint64_t bits = simDevice::ReadAccumulator(site);
    T value;
    __builtin_memcpy(&value, &bits, sizeof(value));
    return value;
}

template <typename T = int64_t>
T GetReduceRepeatSumSpr(OPGEN_SITE)
{
    return GetAccVal<T>(site);
}
#endif

inline void GetMrgSortResult(uint16_t& first, uint16_t& second, uint16_t& third, uint16_t& fourth, OPGEN_SITE)
{
    const uint64_t counts = simDevice::ReadMergedCounts(site);
    first = static_cast<uint16_t>(counts);
    second = static_cast<uint16_t>(counts >> 16);
    third = static_cast<uint16_t>(counts >> 32);
    fourth = static_cast<uint16_t>(counts >> 48);
}

template <typename T, bool isExhaustedSuspension = false>
void MrgSort(const LocalTensor<T>& dst, const MrgSortSrcList<T>& src, const uint16_t lengths[MRG_SORT_ELEMENT_LEN],
             uint32_t taken[MRG_SORT_ELEMENT_LEN], uint16_t validBit, int32_t repeats, OPGEN_SITE)
{
    MrgSort(dst, src, MrgSort4Info(lengths, isExhaustedSuspension, validBit, static_cast<uint16_t>(repeats)), site);
    if constexpr (isExhaustedSuspension) {
        const uint64_t counts = simDevice::ReadMergedCounts(site);
        for (int32_t list = 0; list < MRG_SORT_ELEMENT_LEN; ++list) {
            taken[list] = static_cast<uint16_t>(counts >> 16 * list);
        }
    }
}

template <typename T, TPosition position>
bool PopStackBuffer(LocalTensor<T>& tensor, OPGEN_SITE)
{
    simDevice::ViewFreeUb(tensor.view, "PopStackBuffer", site);
    return true;
}

} // namespace AscendC

#undef OPGEN_UNARY_BY_POINTER
#undef OPGEN_BINARY_BY_POINTER
