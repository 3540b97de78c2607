// Picks, by the tiling key, among the instances of a kernel that is a template.
#pragma once

#include "scalars.h"
#include "sim/template_keys.h"

namespace simkeys {
// The element type that has a code.
template <uint64_t code, typename... Types>
struct TypeWith {
    using type = void;
};

template <uint64_t code, typename First, typename... Others>
struct TypeWith<code, First, Others...>
    : AscendC::Conditional<static_cast<uint64_t>(opgen::kernel::TypeOf<First>::value) == code, First,
                           typename TypeWith<code, Others...>::type> {};

template <uint64_t code>
using Type = typename TypeWith<code, float, half, bfloat16_t, bool, int8_t, uint8_t, int16_t, uint16_t, int32_t,
                               uint32_t, int64_t, uint64_t>::type;

// Instance<n> has `fits`, `key` and `Run`.
template <template <unsigned> class Instance, unsigned count>
void Dispatch(uint8_t* const* arguments)
{
    if constexpr (count > 0) {
        if constexpr (Instance<count - 1>::fits) {
            if (opgen::device::TilingKeyIs(Instance<count - 1>::key)) {
                return Instance<count - 1>::Run(arguments);
            }
        }
        Dispatch<Instance, count - 1>(arguments);
    }
}
} // namespace simkeys
