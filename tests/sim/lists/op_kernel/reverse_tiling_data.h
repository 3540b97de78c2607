#pragma once

#include <cstdint>

struct ReverseTilingData {
    int64_t members;
    int64_t reader;
};
