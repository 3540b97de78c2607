// Copies and reductions over lines of lanes that lie evenly spaced in UB.

#ifndef OPGEN_LINES_H
#define OPGEN_LINES_H

#include "kernel_operator.h"
#include "opgen_tiling_basics.h"
#include "opgen_vector_ops.h"

namespace opgen {
using namespace AscendC;

constexpr uint32_t REPEAT_BLOCKS = 8;
constexpr uint32_t MAX_REPEATS = 248; // of 255, so that the results of a call are whole blocks
constexpr uint32_t MAX_REPEAT_STRIDE = 255;
constexpr uint32_t REPEAT_LANES = 64;

__aicore__ inline uint32_t DivideUp(uint32_t value, uint32_t divisor)
{
    return (value + divisor - 1) / divisor;
}

struct Lines {
    uint32_t count;
    uint32_t width; // in lanes
    uint32_t pitch; // from one line to the next, in lanes; whole blocks
};

// A call repeats either along one line or down all of them, whichever takes fewer calls. With a `blockStride` of 0, a
// line of the source is one block, which fills its line of dst.
template <typename T>
__aicore__ inline void CopyLines(const LocalTensor<T>& dst, const Lines& lines, const LocalTensor<T>& src,
                                 uint32_t srcPitch, uint16_t blockStride)
{
    constexpr uint32_t BLOCK = BLOCK_BYTES / sizeof(T);
    constexpr uint32_t REPEAT = BLOCK * REPEAT_BLOCKS;
    const uint32_t repeats = lines.count < lines.width / REPEAT ? lines.width / REPEAT : 0;
    const CopyRepeatParams along{1, blockStride, REPEAT_BLOCKS, static_cast<uint16_t>(REPEAT_BLOCKS * blockStride)};
    for (uint32_t done = 0; done < repeats; done += MAX_REPEATS) {
        for (uint32_t line = 0; line < lines.count; ++line) {
            Copy(dst[line * lines.pitch + done * REPEAT], src[line * srcPitch + done * REPEAT * blockStride],
                 uint64_t{REPEAT}, Min(repeats - done, MAX_REPEATS), along);
        }
    }
    const CopyRepeatParams down{1, blockStride, static_cast<uint16_t>(lines.pitch / BLOCK),
                                static_cast<uint16_t>(srcPitch / BLOCK)};
    for (uint32_t column = repeats * REPEAT; column < lines.width; column += REPEAT) {
        for (uint32_t line = 0; line < lines.count; line += MAX_REPEATS) {
            Copy(dst[line * lines.pitch + column], src[line * srcPitch + column * blockStride],
                 uint64_t{Min(lines.width - column, REPEAT)}, Min(lines.count - line, MAX_REPEATS), down);
        }
    }
}

// Fills a block with each of the values, and so on to a whole repeat of blocks.
template <typename T>
__aicore__ inline void FillBlocks(const LocalTensor<T>& blocks, const LocalTensor<T>& values, uint32_t count)
{
    for (uint32_t done = 0; done < count; done += MAX_REPEATS * REPEAT_BLOCKS) {
        const uint8_t repeats = static_cast<uint8_t>(Min(DivideUp(count - done, REPEAT_BLOCKS), MAX_REPEATS));
        Brcb(blocks[done * BLOCK_BYTES / sizeof(T)], values[done], repeats, BrcbRepeatParams{1, REPEAT_BLOCKS});
    }
    PipeBarrier<PIPE_V>();
}

template <typename T>
__aicore__ inline void FillLines(const LocalTensor<T>& dst, const Lines& lines, const LocalTensor<T>& values,
                                 const LocalTensor<T>& blocks)
{
    FillBlocks(blocks, values, lines.count);
    CopyLines(dst, lines, blocks, BLOCK_BYTES / sizeof(T), 0);
}

enum class Reduction { SUM, PROD, MAX, MIN };

template <Reduction REDUCTION, typename T>
__aicore__ inline T Identity()
{
    if constexpr (REDUCTION == Reduction::SUM || REDUCTION == Reduction::PROD) {
        return REDUCTION == Reduction::SUM ? 0 : 1;
    } else if constexpr (IS<T, float>) {
        return REDUCTION == Reduction::MAX ? -Infinity() : Infinity();
    } else {
        return REDUCTION == Reduction::MAX ? INT32_MIN : INT32_MAX;
    }
}

// `lanes` is a count, or else a mask, repeats and their strides.
template <Reduction REDUCTION, typename T, typename... Lanes>
__aicore__ inline void Combine(const LocalTensor<T>& dst, const LocalTensor<T>& a, const LocalTensor<T>& b,
                               const Lanes&... lanes)
{
    if constexpr (REDUCTION == Reduction::SUM) {
        Add(dst, a, b, lanes...);
    } else if constexpr (REDUCTION == Reduction::PROD) {
        Mul(dst, a, b, lanes...);
    } else if constexpr (REDUCTION == Reduction::MAX) {
        Max(dst, a, b, lanes...);
    } else {
        Min(dst, a, b, lanes...);
    }
}

// Reduces lines, pair by pair, and combines that with running results. Lanes beyond the width reach no result.
// opgen_wide_lines.h has the one for 64-bit integers.
template <Reduction REDUCTION, typename T, bool IS_WIDE = sizeof(T) == sizeof(int64_t)>
class Reducer {
public:
    // `work` has room for what the first step leaves of the lines, and `blocks` for a block of each.
    __aicore__ inline Reducer(const LocalTensor<T>& work, const LocalTensor<T>& blocks) : work_(work), blocks_(blocks)
    {
    }

