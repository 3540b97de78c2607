// Scatters rows. A box's updates are sorted by their lines, so that each line is loaded and stored once. Only the
// updates that the box owns reach the scalar unit, and only their values are loaded.

#ifndef OPGEN_SCATTER_ROWS_H
#define OPGEN_SCATTER_ROWS_H

#include "kernel_operator.h"
#include "opgen_scatter_parts.h"

namespace opgen {
namespace scattering {

template <typename Kernel>
class RowScatter {
public:
    __aicore__ inline RowScatter(Kernel& kernel, Parts& parts, TPipe& pipe)
        : kernel_(kernel), parts_(parts), tiling_(parts.areas.tiling), list_(parts.list), slab_(parts.slab)
    {
        const ScatterTileTiling& tile = tiling_.indexTile;
        const int32_t padding = static_cast<int32_t>(tile.pitch - tile.width);
        pipe.InitBuffer(numbers_.buffer, parts.areas.sizes.keys);
        numbers_.Begin();
        parts.areas.Tabulate(numbers_.At(), tile.lines * tile.pitch, 0, 1);
        parts.areas.AddPeriods(numbers_.At(), tile.lines * tile.pitch, tile.pitch, -padding);
    }

    __aicore__ inline void Run(uint64_t core)
    {
        for (uint64_t tile = FirstTile(tiling_.split, core); tile < FirstTile(tiling_.split, core + 1); ++tile) {
            const Box box(tiling_, tile);
            start_ = tiling_.start;
            for (first_ = 0; first_ < box.lines; first_ = end_) {
                end_ = box.lines;
                if (box.number != listedBox_) {
                    listedBox_ = first_ == 0 ? box.number : NO_BOX;
                    Collect(box);
                }
                Apply(box, list_.count, /* hasMore */ false);
            }
        }
    }

private:
    static constexpr uint64_t NO_BOX = UINT64_MAX;

    // Leaves the last updates of the lines from first_ to end_ sorted in the list. It may lower end_.
    __aicore__ inline void Collect(const Box& box)
    {
        Picker& picker = parts_.picker;
        const uint64_t chunks = picker.Chunks(box);
        list_.Clear();
        for (uint64_t number = 0; number <= chunks; ++number) {
            if (number < chunks) {
                Picker::Fetch(parts_.indices, picker.ChunkOf(box, number));
            }
            if (number > 0) {
                Collect(box, picker.ChunkOf(box, number - 1));
            }
        }
        Sort();
    }

    __aicore__ inline void Collect(const Box& box, const Chunk& chunk)
    {
        Picker& picker = parts_.picker;
        picker.Pick(kernel_, box, chunk);
        if (tiling_.shares > 1) {
            picker.KeepShare(box.share);
        }
        if (first_ > 0 || end_ < box.lines) {
            picker.KeepKeys(first_, end_);
        }
        const uint64_t line = chunk.firstLine - box.firstOuter * picker.ownLines;
        const uint64_t number = line * tiling_.sizes[tiling_.indexTile.columnAxis] + chunk.column;
        if (Append(number, 0, picker.lanes)) {
            return;
        }
        listedBox_ = NO_BOX;
        const uint32_t half = tiling_.room.listLanes / 2;
        for (uint32_t lane = 0; lane < picker.lanes; lane += half) {
            while (!Append(number, lane, Min(picker.lanes - lane, half))) {
                MakeRoom(box);
                picker.KeepKeys(first_, end_);
            }
        }
    }

    // Those that are picked among some lanes of the chunk, whose first update has this number. False if they do not fit.
    __aicore__ inline bool Append(uint64_t number, uint32_t firstLane, uint32_t lanes)
    {
        const Picker& picker = parts_.picker;
        const uint32_t picked = list_.Offer(picker, firstLane, lanes);
        if (!list_.HasRoomFor(picked)) {
            return false;
        }
        if (picked != 0) {
            const LocalTensor<int32_t> numbers = list_.Numbers()[list_.end];
            Compact(numbers, numbers_.At()[firstLane], picker.picked[firstLane / 8], lanes);
            Adds(numbers, numbers, static_cast<int32_t>(number), picked);
            list_.Accept(picked);
        }
        return true;
    }

    __aicore__ inline void Sort()
    {
        list_.Sort(list_.Numbers());
        WaitFor<HardEvent::V_S>();
    }

    // Applies the list, and then goes on from what is stored. If storing would round, it instead leaves the later lines
    // to another pass over the indices; but one slab can wait in UB. Of a target that is updated, that is one line.
    __aicore__ inline void MakeRoom(const Box& box)
    {
        Sort();
        const uint32_t half = tiling_.room.listLanes / 2;
        uint32_t kept = list_.count;
        if (tiling_.rounds && kept > half) {
            const uint32_t waiting = start_ == ScatterStart::TARGET ? 1 : tiling_.slabLines * tiling_.lineStep;
            end_ = Max(list_.Read(half).key, Min(first_ + waiting, end_));
            kept = list_.Find(end_);
        }
        if (tiling_.rounds && kept <= half) {
            list_.Unsort(kept, list_.Numbers());
            return;
        }
        Apply(box, kept, /* hasMore */ tiling_.rounds);
        list_.Clear();
        if (!tiling_.rounds) {
            start_ = ScatterStart::TARGET;
            WaitFor<HardEvent::MTE3_MTE2>();
        }
    }

