// Moves a view of a tensor between GM and the tile of a chunk.

#ifndef OPGEN_ROWS_MOVEMENT_H
#define OPGEN_ROWS_MOVEMENT_H

#include "kernel_operator.h"
#include "opgen_lane_tables.h"
#include "opgen_rows_layout.h"
#include "opgen_tile_copies.h"
#include "opgen_wide_lines.h"

namespace opgen {
using namespace AscendC;

// A stretch of the kept axes, or of the reduced ones.
struct Stretch {
    __aicore__ inline void MoveTo(const GroupTiling& group, uint64_t index)
    {
        firstAxis = group.firstAxis;
        rank = group.rank;
        counts = group.counts;
        const uint64_t along = index % group.counts[rank - 1] * group.steps;
        first = (index / group.counts[rank - 1] * group.splitSize + along) * group.stepElements;
        steps = static_cast<uint32_t>(Min<uint64_t>(group.steps, group.splitSize - along));
        missingSteps = group.steps - steps;
        elements = steps * group.stepElements;
        for (uint32_t axis = rank; axis-- > 0; index /= group.counts[axis]) {
            indices[axis] = index % group.counts[axis];
        }
    }

    __aicore__ inline int64_t Offset(const int64_t* strides) const
    {
        int64_t offset = 0;
        for (uint32_t axis = 0; axis < rank; ++axis) {
            offset += static_cast<int64_t>(indices[axis]) * strides[firstAxis + axis];
        }
        return offset;
    }

    // Whether a later stretch has the same offset.
    __aicore__ inline bool IsRepeated(const int64_t* strides) const
    {
        for (uint32_t axis = 0; axis < rank; ++axis) {
            if (indices[axis] + 1 != counts[axis] && strides[firstAxis + axis] == 0) {
                return true;
            }
        }
        return false;
    }

    uint64_t indices[sizeof(GroupTiling::counts) / sizeof(uint64_t)];
    const uint64_t* counts;
    uint64_t first; // element, counted through all of the group's axes
    uint32_t firstAxis;
    uint32_t rank;
    uint32_t steps;
    uint32_t missingSteps; // from a whole stretch
    uint32_t elements;
};

struct Chunk {
    Stretch kept;
    Stretch reduced;
    Lines lines;
};

// The parts of UB that all operands use.
struct Areas {
    LocalTensor<uint8_t> scratch;
    LocalTensor<uint8_t> work;
    LocalTensor<uint8_t> blocks;
    uint32_t workBytes;
};

class Mover {
public:
    __aicore__ inline Mover(const MovedTiling& tiling, const Chunk& chunk, const Areas& areas)
        : tiling_(tiling), chunk_(chunk), areas_(areas)
    {
    }

    // In blocks of half the work area, which holds the lanes' middles and their steps. A wide element has an
    // offset for each of its words.
    __aicore__ inline void BuildTable() const
    {
        const TableTiling& terms = tiling_.table;
        const uint32_t most = areas_.workBytes / 2 / sizeof(float) / REPEAT_LANES * REPEAT_LANES;
        const LocalTensor<float> middles = As<float>(areas_.work);
        const LocalTensor<float> steps = middles[most];
        const int32_t words = WordsPerElement();
        for (uint32_t done = 0; done < terms.lanes * words; done += most) {
            const uint32_t lanes = Min(terms.lanes * words - done, most);
            const LocalTensor<int32_t> table = Table<int32_t>()[done];
            FillWithMiddles(middles, lanes);
            Adds(middles, middles, static_cast<float>(static_cast<int32_t>(done)), lanes);
            Duplicate(table, terms.firstOffsetBytes, lanes);
            PipeBarrier<PIPE_V>();
            if (words > 1) {
                Muls(middles, middles, 1.0f / static_cast<float>(words), lanes);
                PipeBarrier<PIPE_V>();
            }
            for (uint32_t term = 0; term < terms.terms; ++term) {
                if (term == terms.lineTerms && terms.pitch < terms.lanes) {
                    KeepColumns(middles, steps, lanes);
                }
                AddSteps(table, middles, steps, terms.stepLanes[term], terms.stepBytes[term], lanes);
            }
            Mins(table, table, terms.lastOffsetBytes, lanes);
            PipeBarrier<PIPE_V>();
            if (terms.firstOffsetBytes != 0) {
                Maxs(table, table, 0, lanes);
                PipeBarrier<PIPE_V>();
            }
            if (words > 1) {
                constexpr int32_t WORD_BYTES = sizeof(int32_t);
                Muls(middles, middles, static_cast<float>(words), lanes);
                PipeBarrier<PIPE_V>();
                AddSteps(table, middles, steps, 1, WORD_BYTES, lanes);
                AddSteps(table, middles, steps, words, -words * WORD_BYTES, lanes);
            }
        }
    }

