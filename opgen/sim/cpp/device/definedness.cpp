#include "definedness.h"

#include <algorithm>
#include <cstring>

namespace opgen::device {

namespace {

bool BlockIsZero(const uint8_t* data)
{
    uint64_t words[4];
    std::memcpy(words, data, sizeof(words));
    return (words[0] | words[1] | words[2] | words[3]) == 0;
}

// Calls `visit(address, bytes)` for each part of the footprint that lies in one block.
template <typename Visit>
void ForEachPart(const Footprint& footprint, Visit visit)
{
    for (const Span& span : footprint) {
        for (int64_t address = span.begin; address < span.end;) {
            const int64_t end = std::min(span.end, (address | (kBlockBytes - 1)) + 1);
            visit(address, end - address);
            address = end;
        }
    }
}

} // namespace

int64_t FirstNonzero(const uint8_t* data, int64_t bytes)
{
    int64_t offset = 0;
    while (offset + kBlockBytes <= bytes && BlockIsZero(data + offset)) {
        offset += kBlockBytes;
    }
    while (offset < bytes && data[offset] == 0) {
        ++offset;
    }
    return offset;
}

void Definedness::Define(const Footprint& footprint)
{
    for (const Span& span : footprint) {
        SetSpan(span, kDefined);
    }
}

void Definedness::Undefine(const Span& span)
{
    SetSpan(span, kUntouched);
}

void Definedness::SetSpan(const Span& span, State state)
{
    uint8_t shadow[kBlockBytes];
    std::memset(shadow, state == kDefined ? 0 : 0xFF, sizeof(shadow));
    const int64_t wholeBegin = std::min(RoundUpToBlock(span.begin), span.end);
    const int64_t wholeBlocks = (span.end - wholeBegin) / kBlockBytes;
    const int64_t wholeEnd = wholeBegin + wholeBlocks * kBlockBytes;
    std::memset(states_ + wholeBegin / kBlockBytes, state, wholeBlocks);
    for (const Span& edge : {Span{span.begin, wholeBegin}, Span{wholeEnd, span.end}}) {
        if (edge.Size() > 0 && states_[edge.begin / kBlockBytes] != state) {
            WritePart(edge.begin, edge.Size(), shadow, Call());
        }
    }
}

bool Definedness::MayBeUndefined(const Footprint& footprint) const
{
    const int64_t first = footprint.Hull().begin / kBlockBytes;
    const int64_t blocks = CeilDivide(footprint.Hull().end, kBlockBytes) - first;
    return FirstNonzero(states_ + first, blocks) < blocks;
}

void Definedness::ReadShadow(const Footprint& footprint, uint8_t* shadow) const
{
    std::memset(shadow, 0, footprint.Bytes());
    ForEachPart(footprint, [&](int64_t address, int64_t bytes) {
        const uint8_t state = states_[address / kBlockBytes];
        if (state == kUntouched) {
            std::memset(shadow, 0xFF, bytes);
        } else if (state == kShadowed) {
            std::memcpy(shadow, shadow_ + address, bytes);
        }
        shadow += bytes;
    });
}

void Definedness::WriteShadow(const Footprint& footprint, const uint8_t* shadow, const Call& firstReader)
{
    ForEachPart(footprint, [&](int64_t address, int64_t bytes) {
        if (bytes == kBlockBytes && BlockIsZero(shadow)) {
            states_[address / kBlockBytes] = kDefined;
        } else {
            WritePart(address, bytes, shadow, firstReader);
        }
        shadow += bytes;
    });
}

void Definedness::WritePart(int64_t address, int64_t bytes, const uint8_t* shadow, const Call& firstReader)
{
    const int64_t block = address / kBlockBytes;
    uint8_t* blockShadow = shadow_ + block * kBlockBytes;
    if (states_[block] != kShadowed) {
        std::memset(blockShadow, states_[block] == kDefined ? 0 : 0xFF, kBlockBytes);
        firstReaders_[block] = Call();
    }
    std::memcpy(shadow_ + address, shadow, bytes);
    if (FirstNonzero(shadow, bytes) < bytes) {
        firstReaders_[block] = firstReader;
    }
    states_[block] = BlockIsZero(blockShadow) ? kDefined : kShadowed;
}

Call Definedness::FirstReader(const Footprint& footprint, int64_t offset) const
{
    const Span* span = footprint.begin();
    while (offset >= span->Size()) {
        offset -= span++->Size();
    }
    const int64_t block = (span->begin + offset) / kBlockBytes;
    return states_[block] == kShadowed ? firstReaders_[block] : Call();
}

} // namespace opgen::device
