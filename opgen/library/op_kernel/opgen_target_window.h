// The targets of some neighbouring positions of a store, less those that a later position overwrites.

#ifndef OPGEN_TARGET_WINDOW_H
#define OPGEN_TARGET_WINDOW_H

#include "kernel_operator.h"
#include "opgen_indices.h"
#include "opgen_window_sizes.h"

namespace opgen {
using namespace AscendC;

// A hash table finds a target's place in the window. An entry has that place, plus one, in its low bits. Its high bits
// are for the vector unit: they have the tag of each target whose home it is, so most other targets are seen to be absent.
class TargetWindow {
public:
    // Both multiply a target's low word.
    static constexpr uint32_t HOME_FACTOR = 0x9E3779B1;
    static constexpr uint32_t TAG_FACTOR = 0x85EBCA6B;
    static constexpr uint32_t TAG_SHIFT = 10;

    __aicore__ inline void Init(const LocalTensor<uint8_t>& room, uint32_t positions)
    {
        targets = As<int64_t>(room);
        table = As<uint32_t>(targets[positions]);
        entries_ = positions * ENTRIES_PER_POSITION;
        while (entries_ >> (32 - homeShift) > 1) {
            --homeShift;
        }
    }

    __aicore__ inline bool Has(uint64_t position) const
    {
        return position >= first && position < end;
    }

    __aicore__ inline int64_t Target(uint64_t position) const
    {
        return targets.GetValue(static_cast<uint32_t>(position - first));
    }

    // The scalar unit waits for all vector work so far.
    __aicore__ inline void Clear()
    {
        WaitFor<HardEvent::S_V>();
        PipeBarrier<PIPE_V>();
        Duplicate(table, 0U, entries_);
        WaitFor<HardEvent::V_S>();
    }

    // Takes the position at its end, which overwrites any before it with the same target.
    __aicore__ inline void Append(int64_t target)
    {
        const uint32_t place = static_cast<uint32_t>(end++ - first);
        targets.SetValue(place, target);
        if (target == NOWHERE) {
            return;
        }
        const Found found = Drop(target);
        const uint32_t home = Home(target);
        const uint32_t tag = static_cast<uint32_t>(target) * TAG_FACTOR >> TAG_SHIFT << TAG_SHIFT;
        table.SetValue(found.at, (found.entry & ~PLACE_MASK) | (found.at == home ? tag : 0) | (place + 1));
        if (found.at != home) {
            table.SetValue(home, table.GetValue(home) | tag | SHARED_HOME);
        }
    }

    // For a position after its end. If it can, it takes the tag away, so that the vector unit passes over the next.
    __aicore__ inline void Overwrite(int64_t target)
    {
        const Found found = target == NOWHERE ? Found{0, 0} : Drop(target);
        if (found.entry != 0 && found.at == Home(target) && (found.entry & SHARED_HOME) == 0) {
            table.SetValue(found.at, found.entry & PLACE_MASK);
        }
    }

    LocalTensor<int64_t> targets;
    LocalTensor<uint32_t> table;
    uint32_t homeShift = 32; // from a product to its entry
    uint64_t first = 0;
    uint64_t end = 0;

private:
    static constexpr uint32_t SHARED_HOME = 1U << (TAG_SHIFT - 1); // a target with this home lies further on
    static constexpr uint32_t PLACE_MASK = SHARED_HOME - 1;
    static_assert(MOST_WINDOW_POSITIONS <= PLACE_MASK, "an entry can name each place");

    struct Found {
        uint32_t at;
        uint32_t entry; // or 0, at the first free one
    };

    __aicore__ inline uint32_t Home(int64_t target) const
    {
        return static_cast<uint32_t>(target) * HOME_FACTOR >> homeShift;
    }

    __aicore__ inline Found Drop(int64_t target)
    {
        for (uint32_t at = Home(target);; at = (at + 1) & (entries_ - 1)) {
            const uint32_t entry = table.GetValue(at);
            if (entry == 0) {
                return {at, 0};
            }
            if (targets.GetValue((entry & PLACE_MASK) - 1) == target) {
                targets.SetValue((entry & PLACE_MASK) - 1, NOWHERE);
                return {at, entry};
            }
        }
    }

    uint32_t entries_ = 0;
};

} // namespace opgen

#endif // OPGEN_TARGET_WINDOW_H
