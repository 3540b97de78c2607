// Describes the stage to either tiler: y's view gets x's, and `sums` gets the sum of each row.
#pragma once

#include "affine_tiling_data.h"
#include "opgen_rows_planner.h"

enum Operand : uint32_t { SOURCE, TARGET, SUMS };

class ProgramReader {
public:
    OPGEN_INLINE explicit ProgramReader(const Program& program) : next_(program.words) {}

    OPGEN_INLINE opcall::Shape List()
    {
        opcall::Shape items;
        for (int64_t count = *next_++; count > 0; --count) {
            items.push_back(*next_++);
        }
        return items;
    }

    // The tensors are bytes, with a last axis for those of an element.
    OPGEN_INLINE opgen::View ViewOf(const opcall::Shape& bytes)
    {
        enum Step { RESHAPE, BROADCAST, TRANSPOSE, SLICE, PIECE, PIECES };
        opgen::View view(opcall::Trim(bytes, 0, 1));
        for (int64_t steps = *next_++; steps > 0; --steps) {
            const int64_t step = *next_++;
            const opcall::Shape a = List();
            step == RESHAPE     ? view.Reshape(opcall::Reshaped(view.shape, a))
            : step == BROADCAST ? view.Broadcast(a)
            : step == TRANSPOSE ? view.Transpose(a)
            : step == SLICE     ? view.Slice(a[0], a[1], a[2], a[3])
            : step == PIECE     ? view.Piece(a[0], a[1], a[2])
                                : view.Pieces(a[0], a[1]);
        }
        return view;
    }

private:
    const int64_t* next_;
};

OPGEN_INLINE void Describe(opgen::RowsPlanner& tiler, CopyTiling& tiling, const Program& program,
                           const opgen::View& source, const opgen::View& target, const opcall::Shape* sums)
{
    const uint64_t reductions = sums == nullptr ? 0 : 1;
    const uint64_t spares = program.spares;
    tiler.Need({1 + reductions, reductions + spares, spares, reductions, reductions, 0},
               {{spares, 4, spares, spares, 1, 1}, 0});
    tiler.Load(tiling.operands[SOURCE], program.elementBytes, source, 1 + reductions);
    tiler.Store(tiling.operands[TARGET], program.elementBytes, target);
    if (sums != nullptr) {
        tiler.StoreRows(tiling.operands[SUMS], sizeof(float), *sums);
    }
}
