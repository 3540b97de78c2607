// Lays out UB for a scatter, once its tiles and slabs have their shapes.

#ifndef OPGEN_SCATTER_ROOM_H
#define OPGEN_SCATTER_ROOM_H

#include "opgen_scatter_layout.h"
#include "opgen_tiling_basics.h"

namespace opgen {
namespace scattering {

constexpr uint32_t WORD_BYTES = 4;
constexpr uint32_t RECORD_BYTES = 8;     // a key, and what is sorted with it
constexpr uint32_t COMPARED_LANES = 128; // a comparison reads whole repeats, so tiles grow by these
constexpr uint32_t MOST_SLAB_ROWS = 128; // of scattered rows, which the scalar unit keeps track of
constexpr uint32_t MOST_BUFFERS = 3;     // for two queues, beside the slab's
constexpr uint32_t SORTED_BYTES = 256;   // Sort32's operands start on multiples of these
constexpr uint32_t WIDE_LANES = 512;     // that are gathered at once, of elements wider than a word

// The sizes that both the tiler and the kernel need.
struct Sizes {
    OPGEN_INLINE explicit Sizes(const ScatterTiling& tiling)
        : keys(Apart(tiling.room.keyLanes * WORD_BYTES)),
          index(Apart(tiling.room.keyLanes * (tiling.wideIndices != 0 ? 2 : 1) * WORD_BYTES)),
          mask(MaskFor(Max(tiling.room.keyLanes, tiling.room.listLanes))),
          slotMask(MaskFor(tiling.room.slotLanes)),
          list(Apart(tiling.room.listLanes * WORD_BYTES)),
          records(Apart(tiling.room.listLanes * RECORD_BYTES)),
          markers(tiling.room.pieceLanes == 0 ? 0 : (tiling.room.pieceLanes + COMPARED_LANES) * RECORD_BYTES),
          mergedMask(tiling.room.pieceLanes == 0 ? 0 : MaskFor((records + markers) / WORD_BYTES + LANE_GROUP)),
          updates(tiling.method == ScatterMethod::SORT ? (tiling.room.listLanes + LANES_AFTER) * tiling.heldBytes : 0),
          wide(tiling.method == ScatterMethod::SORT && tiling.heldBytes > WORD_BYTES
                   ? WIDE_LANES * (2 * tiling.heldBytes - WORD_BYTES) + MaskFor(WIDE_LANES)
                   : 0),
          value(Apart((LanesOf(tiling.valueTile) + COMPARED_LANES) * tiling.heldBytes)),
          slab((tiling.room.slabLanes + COMPARED_LANES) * tiling.heldBytes),
          spare(tiling.needsSpare ? tiling.room.slotLanes * tiling.heldBytes : 0)
    {
    }

    OPGEN_INLINE static uint32_t LanesOf(const ScatterTileTiling& tile)
    {
        return static_cast<uint32_t>(CeilTo(tile.lines * tile.pitch, COMPARED_LANES));
    }

    OPGEN_INLINE static uint32_t Apart(uint32_t bytes)
    {
        return bytes == 0 ? 0 : static_cast<uint32_t>(Staggered(bytes));
    }

    OPGEN_INLINE static uint32_t MaskFor(uint64_t lanes)
    {
        return static_cast<uint32_t>(CeilTo(lanes, LANE_GROUP) / 8);
    }

    static constexpr uint32_t LANES_AFTER = 64; // the updates of a list; the first holds the identity

    uint32_t keys;
    uint32_t index;
    uint32_t mask;
    uint32_t slotMask;
    uint32_t list;
    uint32_t records;
    uint32_t markers;
    uint32_t mergedMask;
    uint32_t updates;
    uint32_t wide;
    uint32_t value;
    uint32_t slab;
    uint32_t spare;
};

class RoomPlanner {
public:
    OPGEN_INLINE RoomPlanner(ScatterTiling& tiling, ScatterOperandTiling* operands, uint32_t count)
        : tiling_(tiling), operands_(operands), count_(count)
    {
    }

