// Prices one strategy, once its moves are planned and UB is laid out.

#ifndef OPGEN_ROWS_PRICER_H
#define OPGEN_ROWS_PRICER_H

#include "../op_kernel/opgen_rows_strategy.h"
#include "../op_kernel/opgen_scan_costs.h"
#include "opgen_launch.h"

namespace opgen {
namespace {

constexpr uint64_t SYNC_CYCLES = 2000;

class Pricer {
public:
    Pricer(const Machine& machine, const RowsJob& job, const RowsTiling& rows)
        : machine_(machine), job_(job), rows_(rows)
    {
    }

    // The cycles of the slowest core, or of the memory.
    uint64_t Cost(const Strategy& strategy) const
    {
        const uint64_t chunks = CeilDiv(strategy.reduced.stretches, strategy.parts);
        const uint64_t items = CeilDiv(strategy.kept.stretches * strategy.parts, strategy.cores);
        uint64_t vector =
            WorkCycles(job_.passes) + (strategy.keepsCarries ? 0 : WorkCycles(job_.refills)) +
            job_.need.passes * CALL_CYCLES + job_.totals * ReductionCycles(!strategy.rowsAreColumns, false) +
            job_.need.slowReductions * ReductionCycles(strategy.rowsAreColumns, true) +
            (job_.need.reductions - job_.need.slowReductions) * ReductionCycles(strategy.rowsAreColumns, false);
        if (job_.scans > 0) {
            const uint64_t slow = Min(job_.need.slowReductions, job_.scans);
            const uint64_t ofParts = slow * ReductionCycles(strategy.rowsAreColumns, true) +
                                     (job_.scans - slow) * ReductionCycles(strategy.rowsAreColumns, false);
            vector += job_.scans * ScanCycles(strategy.rowsAreColumns, strategy.reduced.stretches > 1);
            // Cores that share a row go through their parts again for each scan. Others skip those reductions.
            vector = rows_.sharesRows ? vector + (vector - ofParts) * (job_.scans - 1) / 2 : vector - ofParts;
        }
        uint64_t link[] = {0, 0};
        uint64_t gmBytes[] = {0, 0};
        uint64_t once = strategy.cores * CORE_START_CYCLES;
        if (rows_.sharesRows) {
            // All cores load all parts' results, unless there is only one pass.
            const uint64_t loading =
                CeilDiv(strategy.parts * CeilTo(strategy.kept.Elements(), BLOCK_LANES) * sizeof(float),
                        rows_.workBytes) *
                LATENCY_CYCLES;
            const uint64_t bytes = strategy.parts * Max(strategy.kept.Elements() * sizeof(float), GM_LINE_BYTES);
            once += items * job_.need.reductions *
                    (SYNC_CYCLES + loading +
                     bytes / (job_.need.passes > 1 ? MEMORY_BYTES_PER_CYCLE : LINK_BYTES_PER_CYCLE));
        }
        for (const RowsOperand& operand : job_.operands) {
            if (!operand.IsView()) {
                vector += operand.cost.vectorCycles;
                continue;
            }
            const MovedTiling& moved = *operand.tiling;
            const uint64_t loads = moved.isFixed ? 0 : strategy.isResident ? 1 : operand.passes;
            vector += operand.cost.vectorCycles * (chunks > 1 ? operand.passes : loads);
            link[operand.role == RowsOperand::OUTPUT ? 1 : 0] += loads * operand.cost.linkCycles;
            gmBytes[operand.role == RowsOperand::OUTPUT ? 1 : 0] += loads * operand.cost.gmBytes;
            once += (moved.table.terms + 1) * moved.table.lanes / 8 +
                    (moved.isFixed ? chunks * operand.cost.linkCycles : 0);
        }
        // Each core's totals are stored, and loaded again by a later stage. Nothing overlaps that.
        const uint64_t totalBytes =
            job_.totals * strategy.reduced.stretches * strategy.reduced.Elements() * sizeof(float);
        once += totalBytes / LINK_BYTES_PER_CYCLE +
                2 * strategy.cores * totalBytes / (machine_.cores * MEMORY_BYTES_PER_CYCLE);
        const uint64_t perTile =
            (job_.need.rowCalls + job_.need.reductions) * (CALL_CYCLES + strategy.kept.Elements() / REPEAT_ELEMENTS);
        const uint64_t computing = items * (chunks * vector + perTile);
        const uint64_t allChunks = strategy.kept.stretches * strategy.reduced.stretches;
        const uint64_t traffic = MemoryCycles(allChunks * (gmBytes[0] + gmBytes[1]), machine_);
        // Stores end in L2 as far as it has room. Counting on that pays where the vector unit must keep up with a flip.
        const uint64_t absorbed = HasFlip() ? Min(allChunks * gmBytes[1], machine_.l2Bytes) : 0;
        const uint64_t memory = MemoryCycles(allChunks * (gmBytes[0] + gmBytes[1]) - absorbed, machine_);
        const uint64_t waits = items * (strategy.isResident ? 1 : chunks * job_.need.passes);
        const uint64_t moving =
            Max(items * chunks * Max(link[0], link[1]) + waits * LATENCY_CYCLES / strategy.buffers, memory);
        // Nothing is loaded ahead of a wait for other cores.
        const uint64_t exposed = rows_.sharesRows ? items * (strategy.isResident ? 1 : job_.need.passes) : 1;
        const uint64_t overlapped = strategy.buffers > 1 ? Min(computing, moving) * (waits - exposed) / waits : 0;
        // Traffic that hides behind arithmetic still costs other kernels their share of the memory.
        return once + computing + moving - overlapped * 7 / 8 + traffic / 2;
    }

private:
    friend class ResidentTiler;

