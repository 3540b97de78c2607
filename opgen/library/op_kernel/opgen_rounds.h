// Rows with indirect stores, of which the cores may have to tell one another the targets. CANN's compiler takes the mere
// text of a wait for a use of it, so only the kernels that have such stores include this.
//
// The cores then go in rounds, each with a window of neighbouring positions. A round's wait ends all stores of the
// rounds before it, so only the duplicates within a round need be found, and time grows as the positions do.

#ifndef OPGEN_ROUNDS_H
#define OPGEN_ROUNDS_H

#include "kernel_operator.h"
#include "opgen_runs.h"

namespace opgen {
using namespace AscendC;

// Drops from a window the targets that later positions have. The vector unit leaves the scalar unit only the few of
// those whose tags are in the window's table.
class TargetFilter {
public:
    __aicore__ inline TargetFilter(TargetWindow& window, const LocalTensor<uint8_t>& work, uint32_t most)
        : window_(window),
          most_(most),
          batches_(As<int64_t>(work)),
          words_(As<uint32_t>(batches_[2 * most])),
          hashes_(words_[most]),
          entries_(hashes_[most]),
          suspects_(As<uint8_t>(entries_[most]))
    {
    }

    __aicore__ inline void Apply(const GlobalTensor<int64_t>& later, uint32_t count)
    {
        Load(later, 0, count);
        for (uint32_t done = 0; done < count; done += most_) {
            const uint32_t batch = Min(count - done, most_);
            WaitFor<HardEvent::MTE2_V>();
            Load(later, done + batch, count);
            TakeWords(LOW_WORDS, done, batch);
            MarkSuspects(batch);
            if (const uint32_t suspects = Keep(hashes_, batch); suspects > 0) {
                TakeWords(HIGH_WORDS, done, batch);
                Keep(entries_, batch);
                for (uint32_t at = 0; at < suspects; ++at) {
                    const uint64_t high = entries_.GetValue(at);
                    window_.Overwrite(static_cast<int64_t>(high << 32 | hashes_.GetValue(at)));
                }
                WaitFor<HardEvent::S_V>();
            }
        }
    }

private:
    static constexpr uint8_t LOW_WORDS = 1; // GatherMask's numbers for the even lanes and the odd ones
    static constexpr uint8_t HIGH_WORDS = 2;
    static constexpr uint16_t BLOCKS_PER_REPEAT = 8;

    // Two take turns.
    __aicore__ inline LocalTensor<int64_t> Batch(uint32_t first) const
    {
        return batches_[first / most_ % 2 * most_];
    }

    __aicore__ inline void Load(const GlobalTensor<int64_t>& later, uint32_t first, uint32_t end) const
    {
        if (first < end) {
            const uint32_t bytes = Min(end - first, most_) * sizeof(int64_t);
            WaitFor<HardEvent::V_MTE2>();
            DataCopyPad(Batch(first), later[first], DataCopyExtParams{1, bytes, 0, 0, 0},
                        DataCopyPadExtParams<int64_t>{false, 0, 0, 0});
        }
    }

    __aicore__ inline void TakeWords(uint8_t pattern, uint32_t first, uint32_t count) const
    {
        uint64_t taken = 0;
        GatherMask(words_, As<uint32_t>(Batch(first)), pattern, /* is counted */ true, 2 * count,
                   GatherMaskParams{1, 1, BLOCKS_PER_REPEAT, 0}, taken);
    }

    __aicore__ inline void Hash(uint32_t factor, uint32_t shift, uint32_t count) const
    {
        PipeBarrier<PIPE_V>();
        Muls(As<int32_t>(hashes_), As<int32_t>(words_), static_cast<int32_t>(factor), count);
        PipeBarrier<PIPE_V>();
        ShiftRight(hashes_, hashes_, shift, count);
        PipeBarrier<PIPE_V>();
    }

