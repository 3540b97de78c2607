// Tiles a scatter, on the host or on the scalar unit. For each method and size of tile, the shapes of a box and of its
// slabs have a closed form. It takes the one that is likely to be fastest for indices that are spread evenly.

#ifndef OPGEN_SCATTER_PLANNER_H
#define OPGEN_SCATTER_PLANNER_H

#include "opgen_core_split.h"
#include "opgen_scatter_job.h"
#include "opgen_scatter_room.h"

namespace opgen {

class ScatterPlanner : public ScatterJob {
public:
    static constexpr uint64_t UNFIT = UINT64_MAX;

    // Returns the likely cycles. It tries so many sizes of tile that fit, for each method.
    OPGEN_INLINE uint64_t Plan(uint64_t cores, uint32_t tries)
    {
        if (!Arrange()) {
            return 0;
        }
        cores_ = cores;
        Way best{ScatterMethod::ROWS, 0, 0, 0};
        uint64_t least = UNFIT;
        const ScatterMethod methods[] = {ScatterMethod::ROWS, ScatterMethod::SELECT, ScatterMethod::SORT};
        for (const ScatterMethod method : methods) {
            PublishAxes(method == ScatterMethod::ROWS);
            uint32_t left = Suits(method) ? tries : 0;
            for (uint64_t lanes = MostLanes(method); left > 0 && lanes >= FEWEST_LANES; lanes /= 2) {
                const uint64_t mostLists = method == ScatterMethod::SORT && tries > 1 ? MOST_LISTS : 1;
                for (uint64_t lists = 1; lists <= mostLists; lists *= 2) {
                    Way way{method, lanes, MOST_SLAB_LANES, lists};
                    if (Fit(way)) {
                        left -= lists == 1 ? 1 : 0;
                        const uint64_t cycles = Cycles();
                        best = cycles < least ? way : best;
                        least = Min(cycles, least);
                    }
                }
            }
        }
        if (least != UNFIT) {
            PublishAxes(best.method == ScatterMethod::ROWS);
            Fit(best);
        }
        return least;
    }

protected:
    OPGEN_INLINE ScatterPlanner(const Machine& machine, const Choices& choices, const Space& space,
                                ScatterTiling& tiling, ScatterOperandTiling* operands, uint32_t count, uint32_t* viewOf,
                                Strides* strides)
        : ScatterJob(space, tiling, operands, count, viewOf, strides), machine_(machine), choices_(choices)
    {
    }

private:
    static constexpr uint64_t FEWEST_LANES = 32;
    static constexpr uint64_t LIST_LANES = 2048; // which three rounds of merges sort
    static constexpr uint64_t MOST_LISTS = 4;
    static constexpr uint64_t MOST_SLAB_LANES = 16384;
    static constexpr uint64_t ROW_LANES = 2048; // longer rows are divided, so that a crowded index has several cores
    static constexpr uint64_t MOST_KEYS = uint64_t{1} << 29;
    static constexpr uint64_t SHARE_GRANULE = 32; // of a factor, so that a score's product is that of its key
    static constexpr uint64_t COPIED_LINE_CYCLES = 6;
    static constexpr uint64_t SCALAR_MOVE_CYCLES = 50;
    static constexpr uint64_t ROW_CYCLES = 80;

    struct Way {
        ScatterMethod method;
        uint64_t lanes; // of a tile of indices, or of a list of rows
        uint64_t slabLanes;
        uint64_t lists; // of updates that a slab of elements is likely to get
    };

    OPGEN_INLINE uint64_t MostLanes(ScatterMethod method) const
    {
        const bool hasLongList = method == ScatterMethod::ROWS && tiling_.positions > LIST_LANES;
        uint64_t lanes = hasLongList ? 2 * LIST_LANES : LIST_LANES;
        while (choices_.tileElements != AUTO && lanes > Max(choices_.tileElements, LANE_GROUP)) {
            lanes /= 2;
        }
        return lanes;
    }

    OPGEN_INLINE uint64_t Columns() const
    {
        return tiling_.sizes[tiling_.columnAxis];
    }

