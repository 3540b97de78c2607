// DataCopy and DataCopyPad. The fields have the vendor's widths, so that what wraps there wraps here.
#pragma once

#include "tensors.h"

namespace AscendC {

struct DataCopyParams {
    DataCopyParams() = default;
    DataCopyParams(uint16_t count, uint16_t length, uint16_t srcGap, uint16_t dstGap)
        : blockCount(count), blockLen(length), srcStride(srcGap), dstStride(dstGap)
    {
    }
    uint16_t blockCount = 1;
    uint16_t blockLen = 0;
    uint16_t srcStride = 0;
    uint16_t dstStride = 0;
};

struct DataCopyExtParams {
#if __NPU_ARCH__ == 3510
    using Gap = int64_t;
#else
    using Gap = uint32_t;
#endif
    DataCopyExtParams() = default;
    DataCopyExtParams(uint16_t count, uint32_t length, Gap srcGap, Gap dstGap, uint32_t reserved)
        : blockCount(count), blockLen(length), srcStride(srcGap), dstStride(dstGap), rsv(reserved)
    {
    }
    uint16_t blockCount = 1;
    uint32_t blockLen = 0;
    Gap srcStride = 0;
    Gap dstStride = 0;
    uint32_t rsv = 0;
};

template <typename T>
struct DataCopyPadExtParams {
    DataCopyPadExtParams() = default;
    DataCopyPadExtParams(bool hasValue, uint8_t left, uint8_t right, T value)
        : isPad(hasValue), leftPadding(left), rightPadding(right), paddingValue(value)
    {
    }
    // bfloat16_t takes no number but a zero, which the vendor's kernels may spell as a float.
    template <typename Number,
              bool (*)[IsSameType<T, bfloat16_t>::value && IsSameType<Number, float>::value ? 1 : -1] = nullptr>
    DataCopyPadExtParams(bool hasValue, uint8_t left, uint8_t right, Number zero,
                         simKernel::Site site = simKernel::Site())
        : isPad(hasValue), leftPadding(left), rightPadding(right)
    {
        simDevice::CheckBfloatPadding(zero, site);
    }
    bool isPad = false;
    uint8_t leftPadding = 0;
    uint8_t rightPadding = 0;
    T paddingValue = {};
};

// Its value is the bits of an element.
struct DataCopyPadParams : DataCopyPadExtParams<uint64_t> {
    using DataCopyPadExtParams::DataCopyPadExtParams;
};

#define OPGEN_ROWS(form, params) \
    {simKernel::Rows::form, params.blockLen, params.blockCount, params.srcStride, params.dstStride}

template <typename T>
void DataCopy(const LocalTensor<T>& dst, const GlobalTensor<T>& src, int64_t count,
              simKernel::Site site = simKernel::Site())
{
    simDevice::Load(dst.view, src.view, {simKernel::Rows::kElements, count}, nullptr, site);
}

template <typename T>
void DataCopy(const GlobalTensor<T>& dst, const LocalTensor<T>& src, int64_t count,
              simKernel::Site site = simKernel::Site())
{
    simDevice::Store(dst.view, src.view, {simKernel::Rows::kElements, count}, site);
}

template <typename T>
void DataCopy(const LocalTensor<T>& dst, const LocalTensor<T>& src, int64_t count,
              simKernel::Site site = simKernel::Site())
{
    simDevice::Move(dst.view, src.view, {simKernel::Rows::kElements, count}, site);
}

template <typename T>
void DataCopy(const LocalTensor<T>& dst, const GlobalTensor<T>& src, const DataCopyParams& params,
              simKernel::Site site = simKernel::Site())
{
    simDevice::Load(dst.view, src.view, OPGEN_ROWS(kBlocks, params), nullptr, site);
}

template <typename T>
void DataCopy(const GlobalTensor<T>& dst, const LocalTensor<T>& src, const DataCopyParams& params,
              simKernel::Site site = simKernel::Site())
{
    simDevice::Store(dst.view, src.view, OPGEN_ROWS(kBlocks, params), site);
}

template <typename T>
void DataCopy(const LocalTensor<T>& dst, const LocalTensor<T>& src, const DataCopyParams& params,
              simKernel::Site site = simKernel::Site())
{
    simDevice::Move(dst.view, src.view, OPGEN_ROWS(kBlocks, params), site);
}

template <typename T>
void DataCopyPad(const LocalTensor<T>& dst, const GlobalTensor<T>& src, const DataCopyExtParams& params,
                 const DataCopyPadExtParams<T>& pad, simKernel::Site site = simKernel::Site())
{
    const simKernel::Padding padding = {pad.isPad, pad.leftPadding, pad.rightPadding, &pad.paddingValue};
    simDevice::Load(dst.view, src.view, OPGEN_ROWS(kBytes, params), &padding, site);
}

template <typename T>
void DataCopyPad(const LocalTensor<T>& dst, const GlobalTensor<T>& src, const DataCopyParams& params,
                 const DataCopyPadParams& pad, simKernel::Site site = simKernel::Site())
{
    const simKernel::Padding padding = {pad.isPad, pad.leftPadding, pad.rightPadding, &pad.paddingValue};
    simDevice::Load(dst.view, src.view, OPGEN_ROWS(kBytes, params), &padding, site);
}

template <typename T>
void DataCopyPad(const GlobalTensor<T>& dst, const LocalTensor<T>& src, const DataCopyExtParams& params,
                 simKernel::Site site = simKernel::Site())
{
    simDevice::Store(dst.view, src.view, OPGEN_ROWS(kBytes, params), site);
}

template <typename T>
void DataCopyPad(const GlobalTensor<T>& dst, const LocalTensor<T>& src, const DataCopyParams& params,
                 simKernel::Site site = simKernel::Site())
{
    simDevice::Store(dst.view, src.view, OPGEN_ROWS(kBytes, params), site);
}

#undef OPGEN_ROWS

template <typename T>
void SetAtomicAdd(simKernel::Site site = simKernel::Site())
{
    simDevice::SetAtomic(simKernel::Op::kSetAtomicAdd, simKernel::TypeOf<T>::value, site);
}

template <typename T>
void SetAtomicMax(simKernel::Site site = simKernel::Site())
{
    simDevice::SetAtomic(simKernel::Op::kSetAtomicMax, simKernel::TypeOf<T>::value, site);
}

template <typename T>
void SetAtomicMin(simKernel::Site site = simKernel::Site())
{
    simDevice::SetAtomic(simKernel::Op::kSetAtomicMin, simKernel::TypeOf<T>::value, site);
}

inline void SetAtomicNone()
{
    simDevice::ClearAtomic();
}

} // namespace AscendC
