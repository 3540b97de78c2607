// For a loop that reduces a batch of small states over different axes in turn. The batch lies along the lanes, and each
// line is one element of every state, so all reductions are arithmetic on whole lines. Their results are lines too.

#ifndef OPGEN_RESIDENT_PARTS_H
#define OPGEN_RESIDENT_PARTS_H

#include "kernel_operator.h"
#include "opgen_resident.h"

namespace opgen {
using namespace AscendC;

// Between lines of two sources that have one pitch. A call repeats along a line or down all, whichever takes fewer.
template <Reduction REDUCTION, typename T>
__aicore__ inline void CombineLines(const LocalTensor<T>& dst, uint32_t dstPitch, const LocalTensor<T>& a,
                                    uint32_t aPitch, const LocalTensor<T>& b, const Lines& lines)
{
    if (lines.pitch / BLOCK_LANES > MAX_REPEAT_STRIDE || lines.count <= DivideUp(lines.width, REPEAT_LANES)) {
        for (uint32_t line = 0; line < lines.count; ++line) {
            Combine<REDUCTION>(dst[line * dstPitch], a[line * aPitch], b[line * lines.pitch],
                               static_cast<int32_t>(lines.width));
        }
    } else {
        const BinaryRepeatParams down{1,
                                      1,
                                      1,
                                      static_cast<uint8_t>(dstPitch / BLOCK_LANES),
                                      static_cast<uint8_t>(aPitch / BLOCK_LANES),
                                      static_cast<uint8_t>(lines.pitch / BLOCK_LANES)};
        for (uint32_t column = 0; column < lines.width; column += REPEAT_LANES) {
            for (uint32_t line = 0; line < lines.count; line += MAX_REPEATS) {
                Combine<REDUCTION>(dst[line * dstPitch + column], a[line * aPitch + column],
                                   b[line * lines.pitch + column], uint64_t{Min(lines.width - column, REPEAT_LANES)},
                                   static_cast<uint8_t>(Min(lines.count - line, MAX_REPEATS)), down);
            }
        }
    }
    PipeBarrier<PIPE_V>();
}

template <uint32_t COUNT, uint32_t HELD>
class ResidentParts : public Resident<COUNT, HELD> {
public:
    // The tile is then `bands` bands. In each, `length` slices of `width` lanes reduce to one.
    __aicore__ inline void ReduceOver(const PartTiling& part)
    {
        bands_ = part.before;
        length_ = part.length;
        width_ = part.after * this->tiling_->pitch;
    }

    __aicore__ inline uint32_t RowCount() const
    {
        return bands_ * width_;
    }

    template <typename T>
    __aicore__ inline LocalTensor<T> Row(uint32_t index) const
    {
        return As<T>(this->heldArea_[this->heldTiling_->rowsOffsetBytes + index * this->heldTiling_->rowBytes]);
    }

    // One call of `Reduce` has all the terms.
    template <Reduction REDUCTION, typename T>
    __aicore__ inline void Start(const LocalTensor<T>&) const
    {
    }

    // Pair by pair.
    template <Reduction REDUCTION, typename T>
    __aicore__ inline void Reduce(const LocalTensor<T>& results, LocalTensor<T> terms, bool isNeeded = true) const
    {
        PipeBarrier<PIPE_V>();
        if (!isNeeded) {
            Reducer<REDUCTION, T>::Start(results, RowCount());
        } else if (length_ == 1) {
            CopyLines(results, Lines{bands_, width_, width_}, terms, width_, 1);
        }
        uint32_t pitch = length_ * width_;
        for (uint32_t left = length_; isNeeded && left > 1; left /= 2) {
            const uint32_t half = left / 2 * width_;
            const LocalTensor<T> dst = left < 4 ? results : As<T>(this->areas_.work);
            const uint32_t dstPitch = left < 4 ? width_ : length_ / 2 * width_;
            CombineLines<REDUCTION>(dst, dstPitch, terms, pitch, terms[half], Lines{bands_, half, pitch});
            if (left % 2 != 0) {
                CombineLines<REDUCTION>(dst, dstPitch, dst, dstPitch, terms[2 * half], Lines{bands_, width_, pitch});
            }
            terms = dst;
            pitch = dstPitch;
        }
        PipeBarrier<PIPE_V>();
    }

    template <typename T>
    __aicore__ inline void Broadcast(const LocalTensor<T>& tile, const LocalTensor<T>& values) const
    {
        PipeBarrier<PIPE_V>();
        if (GoesBySlices()) {
            for (uint32_t slice = 0; slice < length_; ++slice) {
                CopyLines(tile[slice * width_], Lines{bands_, width_, length_ * width_}, values, width_, 1);
            }
        } else {
            for (uint32_t band = 0; band < bands_; ++band) {
                CopyLines(tile[band * length_ * width_], Lines{length_, width_, width_}, values[band * width_], 0, 1);
            }
        }
        PipeBarrier<PIPE_V>();
    }

    template <Arithmetic OP>
    __aicore__ inline void WithRows(const LocalTensor<float>& dst, const LocalTensor<float>& tile,
                                    const LocalTensor<float>& values) const
    {
        const uint32_t pitch = length_ * width_;
        PipeBarrier<PIPE_V>();
        if (width_ == BLOCK_LANES) {
            ApplyToLines<OP>(dst, tile, Lines{bands_, pitch, pitch}, values, 1, 0);
        } else if (GoesBySlices()) {
            for (uint32_t lane = 0; lane < pitch; lane += width_) {
                ApplyToLines<OP>(dst[lane], tile[lane], Lines{bands_, width_, pitch}, values,
                                 static_cast<uint8_t>(width_ / BLOCK_LANES), 1);
            }
        } else {
            for (uint32_t band = 0; band < bands_; ++band) {
                ApplyToLines<OP>(dst[band * pitch], tile[band * pitch], Lines{length_, width_, width_},
                                 values[band * width_], 0, 1);
            }
        }
        PipeBarrier<PIPE_V>();
    }

private:
    __aicore__ inline bool GoesBySlices() const
    {
        return length_ < bands_ && length_ * width_ / BLOCK_LANES <= MAX_REPEAT_STRIDE;
    }

    uint32_t bands_ = 0;
    uint32_t length_ = 0;
    uint32_t width_ = 0;
};

} // namespace opgen

#endif // OPGEN_RESIDENT_PARTS_H
