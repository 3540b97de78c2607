// Takes a core through its tiles, and each pass through a tile's chunks, by whichever strategy tiling chose.

#ifndef OPGEN_ROWS_H
#define OPGEN_ROWS_H

#include "kernel_operator.h"
#include "opgen_core_split.h"
#include "opgen_line_arithmetic.h"
#include "opgen_rows_movement.h"

namespace opgen {
using namespace AscendC;

// Operands by their numbers, one bit each.
template <uint32_t... NUMBERS>
constexpr uint64_t OPERANDS = (uint64_t{0} | ... | (uint64_t{1} << NUMBERS));

struct ScanChunk {
    Lines lines;
    uint64_t number; // among this core's of the tile
    uint32_t rowBytes;
    bool rowsAreColumns;
    bool startsRow;
    bool isLast; // of this core's
};

template <Reduction REDUCTION, typename T>
class Scanner; // in opgen_scan.h

template <uint32_t COUNT>
class Rows {
    static_assert(COUNT <= 64, "each operand has a bit");

public:
    __aicore__ inline void Init(const RowsTiling& tiling, const MovedTiling (&operands)[COUNT], GM_ADDR workspace,
                                TPipe& pipe)
    {
        tiling_ = &tiling;
        operands_ = operands;
        workspace_ = workspace;
        const QueuesTiling& queues = tiling.queues;
        pipe.InitBuffer(inQueue_, queues.buffers, queues.inQueueBytes);
        pipe.InitBuffer(outQueue_, queues.buffers, queues.outQueueBytes);
        pipe.InitBuffer(rowQueue_, queues.buffers, tiling.rowQueueBytes);
        pipe.InitBuffer(scratchBuffer_, queues.scratchBytes);
        const LocalTensor<uint8_t> area = scratchBuffer_.Get<uint8_t>();
        areas_ = {area, area[tiling.workOffsetBytes], area[tiling.blocksOffsetBytes], tiling.workBytes};
        scratch_.Init(area[tiling.slotsOffsetBytes], queues.slotBytes, area[queues.masksOffsetBytes], queues.maskBytes);
        const uint64_t items = tiling.kept.stretches * tiling.parts;
        const uint64_t core = GetBlockIdx() - tiling.firstCore;
        if (tiling.sharesRows && core < tiling.cores) {
            // They take the parts of the same tiles at the same time.
            itemStep_ = tiling.cores;
            firstItem_ = core;
            endItem_ = items;
        } else {
            const CoreSplitTiling split = SplitTiles(items, tiling.cores);
            firstItem_ = FirstTile(split, core);
            endItem_ = FirstTile(split, core + 1);
        }
        nextItem_ = firstItem_;
        if (tiling.totals > 0) {
            Duplicate(Total(0, 0), 0.0f,
                      tiling.totals * static_cast<uint32_t>(tiling.reduced.stretches) * tiling.totalChunkLanes);
        }
    }

    __aicore__ inline const Scratch& GetScratch() const
    {
        return scratch_;
    }

    __aicore__ inline void Bind(uint32_t operand, GM_ADDR address)
    {
        addresses_[operand] = address;
    }

    // For gathers from an operand. Before the first tile.
    template <typename Reader>
    __aicore__ inline Reader Open(uint32_t operand, const SourceTiling& source)
    {
        takesPartsFirst_ = takesPartsFirst_ || source.takesPartsFirst;
        return Reader(source, operands_[operand], chunk_, areas_, addresses_[operand]);
    }

    // Moves on to this core's next tile, or its part of one. `inputs` are those of all passes.
    template <typename Movers = StridedMovers>
    __aicore__ inline bool NextTile(uint64_t inputs, Movers&& movers = Movers())
    {
        if (tiling_->isResident && nextItem_ != firstItem_) {
            inQueue_.FreeTensor(in_);
        }
        if (nextItem_ >= endItem_) {
            return false;
        }
        isFirstTile_ = nextItem_ == firstItem_;
        const uint64_t tiles = tiling_->kept.stretches;
        part_ = takesPartsFirst_ ? nextItem_ / tiles : nextItem_ % tiling_->parts;
        chunk_.kept.MoveTo(tiling_->kept, takesPartsFirst_ ? nextItem_ % tiles : nextItem_ / tiling_->parts);
        nextItem_ += itemStep_;
        const CoreSplitTiling chunks = SplitTiles(tiling_->reduced.stretches, tiling_->parts);
        firstChunk_ = FirstTile(chunks, part_);
        endChunk_ = FirstTile(chunks, part_ + 1);
        nextChunk_ = firstChunk_;
        if (tiling_->isResident) {
            Load(inputs, firstChunk_, endChunk_, movers);
        }
        return true;
    }

