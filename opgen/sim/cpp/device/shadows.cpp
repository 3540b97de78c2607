#include "shadows.h"

#include <cstring>

#include "vectorise.h"

namespace opgen::device {

uint8_t* UndefinedLanes(Operands sources, int64_t count)
{
    uint8_t* lanes = Scratch(count);
    std::memset(lanes, 0, count);
    for (const Operand* source : sources) {
        if (source != nullptr && source->MayBeUndefined()) {
            WithWord(SizeOf(source->type), [&](auto word) {
                const auto* shadow = reinterpret_cast<const decltype(word)*>(source->Shadow());
                ForLanes(lanes, count, [=](int64_t i) { return lanes[i] | (shadow[i] != 0); });
            });
        }
    }
    return lanes;
}

uint8_t* ShadowOfLanes(const uint8_t* undefinedLanes, int64_t size, int64_t count)
{
    uint8_t* shadow = Scratch(count * size);
    WithWord(size, [&](auto word) {
        ForLanes(reinterpret_cast<decltype(word)*>(shadow), count, [=](int64_t i) { return word - undefinedLanes[i]; });
    });
    return shadow;
}

void PropagateByLane(const Operand& dst, Operands sources, int64_t count)
{
    if (AnyMayBeUndefined(sources)) {
        Propagate(dst, ShadowOfLanes(UndefinedLanes(sources, count), SizeOf(dst.type), count), sources);
    } else {
        dst.Define();
    }
}

void PropagateByBit(Op op, const Operand& dst, const Operand& left, const Operand* right)
{
    if (!AnyMayBeUndefined({&left, right})) {
        dst.Define();
        return;
    }
    uint8_t* shadow = left.Shadow();
    if (right != nullptr) {
        const uint8_t* otherShadow = right->Shadow();
        const uint8_t* a = left.Read();
        const uint8_t* b = right->Read();
        const uint8_t flip = op == Op::kOr ? 0xFF : 0;
        ForLanes(shadow, dst.footprint.Bytes(), [=](int64_t i) {
            return (shadow[i] & otherShadow[i]) | (shadow[i] & (b[i] ^ flip)) | (otherShadow[i] & (a[i] ^ flip));
        });
    }
    Propagate(dst, shadow, {&left, right});
}

void PackBits(uint8_t* bitmap, const uint8_t* lanes, int64_t bitmapBytes)
{
    for (int64_t i = 0; i < bitmapBytes; ++i) {
        uint64_t eight;
        std::memcpy(&eight, lanes + 8 * i, sizeof(eight));
        // The product gathers the low bit of each byte in its top byte.
        bitmap[i] = static_cast<uint8_t>(eight * 0x0102040810204080 >> 56);
    }
}

uint8_t* UnpackBits(const uint8_t* bitmap, int64_t bitmapBytes)
{
    constexpr uint64_t kEachByte = 0x0101010101010101;
    uint8_t* lanes = Scratch(8 * bitmapBytes);
    for (int64_t i = 0; i < bitmapBytes; ++i) {
        const uint64_t ownBits = bitmap[i] * kEachByte & 0x8040201008040201;
        const uint64_t eight = (ownBits + 0x7F * kEachByte) >> 7 & kEachByte;
        std::memcpy(lanes + 8 * i, &eight, sizeof(eight));
    }
    return lanes;
}

} // namespace opgen::device