    __aicore__ inline void Load(const LocalTensor<uint8_t>& copy, GM_ADDR address) const
    {
        CopyPieces<Way::IN>(Tensor(address), copy, FirstRuns());
    }

    // An output that lacks an axis is stored from the last stretch along it, since it may update an input of the others.
    __aicore__ inline void Store(GM_ADDR address, const LocalTensor<uint8_t>& copy) const
    {
        if (tiling_.movement != Movement::NONE && !chunk_.kept.IsRepeated(tiling_.strides) &&
            !chunk_.reduced.IsRepeated(tiling_.strides)) {
            CopyPieces<Way::OUT>(Tensor(address), copy, FirstRuns());
        }
    }

    // Of the chunk's first lane, in elements.
    __aicore__ inline int64_t ChunkOffset() const
    {
        return tiling_.offset + chunk_.kept.Offset(tiling_.strides) + chunk_.reduced.Offset(tiling_.strides);
    }

    // Where the formula finds a piece.
    __aicore__ inline LocalTensor<uint8_t> Tile(const LocalTensor<uint8_t>& copy, uint32_t piece) const
    {
        if (tiling_.movement == Movement::DIRECT || tiling_.movement == Movement::ROWS) {
            return copy[piece * tiling_.copyPieceBytes];
        }
        return areas_.scratch[tiling_.tileOffsetBytes + piece * tiling_.tileBytes];
    }

    // From the copy of an input to its tiles.
    __aicore__ inline void Unpack(const LocalTensor<uint8_t>& copy) const
    {
        const Lines& lines = chunk_.lines;
        const uint32_t lanes = (lines.count - 1) * lines.pitch + lines.width;
        for (uint32_t piece = 0; piece < tiling_.pieces; ++piece) {
            const LocalTensor<uint8_t> tile = Tile(copy, piece);
            const uint32_t from = InCopy(piece);
            if (tiling_.movement == Movement::LINES) {
                CopyBands<true>(tile, copy[from]);
            } else if (tiling_.movement == Movement::GATHER) {
                GatherLanes(tile, lanes, copy, tiling_.copyBytes, from);
            } else if (tiling_.movement == Movement::POSITION || tiling_.movement == Movement::COUNTER) {
                const int64_t first = tiling_.movement == Movement::COUNTER
                                          ? ChunkOffset()
                                          : tiling_.offset + static_cast<int64_t>(chunk_.reduced.first);
                Adds(As<int32_t>(tile), Table<int32_t>(), static_cast<int32_t>(first), lanes);
            } else if (tiling_.movement == Movement::FILL && WordsPerElement() > 1) {
                FillWideLines(As<int32_t>(tile), lines, As<int32_t>(copy[from]), As<int32_t>(areas_.blocks),
                              WordsPerElement());
                PipeBarrier<PIPE_V>();
            } else if (tiling_.movement == Movement::FILL && tiling_.elementBytes == sizeof(uint32_t)) {
                Fill<uint32_t>(tile, copy[from]);
            } else if (tiling_.movement == Movement::FILL) {
                Fill<uint16_t>(tile, copy[from]);
            }
        }
    }

