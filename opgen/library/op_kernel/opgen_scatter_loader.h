// Loads the operands of a scatter's indices, or of its value, into tiles of evenly spaced lines.

#ifndef OPGEN_SCATTER_LOADER_H
#define OPGEN_SCATTER_LOADER_H

#include "kernel_operator.h"
#include "opgen_scatter_areas.h"

namespace opgen {
namespace scattering {

struct Operands {
    const ScatterOperandTiling* tilings;
    GM_ADDR const* addresses;
    uint32_t count;
};

// Later tiles may be loaded while one is in use.
class Loader {
public:
    __aicore__ inline Loader(const Areas& areas, const Operands& operands, bool isOfValue, TPipe& pipe)
        : areas_(areas),
          operands_(operands),
          tile_(isOfValue ? areas.tiling.valueTile : areas.tiling.indexTile),
          isOfValue_(isOfValue)
    {
        if (tile_.queueBytes != 0) {
            pipe.InitBuffer(operandQueue_, areas.tiling.room.buffers, tile_.queueBytes);
        }
        if (tile_.unpackingBytes != 0) {
            pipe.InitBuffer(unpacking_.buffer, tile_.unpackingBytes);
            unpacking_.Begin();
        }
        for (uint32_t at = 0; at < operands_.count; ++at) {
            if (IsOwn(operands_.tilings[at])) {
                BuildTable(operands_.tilings[at]);
            }
        }
    }

    __aicore__ inline void BeginLoads()
    {
        if (tile_.queueBytes != 0) {
            filled_ = operandQueue_.AllocTensor<uint8_t>();
        }
    }

    // Lines of the domain that follow one another, to those of the tile from `to` on.
    __aicore__ inline void Load(uint32_t to, uint64_t firstLine, uint32_t lines, uint64_t column, uint32_t width) const
    {
        for (uint32_t at = 0; at < operands_.count; ++at) {
            const ScatterOperandTiling& operand = operands_.tilings[at];
            const Walk walk(areas_.tiling.sizes, operand.strides, tile_.columnAxis);
            const int64_t start = operand.offset + static_cast<int64_t>(column) * operand.strides[tile_.columnAxis];
            for (uint32_t done = 0; done < lines && IsOwn(operand);) {
                const uint32_t count = walk.Run(firstLine + done, lines - done);
                LoadRun(at, Run{start + walk.Offset(firstLine + done), walk.Stride(), to + done, count, width});
                done += count;
            }
        }
    }

    __aicore__ inline void EndLoads()
    {
        if (tile_.queueBytes != 0) {
            operandQueue_.EnQue(filled_);
        }
    }

    // The oldest tile that has been loaded.
    __aicore__ inline void Take(uint32_t count, uint32_t width)
    {
        lines = Lines{count, width, tile_.pitch};
        if (tile_.queueBytes != 0) {
            taken_ = operandQueue_.DeQue<uint8_t>();
        }
        PipeBarrier<PIPE_V>();
        for (uint32_t at = 0; at < operands_.count; ++at) {
            if (IsOwn(operands_.tilings[at]) && IsGathered(operands_.tilings[at])) {
                Unpack(operands_.tilings[at]);
            }
        }
    }

    __aicore__ inline void Free()
    {
        if (tile_.queueBytes != 0) {
            operandQueue_.FreeTensor(taken_);
        }
    }

    __aicore__ inline uint32_t Lanes() const
    {
        return (lines.count - 1) * lines.pitch + lines.width;
    }

    __aicore__ inline LocalTensor<uint8_t> Tile(uint32_t at) const
    {
        const ScatterOperandTiling& operand = operands_.tilings[at];
        return IsGathered(operand) ? unpacking_.At<uint8_t>(operand.tileOffsetBytes) : taken_[operand.copyOffsetBytes];
    }

    // Zeroes the lanes between the lines.
    __aicore__ inline void ClearPadding(const LocalTensor<float>& tile) const
    {
        if (lines.count > 1 && lines.width < lines.pitch) {
            ClearLanes(tile, lines.width, lines.pitch, lines.count - 1, lines.pitch);
            PipeBarrier<PIPE_V>();
        }
    }