    // Brings the next chunk of these inputs into their tiles. After the last, the next call starts another pass.
    template <typename Movers = StridedMovers>
    __aicore__ inline bool NextChunk(uint64_t inputs, uint64_t refillInputs = 0, Movers&& movers = Movers())
    {
        inputs |= MustRefill() ? refillInputs : 0;
        PipeBarrier<PIPE_V>();
        if (!tiling_->isResident && nextChunk_ != firstChunk_) {
            inQueue_.FreeTensor(in_);
        }
        if (nextChunk_ == endChunk_) {
            nextChunk_ = firstChunk_;
            return false;
        }
        const uint64_t chunk = nextChunk_++;
        held_ = tiling_->isResident ? static_cast<uint32_t>(chunk - firstChunk_) : 0;
        if (!tiling_->isResident) {
            Load(inputs, chunk, chunk + 1, movers);
        }
        MoveToChunk(chunk);
        unpacked_ = endChunk_ - firstChunk_ > 1 ? 0 : unpacked_;
        for (uint32_t operand = 0; operand < COUNT; ++operand) {
            if (Has(inputs & ~unpacked_, operand)) {
                movers.Of(operand, MoverOf(operand)).Unpack(InputCopy(operand, held_));
            }
        }
        unpacked_ |= inputs;
        PipeBarrier<PIPE_V>();
        return true;
    }

    // Of a chunk, with the padding between its lines.
    __aicore__ inline uint32_t Lanes() const
    {
        return (chunk_.lines.count - 1) * chunk_.lines.pitch + chunk_.lines.width;
    }

    // Zeroes the lanes of a chunk that hold no element.
    __aicore__ inline void ClearPadding(const LocalTensor<float>& tile) const
    {
        if (tiling_->areEmpty) {
            ClearLanes(tile, 0, Lanes());
        } else if (chunk_.lines.count > 1) {
            ClearLanes(tile, chunk_.lines.width, chunk_.lines.pitch, chunk_.lines.count - 1, chunk_.lines.pitch);
        }
    }

    __aicore__ inline uint32_t RowCount() const
    {
        return chunk_.kept.elements;
    }

    template <typename T>
    __aicore__ inline LocalTensor<T> Input(uint32_t operand, uint32_t piece = 0) const
    {
        return As<T>(MoverOf(operand).Tile(InputCopy(operand, held_), piece));
    }

    // A tile that one pass computes for this chunk, and later ones read.
    template <typename T>
    __aicore__ inline LocalTensor<T> Carried(uint32_t index) const
    {
        const uint32_t tile = MustRefill() ? index : index * tiling_->keptChunks + held_;
        return As<T>(areas_.scratch[tiling_->carriesOffsetBytes + tile * tiling_->carryBytes]);
    }

    // Whether a pass must compute those again, since the chunks take turns in them.
    __aicore__ inline bool MustRefill() const
    {
        return tiling_->keptChunks == 0;
    }

    __aicore__ inline void BeginChunkOutputs()
    {
        out_ = outQueue_.AllocTensor<uint8_t>();
    }

    __aicore__ inline void BeginRowOutputs()
    {
        out_ = rowQueue_.AllocTensor<uint8_t>();
    }

    template <typename T>
    __aicore__ inline LocalTensor<T> Output(uint32_t operand, uint32_t piece = 0) const
    {
        return As<T>(MoverOf(operand).Tile(out_[operands_[operand].copyOffsetBytes], piece));
    }

    template <typename Movers = StridedMovers>
    __aicore__ inline void StoreChunk(uint64_t outputs, Movers&& movers = Movers())
    {
        PipeBarrier<PIPE_V>();
        for (uint32_t operand = 0; operand < COUNT; ++operand) {
            if (Has(outputs, operand)) {
                movers.Of(operand, MoverOf(operand)).Pack(out_[operands_[operand].copyOffsetBytes]);
            }
        }
        outQueue_.EnQue(out_);
        out_ = outQueue_.DeQue<uint8_t>();
        for (uint32_t operand = 0; operand < COUNT; ++operand) {
            if (Has(outputs, operand)) {
                movers.Of(operand, MoverOf(operand))
                    .Store(addresses_[operand], out_[operands_[operand].copyOffsetBytes]);
            }
        }
        outQueue_.FreeTensor(out_);
    }

    __aicore__ inline void StoreRows(uint64_t outputs)
    {
        rowQueue_.EnQue(out_);
        out_ = rowQueue_.DeQue<uint8_t>();
        for (uint32_t operand = 0; operand < COUNT && part_ == 0; ++operand) {
            if (Has(outputs, operand)) {
                const MovedTiling& moved = operands_[operand];
                GlobalTensor<uint8_t> gm;
                gm.SetGlobalBuffer(addresses_[operand]);
                StoreRun(gm[chunk_.kept.first * moved.elementBytes], out_[moved.copyOffsetBytes], RowCount(),
                         moved.elementBytes);
            }
        }
        rowQueue_.FreeTensor(out_);
    }