    // From the tiles of an output to its copy.
    __aicore__ inline void Pack(const LocalTensor<uint8_t>& copy) const
    {
        if (tiling_.movement == Movement::GATHER) {
            const uint32_t bytes =
                (Length(tiling_.runs) - 1) * tiling_.runBytes + Length(tiling_.runElements) * tiling_.elementBytes;
            PackLanes(copy, bytes / tiling_.elementBytes);
        }
        for (uint32_t piece = 0; tiling_.movement == Movement::LINES && piece < tiling_.pieces; ++piece) {
            CopyBands<false>(Tile(copy, piece), copy[InCopy(piece)]);
        }
    }

protected:
    __aicore__ inline uint16_t WordsPerElement() const
    {
        return static_cast<uint16_t>(DivideUp(tiling_.elementBytes, sizeof(int32_t)));
    }

    __aicore__ inline uint32_t Length(const LengthTiling& length) const
    {
        return length.least + (chunk_.kept.steps - 1) * length.perKeptStep +
               (chunk_.reduced.steps - 1) * length.perReducedStep;
    }

    __aicore__ inline uint32_t InCopy(uint32_t piece) const
    {
        return (tiling_.flipsPieces ? tiling_.pieces - 1 - piece : piece) * tiling_.copyPieceBytes;
    }

    __aicore__ inline GlobalTensor<uint8_t> Tensor(GM_ADDR address) const
    {
        GlobalTensor<uint8_t> gm;
        gm.SetGlobalBuffer(address);
        if (tiling_.bypassesL2) {
            gm.SetL2CacheHint(CacheMode::CACHE_MODE_DISABLE);
        }
        return gm;
    }

    // Those of the first piece.
    __aicore__ inline RowsCopy FirstRuns() const
    {
        const int64_t bytes = tiling_.elementBytes;
        const int64_t offset = ChunkOffset() + (chunk_.kept.steps - 1) * tiling_.keptStepOffset +
                               (chunk_.reduced.steps - 1) * tiling_.reducedStepOffset;
        return RowsCopy{offset * bytes,
                        tiling_.runStride * bytes,
                        0,
                        tiling_.runBytes,
                        Length(tiling_.runElements) * tiling_.elementBytes,
                        Length(tiling_.runs)};
    }

    // Pieces that lie within the same runs have no stride of their own.
    __aicore__ inline uint32_t CopiedPieces() const
    {
        return tiling_.pieceStride == 0 ? 1 : tiling_.pieces;
    }

    template <Way WAY>
    __aicore__ inline void CopyPieces(const GlobalTensor<uint8_t>& gm, const LocalTensor<uint8_t>& copy,
                                      RowsCopy runs) const
    {
        for (uint32_t piece = 0; piece < CopiedPieces(); ++piece) {
            CopyRows<WAY>(gm, copy, runs);
            runs.gmOffset += tiling_.pieceStride * tiling_.elementBytes;
            runs.ubOffset += tiling_.copyPieceBytes;
        }
    }

    __aicore__ inline void PackLanes(const LocalTensor<uint8_t>& copy, uint32_t lanes) const
    {
        GatherLanes(copy, lanes, Tile(copy, 0), tiling_.pieces * tiling_.tileBytes, 0);
    }

    // The table for this chunk, which is another one if a flipped axis is short of a whole stretch.
    __aicore__ inline LocalTensor<uint32_t> Offsets(uint32_t lanes) const
    {
        const TableTiling& table = tiling_.table;
        const uint32_t shift =
            chunk_.kept.missingSteps * table.keptShiftBytes + chunk_.reduced.missingSteps * table.reducedShiftBytes;
        if (shift == 0) {
            return Table<uint32_t>();
        }
        const LocalTensor<int32_t> shifted = As<int32_t>(areas_.work[table.shiftedOffsetBytes]);
        PipeBarrier<PIPE_V>();
        Adds(shifted, Table<int32_t>(), -static_cast<int32_t>(shift), lanes);
        PipeBarrier<PIPE_V>();
        Maxs(shifted, shifted, 0, lanes);
        PipeBarrier<PIPE_V>();
        return As<uint32_t>(shifted);
    }

    template <typename T>
    __aicore__ inline LocalTensor<T> Table() const
    {
        return As<T>(areas_.scratch[tiling_.table.offsetBytes]);
    }