    // The first records of the list. A slab has the next lines that are to be stored: all, or those with updates.
    __aicore__ inline void Apply(const Box& box, uint32_t records, bool hasMore)
    {
        const bool storesAll = start_ != ScatterStart::TARGET || slab_.isOpen;
        const uint32_t step = tiling_.lineStep;
        uint32_t line = first_ + (step + box.share % step - first_ % step) % step;
        for (uint32_t next = 0; storesAll ? line < end_ : next < records;) {
            uint32_t count = 0;
            for (; storesAll && count < tiling_.slabLines && line < end_; line += step) {
                lines_[count++] = line;
            }
            count = storesAll ? count : FindLines(next, records);
            if (!slab_.isOpen) {
                slab_.BeginLoads(start_);
                Move<Way::IN>(box, count);
                slab_.EndLoads(kernel_, box, count);
            }
            next = Update(box, next, records, lines_[count - 1]);
            if (!hasMore) {
                slab_.BeginStores(kernel_);
                Move<Way::OUT>(box, count);
                slab_.EndStores();
            }
        }
        WaitFor<HardEvent::S_V>();
    }

    // Where lines have many updates each, a search finds the next line sooner.
    __aicore__ inline uint32_t FindLines(uint32_t next, uint32_t records)
    {
        constexpr uint32_t SEARCH_READS = 12;
        const bool searches = records / SEARCH_READS > (end_ - first_) / tiling_.shares;
        uint32_t count = 0;
        while (next < records && count < tiling_.slabLines) {
            const uint32_t line = list_.Read(next).key;
            if (count == 0 || line != lines_[count - 1]) {
                lines_[count++] = line;
            }
            next = searches ? list_.Find(line + 1, next) : next + 1;
        }
        return count;
    }

    // Lines that follow one another in a share have one copy.
    template <Way WAY>
    __aicore__ inline void Move(const Box& box, uint32_t count) const
    {
        for (uint32_t first = 0, end = 1; first < count; first = end++) {
            while (end < count && lines_[end] == lines_[end - 1] + tiling_.lineStep) {
                ++end;
            }
            slab_.Move<WAY>(box, lines_[first], first, end - first);
        }
    }

    // Gives the slab its updates, a tile of them at a time. Returns the first record of a later slab.
    __aicore__ inline uint32_t Update(const Box& box, uint32_t next, uint32_t records, uint32_t lastLine)
    {
        constexpr Record NONE{UINT32_MAX, 0};
        Loader& loader = parts_.values;
        uint8_t slabLines[MOST_SLAB_ROWS];
        uint8_t slabLine = 0;
        for (Record record = next < records ? list_.Read(next) : NONE; record.key <= lastLine;) {
            uint32_t count = 0;
            loader.BeginLoads();
            for (; record.key <= lastLine && count < tiling_.valueTile.lines; ++count) {
                while (lines_[slabLine] != record.key) {
                    ++slabLine;
                }
                slabLines[count] = slabLine;
                loader.Load(count, box.firstOuter * tiling_.positions + record.payload, 1, box.column, box.width);
                record = ++next < records ? list_.Read(next) : NONE;
            }
            loader.EndLoads();
            loader.Take(count, box.width);
            Update(box, slab_.ComputeValues(kernel_, loader), slabLines, count);
            loader.Free();
        }
        return next;
    }

    // Updates of lines that follow one another are one piece of work.
    __aicore__ inline void Update(const Box& box, const LocalTensor<uint8_t>& values, const uint8_t* slabLines,
                                  uint32_t count) const
    {
        const uint32_t pitch = tiling_.slabPitch;
        for (uint32_t first = 0, end = 1; first < count; first = end++) {
            while (end < count && slabLines[end] == slabLines[end - 1] + 1) {
                ++end;
            }
            slab_.Update(kernel_, slab_.Held(slabLines[first] * pitch), values[first * pitch * tiling_.heldBytes],
                         (end - first - 1) * pitch + box.width);
        }
    }

    Kernel& kernel_;
    Parts& parts_;
    const ScatterTiling& tiling_;
    List& list_;
    Slab& slab_;
    Area numbers_;                   // of the updates in a chunk, lane by lane
    uint64_t listedBox_ = NO_BOX;    // all of whose updates are in the list
    uint32_t lines_[MOST_SLAB_ROWS]; // of the box, that the slab holds
    uint32_t first_ = 0;             // the lines of the box that this pass over the indices is for
    uint32_t end_ = 0;
    ScatterStart start_ = ScatterStart::TARGET;
};

} // namespace scattering
} // namespace opgen

#endif // OPGEN_SCATTER_ROWS_H