    // A buffer with one value for each row of the tile.
    template <typename T>
    __aicore__ inline LocalTensor<T> Row(uint32_t index) const
    {
        return As<T>(areas_.scratch[tiling_->rowsOffsetBytes + index * tiling_->rowBytes]);
    }

    template <Reduction REDUCTION, typename T>
    __aicore__ inline void Start(const LocalTensor<T>& results) const
    {
        PipeBarrier<PIPE_V>();
        Reducer<REDUCTION, T>::Start(results, RowCount());
    }

    // Takes a chunk into its rows' results.
    template <Reduction REDUCTION, typename T, typename Term>
    __aicore__ inline void Reduce(const LocalTensor<T>& results, const LocalTensor<Term>& tile,
                                  bool isNeeded = true) const
    {
        Reducer<REDUCTION, T> reducer(As<T>(areas_.work), As<T>(areas_.blocks));
        PipeBarrier<PIPE_V>();
        if (tiling_->areEmpty || !isNeeded) {
            return;
        }
        if (tiling_->rowsAreColumns) {
            reducer.OfColumns(results, tile, chunk_.lines);
        } else {
            reducer.OfLines(results, tile, chunk_.lines);
        }
        PipeBarrier<PIPE_V>();
    }

    // Gives each lane of the chunk the result of its row up to there.
    template <Reduction REDUCTION, typename T>
    __aicore__ inline void Scan(const LocalTensor<T>& dst, const LocalTensor<T>& tile,
                                const LocalTensor<T>& before) const
    {
        const ScanChunk chunk{chunk_.lines,    nextChunk_ - 1 - firstChunk_, tiling_->rowBytes, tiling_->rowsAreColumns,
                              nextChunk_ == 1, nextChunk_ == endChunk_};
        PipeBarrier<PIPE_V>();
        if (!tiling_->areEmpty) {
            Scanner<REDUCTION, T>(chunk, areas_).Scan(dst, tile, before);
        }
    }

    // Adds the rows of a chunk to one of this core's totals. One pass does so, once for each chunk.
    __aicore__ inline void AddToTotal(uint32_t total, const LocalTensor<float>& tile) const
    {
        const Reducer<Reduction::SUM, float> reducer(As<float>(areas_.work), As<float>(areas_.blocks));
        PipeBarrier<PIPE_V>();
        if (tiling_->rowsAreColumns) {
            reducer.OfLines(Total(total, nextChunk_ - 1), tile, chunk_.lines);
        } else {
            reducer.OfColumns(Total(total, nextChunk_ - 1), tile, chunk_.lines);
        }
        PipeBarrier<PIPE_V>();
    }

    // After the last tile. The target has a line of floats for each core of the stage.
    __aicore__ inline void StoreTotal(uint32_t total, GM_ADDR address)
    {
        if (firstItem_ == endItem_ || tiling_->areEmpty) {
            return;
        }
        GlobalTensor<uint8_t> gm;
        gm.SetGlobalBuffer(address);
        const uint64_t line = (GetBlockIdx() - tiling_->firstCore) * tiling_->rowLength;
        WaitFor<HardEvent::V_MTE3>();
        for (uint64_t chunk = 0; chunk < tiling_->reduced.stretches; ++chunk) {
            chunk_.reduced.MoveTo(tiling_->reduced, chunk);
            StoreRun(gm[(line + chunk_.reduced.first) * sizeof(float)], As<uint8_t>(Total(total, chunk)),
                     chunk_.reduced.elements, sizeof(float));
        }
    }

    // Repeats each row's value over its lanes of the chunk.
    template <typename T>
    __aicore__ inline void Broadcast(const LocalTensor<T>& tile, const LocalTensor<T>& values,
                                     [[maybe_unused]] uint16_t words = sizeof(T) / sizeof(int32_t)) const
    {
        PipeBarrier<PIPE_V>();
        if constexpr (sizeof(T) == sizeof(int64_t)) {
            if (tiling_->rowsAreColumns) {
                CopyLines(As<int32_t>(tile), InWords(chunk_.lines, words), As<int32_t>(values), 0, 1);
            } else {
                FillWideLines(As<int32_t>(tile), chunk_.lines, As<int32_t>(values), As<int32_t>(areas_.blocks), words);
            }
        } else if (tiling_->rowsAreColumns) {
            CopyLines(tile, chunk_.lines, values, 0, 1);
        } else {
            FillLines(tile, chunk_.lines, values, As<T>(areas_.blocks));
        }
        PipeBarrier<PIPE_V>();
    }

