// Parts of AscendC's implementation that it does not document, but that the vendor's own kernels call.
#pragma once

#include "../copies.h"
#include "../rearrangement.h"

namespace AscendC {

struct AscendCUtils {
    template <typename T>
    static void SetMask(int32_t length, OPGEN_SITE)
    {
        SetVectorMask<T>(length, site);
    }

    template <typename T>
    static void SetMask(uint64_t high, uint64_t low)
    {
        SetVectorMask<T>(high, low);
    }

    static int32_t GetC0Count(int32_t elementBytes)
    {
        return ONE_BLK_SIZE / elementBytes;
    }
};

// A pointer into UB is what GetPhyAddr gave: an offset, which cannot be dereferenced.
template <typename T>
void DataCopyPadGm2UBImpl(__ubuf__ T* dst, __gm__ T* src, const DataCopyExtParams& params,
                          const DataCopyPadExtParams<T>& pad, OPGEN_SITE)
{
    LocalTensor<T> target;
    target.view = simDevice::TensorAt(reinterpret_cast<uintptr_t>(dst), target.view.type, "DataCopyPad", site);
    GlobalTensor<T> source;
    source.SetGlobalBuffer(src);
    DataCopyPad(target, source, params, pad, site);
}

template <typename T>
void TransDataTo5HDImpl(__ubuf__ T* dst[NCHW_CONV_ADDR_LIST_SIZE], __ubuf__ T* src[NCHW_CONV_ADDR_LIST_SIZE],
                        const TransDataTo5HDParams& params, OPGEN_SITE)
{
    uint64_t targets[NCHW_CONV_ADDR_LIST_SIZE];
    uint64_t sources[NCHW_CONV_ADDR_LIST_SIZE];
    for (int32_t i = 0; i < NCHW_CONV_ADDR_LIST_SIZE; ++i) {
        targets[i] = reinterpret_cast<uintptr_t>(dst[i]);
        sources[i] = reinterpret_cast<uintptr_t>(src[i]);
    }
    TransDataTo5HD<T>(targets, sources, params, site);
}

} // namespace AscendC
