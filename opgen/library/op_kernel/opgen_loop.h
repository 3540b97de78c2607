// For a stage that the kernel tiles itself, once for each member or group.

#ifndef OPGEN_LOOP_H
#define OPGEN_LOOP_H

#include "kernel_operator.h"
#include "opgen_integers.h"
#include "opgen_loop_layout.h"
#include "opgen_quick_tiler.h"
#include "opgen_rows.h"
#include "opgen_stages.h"

namespace opgen {

// What the quick tiler fills. It must be zero at first.
template <uint32_t COUNT>
struct IterationTiling {
    RowsTiling rows;
    MovedTiling operands[COUNT];
};

__aicore__ inline Shape ShapeOf(const ShapeTiling& passed)
{
    Shape shape;
    for (uint32_t at = 0; at < passed.length; ++at) {
        shape.push_back(passed.items[at]);
    }
    return shape;
}

} // namespace opgen

namespace opcall {

// Of an IntsTiling or a FloatsTiling, as of any other list.
template <typename Listed>
__aicore__ inline auto Item(const Listed& list, int64_t index) -> decltype(+list.items[0])
{
    const int64_t position = index < 0 ? index + list.length : index;
    return position >= 0 && position < list.length ? list.items[position] : 0;
}

} // namespace opcall

#endif // OPGEN_LOOP_H
