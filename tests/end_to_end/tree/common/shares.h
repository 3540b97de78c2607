#pragma once

#include <cstdint>

// The elements that each core takes.
uint32_t ShareOf(uint32_t elements, uint32_t cores);
