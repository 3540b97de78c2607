// Arithmetic between lines and an operand that repeats, down the lines or along each.

#ifndef OPGEN_LINE_ARITHMETIC_H
#define OPGEN_LINE_ARITHMETIC_H

#include "kernel_operator.h"
#include "opgen_lines.h"

namespace opgen {
using namespace AscendC;

enum class Arithmetic { ADD, SUB, MUL, DIV };

template <Arithmetic OP>
__aicore__ inline void Apply(const LocalTensor<float>& dst, const LocalTensor<float>& a, const LocalTensor<float>& b,
                             uint64_t lanes, uint32_t count, const BinaryRepeatParams& strides)
{
    const uint8_t repeats = static_cast<uint8_t>(Min(count, MAX_REPEATS));
    if constexpr (OP == Arithmetic::ADD) {
        Add(dst, a, b, lanes, repeats, strides);
    } else if constexpr (OP == Arithmetic::SUB) {
        Sub(dst, a, b, lanes, repeats, strides);
    } else if constexpr (OP == Arithmetic::MUL) {
        Mul(dst, a, b, lanes, repeats, strides);
    } else {
        Div(dst, a, b, lanes, repeats, strides);
    }
}

// The strides are b's, in blocks: from line to line, and along a line. Calls repeat as those of CopyLines do.
template <Arithmetic OP>
__aicore__ inline void ApplyToLines(const LocalTensor<float>& dst, const LocalTensor<float>& a, const Lines& lines,
                                    const LocalTensor<float>& b, uint8_t lineStride, uint8_t blockStride)
{
    const bool canGoDown = lines.pitch / BLOCK_LANES <= MAX_REPEAT_STRIDE;
    const uint32_t repeats = !canGoDown || lines.count < lines.width / REPEAT_LANES ? lines.width / REPEAT_LANES : 0;
    const BinaryRepeatParams along{
        1, 1, blockStride, REPEAT_BLOCKS, REPEAT_BLOCKS, static_cast<uint8_t>(REPEAT_BLOCKS * blockStride)};
    for (uint32_t done = 0; done < repeats; done += MAX_REPEATS) {
        for (uint32_t line = 0; line < lines.count; ++line) {
            const uint32_t lane = line * lines.pitch + done * REPEAT_LANES;
            Apply<OP>(dst[lane], a[lane], b[line * lineStride * BLOCK_LANES + done * REPEAT_LANES * blockStride],
                      REPEAT_LANES, repeats - done, along);
        }
    }
    const uint32_t most = canGoDown ? MAX_REPEATS : 1;
    const uint8_t stride = static_cast<uint8_t>(canGoDown ? lines.pitch / BLOCK_LANES : REPEAT_BLOCKS);
    const BinaryRepeatParams down{1, 1, blockStride, stride, stride, lineStride};
    for (uint32_t column = repeats * REPEAT_LANES; column < lines.width; column += REPEAT_LANES) {
        for (uint32_t line = 0; line < lines.count; line += most) {
            const uint32_t lane = line * lines.pitch + column;
            Apply<OP>(dst[lane], a[lane], b[line * lineStride * BLOCK_LANES + column * blockStride],
                      Min(lines.width - column, REPEAT_LANES), Min(lines.count - line, most), down);
        }
    }
}

} // namespace opgen

#endif // OPGEN_LINE_ARITHMETIC_H
