// The instructions that sort. Their records are 8 bytes: a score at the start, and a uint32_t in the last four.
#pragma once

#include "masks.h"

namespace AscendC {

constexpr int32_t MRG_SORT_ELEMENT_LEN = 4;

struct MrgSort4Info {
    MrgSort4Info() = default;
    MrgSort4Info(const uint16_t lengths[MRG_SORT_ELEMENT_LEN], bool stops, uint16_t lists, uint16_t repeats)
        : elementLengths{lengths[0], lengths[1], lengths[2], lengths[3]},
          ifExhaustedSuspension(stops),
          validBit(lists),
          repeatTimes(repeats)
    {
    }

    uint16_t elementLengths[MRG_SORT_ELEMENT_LEN] = {};
    bool ifExhaustedSuspension = false;
    uint16_t validBit = 0;
    uint16_t repeatTimes = 1; // CANN's has 8 bits, and would silently drop the rest
};

template <typename T>
struct MrgSortSrcList {
    MrgSortSrcList() = default;
    MrgSortSrcList(const LocalTensor<T>& first, const LocalTensor<T>& second, const LocalTensor<T>& third,
                   const LocalTensor<T>& fourth)
        : src1(first), src2(second), src3(third), src4(fourth)
    {
    }

    LocalTensor<T> src1;
    LocalTensor<T> src2;
    LocalTensor<T> src3;
    LocalTensor<T> src4;
};

template <typename T>
void Sort32(const LocalTensor<T>& dst, const LocalTensor<T>& scores, const LocalTensor<uint32_t>& payloads,
            int32_t repeats, OPGEN_SITE)
{
    simDevice::SortGroups(dst.view, scores.view, payloads.view, repeats, site);
}

template <typename T>
void MrgSort(const LocalTensor<T>& dst, const MrgSortSrcList<T>& src, const MrgSort4Info& params, OPGEN_SITE)
{
    const simKernel::Local lists[] = {src.src1.view, src.src2.view, src.src3.view, src.src4.view};
    simDevice::MergeLists(dst.view, lists, params.elementLengths, params.validBit, params.repeatTimes,
                          params.ifExhaustedSuspension, site);
}

} // namespace AscendC
