// The runtime's side of the high-level calls. Each is modelled by its documented result, not by the instructions that
// CANN makes of it. A null `scratch` means the UB that the buffers leave free.
#pragma once

#include "../runtime.h"

namespace opgen::device {

// `function` is the name of the call, and `factor` is that of Swish.
void MapFunction(const char* function, const Local& dst, const Local& src, const Local* scratch, int64_t count,
                 bool reusesSource, float factor, Site site);

struct Matrix {
    int64_t rows;
    int64_t columns;
};

void BroadcastMatrix(const Local& dst, const Local& src, const Local* scratch, Matrix to, Matrix from, int32_t axis,
                     Site site);
// The rows of `shape` start `pitch` elements apart.
void SumRows(const Local& dst, const Local& src, const Local* scratch, Matrix shape, int64_t pitch, Site site);
void WriteProgression(const Local& dst, const void* first, const void* step, int64_t count, Site site);
// InitOutput is an older form of Fill, which works in smaller pieces and may follow InitBuffer.
void FillGlobal(const Global& dst, const void* value, int64_t count, bool isInitOutput, Site site);

} // namespace opgen::device
