// The mask register, and the strides of the high-dimensional instruction forms.
#pragma once

#include "tensors.h"

namespace AscendC {

enum class MaskMode : uint8_t { NORMAL, COUNTER };

constexpr uint64_t MASK_PLACEHOLDER = 0;
constexpr uint64_t MASK_PLACEHOLDER_LIST[2] = {0, 0};

inline void SetMaskCount(simKernel::Site site = simKernel::Site())
{
    simDevice::SetCounterMode(true, site);
}

inline void SetMaskNorm()
{
    simDevice::SetCounterMode(false);
}

inline void ResetMask()
{
    simDevice::SetMask(UINT64_MAX, UINT64_MAX);
}

template <typename T, MaskMode mode = MaskMode::NORMAL>
void SetVectorMask(uint64_t high, uint64_t low)
{
    simDevice::SetMask(high, low);
}

template <typename T, MaskMode mode = MaskMode::NORMAL>
void SetVectorMask(int32_t length, simKernel::Site site = simKernel::Site())
{
    if constexpr (mode == MaskMode::COUNTER) {
        simDevice::SetMask(0, static_cast<uint64_t>(length));
    } else {
        simDevice::SetMaskLength(length, sizeof(T), site);
    }
}

struct UnaryRepeatParams {
    UnaryRepeatParams() = default;
    UnaryRepeatParams(uint16_t dstBlock, uint16_t srcBlock, uint8_t dstRepeat, uint8_t srcRepeat)
        : dstBlkStride(dstBlock), srcBlkStride(srcBlock), dstRepStride(dstRepeat), srcRepStride(srcRepeat)
    {
    }

    simKernel::Lanes ToLanes(int64_t repeats, const simKernel::Mask& mask, bool setsMask) const
    {
        return {repeats, &mask, setsMask, {dstBlkStride, dstRepStride}, {srcBlkStride, srcRepStride}};
    }

    uint16_t dstBlkStride = DEFAULT_BLK_STRIDE;
    uint16_t srcBlkStride = DEFAULT_BLK_STRIDE;
    uint8_t dstRepStride = DEFAULT_REPEAT_STRIDE;
    uint8_t srcRepStride = DEFAULT_REPEAT_STRIDE;
};

struct BinaryRepeatParams {
    BinaryRepeatParams() = default;
    BinaryRepeatParams(uint8_t dstBlock, uint8_t src0Block, uint8_t src1Block, uint8_t dstRepeat, uint8_t src0Repeat,
                       uint8_t src1Repeat)
        : dstBlkStride(dstBlock),
          src0BlkStride(src0Block),
          src1BlkStride(src1Block),
          dstRepStride(dstRepeat),
          src0RepStride(src0Repeat),
          src1RepStride(src1Repeat)
    {
    }

    simKernel::Lanes ToLanes(int64_t repeats, const simKernel::Mask& mask, bool setsMask) const
    {
        return {repeats,
                &mask,
                setsMask,
                {dstBlkStride, dstRepStride},
                {src0BlkStride, src0RepStride},
                {src1BlkStride, src1RepStride}};
    }

    uint8_t dstBlkStride = DEFAULT_BLK_STRIDE;
    uint8_t src0BlkStride = DEFAULT_BLK_STRIDE;
    uint8_t src1BlkStride = DEFAULT_BLK_STRIDE;
    uint8_t dstRepStride = DEFAULT_REPEAT_STRIDE;
    uint8_t src0RepStride = DEFAULT_REPEAT_STRIDE;
    uint8_t src1RepStride = DEFAULT_REPEAT_STRIDE;
};

} // namespace AscendC

// The last parameters of an instruction, in each of its forms. Counts are wide, so that the runtime sees one that
// the hardware's field would truncate.
#define OPGEN_SITE simKernel::Site site = simKernel::Site()
#define OPGEN_COUNT_FORM int64_t count, OPGEN_SITE
#define OPGEN_REPEAT_FORM(Params) const simKernel::Mask &mask, int64_t repeats, const Params &params, OPGEN_SITE
#define OPGEN_REPEAT_LANES params.ToLanes(repeats, mask, isSetMask)
