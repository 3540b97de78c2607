// Which lanes a vector instruction works on, whichever form it was called in.
#pragma once

#include <algorithm>

#include "operands.h"

namespace opgen::device {

class LaneShape {
public:
    // Checks the arguments and updates the mask register. The widest operand decides how many lanes a repeat has.
    // Where the instruction `mayBeEmpty`, a count of 0 gives a shape of no repeats, on a chip that allows it.
    LaneShape(const Lanes& lanes, int64_t widestBytes, bool mayBeEmpty = false);

    // The active lanes, of all repeats.
    int64_t Count() const;

    int64_t Repeats() const
    {
        return repeats_;
    }

    int64_t LanesPerRepeat() const
    {
        return lanesPerRepeat_;
    }

    // Whether each lane up to the last active one is active.
    bool IsDense() const
    {
        return denseCount_ > 0;
    }

    // Makes every lane of every repeat active.
    void IgnoreMask()
    {
        denseCount_ = repeats_ * lanesPerRepeat_;
    }

    LaneShape OneRepeat(int64_t repeat) const;

    // Calls `visit(repeat, first lane, lanes)` for each run of active lanes.
    template <typename Visit>
    void ForEachRun(Visit visit) const
    {
        for (int64_t repeat = 0; repeat < repeats_; ++repeat) {
            if (IsDense()) {
                visit(repeat, int64_t{0}, std::min(lanesPerRepeat_, denseCount_ - repeat * lanesPerRepeat_));
            } else {
                for (const Span& run : runs_) {
                    visit(repeat, run.begin, run.Size());
                }
            }
        }
    }

    // For each active lane, its number among all lanes. It is scratch memory.
    const int32_t* Numbers() const;

    Footprint Cover(int64_t address, int64_t elementBytes, Strides strides) const;
    // The count form ignores the strides.
    Operand Place(const char* role, const Local& tensor, Strides strides) const;
    // Also faults on a block stride of 0.
    Operand PlaceDst(const Local& tensor, Strides strides) const;

private:
    void ReadMaskRegister(int64_t repeats, int64_t least);

    bool strided_;
    int64_t lanesPerRepeat_;
    int64_t repeats_ = 0;
    int64_t denseCount_ = 0;
    std::vector<Span> runs_; // of each repeat, unless the shape is dense
};

// Faults unless dst and src are disjoint or coincide, with no repeat reading what an earlier one wrote.
void CheckOverlap(const LaneShape& shape, const Operand& dst, const Local& dstTensor, Strides dstStrides,
                  const Operand& src, const Local& srcTensor, Strides srcStrides);

} // namespace opgen::device