    // Takes the whole lines out of each lane's index.
    __aicore__ inline void KeepColumns(const LocalTensor<float>& middles, const LocalTensor<float>& lines,
                                       uint32_t lanes) const
    {
        const float pitch = static_cast<float>(static_cast<int32_t>(tiling_.table.pitch));
        Muls(lines, middles, 1.0f / pitch, lanes);
        PipeBarrier<PIPE_V>();
        Cast(lines, lines, RoundMode::CAST_FLOOR, lanes);
        PipeBarrier<PIPE_V>();
        Axpy(middles, lines, -pitch, lanes);
        PipeBarrier<PIPE_V>();
    }

    template <bool TO_TILE>
    __aicore__ inline void CopyBands(const LocalTensor<uint8_t>& tile, const LocalTensor<uint8_t>& copy) const
    {
        const Lines& lines = chunk_.lines;
        const uint32_t width = DivideUp(lines.width * tiling_.elementBytes, sizeof(uint16_t));
        const uint32_t tilePitch = lines.pitch * tiling_.elementBytes / sizeof(uint16_t);
        const uint32_t copyPitch = tiling_.copyLineBytes / sizeof(uint16_t);
        for (uint32_t line = 0; line < lines.count; line += tiling_.bandLines) {
            const uint32_t count = Min(lines.count - line, tiling_.bandLines);
            const LocalTensor<uint16_t> inTile = As<uint16_t>(tile)[line * tilePitch];
            const LocalTensor<uint16_t> inCopy = As<uint16_t>(copy[line / tiling_.bandLines * tiling_.copyBandBytes]);
            if constexpr (TO_TILE) {
                CopyLines(inTile, Lines{count, width, tilePitch}, inCopy, copyPitch, 1);
            } else {
                CopyLines(inCopy, Lines{count, width, copyPitch}, inTile, tilePitch, 1);
            }
        }
    }

    template <typename T>
    __aicore__ inline void Fill(const LocalTensor<uint8_t>& tile, const LocalTensor<uint8_t>& values) const
    {
        FillLines(As<T>(tile), chunk_.lines, As<T>(values), As<T>(areas_.blocks));
        PipeBarrier<PIPE_V>();
    }

    // Gather moves 16 or 32 bits a lane, so a byte travels as a half, and a wide element word by word.
    __aicore__ inline void GatherLanes(const LocalTensor<uint8_t>& dst, uint32_t lanes, const LocalTensor<uint8_t>& src,
                                       uint32_t srcBytes, uint32_t fromBytes) const
    {
        const LocalTensor<uint32_t> offsets = Offsets(lanes * WordsPerElement());
        if (tiling_.elementBytes >= sizeof(uint32_t)) {
            Gather(As<uint32_t>(dst), As<uint32_t>(src), offsets, fromBytes, lanes * WordsPerElement());
        } else if (tiling_.elementBytes == sizeof(uint16_t)) {
            Gather(As<uint16_t>(dst), As<uint16_t>(src), offsets, fromBytes, lanes);
        } else {
            const LocalTensor<half> widened = As<half>(areas_.work);
            const LocalTensor<half> gathered = widened[srcBytes];
            PipeBarrier<PIPE_V>(); // another operand's table may be there
            Cast(widened, src, RoundMode::CAST_NONE, srcBytes);
            PipeBarrier<PIPE_V>();
            Gather(gathered, widened, offsets, fromBytes * sizeof(half), lanes);
            PipeBarrier<PIPE_V>();
            Cast(dst, gathered, RoundMode::CAST_NONE, lanes);
            PipeBarrier<PIPE_V>();
        }
    }

    const MovedTiling& tiling_;
    const Chunk& chunk_;
    const Areas& areas_;
};

// For a stage in which strides alone say where each operand lies. opgen_runs.h has the other kind.
struct StridedMovers {
    __aicore__ inline static Mover Of(uint32_t /* operand */, const Mover& mover)
    {
        return mover;
    }
};

} // namespace opgen

#endif // OPGEN_ROWS_MOVEMENT_H