    Lines lines{0, 0, 0}; // of the tile that has been taken

private:
    // Offsets and strides are in elements.
    struct Run {
        int64_t offset;
        int64_t lineStride;
        uint32_t firstLine; // in the tile
        uint32_t lines;
        uint32_t width;
    };

    __aicore__ inline bool IsOwn(const ScatterOperandTiling& operand) const
    {
        return operand.loading != ScatterLoading::NONE && operand.isOfValue == isOfValue_;
    }

    __aicore__ inline static bool IsGathered(const ScatterOperandTiling& operand)
    {
        return operand.loading == ScatterLoading::SPACED || operand.loading == ScatterLoading::REPEATED;
    }

    // What Gather gives for one line. A repeated element fills a block.
    __aicore__ inline uint32_t GatheredElements(const ScatterOperandTiling& operand) const
    {
        return operand.loading == ScatterLoading::REPEATED ? BLOCK_BYTES / operand.elementBytes : tile_.pitch;
    }

    // Of a counter's first line, or of offsets for Gather, which has one for each word of a wide element.
    __aicore__ inline void BuildTable(const ScatterOperandTiling& operand) const
    {
        const int64_t stride = operand.strides[tile_.columnAxis];
        if (operand.loading == ScatterLoading::COUNTED) {
            areas_.Tabulate(unpacking_.At(operand.tableOffsetBytes), tile_.width, 0, static_cast<int32_t>(stride));
        } else if (IsGathered(operand)) {
            const LocalTensor<int32_t> table = unpacking_.At(operand.tableOffsetBytes);
            const int32_t words = DivideUp(operand.elementBytes, WORD_BYTES);
            const int32_t elements = GatheredElements(operand);
            const int32_t step = static_cast<int32_t>(operand.copyStepBytes) * (stride < 0 ? -1 : 1);
            const uint32_t lanes = tile_.lines * elements * words;
            areas_.Tabulate(table, lanes, stride < 0 ? (1 - elements) * step : 0,
                            words > 1 ? int32_t{WORD_BYTES} : step);
            areas_.AddPeriods(table, lanes, words, words > 1 ? step - static_cast<int32_t>(operand.elementBytes) : 0);
            areas_.AddPeriods(table, lanes, elements * words,
                              static_cast<int32_t>(operand.copyLineBytes) - elements * step);
        }
    }

    __aicore__ inline void LoadRun(uint32_t at, const Run& run) const
    {
        const ScatterOperandTiling& operand = operands_.tilings[at];
        const uint32_t bytes = operand.elementBytes;
        const uint32_t to = operand.copyOffsetBytes + run.firstLine * operand.copyLineBytes;
        if (operand.loading == ScatterLoading::COUNTED) {
            for (uint32_t line = 0; line < run.lines; ++line) {
                Adds(As<int32_t>(filled_[to + line * operand.copyLineBytes]), unpacking_.At(operand.tableOffsetBytes),
                     static_cast<int32_t>(run.offset + line * run.lineStride), run.width);
            }
            return;
        }
        GlobalTensor<uint8_t> gm;
        gm.SetGlobalBuffer(operands_.addresses[at]);
        const int64_t stride = operand.strides[tile_.columnAxis];
        if (areas_.tiling.bypassesL2 && isOfValue_ && stride == 1 && run.lineStride != 0) {
            gm.SetL2CacheHint(CacheMode::CACHE_MODE_DISABLE);
        }
        if (operand.loading != ScatterLoading::SPACED || operand.copyStepBytes < BLOCK_BYTES) {
            const uint32_t spanBytes = (static_cast<uint32_t>((run.width - 1) * stride) + 1) * bytes;
            CopyRows<Way::IN>(
                gm, filled_,
                RowsCopy{run.offset * bytes, run.lineStride * bytes, to, operand.copyLineBytes, spanBytes, run.lines});
            return;
        }
        // A line that runs backwards is copied from its end, and ends where a whole one would.
        const int64_t lowest = run.offset + (stride < 0 ? (run.width - 1) * stride : 0);
        const uint32_t skipped = stride < 0 ? (tile_.pitch - run.width) * BLOCK_BYTES : 0;
        for (uint32_t line = 0; line < run.lines; ++line) {
            CopyRows<Way::IN>(
                gm, filled_,
                RowsCopy{(lowest + line * run.lineStride) * bytes, (stride < 0 ? -stride : stride) * bytes,
                         to + line * operand.copyLineBytes + skipped, BLOCK_BYTES, bytes, run.width});
        }
    }

