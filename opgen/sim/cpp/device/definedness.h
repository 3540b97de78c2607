// Which bits of UB hold data that nothing wrote, or that came from such data.
#pragma once

#include "chip.h"
#include "fault.h"
#include "footprint.h"

namespace opgen::device {

// A "shadow" has the layout of the data, with a bit set where that bit is undefined. Only blocks that hold a mixture
// keep one, so that wholly defined operands cost one byte of state for each 32 of data.
class Definedness {
public:
    void Define(const Footprint& footprint);
    void Undefine(const Span& span);
    // Whether any block of the footprint's hull has an undefined bit: a quick test, true too often.
    bool MayBeUndefined(const Footprint& footprint) const;
    void ReadShadow(const Footprint& footprint, uint8_t* shadow) const;
    // `firstReader` is the call that first read the undefined data, if one has.
    void WriteShadow(const Footprint& footprint, const uint8_t* shadow, const Call& firstReader);
    // For the byte at `offset` in the footprint's lane order.
    Call FirstReader(const Footprint& footprint, int64_t offset) const;

private:
    enum State : uint8_t { kDefined, kUntouched, kShadowed };
    static constexpr int64_t kBlocks = kMaxUbBytes / kBlockBytes;

    void SetSpan(const Span& span, State state);
    void WritePart(int64_t address, int64_t bytes, const uint8_t* shadow, const Call& firstReader);

    uint8_t states_[kBlocks];
    uint8_t shadow_[kMaxUbBytes];
    Call firstReaders_[kBlocks];
};

// The offset of the first byte that is not zero, or `bytes`.
int64_t FirstNonzero(const uint8_t* data, int64_t bytes);

} // namespace opgen::device
