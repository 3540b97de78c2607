// The chip, from a tiling context or a tiling-parse context.
#pragma once

#include "exe_graph/runtime/tiling_context.h"
#include "exe_graph/runtime/tiling_parse_context.h"
#include "log/log.h"
#include "tiling/platform/platform_ascendc.h"

namespace Ops::Base {
template <typename Context>
uint32_t GetAivCoreNum(const Context* context)
{
    return platform_ascendc::PlatformAscendC(context->GetPlatformInfo()).GetCoreNumAiv();
}

template <typename Context>
uint32_t GetUbSize(const Context* context)
{
    uint64_t bytes = 0;
    platform_ascendc::PlatformAscendC(context->GetPlatformInfo())
        .GetCoreMemSize(platform_ascendc::CoreMemType::UB, bytes);
    return bytes;
}

template <typename Context>
uint32_t GetWorkspaceSize(const Context* context)
{
    return platform_ascendc::PlatformAscendC(context->GetPlatformInfo()).GetLibApiWorkSpaceSize();
}

template <typename Context>
uint32_t GetVRegSize(const Context*)
{
    return 256;
}

template <typename Context>
uint32_t GetCacheLineSize(const Context*)
{
    return 256;
}

template <typename Context>
uint32_t GetUbBlockSize(const Context*)
{
    return 32;
}
} // namespace Ops::Base