    // The other methods store whole slabs, so they are not for the rows of a target that is updated.
    OPGEN_INLINE bool Suits(ScatterMethod method) const
    {
        const bool canNumber = tiling_.positions < MOST_KEYS;
        if (method == ScatterMethod::ROWS) {
            return canNumber;
        }
        if (canNumber && tiling_.start == ScatterStart::TARGET && HasRows() && Columns() >= BLOCK_LANES) {
            return false;
        }
        return method == ScatterMethod::SORT ||
               (Columns() > 1 && tiling_.heldBytes <= sizeof(float) && slots_ <= MOST_SLAB_LANES / LANE_GROUP);
    }

    // Shrinks the slab until all fits. Then a smaller tile of indices is the better way to make room.
    OPGEN_INLINE bool Fit(Way& way)
    {
        tiling_.method = way.method;
        const uint64_t most = choices_.tileElements == AUTO ? MOST_SLAB_LANES : 4 * way.lanes;
        for (way.slabLanes = Min(way.slabLanes, most); way.slabLanes >= Min(way.lanes, LIST_LANES);
             way.slabLanes = Min(way.slabLanes, tiling_.slabLines * tiling_.slabPitch) * 7 / 8) {
            if (way.method == ScatterMethod::ROWS) {
                ShapeRows(way);
            } else if (!ShapeElements(way)) {
                return false;
            }
            if (HasRoom(2)) {
                // Loads can then run further ahead while a list is sorted.
                if (way.method == ScatterMethod::SORT && !HasRoom(scattering::MOST_BUFFERS)) {
                    HasRoom(2);
                }
                tiling_.split = SplitTiles(Tiles(), cores_, choices_.coreSplit);
                return true;
            }
        }
        return false;
    }

    // Lays out UB.
    OPGEN_INLINE bool HasRoom(uint32_t buffers)
    {
        tiling_.room.buffers = buffers;
        return scattering::RoomPlanner(tiling_, operands_, count_).LayOut(need_) <= machine_.ubBytes;
    }

    // Lanes that are whole blocks in every tile.
    OPGEN_INLINE uint64_t Granule() const
    {
        uint64_t narrowest = Min(tiling_.elementBytes, sizeof(int32_t));
        for (uint32_t at = 0; at < count_; ++at) {
            narrowest = operands_[at].elementBytes == 0 ? narrowest : Min(narrowest, operands_[at].elementBytes);
        }
        return UB_BLOCK_BYTES / narrowest;
    }

    // At most `most`, unless that is under a granule, and as even as granules allow.
    OPGEN_INLINE static uint32_t Step(uint64_t size, uint64_t most, uint64_t granule = 1)
    {
        const uint64_t parts = size <= most ? 1 : CeilDiv(size, Max(most / granule, 1) * granule);
        return static_cast<uint32_t>(Min(CeilTo(CeilDiv(size, parts), granule), size));
    }

    OPGEN_INLINE static ScatterTileTiling TileOf(uint64_t lines, uint64_t width, uint64_t granule, uint32_t columnAxis)
    {
        const uint32_t pitch = static_cast<uint32_t>(CeilTo(width, granule));
        return ScatterTileTiling{static_cast<uint32_t>(lines), static_cast<uint32_t>(width), pitch, columnAxis, 0, 0};
    }

    // Gives a box at most so many lines of one outer place, and returns how many.
    OPGEN_INLINE uint64_t StepIndices(uint64_t most)
    {
        uint64_t lines = 1;
        for (uint32_t index = tiling_.indices; index-- > 0;) {
            if (index != tiling_.columnIndex) {
                lines *= tiling_.indexSteps[index] = Step(tiling_.indexSizes[index], most);
                most = Max(most / tiling_.indexSizes[index], 1);
            }
        }
        return lines;
    }

