// Goes through the updates that a box may have, a chunk at a time. It marks those whose indices lie in the box, and gives
// each a key: its line of the box where rows are scattered, and otherwise its lane of the slab.

#ifndef OPGEN_SCATTER_PICKER_H
#define OPGEN_SCATTER_PICKER_H

#include "kernel_operator.h"
#include "opgen_scatter_loader.h"

namespace opgen {
namespace scattering {

// Sorting puts the greatest float first. The bits of all scores are those of normal floats, and are even.
constexpr int32_t FIRST_SCORE = 0x50000000;
constexpr int32_t PADDING_SCORE = 0x08000000;
constexpr int32_t SCORE_STEP = -2;

__aicore__ inline int32_t ScoreOf(uint32_t key)
{
    return FIRST_SCORE + SCORE_STEP * static_cast<int32_t>(key);
}

__aicore__ inline uint32_t KeyOf(int32_t score)
{
    return static_cast<uint32_t>((score - FIRST_SCORE) / SCORE_STEP);
}

// Some lines and columns of the domain.
struct Chunk {
    uint64_t firstLine;
    uint64_t column;
    uint32_t lines;
    uint32_t width;
};

class Picker {
public:
    __aicore__ inline Picker(const Areas& areas, Loader& loader, TPipe& pipe)
        : areas_(areas), tiling_(areas.tiling), tile_(tiling_.indexTile), loader_(loader)
    {
        const Sizes& sizes = areas.sizes;
        pipe.InitBuffer(scoresAndMasks_.buffer, 2 * sizes.keys + 2 * sizes.mask);
        scoresAndMasks_.Begin();
        scores = scoresAndMasks_.At();
        starts_ = scoresAndMasks_.At(sizes.keys);
        picked = scoresAndMasks_.At<uint8_t>(2 * sizes.keys);
        passed_ = picked[sizes.mask];
        hasColumns_ = tile_.columnAxis == tiling_.columnAxis;
        ownLines = tiling_.positions / (hasColumns_ ? 1 : tiling_.sizes[tile_.columnAxis]);
        columnChunks_ = hasColumns_ ? 1 : CeilDiv(tiling_.sizes[tile_.columnAxis], tile_.width);
        TabulateStarts();
    }

    // In the order of their positions.
    __aicore__ inline uint64_t Chunks(const Box& box) const
    {
        return CeilDiv(box.outers * ownLines, tile_.lines) * columnChunks_;
    }

    __aicore__ inline Chunk ChunkOf(const Box& box, uint64_t number) const
    {
        const uint64_t line = number / columnChunks_ * tile_.lines;
        const uint64_t column = hasColumns_ ? box.column : number % columnChunks_ * tile_.width;
        return Chunk{box.firstOuter * ownLines + line, column, Extent(line, box.outers * ownLines, tile_.lines),
                     Extent(column, tiling_.sizes[tile_.columnAxis], tile_.width)};
    }

    __aicore__ inline static void Fetch(Loader& loader, const Chunk& chunk)
    {
        loader.BeginLoads();
        loader.Load(0, chunk.firstLine, chunk.lines, chunk.column, chunk.width);
        loader.EndLoads();
    }

    // The chunk has been fetched.
    template <typename Kernel>
    __aicore__ inline void Pick(Kernel& kernel, const Box& box, const Chunk& chunk)
    {
        loader_.Take(chunk.lines, chunk.width);
        lanes = loader_.Lanes();
        Tiles tiles(loader_, areas_.work.At<uint8_t>(), areas_.sizes.index);
        kernel.ComputeIndices(tiles, lanes);
        PipeBarrier<PIPE_V>();
        Score(box, tiles);
        loader_.Free();
    }

    // Of the updates that are picked, as is the next.
    __aicore__ inline void KeepKeys(uint32_t first, uint32_t end) const
    {
        Keep(scores, ScoreOf(end - 1), ScoreOf(first), false);
    }

