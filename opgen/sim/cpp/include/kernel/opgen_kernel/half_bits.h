// Portable conversions of the 16-bit floats, for the kernel's scalars and for the runtime. They round ties to even.
#pragma once

#include <stdint.h>

namespace opgen::kernel {

constexpr uint32_t BitsOf(float value)
{
    return __builtin_bit_cast(uint32_t, value);
}

constexpr float FloatOf(uint32_t bits)
{
    return __builtin_bit_cast(float, bits);
}

constexpr uint16_t FloatToHalf(float value)
{
    const uint32_t sign = (BitsOf(value) >> 16) & 0x8000U;
    const uint32_t magnitude = BitsOf(value) & 0x7FFFFFFFU;
    if (magnitude >= BitsOf(65536.0f)) {
        return static_cast<uint16_t>(sign | (magnitude > 0x7F800000U ? 0x7E00U : 0x7C00U));
    }
    if (magnitude < BitsOf(0x1p-14f)) {
        // Adding 0.5 leaves exactly the precision of a subnormal half.
        return static_cast<uint16_t>(sign | (BitsOf(FloatOf(magnitude) + 0.5f) - BitsOf(0.5f)));
    }
    const uint32_t rebiased = magnitude - ((127U - 15U) << 23);
    return static_cast<uint16_t>(sign | ((rebiased + 0xFFFU + ((rebiased >> 13) & 1U)) >> 13));
}

constexpr float HalfToFloat(uint16_t bits)
{
    const uint32_t sign = (bits & 0x8000U) << 16;
    const uint32_t shifted = (bits & 0x7FFFU) << 13;
    const bool finite = (bits & 0x7C00U) != 0x7C00U;
    return FloatOf(sign | (finite ? BitsOf(FloatOf(shifted) * 0x1p112f) : shifted | 0x7F800000U));
}

constexpr uint16_t FloatToBfloat(float value)
{
    const uint32_t bits = BitsOf(value);
    const bool isNan = (bits & 0x7FFFFFFFU) > 0x7F800000U;
    return static_cast<uint16_t>((isNan ? bits | 0x400000U : bits + 0x7FFFU + ((bits >> 16) & 1U)) >> 16);
}

constexpr float BfloatToFloat(uint16_t bits)
{
    return FloatOf(static_cast<uint32_t>(bits) << 16);
}

} // namespace opgen::kernel