    // Combines each lane of the chunk with its row's value, which need not be broadcast for that.
    template <Arithmetic OP>
    __aicore__ inline void WithRows(const LocalTensor<float>& dst, const LocalTensor<float>& tile,
                                    const LocalTensor<float>& values) const
    {
        PipeBarrier<PIPE_V>();
        if (tiling_->rowsAreColumns) {
            ApplyToLines<OP>(dst, tile, chunk_.lines, values, 0, 1);
        } else {
            FillBlocks(As<float>(areas_.blocks), values, chunk_.lines.count);
            ApplyToLines<OP>(dst, tile, chunk_.lines, As<float>(areas_.blocks), 1, 0);
        }
        PipeBarrier<PIPE_V>();
    }

protected:
    __aicore__ inline static bool Has(uint64_t operands, uint32_t operand)
    {
        return (operands >> operand & 1) != 0;
    }

    __aicore__ inline LocalTensor<float> Total(uint32_t total, uint64_t chunk) const
    {
        const uint64_t lane = (total * tiling_->reduced.stretches + chunk) * tiling_->totalChunkLanes;
        return As<float>(areas_.scratch[tiling_->totalsOffsetBytes])[static_cast<uint32_t>(lane)];
    }

    __aicore__ inline Mover MoverOf(uint32_t operand) const
    {
        return Mover(operands_[operand], chunk_, areas_);
    }

    __aicore__ inline void MoveToChunk(uint64_t chunk)
    {
        chunk_.reduced.MoveTo(tiling_->reduced, chunk);
        const uint32_t rows = chunk_.kept.elements;
        const uint32_t length = chunk_.reduced.elements;
        chunk_.lines =
            tiling_->rowsAreColumns ? Lines{length, rows, tiling_->pitch} : Lines{rows, length, tiling_->pitch};
    }

    __aicore__ inline LocalTensor<uint8_t> InputCopy(uint32_t operand, uint32_t held) const
    {
        const MovedTiling& moved = operands_[operand];
        return (moved.isFixed ? areas_.scratch : in_)[moved.copyOffsetBytes + held * moved.copyBytes];
    }

    // A fixed input lies outside the queue's buffer, but the queue's event covers its one load too.
    template <typename Movers>
    __aicore__ inline void Load(uint64_t inputs, uint64_t firstChunk, uint64_t endChunk, Movers& movers)
    {
        in_ = inQueue_.AllocTensor<uint8_t>();
        for (uint64_t chunk = firstChunk; chunk < endChunk; ++chunk) {
            MoveToChunk(chunk);
            for (uint32_t operand = 0; operand < COUNT; ++operand) {
                const MovedTiling& moved = operands_[operand];
                if (Has(inputs, operand) && moved.copyBytes != 0 && (isFirstTile_ || !moved.isFixed)) {
                    movers.Of(operand, MoverOf(operand))
                        .Load(InputCopy(operand, static_cast<uint32_t>(chunk - firstChunk)), addresses_[operand]);
                }
                unpacked_ &= ~(uint64_t{moved.isFixed ? 0U : 1U} << operand);
            }
        }
        inQueue_.EnQue(in_);
        // The first loads are on their way meanwhile.
        for (uint32_t operand = 0; !hasTables_ && operand < COUNT; ++operand) {
            MoverOf(operand).BuildTable();
        }
        hasTables_ = true;
        in_ = inQueue_.DeQue<uint8_t>();
    }

    const RowsTiling* tiling_ = nullptr;
    const MovedTiling* operands_ = nullptr;
    GM_ADDR addresses_[COUNT] = {};
    GM_ADDR workspace_ = nullptr;
    TQue<TPosition::VECIN, 1> inQueue_;
    TQue<TPosition::VECOUT, 1> outQueue_;
    TQue<TPosition::VECOUT, 1> rowQueue_;
    TBuf<TPosition::VECCALC> scratchBuffer_;
    LocalTensor<uint8_t> in_;
    LocalTensor<uint8_t> out_;
    Areas areas_;
    Scratch scratch_;
    Chunk chunk_;
    uint64_t firstItem_ = 0; // an item is one part of one tile
    uint64_t nextItem_ = 0;
    uint64_t endItem_ = 0;
    uint64_t itemStep_ = 1;
    uint64_t part_ = 0;
    uint64_t firstChunk_ = 0;
    uint64_t nextChunk_ = 0;
    uint64_t endChunk_ = 0;
    uint64_t unpacked_ = 0; // the inputs whose tiles hold this chunk already
    uint32_t held_ = 0;     // the chunk's place among those in the queue buffer
    bool isFirstTile_ = false;
    bool hasTables_ = false;
    bool takesPartsFirst_ = false; // one part of all tiles comes before the next part
};

} // namespace opgen

#endif // OPGEN_ROWS_H
