// Scatters single elements. A box is one slab, and all updates that it may have stream past it.

#ifndef OPGEN_SCATTER_ELEMENTS_H
#define OPGEN_SCATTER_ELEMENTS_H

#include "kernel_operator.h"
#include "opgen_scatter_placer.h"

namespace opgen {
namespace scattering {

template <typename Kernel>
class ElementScatter {
public:
    __aicore__ inline ElementScatter(Kernel& kernel, Parts& parts, TPipe& pipe)
        : kernel_(kernel),
          parts_(parts),
          areas_(parts.areas),
          tiling_(areas_.tiling),
          picker_(parts.picker),
          list_(parts.list),
          slab_(parts.slab),
          placer_(parts, pipe)
    {
        if (tiling_.combines && tiling_.method == ScatterMethod::SORT) {
            const LocalTensor<int32_t> identity = As<int32_t>(slab_.Updates(tiling_.room.listLanes));
            for (uint32_t word = 0; word < 2; ++word) {
                FillWord(identity, 2, word, static_cast<int64_t>(tiling_.identityBits >> 32 * word), 1);
                PipeBarrier<PIPE_V>();
            }
        }
    }

    // The cores take tiles in turn, so that narrow neighbours are read from the same lines of L2 at the same time.
    // Chunks are loaded as far ahead as there are buffers, even those of later boxes.
    __aicore__ inline void Run(uint64_t core)
    {
        Ahead ahead{Box(tiling_, core), core, 0};
        for (uint32_t buffer = 1; buffer < tiling_.room.buffers; ++buffer) {
            Fetch(ahead);
        }
        for (uint64_t tile = core; tile < tiling_.split.tiles; tile += tiling_.split.cores) {
            const Box box(tiling_, tile);
            const uint64_t chunks = picker_.Chunks(box);
            for (uint64_t number = 0; number < chunks; ++number) {
                Fetch(ahead);
                Take(box, picker_.ChunkOf(box, number));
            }
            Apply(box);
            if (slab_.isOpen || tiling_.start != ScatterStart::TARGET) {
                Open(box);
                slab_.BeginStores(kernel_);
                slab_.Move<Way::OUT>(box, 0, 0, box.lines);
                slab_.EndStores();
            }
        }
    }

private:
    static constexpr uint32_t MOST_TALLIED = 48; // places; a pass for each of more would be slower than sorting

    // The next chunk to load.
    struct Ahead {
        Box box;
        uint64_t tile;
        uint64_t number;
    };

    __aicore__ inline void Fetch(Ahead& ahead) const
    {
        const uint64_t chunks = picker_.Chunks(ahead.box);
        if (ahead.number < chunks) {
            const Chunk chunk = picker_.ChunkOf(ahead.box, ahead.number++);
            Picker::Fetch(parts_.indices, chunk);
            Picker::Fetch(parts_.values, chunk);
        }
        if (ahead.number == chunks && ahead.tile + tiling_.split.cores < tiling_.split.tiles) {
            ahead.tile += tiling_.split.cores;
            ahead.box = Box(tiling_, ahead.tile);
            ahead.number = 0;
        }
    }

    // As late as can be, so that a slab without updates is left alone.
    __aicore__ inline void Open(const Box& box)
    {
        if (!slab_.isOpen) {
            slab_.BeginLoads(tiling_.start);
            slab_.Move<Way::IN>(box, 0, 0, box.lines);
            slab_.EndLoads(kernel_, box, box.lines);
        }
    }

    __aicore__ inline void Take(const Box& box, const Chunk& chunk)
    {
        picker_.Pick(kernel_, box, chunk);
        parts_.values.Take(chunk.lines, chunk.width);
        if (tiling_.method == ScatterMethod::SELECT) {
            Open(box);
            Choose(box, chunk, slab_.ComputeValues(kernel_, parts_.values));
        } else if (const uint32_t picked = list_.Offer(picker_, 0, picker_.lanes); picked != 0) {
            if (!list_.HasRoomFor(picked)) {
                Apply(box);
                list_.Offer(picker_, 0, picker_.lanes);
            }
            Collect(slab_.ComputeValues(kernel_, parts_.values), picked);
        }
        parts_.values.Free();
    }

