// High-level calls that fill, broadcast or sum a tensor, MODELLED BY THEIR DOCUMENTED RESULT. opgen never emits them.
#pragma once

#include "../masks.h"
#include "runtime.h"

namespace opgen::kernel {

template <typename T, int32_t rank, int32_t axis>
void BroadcastShapes(const Local& dst, const Local& src, const Local* scratch, const uint32_t* to, const uint32_t* from,
                     Site site)
{
    static_assert((rank == 1 || rank == 2) && axis >= 0 && axis < rank, "Broadcast takes one or two dims");
    static_assert(__NPU_ARCH__ == 3510 || AscendC::SupportType<T, int8_t, uint8_t, half, float>(),
                  "before the 950, Broadcast takes only int8_t, uint8_t, half and float");
    device::BroadcastMatrix(dst, src, scratch, {rank == 2 ? to[0] : 1, to[rank - 1]},
                            {rank == 2 ? from[0] : 1, from[rank - 1]}, axis + 2 - rank, site);
}

} // namespace opgen::kernel

// CANN 9 renamed these calls, and kept the older names.
#define OPGEN_BROADCAST(name)                                                                                   \
    template <typename T, int32_t rank, int32_t axis, bool isReuseSource = false>                               \
    void name(const LocalTensor<T>& dst, const LocalTensor<T>& src, const uint32_t* dstShape,                   \
              const uint32_t* srcShape, const LocalTensor<uint8_t>& scratch, OPGEN_SITE)                        \
    {                                                                                                           \
        simKernel::BroadcastShapes<T, rank, axis>(dst.view, src.view, &scratch.view, dstShape, srcShape, site); \
    }                                                                                                           \
    template <typename T, int32_t rank, int32_t axis, bool isReuseSource = false>                               \
    void name(const LocalTensor<T>& dst, const LocalTensor<T>& src, const uint32_t* dstShape,                   \
              const uint32_t* srcShape, OPGEN_SITE)                                                             \
    {                                                                                                           \
        simKernel::BroadcastShapes<T, rank, axis>(dst.view, src.view, nullptr, dstShape, srcShape, site);       \
    }
#define OPGEN_ARANGE(name)                                                           \
    template <typename T>                                                            \
    void name(const LocalTensor<T>& dst, T first, T step, int32_t count, OPGEN_SITE) \
    {                                                                                \
        simDevice::WriteProgression(dst.view, &first, &step, count, site);           \
    }
#define OPGEN_FILL(name)                                                                   \
    template <typename T>                                                                  \
    void name(GlobalTensor<T>& dst, uint64_t count, T value, OPGEN_SITE)                   \
    {                                                                                      \
        simDevice::FillGlobal(dst.view, &value, static_cast<int64_t>(count), false, site); \
    }

namespace AscendC {

OPGEN_BROADCAST(Broadcast)
OPGEN_BROADCAST(BroadCast)
OPGEN_ARANGE(Arange)
OPGEN_ARANGE(ArithProgression)

#if __NPU_ARCH__ != 2002
OPGEN_FILL(Fill)
OPGEN_FILL(InitGlobalMemory)

template <typename T>
void InitOutput(GlobalTensor<T> dst, uint32_t count, T value = 0, OPGEN_SITE)
{
    simDevice::FillGlobal(dst.view, &value, count, true, site);
}
#endif

struct SumParams {
    uint32_t outter = 1;
    uint32_t inner;
    uint32_t n;
};

template <typename T, int32_t reduceDim = -1, bool isReuseSource = false, bool isBasicBlock = false>
void Sum(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<uint8_t>& scratch,
         const SumParams& params, OPGEN_SITE)
{
    simDevice::SumRows(dst.view, src.view, &scratch.view, {params.outter, params.n}, params.inner, site);
}

template <typename T, int32_t reduceDim = -1, bool isReuseSource = false, bool isBasicBlock = false>
void Sum(const LocalTensor<T>& dst, const LocalTensor<T>& src, const SumParams& params, OPGEN_SITE)
{
    simDevice::SumRows(dst.view, src.view, nullptr, {params.outter, params.n}, params.inner, site);
}

} // namespace AscendC

#undef OPGEN_BROADCAST
#undef OPGEN_ARANGE
#undef OPGEN_FILL