    // The most lanes that Outer takes from a work area of this size.
    __aicore__ inline static uint32_t LanesFor(uint32_t workBytes)
    {
        return workBytes / sizeof(T);
    }

    __aicore__ inline static void Start(const LocalTensor<T>& results, uint32_t count)
    {
        Duplicate(results, Identity<REDUCTION, T>(), count);
    }

    // One result for each column. The source may be the work area.
    __aicore__ inline void OfColumns(const LocalTensor<T>& results, LocalTensor<T> src, const Lines& lines) const
    {
        for (uint32_t count = lines.count; count > 1; count /= 2) {
            const uint32_t middle = count / 2 * lines.pitch;
            Combine<REDUCTION>(work_, src, src[middle], static_cast<int32_t>(middle));
            PipeBarrier<PIPE_V>();
            if (count % 2 != 0) {
                Combine<REDUCTION>(work_, work_, src[2 * middle], static_cast<int32_t>(lines.width));
                PipeBarrier<PIPE_V>();
            }
            src = work_;
        }
        Combine<REDUCTION>(results, results, src, static_cast<int32_t>(lines.width));
    }

    // One result for each line. The source's padding is overwritten.
    __aicore__ inline void OfLines(const LocalTensor<T>& results, const LocalTensor<T>& src, Lines lines) const
    {
        if constexpr (IS<T, float> && REDUCTION != Reduction::PROD) {
            if (lines.width <= REPEAT_LANES) {
                ReduceRepeats(src, lines);
            } else {
                if (lines.pitch % REPEAT_LANES == 0) {
                    FillLastBlock(src, lines);
                    ReduceBlocks(src, lines);
                } else {
                    CopyLines(work_, lines, src, lines.pitch, 1);
                }
                Halve(lines, REPEAT_LANES);
                ReduceRepeats(work_, lines);
            }
        } else {
            FillLastBlock(src, lines);
            CopyLines(work_, lines, src, lines.pitch, 1);
            Halve(lines, BLOCK_LANES);
            CopyLines(blocks_, Lines{lines.count, BLOCK_LANES, BLOCK_LANES}, work_, lines.pitch, 1);
            CombineNeighbours(lines.count);
        }
        PipeBarrier<PIPE_V>();
        Combine<REDUCTION>(results, results, blocks_, static_cast<int32_t>(lines.count));
    }

private:
    // Widens the lines to whole blocks.
    __aicore__ inline static void FillLastBlock(const LocalTensor<T>& src, Lines& lines)
    {
        const uint32_t used = lines.width % BLOCK_LANES;
        if (used == 0) {
            return;
        }
        uint64_t mask[] = {(uint64_t{1} << BLOCK_LANES) - (uint64_t{1} << used), 0};
        const uint32_t stride = lines.pitch / BLOCK_LANES;
        const uint32_t most = stride <= MAX_REPEAT_STRIDE ? MAX_REPEATS : 1;
        for (uint32_t line = 0; line < lines.count; line += most) {
            Duplicate(src[line * lines.pitch + lines.width - used], Identity<REDUCTION, T>(), mask,
                      Min(lines.count - line, most), 1, most == 1 ? 0 : stride);
        }
        PipeBarrier<PIPE_V>();
        lines.width += BLOCK_LANES - used;
    }

