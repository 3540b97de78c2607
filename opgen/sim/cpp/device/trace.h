// The record of what each core executed, for a cost model to replay.
#pragma once

#include "core.h"

namespace opgen::device {

// Appends an event for the current call and returns it to be completed, or returns null if tracing is off.
TraceEvent* Trace(TraceKind kind, Pipe pipe);

// Slots are dst, src0 and src1; a null tensor leaves its slot empty.
void TraceOperand(TraceEvent& event, size_t slot, const Local* tensor, Strides strides = {1, 8});

void TraceVector(int64_t repeats, int64_t elements, const Lanes& lanes, const Local& dst, const Local* src0,
                 const Local* src1 = nullptr);

void TraceFlag(TraceKind kind, Pipe pipe, Pipe otherPipe, int32_t id);

void ClearTraceNames();

} // namespace opgen::device
