// The vector instructions that move elements without changing them.
#pragma once

#include "masks.h"

namespace AscendC {

constexpr int32_t NCHW_CONV_ADDR_LIST_SIZE = 16;

struct CopyRepeatParams {
    CopyRepeatParams() = default;
    CopyRepeatParams(uint16_t dstBlock, uint16_t srcBlock, uint16_t dstRepeat, uint16_t srcRepeat)
        : dstStride(dstBlock), srcStride(srcBlock), dstRepeatSize(dstRepeat), srcRepeatSize(srcRepeat)
    {
    }
    uint16_t dstStride = 0;
    uint16_t srcStride = 0;
    uint16_t dstRepeatSize = DEFAULT_REPEAT_STRIDE;
    uint16_t srcRepeatSize = DEFAULT_REPEAT_STRIDE;
};

struct BrcbRepeatParams {
    BrcbRepeatParams() = default;
    BrcbRepeatParams(uint16_t dstBlock, uint16_t dstRepeat) : dstBlkStride(dstBlock), dstRepStride(dstRepeat) {}
    uint16_t dstBlkStride = DEFAULT_BLK_STRIDE;
    uint16_t dstRepStride = DEFAULT_REPEAT_STRIDE;
};

struct GatherMaskParams {
    GatherMaskParams() = default;
    GatherMaskParams(uint8_t srcBlock, uint16_t repeats, uint16_t srcRepeat, uint8_t patternRepeat)
        : src0BlockStride(srcBlock), repeatTimes(repeats), src0RepeatStride(srcRepeat), src1RepeatStride(patternRepeat)
    {
    }

    simKernel::GatherMaskShape ToShape(bool counted, uint32_t count) const
    {
        return {counted, count, repeatTimes, {src0BlockStride, src0RepeatStride}, src1RepeatStride};
    }

    uint8_t src0BlockStride = DEFAULT_BLK_STRIDE;
    uint16_t repeatTimes = 0;
    uint16_t src0RepeatStride = DEFAULT_REPEAT_STRIDE;
    uint8_t src1RepeatStride = DEFAULT_REPEAT_STRIDE;
};

struct TransDataTo5HDParams {
    TransDataTo5HDParams() = default;
    TransDataTo5HDParams(bool dstHigh, bool srcHigh, uint8_t repeats, uint16_t dstRepeat, uint16_t srcRepeat)
        : dstHighHalf(dstHigh),
          srcHighHalf(srcHigh),
          repeatTimes(repeats),
          dstRepStride(dstRepeat),
          srcRepStride(srcRepeat)
    {
    }

    simKernel::TransposeShape ToShape() const
    {
        return {dstHighHalf, srcHighHalf, repeatTimes, dstRepStride, srcRepStride};
    }

    bool dstHighHalf = false;
    bool srcHighHalf = false;
    uint8_t repeatTimes = 1;
    uint16_t dstRepStride = 0;
    uint16_t srcRepStride = 0;
};

template <typename T, bool isSetMask = true>
void Copy(const LocalTensor<T>& dst, const LocalTensor<T>& src, OPGEN_REPEAT_FORM(CopyRepeatParams))
{
    const simKernel::Lanes lanes = {
        repeats, &mask, isSetMask, {params.dstStride, params.dstRepeatSize}, {params.srcStride, params.srcRepeatSize}};
    simDevice::MapLanes(simKernel::Op::kCopy, dst.view, &src.view, nullptr, nullptr, lanes, site);
}

template <typename T>
void Brcb(const LocalTensor<T>& dst, const LocalTensor<T>& src, int64_t repeats, const BrcbRepeatParams& params,
          OPGEN_SITE)
{
    simDevice::BroadcastBlocks(dst.view, src.view, repeats, {params.dstBlkStride, params.dstRepStride}, site);
}

template <typename T>
void Gather(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<uint32_t>& offsets, uint32_t base,
            OPGEN_COUNT_FORM)
{
    simDevice::GatherLanes(dst.view, src.view, offsets.view, base, {count}, site);
}

template <typename T>
void Gather(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<uint32_t>& offsets, uint32_t base,
            const simKernel::Mask& mask, int64_t repeats, uint16_t repeatStride, OPGEN_SITE)
{
    simDevice::GatherLanes(dst.view, src.view, offsets.view, base, {repeats, &mask, true, {1, repeatStride}}, site);
}

template <typename T>
void Scatter(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<uint32_t>& offsets, uint32_t base,
             OPGEN_COUNT_FORM)
{
    simDevice::ScatterLanes(dst.view, src.view, offsets.view, base, count, site);
}

template <typename T, typename U>
void GatherMask(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<U>& pattern, bool counted,
                uint32_t count, const GatherMaskParams& params, uint64_t& kept, OPGEN_SITE)
{
    static_assert(sizeof(U) == sizeof(T) && U(-1) > 0, "the pattern must be unsigned and as wide as an element");
    kept = simDevice::CompactLanes(dst.view, src.view, &pattern.view, 0, params.ToShape(counted, count), site);
}

template <typename T>
void GatherMask(const LocalTensor<T>& dst, const LocalTensor<T>& src, uint8_t pattern, bool counted, uint32_t count,
                const GatherMaskParams& params, uint64_t& kept, OPGEN_SITE)
{
    kept = simDevice::CompactLanes(dst.view, src.view, nullptr, pattern, params.ToShape(counted, count), site);
}

template <typename T>
void Transpose(const LocalTensor<T>& dst, const LocalTensor<T>& src, OPGEN_SITE)
{
    simDevice::TransposeTile(dst.view, src.view, site);
}

template <typename T>
void TransDataTo5HD(const LocalTensor<T> (&dst)[NCHW_CONV_ADDR_LIST_SIZE],
                    const LocalTensor<T> (&src)[NCHW_CONV_ADDR_LIST_SIZE], const TransDataTo5HDParams& params,
                    OPGEN_SITE)
{
    simKernel::Local dstViews[NCHW_CONV_ADDR_LIST_SIZE];
    simKernel::Local srcViews[NCHW_CONV_ADDR_LIST_SIZE];
    for (int32_t i = 0; i < NCHW_CONV_ADDR_LIST_SIZE; ++i) {
        dstViews[i] = dst[i].view;
        srcViews[i] = src[i].view;
    }
    simDevice::TransposeBlocks(dstViews, srcViews, params.ToShape(), site);
}

template <typename T>
void TransDataTo5HD(uint64_t* dstAddresses, uint64_t* srcAddresses, const TransDataTo5HDParams& params, OPGEN_SITE)
{
    simKernel::Local dstViews[NCHW_CONV_ADDR_LIST_SIZE];
    simKernel::Local srcViews[NCHW_CONV_ADDR_LIST_SIZE];
    for (int32_t i = 0; i < NCHW_CONV_ADDR_LIST_SIZE; ++i) {
        dstViews[i] = simDevice::TensorAt(dstAddresses[i], simKernel::TypeOf<T>::value, "TransDataTo5HD", site);
        srcViews[i] = simDevice::TensorAt(srcAddresses[i], simKernel::TypeOf<T>::value, "TransDataTo5HD", site);
    }
    simDevice::TransposeBlocks(dstViews, srcViews, params.ToShape(), site);
}

} // namespace AscendC
