#pragma once

#include "opgen_rows_layout.h"

// The test's program: a header, and then the steps of the two views and the reduced axes, as `Describe` reads them.
struct Program {
    int64_t elementBytes;
    int64_t reduces;
    uint64_t spares; // how many it asks for of each kind of buffer that it does not use
    int64_t words[120];
};

struct CopyTiling {
    opgen::RowsTiling rows;
    opgen::MovedTiling operands[3];
};

struct AffineTilingData {
    Program program;
    int64_t members; // if the kernel loops over them
    uint64_t totalsOffsetBytes;
    opgen::LoopTiling loop;
    CopyTiling copy;
    CopyTiling addTotals;
};