    // Of the last axis of an operand, which no shape of chunk avoids.
    bool HasFlip() const
    {
        bool found = false;
        for (const RowsOperand& operand : job_.operands) {
            found = found || (operand.IsView() && job_.axes.Stride(operand.view, job_.axes.count - 1) < 0);
        }
        return found;
    }

    uint64_t ReductionCycles(bool rowsAreColumns, bool isSlow) const
    {
        const uint64_t repeats = job_.tile.lines * job_.tile.pitch / REPEAT_ELEMENTS;
        if (isSlow && job_.rowValueBytes > sizeof(float)) {
            return WideReductionCycles(repeats, rowsAreColumns ? job_.tile.lines : job_.tile.width);
        }
        uint64_t cycles = (isSlow && !rowsAreColumns ? 13 : 3) * CALL_CYCLES;
        if (rowsAreColumns) {
            for (uint64_t lines = job_.tile.lines; lines > 1; lines /= 2) {
                cycles += (1 + lines % 2) * CALL_CYCLES;
            }
            return cycles + 2 * repeats;
        }
        uint64_t width = job_.tile.width;
        if (isSlow || width > REPEAT_ELEMENTS) {
            const bool byBlocks = !isSlow && job_.tile.pitch % REPEAT_ELEMENTS == 0;
            cycles += byBlocks ? repeats + CALL_CYCLES : LineCopyCycles(job_.tile.lines, width * sizeof(float));
            width = byBlocks ? CeilDiv(width, BLOCK_LANES) : width;
        }
        for (; width > (isSlow ? BLOCK_LANES : REPEAT_ELEMENTS); width = CeilDiv(width, 2)) {
            cycles += LineCopyCycles(job_.tile.lines, width * sizeof(float) / 2) + job_.tile.lines;
        }
        return cycles + job_.tile.lines * (isSlow ? 3 : 7);
    }

    uint64_t ScanCycles(bool rowsAreColumns, bool isChunked) const
    {
        constexpr uint64_t WIDE_FACTOR = 12; // the instructions that combine two pairs of words
        const Geometry& tile = job_.tile;
        const uint64_t factor = job_.rowValueBytes > sizeof(float) ? WIDE_FACTOR : 1;
        const uint64_t pass = CALL_CYCLES + tile.lines * tile.pitch / REPEAT_ELEMENTS;
        if (rowsAreColumns) {
            return factor * (pass + 2 * CALL_CYCLES +
                             Min(LineByLineCycles(tile.lines, tile.pitch), DoublingCycles(tile.lines, tile.pitch)));
        }
        const uint64_t withinBlocks = 3 * pass + 7 * CALL_CYCLES;
        const uint64_t shift = 2 * pass + CALL_CYCLES;
        const uint64_t blocks = CeilDiv(tile.width, BLOCK_LANES);
        const uint64_t betweenBlocks = tile.pitch % REPEAT_ELEMENTS == 0
                                           ? (10 + 3 * Doublings(CeilDiv(blocks, BLOCK_LANES))) * CALL_CYCLES + pass
                                           : Doublings(blocks) * shift;
        const uint64_t betweenChunks = pass + 7 * CALL_CYCLES + LineCopyCycles(tile.lines, tile.width * sizeof(float));
        return factor * (withinBlocks + (blocks > 1 ? betweenBlocks + shift : 0) + (isChunked ? betweenChunks : 0));
    }

    // Of 64-bit integers, which are worked on as words.
    static uint64_t WideReductionCycles(uint64_t repeats, uint64_t length)
    {
        constexpr uint64_t CYCLES_PER_REPEAT = 50;
        constexpr uint64_t CALLS_PER_HALVING = 15;
        uint64_t halvings = 1;
        for (; length > 1; length = CeilDiv(length, 2)) {
            ++halvings;
        }
        return repeats * CYCLES_PER_REPEAT + halvings * CALLS_PER_HALVING * CALL_CYCLES;
    }

    uint64_t WorkCycles(const ChunkWork& work) const
    {
        const uint64_t repeats = CeilDiv(job_.tile.lines * job_.tile.pitch, REPEAT_ELEMENTS);
        const uint64_t byLines = LineCopyCycles(job_.tile.lines, job_.tile.width * sizeof(float)) -
                                 job_.tile.lines * job_.tile.width / REPEAT_ELEMENTS;
        return repeats * work.compute.cyclesPerRepeat + work.compute.calls * CALL_CYCLES + work.broadcasts * byLines;
    }

    const Machine& machine_;
    const RowsJob& job_;
    const RowsTiling& rows_;
};

} // namespace
} // namespace opgen

#endif // OPGEN_ROWS_PRICER_H
