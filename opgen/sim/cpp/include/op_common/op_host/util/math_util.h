// Integer rounding. A divisor or an alignment of 0 does not trap.
#pragma once

#include <cmath>
#include <limits>
#include <type_traits>

namespace Ops::Base {
template <typename T>
T FloorDiv(T value, T divisor)
{
    return divisor == 0 ? value : value / divisor;
}

template <typename T>
T FloorAlign(T value, T alignment)
{
    return alignment == 0 ? 0 : value / alignment * alignment;
}

template <typename T>
T CeilDiv(T value, T divisor)
{
    return divisor == 0 ? value : value / divisor + (value % divisor != 0 && (value > 0) == (divisor > 0));
}

template <typename T>
T CeilAlign(T value, T alignment)
{
    return CeilDiv(value, alignment) * alignment;
}
} // namespace Ops::Base