    __aicore__ inline void Unpack(const ScatterOperandTiling& operand) const
    {
        constexpr uint16_t BYTE_BITS = 8;
        const uint32_t bytes = operand.elementBytes;
        const uint32_t count = lines.count * GatheredElements(operand);
        const LocalTensor<uint8_t> copy = taken_[operand.copyOffsetBytes];
        const LocalTensor<uint8_t> gathered = unpacking_.At<uint8_t>(operand.blocksOffsetBytes);
        const LocalTensor<uint32_t> table = unpacking_.At<uint32_t>(operand.tableOffsetBytes);
        if (bytes >= WORD_BYTES) {
            Gather(As<uint32_t>(gathered), As<uint32_t>(copy), table, 0, count * bytes / WORD_BYTES);
        } else if (bytes == sizeof(uint16_t)) {
            Gather(As<uint16_t>(gathered), As<uint16_t>(copy), table, 0, count);
        } else {
            // A byte comes with its neighbour, and leaves by way of a half.
            const LocalTensor<uint16_t> pairs = unpacking_.At<uint16_t>(operand.halvesOffsetBytes);
            Gather(pairs, As<uint16_t>(copy), table, 0, count);
            PipeBarrier<PIPE_V>();
            ShiftLeft(pairs, pairs, BYTE_BITS, count);
            PipeBarrier<PIPE_V>();
            ShiftRight(pairs, pairs, BYTE_BITS, count);
            PipeBarrier<PIPE_V>();
            Cast(As<half>(pairs), As<int16_t>(pairs), RoundMode::CAST_NONE, count);
            PipeBarrier<PIPE_V>();
            Cast(gathered, As<half>(pairs), RoundMode::CAST_NONE, count);
        }
        PipeBarrier<PIPE_V>();
        if (operand.loading == ScatterLoading::REPEATED) {
            const Lines halves{lines.count, DivideUp(lines.width * bytes, 2), lines.pitch * bytes / 2};
            CopyLines(unpacking_.At<uint16_t>(operand.tileOffsetBytes), halves, As<uint16_t>(gathered), BLOCK_BYTES / 2,
                      0);
            PipeBarrier<PIPE_V>();
        }
    }

    const Areas& areas_;
    const Operands& operands_;
    const ScatterTileTiling& tile_;
    TQue<TPosition::VECIN, MOST_BUFFERS> operandQueue_;
    Area unpacking_;
    LocalTensor<uint8_t> filled_;
    LocalTensor<uint8_t> taken_;
    bool isOfValue_;
};

// Where the formula finds its operands, and leaves the indices or the value.
class Tiles {
public:
    __aicore__ inline Tiles(const Loader& loader, const LocalTensor<uint8_t>& outputs, uint32_t outputBytes)
        : loader_(loader), outputs_(outputs), outputBytes_(outputBytes)
    {
        for (uint32_t& operand : operands_) {
            operand = COMPUTED;
        }
    }

    template <typename T>
    __aicore__ inline LocalTensor<T> Input(uint32_t operand) const
    {
        return As<T>(loader_.Tile(operand));
    }

    template <typename T>
    __aicore__ inline LocalTensor<T> Output(uint32_t number = 0) const
    {
        return operands_[number] == COMPUTED ? As<T>(outputs_[number * outputBytes_]) : Input<T>(operands_[number]);
    }

    // For an output that is just an operand, which is then only read.
    __aicore__ inline void Forward(uint32_t operand, uint32_t number = 0)
    {
        operands_[number] = operand;
    }

    __aicore__ inline void ClearPadding(const LocalTensor<float>& tile) const
    {
        loader_.ClearPadding(tile);
    }

private:
    static constexpr uint32_t COMPUTED = UINT32_MAX;

    const Loader& loader_;
    LocalTensor<uint8_t> outputs_;
    uint32_t operands_[Box::INDICES]; // that the outputs are
    uint32_t outputBytes_;
};

} // namespace scattering
} // namespace opgen

#endif // OPGEN_SCATTER_LOADER_H