    __aicore__ inline void KeepShare(uint32_t share) const
    {
        constexpr uint32_t HASH_BITS = 16;
        const LocalTensor<int32_t> hashes = Spare(0);
        Muls(hashes, scores, static_cast<int32_t>(tiling_.shareFactor) / SCORE_STEP, lanes);
        PipeBarrier<PIPE_V>();
        ShiftRight(As<uint32_t>(hashes), As<uint32_t>(hashes), HASH_BITS, lanes);
        PipeBarrier<PIPE_V>();
        const int32_t first = static_cast<int32_t>((share << HASH_BITS) / tiling_.shares);
        const int32_t end = static_cast<int32_t>(((share + 1) << HASH_BITS) / tiling_.shares);
        Keep(hashes, first, end - 1, false);
    }

    LocalTensor<int32_t> scores;
    LocalTensor<uint8_t> picked; // a mask
    uint64_t ownLines;           // of the domain, for each outer place
    uint32_t lanes = 0;

private:
    __aicore__ inline LocalTensor<int32_t> Spare(uint32_t number) const
    {
        return areas_.work.At(tiling_.indices * areas_.sizes.index + number * areas_.sizes.keys);
    }

    // What a lane's score has beside its indices. Selection compares only what those give.
    __aicore__ inline void TabulateStarts()
    {
        uint32_t keys = tiling_.method == ScatterMethod::ROWS ? 1 : tiling_.slabPitch;
        for (uint32_t index = tiling_.indices; index-- > 0;) {
            steps_[index] = SCORE_STEP * static_cast<int32_t>(index == tiling_.columnIndex ? 1 : keys);
            keys *= index == tiling_.columnIndex ? 1 : tiling_.indexSteps[index];
        }
        const bool isPlaced = tiling_.method != ScatterMethod::SELECT;
        const int32_t perLane = isPlaced && hasColumns_ ? SCORE_STEP : 0;
        const uint32_t count = tile_.lines * tile_.pitch;
        areas_.Tabulate(starts_, count, FIRST_SCORE, perLane);
        areas_.AddPeriods(starts_, count, tile_.pitch, -perLane * static_cast<int32_t>(tile_.pitch));
        if (isPlaced && ownLines != 0) {
            areas_.AddPeriods(starts_, count, ownLines * tile_.pitch, SCORE_STEP * static_cast<int32_t>(keys));
        }
    }

    // Padding is zeroed, so where a chunk has any, the places of an axis count from 1.
    __aicore__ inline int32_t FirstPlace(const Box& box, uint32_t index) const
    {
        const bool hasPadding = loader_.lines.count > 1 && loader_.lines.width < tile_.pitch;
        return IsFar(index) ? 1 : static_cast<int32_t>(box.firsts[index]) + (hasPadding ? 1 : 0);
    }

    __aicore__ inline bool IsFar(uint32_t index) const
    {
        return tiling_.indexSizes[index] >= INT32_MAX;
    }

    // The table of starts makes up for the box's first places. Its sums may wrap, as the vector unit's do.
    __aicore__ inline void Score(const Box& box, const Tiles& tiles)
    {
        uint32_t shift = 0;
        for (uint32_t index = 0; index < tiling_.indices; ++index) {
            shift -= static_cast<uint32_t>(FirstPlace(box, index)) * static_cast<uint32_t>(steps_[index]);
        }
        if (shift != shift_) {
            Adds(starts_, starts_, static_cast<int32_t>(shift - shift_), tile_.lines * tile_.pitch);
            shift_ = shift;
        }
        const LocalTensor<int32_t> places = Spare(0);
        const LocalTensor<int32_t> clamped = Spare(1);
        for (uint32_t index = 0; index < tiling_.indices; ++index) {
            const int32_t first = FirstPlace(box, index);
            if (IsFar(index)) {
                PlaceFar(places, tiles.Output<int32_t>(index), box, index);
            } else {
                Place(places, tiles.Output<int32_t>(index), index, first - static_cast<int32_t>(box.firsts[index]));
            }
            loader_.ClearPadding(As<float>(places));
            Keep(places, first, first + static_cast<int32_t>(box.counts[index] - 1), index == 0);
            Muls(clamped, clamped, steps_[index], lanes);
            PipeBarrier<PIPE_V>();
            Add(scores, index == 0 ? starts_ : scores, clamped, lanes);
            PipeBarrier<PIPE_V>();
        }
    }

