#pragma once

#include <stdint.h>

enum class Pattern : int64_t { ADD, SCALAR_ADD, GELU, READ, READ_ALL, TO_NZ, ADD_IN_UB };

// In the order of the columns of measurements.csv. What `a` and `b` mean is told at each pattern.
struct PublishedTilingData {
    Pattern pattern;
    int64_t cores, rows, columns, tileRows, tileColumns, buffers, bypassesL2, a, b;
};
