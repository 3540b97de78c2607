// Running sums, products and extremes along the rows of a chunk. No instruction scans, so these combine whole tiles.

#ifndef OPGEN_SCAN_H
#define OPGEN_SCAN_H

#include "kernel_operator.h"
#include "opgen_lane_tables.h"
#include "opgen_rows.h"
#include "opgen_scan_costs.h"

namespace opgen {
using namespace AscendC;

// A tile of 32-bit lanes, or one for each word of 64-bit ones.
template <uint32_t WORDS>
struct ScanTile {
    __aicore__ inline ScanTile operator[](uint32_t lane) const
    {
        ScanTile rest;
        for (uint32_t word = 0; word < WORDS; ++word) {
            rest.words[word] = words[word][lane];
        }
        return rest;
    }

    LocalTensor<int32_t> words[WORDS];
};

template <Reduction REDUCTION, typename T>
class Scanner {
    static constexpr uint32_t WORDS = sizeof(T) / sizeof(int32_t);
    using Tile = ScanTile<WORDS>;

public:
    __aicore__ inline Scanner(const ScanChunk& chunk, const Areas& areas)
        : chunk_(chunk), areas_(areas), lanes_(RoundUp(chunk.lines.count * chunk.lines.pitch, LANE_GROUP))
    {
    }

    // `before` has the result of what other cores hold of each row before this one. Two more such buffers follow it,
    // in which the chunks take turns to leave their results, so that a chunk can be scanned twice.
    __aicore__ inline void Scan(const LocalTensor<T>& dst, const LocalTensor<T>& src,
                                const LocalTensor<T>& before) const
    {
        const Lines& lines = chunk_.lines;
        const uint32_t rows = chunk_.rowsAreColumns ? lines.width : lines.count;
        const Tile tile = WORDS == 1 ? At(As<int32_t>(dst), 0) : Area(TERMS);
        const Tile earlier = Carry(before, chunk_.number % 2);
        const Tile later = Carry(before, (chunk_.number + 1) % 2);
        const bool readsSource = WORDS == 1 && !chunk_.rowsAreColumns;
        if (!readsSource) {
            Split(tile, src, Span(lines));
        }
        if (chunk_.number == 0 && !chunk_.startsRow) {
            Split(earlier, before, rows);
        }
        if (chunk_.rowsAreColumns) {
            if (!chunk_.startsRow) {
                Take(tile, earlier, rows);
            }
            ScanColumns(tile, lines);
            Move(later, tile[(lines.count - 1) * lines.pitch], rows);
        } else {
            ScanLines<true>(tile, readsSource ? At(As<int32_t>(src), 0) : tile, lines, Area(NEAR), Area(FAR));
            if (!chunk_.startsRow) {
                for (uint32_t word = 0; word < WORDS; ++word) {
                    FillLines(Area(NEAR).words[word], lines, earlier.words[word], As<int32_t>(areas_.blocks));
                    PipeBarrier<PIPE_V>();
                }
                Take(tile, Area(NEAR), Span(lines));
            }
            if (!chunk_.isLast) {
                GatherEnds(later, tile, lines);
            }
        }
        Join(dst, tile, Span(lines));
    }

private:
    enum AreaName : uint32_t { NEAR, FAR, COPY, SPARE, TERMS }; // the last three are for 64-bit lanes
    static constexpr uint32_t TRANSPOSED_BLOCKS = 16;

    __aicore__ inline static uint32_t Span(const Lines& lines)
    {
        return (lines.count - 1) * lines.pitch + lines.width;
    }

    __aicore__ inline static Tile At(const LocalTensor<int32_t>& first, uint32_t wordLanes)
    {
        Tile tile;
        for (uint32_t word = 0; word < WORDS; ++word) {
            tile.words[word] = first[word * wordLanes];
        }
        return tile;
    }

    __aicore__ inline Tile Area(AreaName name) const
    {
        return At(As<int32_t>(areas_.work)[name * WORDS * lanes_], lanes_);
    }

    __aicore__ inline Tile Carry(const LocalTensor<T>& before, uint64_t turn) const
    {
        const uint32_t rowLanes = chunk_.rowBytes / sizeof(int32_t);
        return At(As<int32_t>(before)[static_cast<uint32_t>(1 + turn) * rowLanes], rowLanes / WORDS);
    }

    __aicore__ inline static void Split(const Tile& tile, const LocalTensor<T>& src, uint32_t count)
    {
        if constexpr (WORDS == 1) {
            Move(tile, At(As<int32_t>(src), 0), count);
        } else {
            LowWords(tile.words[0], src, count);
            HighWords(tile.words[1], src, count);
            Reducer<REDUCTION, T>::Reorder({tile.words[0], tile.words[1]}, count);
        }
    }