    __aicore__ inline bool IsWide(uint32_t index) const
    {
        return (tiling_.wideIndices >> index & 1) != 0;
    }

    // A negative index counts from the end. The cast saturates, so an int64 that is out of range stays so.
    __aicore__ inline void Place(const LocalTensor<int32_t>& places, LocalTensor<int32_t> given, uint32_t index,
                                 int32_t base) const
    {
        constexpr int32_t SIGN_BIT = 31;
        const LocalTensor<int32_t> wraps = Spare(1);
        if (IsWide(index)) {
            Cast(places, As<int64_t>(given), RoundMode::CAST_NONE, lanes);
            PipeBarrier<PIPE_V>();
            given = places;
        }
        ShiftRight(wraps, given, SIGN_BIT, lanes);
        PipeBarrier<PIPE_V>();
        Muls(wraps, wraps, -static_cast<int32_t>(tiling_.indexSizes[index]), lanes);
        PipeBarrier<PIPE_V>();
        Add(places, given, wraps, lanes);
        PipeBarrier<PIPE_V>();
        if (base != 0) {
            Adds(places, places, base, lanes);
            PipeBarrier<PIPE_V>();
        }
    }

    // For an axis that is too long for the vector unit's integers. Only the box's places count, from 1.
    __aicore__ inline void PlaceFar(const LocalTensor<int32_t>& places, const LocalTensor<int32_t>& given,
                                    const Box& box, uint32_t index) const
    {
        const Lines& lines = loader_.lines;
        WaitFor<HardEvent::V_S>();
        for (uint32_t line = 0; line < lines.count; ++line) {
            for (uint32_t lane = line * lines.pitch; lane < line * lines.pitch + lines.width; ++lane) {
                const int64_t value = IsWide(index) ? As<int64_t>(given).GetValue(lane) : given.GetValue(lane);
                const uint64_t place = value + (value < 0 ? tiling_.indexSizes[index] : 0) - box.firsts[index];
                places.SetValue(lane, place < box.counts[index] ? static_cast<int32_t>(place) + 1 : 0);
            }
        }
        WaitFor<HardEvent::S_V>();
    }

    // Picks only lanes whose value lies within the bounds, and leaves the values clamped in the second spare tile.
    __aicore__ inline void Keep(const LocalTensor<int32_t>& values, int32_t least, int32_t most, bool isFirst) const
    {
        const LocalTensor<int32_t> clamped = Spare(1);
        Maxs(clamped, values, least, lanes);
        PipeBarrier<PIPE_V>();
        Mins(clamped, clamped, most, lanes);
        PipeBarrier<PIPE_V>();
        Compare(isFirst ? picked : passed_, values, clamped, CMPMODE::EQ, WholeRepeats(lanes));
        PipeBarrier<PIPE_V>();
        if (!isFirst) {
            MaskAnd(picked, picked, passed_, lanes);
            PipeBarrier<PIPE_V>();
        }
    }

    const Areas& areas_;
    const ScatterTiling& tiling_;
    const ScatterTileTiling& tile_;
    Loader& loader_;
    Area scoresAndMasks_;
    LocalTensor<int32_t> starts_;
    LocalTensor<uint8_t> passed_;
    uint64_t columnChunks_;
    int32_t steps_[Box::INDICES]; // of a score, for each index
    uint32_t shift_ = 0;          // that the starts have
    bool hasColumns_;             // the lines of a chunk lie along the target's columns
};

} // namespace scattering
} // namespace opgen

#endif // OPGEN_SCATTER_PICKER_H