    // With the positions along its lines, unless it has the target's columns. A box has the outer places of one tile.
    OPGEN_INLINE void ShapeIndexTile(uint64_t lanes, uint64_t granule, bool hasColumns, uint64_t mostOuters)
    {
        const uint32_t axis = hasColumns ? tiling_.columnAxis : tiling_.columnAxis - 1;
        const uint64_t width = hasColumns ? tiling_.columnStep : Step(tiling_.sizes[axis], lanes, REPEAT_ELEMENTS / 2);
        const uint64_t lines = hasColumns || width == tiling_.sizes[axis] ? lanes / CeilTo(width, granule) : 1;
        const uint64_t ownLines = Max(tiling_.positions / (hasColumns ? 1 : tiling_.sizes[axis]), 1);
        tiling_.outerStep = 1;
        const uint64_t fair = Max(Tiles() / cores_, 1);
        tiling_.outerStep = Step(tiling_.outers, Max(Min(Min(lines / ownLines, mostOuters), fair), 1));
        tiling_.indexTile = TileOf(Step(ownLines * tiling_.outerStep, lines), width, granule, axis);
    }

    // Divides the indexed lines into parts, and returns the most that a box may have. Neighbours are often updated
    // together, so parts take turns or follow a hash, unless most of the work is to store short lines in bulk.
    OPGEN_INLINE uint64_t Share(uint64_t parts)
    {
        constexpr uint64_t GOLDEN = 0x9E3779C0; // 2^32 over that ratio, which spreads any evenly spaced lines
        const uint64_t rowBytes = Columns() * tiling_.elementBytes;
        const bool isSparse = tiling_.start == ScatterStart::TARGET && slots_ > Max(8 * parts, tiling_.positions);
        const bool takesTurns = rowBytes >= 2 * GM_LINE_BYTES || slots_ <= tiling_.positions;
        tiling_.shares = static_cast<uint32_t>(isSparse || takesTurns ? parts : 1);
        tiling_.lineStep = isSparse ? 1 : tiling_.shares;
        const uint64_t perTurn = CeilTo(CeilDiv(uint64_t{1} << 32, tiling_.shares), SHARE_GRANULE);
        tiling_.shareFactor = static_cast<uint32_t>(isSparse ? GOLDEN : perTurn);
        return Min(CeilDiv(slots_, tiling_.shares == 1 ? parts : 1), MostLines());
    }

    // Of a box. Turns are exact while the factor's excess adds up to less than half a turn.
    OPGEN_INLINE uint64_t MostLines() const
    {
        return tiling_.lineStep == 1 ? MOST_KEYS : (uint64_t{1} << 31) / SHARE_GRANULE / tiling_.shares;
    }

    OPGEN_INLINE void ShapeRows(const Way& way)
    {
        const uint64_t granule = Granule();
        const uint64_t widest = slots_ < cores_ ? way.slabLanes : Min(way.slabLanes, ROW_LANES);
        tiling_.columnStep = Step(Columns(), widest / granule * granule, widest < LANE_GROUP ? granule : LANE_GROUP);
        const uint64_t pitch = CeilTo(tiling_.columnStep, granule);
        // The fewest parts with which all cores have equally many tiles.
        const uint64_t whole = tiling_.outers * CeilDiv(Columns(), tiling_.columnStep);
        uint64_t parts = 1;
        while (whole * parts % cores_ != 0 && whole * parts < 8 * cores_) {
            ++parts;
        }
        const uint64_t mostLines = Share(Min(parts, slots_));
        const uint64_t lines = StepIndices(mostLines);
        ShapeIndexTile(Min(way.lanes, LIST_LANES), granule, false, lines == slots_ ? MostLines() / lines : 1);
        const uint64_t updates = tiling_.positions * tiling_.outerStep;
        const uint64_t rows = Min(way.slabLanes / pitch, scattering::MOST_SLAB_ROWS);
        tiling_.slabLines = static_cast<uint32_t>(Min(rows, CeilDiv(lines * tiling_.outerStep, tiling_.shares)));
        tiling_.slabPitch = static_cast<uint32_t>(pitch);
        tiling_.valueTile = TileOf(Max(Min(rows, updates), 1), tiling_.columnStep, granule, tiling_.columnAxis);
        // A full list makes room for half as many again, and a tile can be divided where its mask has whole blocks.
        const bool isOneTile = updates <= tiling_.indexTile.lines * tiling_.indexTile.width;
        const uint64_t list = way.lanes > LANE_GROUP ? way.lanes : Max(2 * way.lanes, LANE_GROUP);
        tiling_.room.listLanes =
            static_cast<uint32_t>(isOneTile ? scattering::Sizes::LanesOf(tiling_.indexTile) : list);
        tiling_.room.pieceLanes = 0;
    }

