// Helps the compiler to vectorise the loops over lanes, without tying the library to one processor.
#pragma once

#include <cstdint>

// Compiles a function for AVX2 as well, and chooses when the library loads.
#if defined(__x86_64__) && defined(__GLIBC__) && __has_attribute(target_clones)
#define OPGEN_VECTORISED __attribute__((target_clones("avx2", "default")))
#else
#define OPGEN_VECTORISED
#endif

// For whatever such a function calls for each lane.
#define OPGEN_INLINE inline __attribute__((always_inline))

namespace opgen::device {

// Long operands go through buffers of this many lanes, which stay in the first-level cache.
constexpr int64_t kChunkLanes = 1024;

// Sets dst[i] = lane(i). A source may be dst itself, but may not overlap it otherwise.
template <typename T, typename Lane>
OPGEN_INLINE void ForLanes(T* dst, int64_t count, Lane lane)
{
#ifndef __clang__
#pragma GCC ivdep
#endif
    for (int64_t i = 0; i < count; ++i) {
        dst[i] = static_cast<T>(lane(i));
    }
}

// Calls `visit` with a zero of the unsigned type that has `size` bytes.
template <typename Visit>
OPGEN_INLINE void WithWord(int64_t size, Visit visit)
{
    switch (size) {
        case 1:
            return visit(uint8_t());
        case 2:
            return visit(uint16_t());
        case 4:
            return visit(uint32_t());
        default:
            return visit(uint64_t());
    }
}

} // namespace opgen::device
