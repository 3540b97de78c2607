#pragma once

#include <limits>

constexpr uint32_t kTile = TILE_ELEMENTS;
static_assert(kTile * sizeof(float) <= std::numeric_limits<uint16_t>::max());
