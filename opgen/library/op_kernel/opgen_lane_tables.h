// Builds the tables of offsets that Gather takes.

#ifndef OPGEN_LANE_TABLES_H
#define OPGEN_LANE_TABLES_H

#include "kernel_operator.h"
#include "opgen_vector_ops.h"

namespace opgen {
using namespace AscendC;

// 0.5, 1.5, 2.5 and so on: rounding cannot carry the middle of a lane over a step. CreateVecIndex takes an
// instruction for each repeat, so it makes only the first, which is then doubled.
__aicore__ inline void FillWithMiddles(LocalTensor<float> middles, uint32_t lanes)
{
    constexpr int32_t REPEAT_LANES = 64;
    const event_t id = static_cast<event_t>(GetTPipePtr()->FetchEventID(HardEvent::V_S));
    SetFlag<HardEvent::V_S>(id); // it starts on the scalar unit
    WaitFlag<HardEvent::V_S>(id);
    CreateVecIndex(middles, 0.5f, REPEAT_LANES);
    PipeBarrier<PIPE_V>();
    const int32_t total = static_cast<int32_t>(lanes);
    for (int32_t done = REPEAT_LANES; done < total; done *= 2) {
        Adds(middles[done], middles, static_cast<float>(done), done < total - done ? done : total - done);
        PipeBarrier<PIPE_V>();
    }
}

// Adds stepBytes to the table for each whole stepLanes that lie before a lane.
__aicore__ inline void AddSteps(const LocalTensor<int32_t>& table, const LocalTensor<float>& middles,
                                const LocalTensor<float>& steps, int32_t stepLanes, int32_t stepBytes, uint32_t lanes)
{
    if (stepBytes == 0) {
        return;
    }
    const LocalTensor<int32_t> whole = As<int32_t>(steps);
    Muls(steps, middles, 1.0f / static_cast<float>(stepLanes), lanes);
    PipeBarrier<PIPE_V>();
    Cast(whole, steps, RoundMode::CAST_FLOOR, lanes);
    PipeBarrier<PIPE_V>();
    Muls(whole, whole, stepBytes, lanes);
    PipeBarrier<PIPE_V>();
    Add(table, table, whole, lanes);
    PipeBarrier<PIPE_V>();
}

} // namespace opgen

#endif // OPGEN_LANE_TABLES_H