    __aicore__ inline void Join([[maybe_unused]] const LocalTensor<T>& dst, [[maybe_unused]] const Tile& tile,
                                [[maybe_unused]] uint32_t count) const
    {
        if constexpr (WORDS > 1) {
            Reducer<REDUCTION, T>::Reorder({tile.words[0], tile.words[1]}, count);
            Scratch scratch;
            scratch.Init(areas_.work, lanes_ * sizeof(int32_t), areas_.work, 0);
            JoinWords(dst, tile.words[0], tile.words[1], scratch, count);
        }
    }

    __aicore__ inline static void Move(const Tile& dst, const Tile& src, uint32_t count)
    {
        for (uint32_t word = 0; word < WORDS; ++word) {
            BitCopy(dst.words[word], src.words[word], count);
        }
        PipeBarrier<PIPE_V>();
    }

    // Combines b into a.
    __aicore__ inline void Take(const Tile& a, const Tile& b, uint32_t count) const
    {
        if constexpr (WORDS == 1) {
            Combine<REDUCTION>(As<T>(a.words[0]), As<T>(a.words[0]), As<T>(b.words[0]), static_cast<int32_t>(count));
            PipeBarrier<PIPE_V>();
        } else {
            const Tile copy = Area(COPY);
            const Tile spare = Area(SPARE);
            Move(copy, b, count);
            Reducer<REDUCTION, T>::CombineWords({a.words[0], a.words[1]}, {copy.words[0], copy.words[1]},
                                                {spare.words[0], spare.words[1]}, count);
        }
    }

    // Line after line if they are long, and else with a distance that doubles.
    __aicore__ inline void ScanColumns(const Tile& tile, const Lines& lines) const
    {
        if (ScansLineByLine(lines.count, lines.pitch)) {
            for (uint32_t lane = lines.pitch; lane < Span(lines); lane += lines.pitch) {
                Take(tile[lane], tile[lane - lines.pitch], lines.width);
            }
            return;
        }
        for (uint32_t distance = lines.pitch; distance < Span(lines); distance *= 2) {
            Move(Area(NEAR), tile, Span(lines) - distance);
            Take(tile[distance], Area(NEAR), Span(lines) - distance);
        }
    }

    // First within each block. Then each block takes the result of those before it, which is a scan too.
    template <bool MAY_RECURSE>
    __aicore__ inline void ScanLines(const Tile& tile, const Tile& terms, const Lines& lines, const Tile& near,
                                     const Tile& far) const
    {
        const uint32_t blocks = RoundUp(DivideUp(Span(lines), BLOCK_LANES), TRANSPOSED_BLOCKS);
        TransposeBlocks<true>(terms, near, blocks);
        for (uint32_t lane = 1; lane < Min(lines.width, BLOCK_LANES); ++lane) {
            Take(near[lane * blocks], near[(lane - 1) * blocks], blocks);
        }
        TransposeBlocks<false>(tile, near, blocks);
        if (lines.width <= BLOCK_LANES) {
            return;
        }
        const Lines totals{lines.count, (lines.width - 1) / BLOCK_LANES, lines.pitch / BLOCK_LANES};
        const bool recurses = MAY_RECURSE && totals.pitch % BLOCK_LANES == 0;
        Move(far, near[(BLOCK_LANES - 1) * blocks], blocks);
        if constexpr (MAY_RECURSE) {
            if (recurses) {
                ScanLines<false>(far, far, totals, near, near[lanes_ / 2]);
            }
        }
        for (uint32_t word = 0; word < WORDS; ++word) {
            FillBlocks(near.words[word], far.words[word], blocks);
        }
        const Lines whole{lines.count, totals.width * BLOCK_LANES, lines.pitch};
        for (uint32_t distance = BLOCK_LANES; !recurses && distance < whole.width; distance *= 2) {
            Move(far, near, Span(whole));
            TakeEarlier(near, far, whole, distance);
        }
        TakeEarlier(tile, near, lines, BLOCK_LANES);
    }

