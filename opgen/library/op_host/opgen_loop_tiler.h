// The host's part of a stage that the kernel tiles itself, once for each member or group.

#ifndef OPGEN_LOOP_TILER_H
#define OPGEN_LOOP_TILER_H

#include <type_traits>

#include "../op_kernel/opgen_loop_layout.h"
#include "host_lists.h"
#include "opgen_launch.h"

namespace opgen {
namespace {

// The last two are for all iterations together, and may be rough.
inline void TileLoop(Launch& launch, LoopTiling& loop, uint64_t iterations, uint64_t elements, uint64_t movedBytes)
{
    const uint64_t shares = iterations == 0 ? 0 : iterations + elements / LOOP_SHARE_ELEMENTS;
    loop.cores = static_cast<uint32_t>(Min(shares, launch.MostCores()));
    loop.ubBytes = static_cast<uint32_t>(launch.machine.ubBytes);
    loop.buffers = static_cast<uint32_t>(launch.choices.buffers);
    loop.tileElements = static_cast<uint32_t>(launch.choices.tileElements);
    loop.bypassesL2 = launch.BypassesL2(movedBytes);
    launch.Use(loop.cores);
}

// Into a ShapeTiling, an IntsTiling or a FloatsTiling.
template <typename Listed, typename T>
void Pass(Launch& launch, Listed& list, const std::vector<T>& items)
{
    using Item = typename std::remove_extent<decltype(list.items)>::type;
    if (launch.Require(items.size() <= sizeof(list.items) / sizeof(Item), "a list of numbers is too long")) {
        for (const T item : items) {
            list.items[list.length++] = static_cast<Item>(item);
        }
    }
}

// For the kernel's MemberReader.
inline void MarkScalars(uint64_t (&marks)[opcall::kMostMembers / 64], const opcall::Shapes& members)
{
    for (size_t member = 0; member < members.size(); ++member) {
        marks[member / 64] |= static_cast<uint64_t>(members[member].empty()) << member % 64;
    }
}

} // namespace
} // namespace opgen

#endif // OPGEN_LOOP_TILER_H