    // The list and the piece have their lanes. Returns the bytes of it all.
    OPGEN_INLINE uint64_t LayOut(const ComputeNeed& need)
    {
        ScatterRoomTiling& room = tiling_.room;
        const bool isOfRows = tiling_.method == ScatterMethod::ROWS;
        room.keyLanes = Sizes::LanesOf(tiling_.indexTile);
        room.countingLanes = Max(room.keyLanes, isOfRows ? 0 : room.listLanes);
        room.slabLanes = static_cast<uint32_t>(CeilTo(tiling_.slabLines * tiling_.slabPitch, COMPARED_LANES));
        room.slotLanes = Max(room.keyLanes, Max(Sizes::LanesOf(tiling_.valueTile), room.listLanes / 4));
        room.slotBytes = Sizes::Apart(room.slotLanes * static_cast<uint32_t>(need.laneBytes));
        room.slots = static_cast<uint32_t>(need.slots);
        room.masks = static_cast<uint32_t>(need.masks);

        const Sizes sizes(tiling_);
        const uint32_t sorting = 2 * sizes.records + sizes.markers + 2 * sizes.mergedMask;
        const uint32_t picking =
            Max(tiling_.indices * sizes.index + 2 * sizes.keys, 2 * room.countingLanes * WORD_BYTES);
        // Rows are computed while their sorted records are read.
        room.valueOffsetBytes = isOfRows ? sorting : 0;
        const bool hasSecond = !isOfRows || (tiling_.elementBytes == 1 && !tiling_.combines);
        const uint32_t computing = room.valueOffsetBytes + sizes.value + (hasSecond ? Max(sizes.value, sizes.keys) : 0);
        room.workBytes = static_cast<uint32_t>(CeilTo(Max(Max(sorting, picking), computing), SORTED_BYTES));

        const uint64_t tables = room.countingLanes * WORD_BYTES + (isOfRows ? 3 : 2) * sizes.keys + 2 * sizes.mask;
        const uint64_t list = (isOfRows ? 2 : 1) * sizes.list + sizes.updates + sizes.markers + sizes.wide;
        const uint64_t slab = 2 * room.slabLanes * tiling_.elementBytes + sizes.slab + sizes.spare;
        const uint64_t scratch = room.slots * room.slotBytes + room.masks * sizes.slotMask;
        return LayOut(tiling_.indexTile, false) + LayOut(tiling_.valueTile, true) + tables + list + slab + scratch +
               room.workBytes + UB_BLOCK_BYTES + SELECT_BYTES;
    }

private:
    OPGEN_INLINE uint64_t LayOut(ScatterTileTiling& tile, bool isOfValue)
    {
        tile.queueBytes = tile.unpackingBytes = 0;
        for (uint32_t at = 0; at < count_; ++at) {
            if (operands_[at].elementBytes != 0 && operands_[at].isOfValue == isOfValue) {
                LayOut(operands_[at], tile);
            }
        }
        return tiling_.room.buffers * tile.queueBytes + tile.unpackingBytes;
    }

    OPGEN_INLINE void LayOut(ScatterOperandTiling& operand, ScatterTileTiling& tile) const
    {
        constexpr uint32_t BLOCK = UB_BLOCK_BYTES;
        const bool isByLines = operand.isOfValue && tiling_.method == ScatterMethod::ROWS; // each is compared alone
        const uint32_t bytes = operand.elementBytes;
        const uint32_t tileBytes = (Sizes::LanesOf(tile) + (isByLines ? COMPARED_LANES : 0)) * bytes;
        const int64_t stride = operand.strides[tile.columnAxis];
        if (operand.loading == ScatterLoading::COUNTED) {
            operand.tableOffsetBytes = Take(tile.unpackingBytes, tile.pitch * WORD_BYTES);
        } else if (operand.loading != ScatterLoading::NONE) {
            operand.loading = stride == 1 || tile.width == 1 ? ScatterLoading::DIRECT
                              : stride == 0                  ? ScatterLoading::REPEATED
                                                             : ScatterLoading::SPACED;
        }
        const bool isRepeated = operand.loading == ScatterLoading::REPEATED;
        if (!isRepeated && operand.loading != ScatterLoading::SPACED) {
            operand.copyLineBytes = tile.pitch * bytes;
            operand.copyOffsetBytes = Take(tile.queueBytes, tileBytes);
            return;
        }
        // Close elements are copied with what lies between them, and others each to a block. Gather needs bytes aligned.
        const bool isClose = bytes > 1 && stride > 0 && stride < BLOCK / bytes;
        operand.copyStepBytes = isRepeated ? 0 : isClose ? static_cast<uint32_t>(stride) * bytes : BLOCK;
        operand.copyLineBytes = isRepeated ? BLOCK : tile.pitch * operand.copyStepBytes;
        operand.copyOffsetBytes = Take(tile.queueBytes, tile.lines * operand.copyLineBytes);
        const uint32_t gathered = tile.lines * (isRepeated ? BLOCK / bytes : tile.pitch);
        operand.tileOffsetBytes = Take(tile.unpackingBytes, tileBytes);
        operand.tableOffsetBytes = Take(tile.unpackingBytes, gathered * Max(bytes, WORD_BYTES));
        operand.blocksOffsetBytes = isRepeated ? Take(tile.unpackingBytes, gathered * bytes) : operand.tileOffsetBytes;
        operand.halvesOffsetBytes = Take(tile.unpackingBytes, bytes == 1 ? gathered * 2 : 0);
    }

    OPGEN_INLINE static uint32_t Take(uint32_t& used, uint32_t bytes)
    {
        const uint32_t offset = used;
        used += Sizes::Apart(bytes);
        return offset;
    }

    ScatterTiling& tiling_;
    ScatterOperandTiling* operands_;
    uint32_t count_;
};

} // namespace scattering
} // namespace opgen

#endif // OPGEN_SCATTER_ROOM_H
