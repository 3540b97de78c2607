// The reductions of a block, of a repeat and of a whole tensor.
#pragma once

#include "masks.h"

#define OPGEN_REDUCTION_STRIDES int32_t dstRepStride, int32_t srcBlkStride, int32_t srcRepStride
#define OPGEN_REDUCTION_LANES                         \
    {                                                 \
        repeats, &mask, isSetMask, {1, dstRepStride}, \
        {                                             \
            srcBlkStride, srcRepStride                \
        }                                             \
    }

#define OPGEN_BLOCK_REDUCE(name)                                                                                  \
    template <typename T, bool isSetMask = true>                                                                  \
    void name(const LocalTensor<T>& dst, const LocalTensor<T>& src, int64_t repeats, const simKernel::Mask& mask, \
              OPGEN_REDUCTION_STRIDES, OPGEN_SITE)                                                                \
    {                                                                                                             \
        simDevice::ReduceBlocks(simKernel::Op::k##name, dst.view, src.view, OPGEN_REDUCTION_LANES, site);         \
    }

#define OPGEN_WHOLE_EXTREME(name)                                                                                 \
    template <typename T, bool isSetMask = true>                                                                  \
    void name(const LocalTensor<T>& dst, const LocalTensor<T>& src, const simKernel::Mask& mask, int64_t repeats, \
              OPGEN_REDUCTION_STRIDES, ReduceOrder order = ReduceOrder::ORDER_VALUE_INDEX, OPGEN_SITE)            \
    {                                                                                                             \
        simDevice::ReduceRepeats(simKernel::Op::k##name, dst.view, src.view, OPGEN_REDUCTION_LANES, order, site); \
    }

#define OPGEN_TENSOR_EXTREME(name)                                                                                    \
    template <typename T>                                                                                             \
    void name(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<T>& work, int64_t count,        \
              bool withIndex = false, OPGEN_SITE)                                                                     \
    {                                                                                                                 \
        simDevice::ReduceAll(simKernel::Op::k##name, dst.view, src.view, work.view, {count}, withIndex, site);        \
    }                                                                                                                 \
    template <typename T>                                                                                             \
    void name(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<T>& work,                       \
              const simKernel::Mask& mask, int64_t repeats, int32_t srcRepStride, bool withIndex = false, OPGEN_SITE) \
    {                                                                                                                 \
        simDevice::ReduceAll(simKernel::Op::k##name, dst.view, src.view, work.view,                                   \
                             {repeats, &mask, true, {1, 1}, {1, srcRepStride}}, withIndex, site);                     \
    }

namespace AscendC {

OPGEN_BLOCK_REDUCE(BlockReduceSum)
OPGEN_BLOCK_REDUCE(BlockReduceMax)
OPGEN_BLOCK_REDUCE(BlockReduceMin)
OPGEN_WHOLE_EXTREME(WholeReduceMax)
OPGEN_WHOLE_EXTREME(WholeReduceMin)
OPGEN_TENSOR_EXTREME(ReduceMax)
OPGEN_TENSOR_EXTREME(ReduceMin)

template <typename T, bool isSetMask = true>
void WholeReduceSum(const LocalTensor<T>& dst, const LocalTensor<T>& src, const simKernel::Mask& mask, int64_t repeats,
                    OPGEN_REDUCTION_STRIDES, OPGEN_SITE)
{
    simDevice::ReduceRepeats(simKernel::Op::kWholeReduceSum, dst.view, src.view, OPGEN_REDUCTION_LANES,
                             ReduceOrder::ORDER_ONLY_VALUE, site);
}

template <typename T, bool isSetMask = true>
void ReduceSum(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<T>& work, OPGEN_COUNT_FORM)
{
    simDevice::ReduceAll(simKernel::Op::kReduceSum, dst.view, src.view, work.view, {count}, false, site);
}

template <typename T>
void ReduceSum(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<T>& work,
               const simKernel::Mask& mask, int64_t repeats, int32_t srcRepStride, OPGEN_SITE)
{
    simDevice::ReduceAll(simKernel::Op::kReduceSum, dst.view, src.view, work.view,
                         {repeats, &mask, true, {1, 1}, {1, srcRepStride}}, false, site);
}

} // namespace AscendC

#undef OPGEN_REDUCTION_STRIDES
#undef OPGEN_REDUCTION_LANES
#undef OPGEN_BLOCK_REDUCE
#undef OPGEN_WHOLE_EXTREME
#undef OPGEN_TENSOR_EXTREME