    // Each lane of the tile takes the one of the source that lies so far before it. Those that would reach from one
    // line into the next are first made the identity.
    __aicore__ inline void TakeEarlier(const Tile& tile, const Tile& src, const Lines& lines, uint32_t distance) const
    {
        const uint32_t stride = lines.pitch / BLOCK_LANES;
        for (uint32_t word = 0; word < WORDS; ++word) {
            const LocalTensor<int32_t> ends = src.words[word][lines.pitch - distance];
            if (distance <= REPEAT_LANES && stride <= MAX_REPEAT_STRIDE) {
                for (uint32_t line = 0; line + 1 < lines.count; line += MAX_REPEATS) {
                    Duplicate(ends[line * lines.pitch], IdentityBits(word), uint64_t{distance},
                              Min(lines.count - 1 - line, MAX_REPEATS), 1, stride);
                }
            } else {
                for (uint32_t line = 0; line + 1 < lines.count; ++line) {
                    Duplicate(ends[line * lines.pitch], IdentityBits(word), distance);
                }
            }
        }
        PipeBarrier<PIPE_V>();
        Take(tile[distance], src, Span(lines) - distance);
    }

    __aicore__ inline static int32_t IdentityBits([[maybe_unused]] uint32_t word)
    {
        if constexpr (WORDS > 1) {
            return Reducer<REDUCTION, T>::IdentityWord(word);
        } else if constexpr (IS<T, float>) {
            constexpr int32_t ONE = 0x3F800000;
            constexpr int32_t INFINITE = 0x7F800000;
            return REDUCTION == Reduction::SUM    ? INT32_MIN // -0, which keeps either zero
                   : REDUCTION == Reduction::PROD ? ONE
                   : REDUCTION == Reduction::MAX  ? INT32_MIN | INFINITE
                                                  : INFINITE;
        } else {
            return Identity<REDUCTION, T>();
        }
    }

    // Between some blocks and eight planes, of which each has one lane of every block.
    template <bool TO_PLANES>
    __aicore__ inline static void TransposeBlocks(const Tile& tile, const Tile& planes, uint32_t blocks)
    {
        constexpr uint16_t PLANE_STEP = TRANSPOSED_BLOCKS / BLOCK_LANES;
        const uint8_t repeats = static_cast<uint8_t>(blocks / TRANSPOSED_BLOCKS);
        const uint16_t tileStep = repeats == 1 ? 0 : TRANSPOSED_BLOCKS; // a stride would move the only repeat
        const uint16_t planeStep = repeats == 1 ? 0 : PLANE_STEP;
        for (uint32_t word = 0; word < WORDS; ++word) {
            LocalTensor<int32_t> to[TRANSPOSED_BLOCKS];
            LocalTensor<int32_t> from[TRANSPOSED_BLOCKS];
            for (uint32_t at = 0; at < TRANSPOSED_BLOCKS; ++at) {
                // Lane j of the sources fills the destinations 2j and 2j + 1.
                const uint32_t lane = at % BLOCK_LANES;
                const uint32_t side = at / BLOCK_LANES;
                const LocalTensor<int32_t> inTile = tile.words[word][at * BLOCK_LANES];
                const LocalTensor<int32_t> inPlane = planes.words[word][lane * blocks + side * BLOCK_LANES];
                from[at] = TO_PLANES ? inTile : inPlane;
                to[2 * lane + side] = TO_PLANES ? inPlane : inTile;
            }
            TransDataTo5HD<int32_t>(to, from,
                                    TransDataTo5HDParams(false, false, repeats, TO_PLANES ? planeStep : tileStep,
                                                         TO_PLANES ? tileStep : planeStep));
        }
        PipeBarrier<PIPE_V>();
    }

    // The last lane of each line.
    __aicore__ inline void GatherEnds(const Tile& ends, const Tile& tile, const Lines& lines) const
    {
        const LocalTensor<int32_t> table = Area(FAR).words[0];
        const LocalTensor<float> middles = As<float>(Area(NEAR).words[0]);
        if (lines.count == 1) {
            Duplicate(table, 0, 1);
        } else {
            FillWithMiddles(middles, lines.count);
            Cast(table, middles, RoundMode::CAST_FLOOR, lines.count);
            PipeBarrier<PIPE_V>();
            Muls(table, table, static_cast<int32_t>(lines.pitch * sizeof(int32_t)), lines.count);
        }
        PipeBarrier<PIPE_V>();
        for (uint32_t word = 0; word < WORDS; ++word) {
            Gather(ends.words[word], tile.words[word], As<uint32_t>(table), (lines.width - 1) * sizeof(int32_t),
                   lines.count);
        }
        PipeBarrier<PIPE_V>();
    }

    const ScanChunk chunk_;
    const Areas& areas_;
    const uint32_t lanes_; // of each word of an area
};

} // namespace opgen

#endif // OPGEN_SCAN_H
