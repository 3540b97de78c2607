// Copies between GM and UB, and all else that differs from one SoC to another.

#ifndef OPGEN_PLATFORM_H
#define OPGEN_PLATFORM_H

#include "kernel_operator.h"

namespace opgen {
using namespace AscendC;

constexpr uint32_t BLOCK_BYTES = 32;

__aicore__ inline uint32_t RoundUp(uint32_t value, uint32_t multiple)
{
    return (value + multiple - 1) / multiple * multiple;
}

template <HardEvent EVENT>
__aicore__ inline void WaitFor()
{
    const event_t id = static_cast<event_t>(GetTPipePtr()->FetchEventID(EVENT));
    SetFlag<EVENT>(id);
    WaitFlag<EVENT>(id);
}

#if __CCE_AICORE__ == 200
// The 310P copies whole blocks only. A run that ends inside a block is moved as its whole groups, then one more group
// that ends on its last element. The two overlap in GM and get the same results, so nothing outside is written.
// A group is a whole number of blocks for every dtype, which keeps the lanes of all operands in step.
constexpr uint32_t GROUP_ELEMENTS = 32;
constexpr RoundMode ROUND_NEAREST = RoundMode::CAST_NONE;

// The lanes that a run of elements takes up in UB.
__aicore__ inline uint32_t LanesOf(uint32_t elements)
{
    return elements < GROUP_ELEMENTS ? elements : RoundUp(elements, GROUP_ELEMENTS);
}

__aicore__ inline void LoadRun(const LocalTensor<uint8_t>& dst, const GlobalTensor<uint8_t>& src, uint32_t elements,
                               uint32_t elementBytes)
{
    const uint32_t bytes = elements * elementBytes;
    const uint32_t groupBytes = GROUP_ELEMENTS * elementBytes;
    const uint32_t wholeBytes = bytes / groupBytes * groupBytes;
    if (wholeBytes == 0) {
        DataCopy(dst, src, RoundUp(bytes, BLOCK_BYTES));
        return;
    }
    DataCopy(dst, src, wholeBytes);
    if (wholeBytes < bytes) {
        DataCopy(dst[wholeBytes], src[bytes - groupBytes], groupBytes);
    }
}

// Only a whole tensor is ever shorter than a group, so no other core shares these cache lines.
__aicore__ inline void StoreByScalarUnit(GlobalTensor<uint8_t> dst, const LocalTensor<uint8_t>& src, uint32_t bytes)
{
    WaitFor<HardEvent::V_S>();
    for (uint32_t i = 0; i < bytes; ++i) {
        dst.SetValue(i, src.GetValue(i));
    }
    DataCacheCleanAndInvalid<uint8_t, CacheLine::ENTIRE_DATA_CACHE>(dst);
}

__aicore__ inline void StoreRun(const GlobalTensor<uint8_t>& dst, const LocalTensor<uint8_t>& src, uint32_t elements,
                                uint32_t elementBytes)
{
    const uint32_t bytes = elements * elementBytes;
    const uint32_t groupBytes = GROUP_ELEMENTS * elementBytes;
    const uint32_t wholeBytes = bytes / groupBytes * groupBytes;
    if (wholeBytes == 0) {
        StoreByScalarUnit(dst, src, bytes);
        return;
    }
    DataCopy(dst, src, wholeBytes);
    if (wholeBytes < bytes) {
        PipeBarrier<PIPE_MTE3>();
        DataCopy(dst[bytes - groupBytes], src[wholeBytes], groupBytes);
    }
}
#else
constexpr uint32_t GROUP_ELEMENTS = 0; // copies here are exact
constexpr RoundMode ROUND_NEAREST = RoundMode::CAST_RINT;

// The lanes that a run of elements takes up in UB.
__aicore__ inline uint32_t LanesOf(uint32_t elements)
{
    return elements;
}

__aicore__ inline void LoadRun(const LocalTensor<uint8_t>& dst, const GlobalTensor<uint8_t>& src, uint32_t elements,
                               uint32_t elementBytes)
{
    const DataCopyExtParams run{1, elements * elementBytes, 0, 0, 0};
    const DataCopyPadExtParams<uint8_t> noPadding{false, 0, 0, 0};
    DataCopyPad(dst, src, run, noPadding);
}

__aicore__ inline void StoreRun(const GlobalTensor<uint8_t>& dst, const LocalTensor<uint8_t>& src, uint32_t elements,
                                uint32_t elementBytes)
{
    const DataCopyExtParams run{1, elements * elementBytes, 0, 0, 0};
    DataCopyPad(dst, src, run);
}
#endif

} // namespace opgen

#endif // OPGEN_PLATFORM_H