    OPGEN_INLINE bool ShapeElements(const Way& way)
    {
        const bool sorts = way.method == ScatterMethod::SORT;
        const bool hasColumns = Columns() > 1;
        const uint64_t granule = sorts ? Granule() : LANE_GROUP;
        const uint64_t list = Max(Min(2 * way.lanes, LIST_LANES), LANE_GROUP);
        const uint64_t positions = Max(tiling_.positions, 1);
        const uint64_t fair = CeilTo(CeilDiv(Columns(), CeilDiv(cores_, tiling_.outers)), granule);
        const uint64_t widest = Min(Min(way.slabLanes / slots_, way.lanes), sorts ? Min(list / positions, fair) : fair);
        tiling_.columnStep = Step(Columns(), Max(widest / granule, 1) * granule, granule);
        tiling_.shares = tiling_.lineStep = 1;

        // A slab is merged with each list of its updates. A smaller one has fewer, but more boxes read each index.
        uint64_t slots = slots_;
        if (sorts) {
            const uint64_t whole = tiling_.outers * CeilDiv(Columns(), tiling_.columnStep);
            const uint64_t likely = Max(list * 15 / 16 * slots_ / positions, list / 2) * way.lists / tiling_.columnStep;
            slots = Min(positions * tiling_.columnStep <= list ? slots : Max(likely, 1),
                        CeilDiv(slots_, Max(cores_ / whole, 1)));
        }
        uint64_t width = tiling_.columnStep;
        if (tiling_.columnIndex != tiling_.indices) {
            const uint64_t size = tiling_.indexSizes[tiling_.columnIndex];
            const uint64_t most = Min(slots, way.slabLanes / granule * granule);
            width = tiling_.indexSteps[tiling_.columnIndex] = Step(size, most);
            slots = Max(slots / size, 1);
        }
        const uint64_t pitch = CeilTo(width, granule);
        if (pitch > (hasColumns ? way.lanes : way.slabLanes)) {
            return false;
        }
        const uint64_t lines = StepIndices(Min(slots, way.slabLanes / pitch));
        const uint64_t allLines =
            slots_ / (tiling_.columnIndex == tiling_.indices ? 1 : tiling_.indexSizes[tiling_.columnIndex]);
        ShapeIndexTile(way.lanes, granule, hasColumns, lines == allLines ? way.slabLanes / pitch / lines : 1);
        tiling_.valueTile = tiling_.indexTile;
        tiling_.slabLines = static_cast<uint32_t>(lines * tiling_.outerStep);
        tiling_.slabPitch = static_cast<uint32_t>(pitch);
        tiling_.room.listLanes = static_cast<uint32_t>(sorts ? list : 0);
        tiling_.room.pieceLanes = static_cast<uint32_t>(sorts ? list : 0);
        return true;
    }

    OPGEN_INLINE uint64_t IndexParts() const
    {
        uint64_t parts = tiling_.shares;
        for (uint32_t index = 0; index < tiling_.indices; ++index) {
            parts *= CeilDiv(tiling_.indexSizes[index], tiling_.indexSteps[index]);
        }
        return parts;
    }

    OPGEN_INLINE uint64_t Tiles() const
    {
        return CeilDiv(tiling_.outers, tiling_.outerStep) * IndexParts() * CeilDiv(Columns(), tiling_.columnStep);
    }

    OPGEN_INLINE static uint64_t CopyCycles(uint64_t lines, uint64_t lineBytes)
    {
        return lines * Max(lineBytes / (2 * MEMORY_BYTES_PER_CYCLE), COPIED_LINE_CYCLES);
    }

    OPGEN_INLINE uint64_t LoadCycles(const ScatterTileTiling& tile, bool isOfValue) const
    {
        uint64_t cycles = 0;
        for (uint32_t at = 0; at < count_; ++at) {
            const ScatterOperandTiling& operand = operands_[at];
            if (operand.loading != ScatterLoading::NONE && operand.isOfValue == isOfValue) {
                const bool isByElement = operand.loading == ScatterLoading::SPACED;
                cycles += CopyCycles(tile.lines * (isByElement ? tile.width : 1),
                                     isByElement ? operand.copyStepBytes : operand.copyLineBytes);
            }
        }
        return cycles;
    }

