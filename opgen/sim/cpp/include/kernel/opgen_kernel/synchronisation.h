// Barriers and events between the pipes of a core, and SyncAll between cores.
#pragma once

#include "tensors.h"

enum pipe_t { PIPE_S = 0, PIPE_V = 1, PIPE_MTE2 = 4, PIPE_MTE3 = 5, PIPE_ALL = 6 };
enum event_t { EVENT_ID0, EVENT_ID1, EVENT_ID2, EVENT_ID3, EVENT_ID4, EVENT_ID5, EVENT_ID6, EVENT_ID7 };

namespace AscendC {

using TEventID = int8_t;

enum class HardEvent : uint8_t {
    S_V = PIPE_S * 8 + PIPE_V,
    S_MTE2 = PIPE_S * 8 + PIPE_MTE2,
    S_MTE3 = PIPE_S * 8 + PIPE_MTE3,
    V_S = PIPE_V * 8 + PIPE_S,
    V_V = PIPE_V * 8 + PIPE_V,
    V_MTE2 = PIPE_V * 8 + PIPE_MTE2,
    V_MTE3 = PIPE_V * 8 + PIPE_MTE3,
    MTE2_S = PIPE_MTE2 * 8 + PIPE_S,
    MTE2_V = PIPE_MTE2 * 8 + PIPE_V,
    MTE2_MTE3 = PIPE_MTE2 * 8 + PIPE_MTE3,
    MTE3_S = PIPE_MTE3 * 8 + PIPE_S,
    MTE3_V = PIPE_MTE3 * 8 + PIPE_V,
    MTE3_MTE2 = PIPE_MTE3 * 8 + PIPE_MTE2,
};

template <HardEvent event>
void SetFlag(int32_t id, simKernel::Site site = simKernel::Site())
{
    simDevice::SetEvent(static_cast<uint8_t>(event), id, site);
}

template <HardEvent event>
void WaitFlag(int32_t id, simKernel::Site site = simKernel::Site())
{
    simDevice::WaitEvent(static_cast<uint8_t>(event), id, site);
}

template <pipe_t pipe>
void PipeBarrier(simKernel::Site site = simKernel::Site())
{
    static_assert(pipe != PIPE_S, "PipeBarrier<PIPE_S> is illegal");
    simDevice::Barrier(static_cast<simKernel::Pipe>(pipe), site);
}

template <bool isAIVOnly = true>
void SyncAll(simKernel::Site site = simKernel::Site())
{
    simDevice::SyncCoresByHardware(isAIVOnly, site);
}

template <bool isAIVOnly = true>
void SyncAll(const GlobalTensor<int32_t>& flags, const LocalTensor<int32_t>& work, int32_t usedCores = 0,
             simKernel::Site site = simKernel::Site())
{
    simDevice::SyncCoresBySoftware(flags.view, work.view, usedCores, site);
}

} // namespace AscendC
