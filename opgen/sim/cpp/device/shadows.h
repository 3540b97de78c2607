// How undefined lanes pass through instructions.
#pragma once

#include "operands.h"

namespace opgen::device {

// A byte for each lane: 1 if any bit of that lane is undefined in any source, or else 0. It is scratch memory.
uint8_t* UndefinedLanes(Operands sources, int64_t count);
// The shadow of elements of `size` bytes that are wholly undefined where `undefinedLanes` says so.
uint8_t* ShadowOfLanes(const uint8_t* undefinedLanes, int64_t size, int64_t count);
// Each lane of dst is defined if it is so in every source.
void PropagateByLane(const Operand& dst, Operands sources, int64_t count);
// Exact to the bit, as bitmaps need: an undefined bit does not matter beside a 0 in And, or a 1 in Or.
void PropagateByBit(Op op, const Operand& dst, const Operand& left, const Operand* right);

// Between a bitmap, low bit first, and a byte of 0 or 1 for each lane. Both work on whole bytes of the bitmap.
void PackBits(uint8_t* bitmap, const uint8_t* lanes, int64_t bitmapBytes);
uint8_t* UnpackBits(const uint8_t* bitmap, int64_t bitmapBytes);

} // namespace opgen::device