    // Of the core with the most tiles. Its copies and its vector work overlap.
    OPGEN_INLINE uint64_t Cycles() const
    {
        constexpr uint64_t PICKING_CALLS = 16;
        const ScatterTileTiling& tile = tiling_.indexTile;
        const uint64_t repeats = tiling_.room.keyLanes / REPEAT_ELEMENTS;
        const uint64_t columns = tiling_.method == ScatterMethod::ROWS ? 1 : tiling_.columnStep;
        const uint64_t scanned = tiling_.positions * tiling_.outerStep * columns;
        const uint64_t chunks = CeilDiv(scanned, tile.lines * tile.width);
        const uint64_t own = CeilDiv(scanned, IndexParts());
        const uint64_t lineBytes = tiling_.slabPitch * tiling_.elementBytes;
        uint64_t work =
            chunks * (PICKING_CALLS * tiling_.indices * (CALL_CYCLES + repeats) + need_.calls * CALL_CYCLES);
        uint64_t copies = chunks * LoadCycles(tile, false);
        if (tiling_.method == ScatterMethod::ROWS) {
            const uint64_t lines =
                tiling_.start != ScatterStart::TARGET ? CeilDiv(slots_, IndexParts()) * tiling_.outerStep : own;
            const uint64_t lanes = own * tiling_.slabPitch;
            const uint64_t listed = (own + own / 4 + chunks * BLOCK_LANES / 2) / tiling_.room.listLanes;
            work = tiling_.rounds ? work * (2 * listed + 1)
                                  : work + listed * Min(lines, tiling_.room.listLanes) * ROW_CYCLES;
            work += own * ROW_CYCLES + lanes * (need_.cyclesPerRepeat + 2) / REPEAT_ELEMENTS +
                    (lines / tiling_.slabLines + own / tiling_.valueTile.lines) * LATENCY_CYCLES / 2;
            copies = work + Max(own, lines) * COPIED_LINE_CYCLES + CopyCycles(own + lines, lineBytes);
        } else {
            copies += chunks * LoadCycles(tile, true) + CopyCycles(tiling_.slabLines, 2 * lineBytes);
            work += chunks * repeats * need_.cyclesPerRepeat;
        }
        if (tiling_.method == ScatterMethod::SELECT) {
            work += chunks * slots_ * ((tile.lines + 2) * CALL_CYCLES + 3 * repeats);
        } else if (tiling_.method == ScatterMethod::SORT) {
            // A box with only some of the updates may have more than its share, and each chunk's are padded.
            const uint64_t listed = IndexParts() == 1 ? own : own + own / 32 + chunks * BLOCK_LANES;
            const uint64_t usable =
                tiling_.room.listLanes - (listed > tiling_.room.listLanes ? own / Max(2 * chunks, 1) : 0);
            const uint64_t merging = CeilDiv(listed, usable) * (tiling_.room.slabLanes * 3 / 2 + LATENCY_CYCLES);
            work += own * (tiling_.combines ? 7 : 3) + Min(merging, own * SCALAR_MOVE_CYCLES);
        }
        return CeilDiv(Tiles(), cores_) * (Max(work, copies) + Min(work, copies) / 4 + 2 * LATENCY_CYCLES);
    }

    Machine machine_;
    Choices choices_;
    uint64_t cores_ = 1;
};

// For COUNT operands.
template <uint32_t COUNT>
class ScatterPlannerOf : public ScatterPlanner {
public:
    OPGEN_INLINE ScatterPlannerOf(const Machine& machine, const Choices& choices, const Space& space,
                                  ScatterTiling& tiling, ScatterOperandTiling (&operands)[COUNT])
        : ScatterPlanner(machine, choices, space, tiling, operands, COUNT, views_, strides_)
    {
    }

private:
    uint32_t views_[COUNT];
    Strides strides_[COUNT + 1];
};

} // namespace opgen

#endif // OPGEN_SCATTER_PLANNER_H