    // Into the work area, where the lines are then an eighth as long.
    __aicore__ inline void ReduceBlocks(const LocalTensor<T>& src, Lines& lines) const
    {
        const uint32_t total = DivideUp((lines.count - 1) * lines.pitch + lines.width, REPEAT_LANES);
        for (uint32_t done = 0; done < total; done += MAX_REPEATS) {
            const int32_t repeats = Min(total - done, MAX_REPEATS);
            const LocalTensor<T> to = work_[done * REPEAT_BLOCKS];
            const LocalTensor<T> from = src[done * REPEAT_LANES];
            if constexpr (REDUCTION == Reduction::SUM) {
                BlockReduceSum(to, from, repeats, int32_t{REPEAT_LANES}, 1, 1, REPEAT_BLOCKS);
            } else if constexpr (REDUCTION == Reduction::MAX) {
                BlockReduceMax(to, from, repeats, int32_t{REPEAT_LANES}, 1, 1, REPEAT_BLOCKS);
            } else {
                BlockReduceMin(to, from, repeats, int32_t{REPEAT_LANES}, 1, 1, REPEAT_BLOCKS);
            }
        }
        lines.width /= BLOCK_LANES;
        lines.pitch /= BLOCK_LANES;
    }

    // Combines the far half of each line of the work area with the near half, until they are no wider than this.
    __aicore__ inline void Halve(Lines& lines, uint32_t widest) const
    {
        PipeBarrier<PIPE_V>();
        const uint32_t stride = lines.pitch / BLOCK_LANES;
        while (lines.width > widest) {
            const uint32_t middle = RoundUp(DivideUp(lines.width, 2), BLOCK_LANES);
            const uint32_t width = lines.width - middle;
            if (stride > MAX_REPEAT_STRIDE || lines.count <= DivideUp(width, REPEAT_LANES)) {
                for (uint32_t line = 0; line < lines.count; ++line) {
                    const LocalTensor<T> near = work_[line * lines.pitch];
                    Combine<REDUCTION>(near, near, near[middle], static_cast<int32_t>(width));
                }
            } else {
                CombineDown(Lines{lines.count, width, lines.pitch}, middle);
            }
            PipeBarrier<PIPE_V>();
            lines.width = middle;
        }
    }

    __aicore__ inline void CombineDown(const Lines& lines, uint32_t distance) const
    {
        const uint8_t stride = static_cast<uint8_t>(lines.pitch / BLOCK_LANES);
        const BinaryRepeatParams down{1, 1, 1, stride, stride, stride};
        for (uint32_t column = 0; column < lines.width; column += REPEAT_LANES) {
            for (uint32_t line = 0; line < lines.count; line += MAX_REPEATS) {
                const LocalTensor<T> near = work_[line * lines.pitch + column];
                Combine<REDUCTION>(near, near, near[distance], uint64_t{Min(lines.width - column, REPEAT_LANES)},
                                   static_cast<uint8_t>(Min(lines.count - line, MAX_REPEATS)), down);
            }
        }
    }

    // From lines of a repeat at most, to one lane each at the front of the blocks.
    __aicore__ inline void ReduceRepeats(const LocalTensor<T>& src, const Lines& lines) const
    {
        const int32_t width = static_cast<int32_t>(lines.width);
        const int32_t stride = static_cast<int32_t>(lines.pitch / BLOCK_LANES);
        for (uint32_t line = 0; line < lines.count; line += MAX_REPEATS) {
            const int32_t repeats = Min(lines.count - line, MAX_REPEATS);
            const LocalTensor<T> from = src[line * lines.pitch];
            if constexpr (REDUCTION == Reduction::SUM) {
                WholeReduceSum(blocks_[line], from, width, repeats, 1, 1, stride);
            } else if constexpr (REDUCTION == Reduction::MAX) {
                WholeReduceMax(blocks_[line], from, width, repeats, 1, 1, stride, ReduceOrder::ORDER_ONLY_VALUE);
            } else {
                WholeReduceMin(blocks_[line], from, width, repeats, 1, 1, stride, ReduceOrder::ORDER_ONLY_VALUE);
            }
        }
    }

    // The same from a block for each line, for what the reduce instructions lack: integers and products.
    __aicore__ inline void CombineNeighbours(uint32_t count) const
    {
        constexpr uint8_t EVEN_LANES = 1;
        constexpr uint8_t ODD_LANES = 2;
        for (uint32_t lanes = count * BLOCK_LANES; lanes > count; lanes /= 2) {
            const uint16_t repeats = static_cast<uint16_t>(DivideUp(lanes, REPEAT_LANES));
            const GatherMaskParams whole{1, repeats, REPEAT_BLOCKS, 0};
            const LocalTensor<T> odd = work_[repeats * REPEAT_LANES / 2];
            uint64_t taken = 0;
            PipeBarrier<PIPE_V>();
            GatherMask(work_, blocks_, EVEN_LANES, false, 0, whole, taken);
            GatherMask(odd, blocks_, ODD_LANES, false, 0, whole, taken);
            PipeBarrier<PIPE_V>();
            Combine<REDUCTION>(blocks_, work_, odd, static_cast<int32_t>(lanes / 2));
        }
    }

    LocalTensor<T> work_;
    LocalTensor<T> blocks_;
};

} // namespace opgen

#endif // OPGEN_LINES_H