    // Those whose homes have all the bits of their tags.
    __aicore__ inline void MarkSuspects(uint32_t count) const
    {
        constexpr uint32_t ENTRY_BYTES_SHIFT = 2;
        Hash(TargetWindow::HOME_FACTOR, window_.homeShift, count);
        ShiftLeft(hashes_, hashes_, ENTRY_BYTES_SHIFT, count);
        PipeBarrier<PIPE_V>();
        Gather(entries_, window_.table, hashes_, 0, count);
        Hash(TargetWindow::TAG_FACTOR, TargetWindow::TAG_SHIFT, count);
        ShiftRight(entries_, entries_, TargetWindow::TAG_SHIFT, count);
        PipeBarrier<PIPE_V>();
        And(As<uint16_t>(entries_), As<uint16_t>(entries_), As<uint16_t>(hashes_), WordsOf<uint32_t>(count));
        PipeBarrier<PIPE_V>();
        Compare(suspects_, As<int32_t>(entries_), As<int32_t>(hashes_), CMPMODE::EQ, WholeRepeats(count));
    }

    // The words of the suspects, for the scalar unit. Returns how many there are.
    __aicore__ inline uint32_t Keep(const LocalTensor<uint32_t>& kept, uint32_t count) const
    {
        uint64_t suspects = 0;
        PipeBarrier<PIPE_V>();
        GatherMask(kept, words_, As<uint32_t>(suspects_), /* is counted */ true, count,
                   GatherMaskParams{1, 1, BLOCKS_PER_REPEAT, 0}, suspects);
        PipeBarrier<PIPE_V>();
        WaitFor<HardEvent::V_S>();
        return static_cast<uint32_t>(suspects);
    }

    TargetWindow& window_;
    const uint32_t most_;
    const LocalTensor<int64_t> batches_;
    const LocalTensor<uint32_t> words_; // the low or the high ones of a batch
    const LocalTensor<uint32_t> hashes_;
    const LocalTensor<uint32_t> entries_;
    const LocalTensor<uint8_t> suspects_; // a mask
};

// One round, as one core sees it. An item is one part of one tile.
template <typename Runs>
class Round {
public:
    __aicore__ inline Round(Runs& runs, const RowsTiling& tiling, uint64_t number)
        : runs_(runs), tiling_(tiling), number_(number)
    {
    }

    // A core that has none has none in any later round.
    __aicore__ inline uint64_t FirstItem(uint64_t core) const
    {
        const uint64_t items = tiling_.kept.stretches * tiling_.parts;
        return FirstTile(SplitTiles(items, runs_.indexing->rounds * tiling_.cores), number_ * tiling_.cores + core);
    }

    // Before any load, which the vector unit would wait for.
    __aicore__ inline void ClearWindows() const
    {
        for (uint32_t store = 0; store < Runs::COUNT; ++store) {
            if (IsFilledNow(store)) {
                runs_.windows[store].Clear();
            }
        }
    }

    __aicore__ inline void FillWindows(uint64_t firstItem, uint64_t endItem, GM_ADDR workspace) const
    {
        for (uint32_t store = 0; store < Runs::COUNT; ++store) {
            if (IsPublished(store)) {
                runs_.Fill(store, Bound(store, firstItem, false), Bound(store, endItem - 1, true));
                Publish(store, endItem, workspace);
            } else if (IsFilledNow(store)) {
                runs_.Fill(store, Bound(store, firstItem, false), runs_.indirect[store].positions);
            }
        }
    }

    // Once all cores have published theirs.
    __aicore__ inline void FilterWindows(GM_ADDR workspace, const LocalTensor<uint8_t>& work) const
    {
        for (uint32_t store = 0; store < Runs::COUNT; ++store) {
            if (IsPublished(store)) {
                TargetWindow& window = runs_.windows[store];
                const uint64_t later = Bound(store, FirstItem(tiling_.cores) - 1, true) - window.end;
                TargetFilter(window, work, runs_.indexing->filterTargets)
                    .Apply(Published(store, window.end, workspace), static_cast<uint32_t>(later));
                if (number_ + 1 < runs_.indexing->rounds) {
                    window.Clear(); // now, while the vector unit is idle
                }
            }
        }
    }

private:
    __aicore__ inline bool IsPublished(uint32_t store) const
    {
        return runs_.indirect[store].duplicates == Duplicates::PUBLISHED;
    }

