// What the high-level calls share with the reductions.
#pragma once

#include "operands.h"

namespace opgen::device {

// Gives the one element of dst the sum of a contiguous source, added as a tree.
void SumInto(const Operand& dst, const Operand& source);

} // namespace opgen::device
