// What the rows tiler is asked to do in one call, and the choices that make up a way to do it.

#ifndef OPGEN_ROWS_STRATEGY_H
#define OPGEN_ROWS_STRATEGY_H

#include <vector>

#include "opgen_rows_movement_planner.h"
#include "opgen_rows_views.h"

namespace opgen {
namespace {

constexpr uint64_t BLOCK_LANES = 8;

struct RowsNeed {
    uint64_t passes;
    uint64_t rowBuffers;
    uint64_t carries; // tiles that a pass leaves for later ones
    uint64_t rowCalls;
    uint64_t folds;
    uint64_t slowFolds; // those of them for which there is no reduce instruction
};

struct ChunkWork {
    ComputeNeed compute;
    uint64_t spreads;
};

struct Operand {
    MovedTiling* tiling;
    uint64_t elementBytes;
    uint64_t passes;
    bool isOutput;
    MovePlan plan;
};

// How the axes from `first` to before `end` are cut into stretches.
struct Cut {
    size_t first;
    size_t split;
    size_t end;
    uint64_t steps;
    uint64_t stepElements;
    uint64_t stretches;

    uint64_t Elements() const
    {
        return steps * stepElements;
    }
};

struct Strategy {
    Cut kept;
    Cut reduced;
    bool isAcross;
    bool isResident;
    bool keepsCarries;
    uint64_t buffers;
    uint64_t parts;
    uint64_t cores;
};

struct RowsJob {
    RowsNeed need;
    ChunkWork passes;
    ChunkWork refills;
    std::vector<Operand> operands;
    std::vector<MovedTiling*> rowOutputs;
    std::vector<MovedTiling*> emptyOutputs;
    uint64_t skippedBytes;
    std::vector<Axis> axes; // the kept ones, then the reduced ones

    // These, like each operand's plan, are for the shape of chunk that is being tried.
    Geometry tile;
    MovePlan positionPlan;
};

} // namespace
} // namespace opgen

#endif // OPGEN_ROWS_STRATEGY_H