    // Each line of the chunk goes to each line of the slab, in those columns where its index says so.
    __aicore__ inline void Choose(const Box& box, const Chunk& chunk, const LocalTensor<uint8_t>& values) const
    {
        const uint32_t pitch = tiling_.slabPitch;
        const uint32_t places = box.lines / box.outers;
        const uint32_t lanes = picker_.lanes;
        const LocalTensor<uint8_t> chosen = tiling_.combines ? areas_.work.At<uint8_t>(areas_.sizes.value) : values;
        SelectBitsScalar(picker_.scores, picker_.picked, picker_.scores, PADDING_SCORE, lanes);
        PipeBarrier<PIPE_V>();
        for (uint32_t place = 0; place < places; ++place) {
            CompareScalar(picker_.picked, picker_.scores, ScoreOf(place * pitch), CMPMODE::EQ, WholeRepeats(lanes));
            PipeBarrier<PIPE_V>();
            if (tiling_.combines) {
                KeepOrIdentity(chosen, picker_.picked, values, lanes);
            }
            for (uint32_t line = 0; line < chunk.lines; ++line) {
                const uint32_t outer = box.outers == 1 ? 0 : line / static_cast<uint32_t>(picker_.ownLines);
                const LocalTensor<uint8_t> held = slab_.Held((outer * places + place) * pitch);
                const LocalTensor<uint8_t> own = chosen[line * pitch * tiling_.heldBytes];
                const LocalTensor<uint8_t> mask = picker_.picked[line * pitch / 8];
                if (tiling_.combines) {
                    slab_.Update(kernel_, held, own, chunk.width);
                } else if (tiling_.heldBytes == sizeof(half)) {
                    SelectBits(As<half>(held), mask, As<half>(own), As<half>(held), chunk.width);
                } else {
                    SelectBits(As<float>(held), mask, As<float>(own), As<float>(held), chunk.width);
                }
                PipeBarrier<PIPE_V>();
            }
        }
    }

    __aicore__ inline void KeepOrIdentity(const LocalTensor<uint8_t>& dst, const LocalTensor<uint8_t>& mask,
                                          const LocalTensor<uint8_t>& values, uint32_t lanes) const
    {
        SelectBitsScalar(As<int32_t>(dst), mask, As<int32_t>(values), static_cast<int32_t>(tiling_.identityBits),
                         lanes);
        PipeBarrier<PIPE_V>();
    }

    __aicore__ inline void Collect(const LocalTensor<uint8_t>& values, uint32_t picked)
    {
        const LocalTensor<uint8_t> listed = slab_.Updates(list_.end);
        if (tiling_.heldBytes == sizeof(uint16_t)) {
            Compact(As<uint16_t>(listed), As<uint16_t>(values), picker_.picked, picker_.lanes);
        } else if (tiling_.heldBytes == sizeof(uint32_t)) {
            Compact(As<uint32_t>(listed), As<uint32_t>(values), picker_.picked, picker_.lanes);
        } else {
            const LocalTensor<int32_t> lanes = areas_.work.At(areas_.sizes.value);
            Compact(lanes, areas_.counting, picker_.picked, picker_.lanes);
            placer_.FetchFrom(values, listed, lanes, picked);
        }
        list_.Accept(picked);
    }

    // Empties the list into the slab.
    __aicore__ inline void Apply(const Box& box)
    {
        if (list_.count == 0) {
            return;
        }
        const uint32_t places = box.lines * box.width;
        if (tiling_.combines && tiling_.heldBytes == WORD_BYTES &&
            places * tiling_.room.listLanes <= MOST_TALLIED * list_.count &&
            box.lines * tiling_.slabPitch * BLOCK_BYTES <= areas_.sizes.records) {
            Open(box);
            Tally(box);
        } else {
            list_.Sort(areas_.counting);
            Open(box);
            if (tiling_.combines) {
                CombineDuplicates();
            }
            placer_.Place();
        }
        list_.Clear();
    }