    // Other windows move on when a store needs them to.
    __aicore__ inline bool IsFilledNow(uint32_t store) const
    {
        return IsPublished(store) || (number_ == 0 && runs_.HasWindow(store));
    }

    // The first position of an item, or the one after its last.
    __aicore__ inline uint64_t Bound(uint32_t store, uint64_t item, bool isEnd) const
    {
        const CoreSplitTiling chunks = SplitTiles(tiling_.reduced.stretches, tiling_.parts);
        const uint64_t part = item % tiling_.parts;
        Chunk chunk;
        chunk.kept.MoveTo(tiling_.kept, item / tiling_.parts);
        chunk.reduced.MoveTo(tiling_.reduced, isEnd ? FirstTile(chunks, part + 1) - 1 : FirstTile(chunks, part));
        ChunkPositions positions = runs_.PositionsOf(chunk);
        if (isEnd) {
            positions.MoveToLast();
        }
        return positions.position.Number(runs_.indirect[store].axes) + (isEnd ? 1 : 0);
    }

    // The targets from a position on.
    __aicore__ inline GlobalTensor<int64_t> Published(uint32_t store, uint64_t position, GM_ADDR workspace) const
    {
        GlobalTensor<int64_t> gm;
        gm.SetGlobalBuffer(
            reinterpret_cast<__gm__ int64_t*>(GetUserWorkspace(workspace) + runs_.indirect[store].targetsOffsetBytes));
        const uint64_t first = number_ % 2 * tiling_.cores * runs_.indexing->windowPositions;
        return gm[first + position - Bound(store, FirstItem(0), false)];
    }

    // Of a position that several cores have, the last of them tells.
    __aicore__ inline void Publish(uint32_t store, uint64_t endItem, GM_ADDR workspace) const
    {
        const TargetWindow& window = runs_.windows[store];
        const uint64_t end = endItem == FirstItem(tiling_.cores) ? window.end : Bound(store, endItem, false);
        if (const uint32_t bytes = static_cast<uint32_t>((end - window.first) * sizeof(int64_t)); bytes > 0) {
            WaitFor<HardEvent::S_MTE3>();
            DataCopyPad(Published(store, window.first, workspace), window.targets,
                        DataCopyExtParams{1, bytes, 0, 0, 0});
        }
    }

    Runs& runs_;
    const RowsTiling& tiling_;
    const uint64_t number_;
};

template <typename Base>
class InRounds : public Base {
    using Base::endItem_;
    using Base::firstItem_;
    using Base::nextItem_;
    using Base::tiling_;

public:
    // The first loads of a round are on their way while its targets are found.
    template <typename Runs>
    __aicore__ inline bool NextTile(uint64_t inputs, Runs& runs)
    {
        const uint64_t rounds = runs.indexing->rounds;
        if (begun_ > 0 && (nextItem_ < endItem_ || begun_ >= rounds)) {
            return Base::NextTile(inputs, runs);
        }
        const Round<Runs> round(runs, *tiling_, begun_);
        const uint64_t core = GetBlockIdx();
        if (rounds > 0 && core < tiling_->cores && round.FirstItem(core) < round.FirstItem(core + 1)) {
            nextItem_ = round.FirstItem(core);
            endItem_ = round.FirstItem(core + 1);
            firstItem_ = begun_ == 0 ? nextItem_ : firstItem_;
        }
        const uint64_t firstItem = nextItem_;
        if (begun_ == 0 && firstItem < endItem_) {
            round.ClearWindows();
        }
        if (!Base::NextTile(inputs, runs)) {
            for (; begun_ < rounds; ++begun_) {
                Meet();
            }
            return false;
        }
        round.FillWindows(firstItem, endItem_, this->workspace_);
        if (rounds > 0) {
            Meet();
            round.FilterWindows(this->workspace_, this->areas_.work);
        }
        ++begun_;
        return true;
    }

private:
    __aicore__ inline static void Meet()
    {
        PipeBarrier<PIPE_ALL>();
        SyncAll();
    }

    uint64_t begun_ = 0; // rounds
};

} // namespace opgen

#endif // OPGEN_ROUNDS_H
