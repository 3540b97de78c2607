#pragma once

#include <stdint.h>

constexpr uint32_t kTileElements = 4096;

struct ScaleTilingData {
    uint64_t elements;
    uint64_t elementsPerCore;
    float factor;
    uint32_t spins;
};