    // For many updates of a few places. Each place's are halved down to a block, and then all blocks are combined.
    __aicore__ inline void Tally(const Box& box)
    {
        const Sizes& sizes = areas_.sizes;
        const LocalTensor<uint8_t> blocks = areas_.work.At<uint8_t>();
        const LocalTensor<uint8_t> terms = blocks[sizes.records];
        const LocalTensor<int32_t> offsets = As<int32_t>(terms[sizes.markers]);
        const LocalTensor<uint8_t> mask = terms[sizes.markers + sizes.records];
        list_.PadTo(WholeRepeats(list_.end));
        for (uint32_t place = 0; place < box.lines * box.width; ++place) {
            const uint32_t lane = place / box.width * tiling_.slabPitch + place % box.width;
            CompareScalar(mask, list_.Scores(), ScoreOf(lane), CMPMODE::EQ, list_.end);
            PipeBarrier<PIPE_V>();
            KeepOrIdentity(terms, mask, slab_.Updates(), list_.end);
            for (uint32_t count = list_.end; count > BLOCK_LANES;) {
                const uint32_t near = RoundUp(count / 2, BLOCK_LANES);
                slab_.Update(kernel_, terms, terms[near * WORD_BYTES], count - near);
                count = near;
            }
            CopyBytes(blocks[lane * BLOCK_BYTES], terms, BLOCK_BYTES);
        }
        areas_.Tabulate(offsets, slab_.lanes, 0, BLOCK_BYTES);
        for (uint32_t lane = 0; lane < BLOCK_LANES; ++lane) {
            Gather(As<uint32_t>(terms), As<uint32_t>(blocks), As<uint32_t>(offsets), lane * WORD_BYTES, slab_.lanes);
            PipeBarrier<PIPE_V>();
            slab_.Update(kernel_, slab_.Held(), terms, slab_.lanes);
        }
    }

    // Makes the last update of each place its new element. An update takes in the one before it, then the one two
    // before, then four, as long as any has a duplicate that far away. Then it takes in the old element.
    __aicore__ inline void CombineDuplicates()
    {
        const Sizes& sizes = areas_.sizes;
        const uint32_t count = list_.count;
        const LocalTensor<int32_t> scores = list_.Scores();
        const LocalTensor<uint8_t> others = areas_.work.At<uint8_t>();
        const LocalTensor<int32_t> numbers = areas_.work.At(sizes.records);
        const LocalTensor<int32_t> earlier = areas_.work.At(sizes.records + sizes.markers);
        const LocalTensor<uint8_t> isSame = others[2 * sizes.records + sizes.markers];
        list_.Unsort(count, numbers);
        placer_.Fetch(others, numbers, count);
        CopyBytes(slab_.Updates(), others, count * tiling_.heldBytes);
        for (uint32_t distance = 1; distance < count; distance *= 2) {
            ShiftScores(earlier, numbers, distance);
            Compare(isSame, scores, earlier, CMPMODE::EQ, WholeRepeats(count));
            PipeBarrier<PIPE_V>();
            if (CompactAndWait(earlier, scores, isSame, count) == 0) {
                break;
            }
            Adds(numbers, areas_.counting, -static_cast<int32_t>(distance), count);
            PipeBarrier<PIPE_V>();
            SelectBitsScalar(numbers, isSame, numbers, /* the identity */ static_cast<int32_t>(tiling_.room.listLanes),
                             count);
            PipeBarrier<PIPE_V>();
            placer_.Fetch(others, numbers, count);
            slab_.Update(kernel_, slab_.Updates(), others, count);
        }
        Muls(numbers, scores, -1, count);
        PipeBarrier<PIPE_V>();
        ShiftRight(numbers, numbers, 1, count);
        PipeBarrier<PIPE_V>();
        Adds(numbers, numbers, FIRST_SCORE / 2 + placer_.NumberOfSlab(), count);
        PipeBarrier<PIPE_V>();
        placer_.Fetch(others, numbers, count);
        slab_.Update(kernel_, slab_.Updates(), others, count);
        list_.Pair(areas_.counting);
    }

    // Each lane gets the score that is so far before it, or 0.
    __aicore__ inline void ShiftScores(const LocalTensor<int32_t>& dst, const LocalTensor<int32_t>& spare,
                                       uint32_t distance) const
    {
        const uint32_t count = list_.count;
        if (distance % BLOCK_LANES == 0) {
            BitCopy(dst[distance], list_.Scores(), count - distance);
        } else {
            areas_.Tabulate(spare, count, -static_cast<int32_t>(distance * WORD_BYTES), WORD_BYTES);
            Maxs(spare, spare, 0, BLOCK_LANES);
            PipeBarrier<PIPE_V>();
            Gather(dst, list_.Scores(), As<uint32_t>(spare), 0, count);
        }
        PipeBarrier<PIPE_V>();
        Duplicate(dst, 0, distance);
        PipeBarrier<PIPE_V>();
    }

    Kernel& kernel_;
    Parts& parts_;
    const Areas& areas_;
    const ScatterTiling& tiling_;
    Picker& picker_;
    List& list_;
    Slab& slab_;
    Placer placer_;
};

} // namespace scattering
} // namespace opgen

#endif // OPGEN_SCATTER_ELEMENTS_H
