"""The tiling data of the scatter strategy, and its meaning in words."""

from collections.abc import Mapping
from typing import Any

from opgen.dtypes import DType
from opgen.schedule.parts import CORE_SPLIT, MAX_VIEW_RANK
from opgen.schedule.tiling_data import Enumeration, Member, Struct

_U32, _U64, _I64, _BOOL = DType.UINT32, DType.UINT64, DType.INT64, DType.BOOL
_INDICES = 8  # as in opgen_view.h
_AXES = MAX_VIEW_RANK + 2  # with one of size 1 for the positions, and one for the columns
_LINE_AXES = MAX_VIEW_RANK + _INDICES

METHOD = Enumeration(
    "ScatterMethod",
    "How updates reach their places in a slab.",
    {
        "ROWS": "a line at a time, in the order of their sorted indices",
        "SELECT": "by comparing the indices with each place of a short axis",
        "SORT": "by sorting single elements, and merging them with the slab's places",
    },
)
START = Enumeration(
    "ScatterStart",
    "What the target holds before its updates.",
    {
        "TARGET": "its own elements",
        "COPY": "those of another tensor, which the stage stores too",
        "FILL": "one value, which the stage stores too",
    },
)
LOADING = Enumeration(
    "ScatterLoading",
    "How an operand gets into its tile.",
    {
        "NONE": "this call does not read it",
        "DIRECT": "its lines are copied there",
        "SPACED": "the elements of a line lie apart, and are gathered in UB",
        "REPEATED": "a line has one element",
        "COUNTED": "it is a counter",
    },
)
OPERAND = Struct(
    "ScatterOperandTiling",
    "A view that the indices or the value are computed from. Offsets and strides are in elements.",
    (
        Member("offset", _I64),
        Member("strides", _I64, length=_AXES),
        Member("loading", LOADING),
        Member("elementBytes", _U32, "0 if this signature lacks it"),
        Member("copyOffsetBytes", _U32, "in a queue buffer"),
        Member("copyLineBytes", _U32),
        Member("copyStepBytes", _U32, "from one element of a line to the next"),
        Member("tileOffsetBytes", _U32, "in the unpacking area, as are the next three"),
        Member("tableOffsetBytes", _U32),
        Member("blocksOffsetBytes", _U32),
        Member("halvesOffsetBytes", _U32),
        Member("isOfValue", _BOOL, "and not of the indices"),
    ),
)
TILE = Struct(
    "ScatterTileTiling",
    "The tiles of the operands of the indices, or of the value.",
    (
        Member("lines", _U32),
        Member("width", _U32, "in lanes, as is the next"),
        Member("pitch", _U32),
        Member("columnAxis", _U32, "the axes before it number the lines"),
        Member("queueBytes", _U32),
        Member("unpackingBytes", _U32),
    ),
)
ROOM = Struct(
    "ScatterRoomTiling",
    "The sizes of the other parts of UB.",
    (
        Member("countingLanes", _U32, "of the table that holds 0, 1, 2 and so on"),
        Member("keyLanes", _U32, "of a tile of indices"),
        Member("listLanes", _U32, "the most updates that are sorted at once"),
        Member("pieceLanes", _U32, "the most places that they are merged with at once"),
        Member("slabLanes", _U32),
        Member("slotLanes", _U32),
        Member("slotBytes", _U32),
        Member("buffers", _U32, "of each queue of operands"),
        Member("slots", _U32),
        Member("masks", _U32),
        Member("workBytes", _U32),
        Member("valueOffsetBytes", _U32, "in the work area"),
    ),
)
SCATTER = Struct(
    "ScatterTiling",
    "A tile is a box of the target: some of its outer places, of each indexed axis, and of its columns.",
    (
        Member("split", CORE_SPLIT),
        Member("sizes", _U64, "of the outer axes, the axes of the positions, and the columns", _AXES),
        Member("outers", _U64),
        Member("positions", _U64, "the updates that may meet in one element"),
        Member("offset", _I64, "of the target, in elements"),
        Member("lineSizes", _U64, "of the axes that number the target's lines", _LINE_AXES),
        Member("lineStrides", _I64, length=_LINE_AXES),
        Member("indexSizes", _U64, length=_INDICES),
        Member("identityBits", _U64, "of the update that changes nothing"),
        Member("indexSteps", _U32, "how much of each indexed axis a box has", _INDICES),
        Member("method", METHOD),
        Member("start", START),
        Member("indexTile", TILE),
        Member("valueTile", TILE),
        Member("room", ROOM),
        Member("columnAxis", _U32, "the last of the sizes"),
        Member("lineAxes", _U32),
        Member("indices", _U32),
        Member("wideIndices", _U32, "a bit for each that has 64 bits"),
        Member("columnIndex", _U32, "the one that chooses a slab's column; `indices` if none does"),
        Member("outerStep", _U32, "how many outer places a box has"),
        Member("columnStep", _U32),
        Member("shares", _U32, "the tiles among which the lines of a box are divided"),
        Member("shareFactor", _U32, "a line's share is the part of 2^32 in which its product with this lies"),
        Member("lineStep", _U32, "between the lines of a share, if the shares take turns; otherwise 1"),
        Member("slabLines", _U32),
        Member("slabPitch", _U32, "in lanes"),
        Member("elementBytes", _U32, "of the target"),
        Member("heldBytes", _U32, "of its elements in a slab"),
        Member("combines", _BOOL, "otherwise the last update wins"),
        Member("rounds", _BOOL, "so that an element must get all its updates before it is stored"),
        Member("needsSpare", _BOOL, "a buffer for combined elements, which cannot overwrite the old ones"),
        Member("bypassesL2", _BOOL),
    ),
)
TYPES = (METHOD, START, LOADING, OPERAND, TILE, ROOM, SCATTER)

WORDS = {"ROWS": "scattered by rows", "SELECT": "scattered by selection", "SORT": "scattered by sorting"}


def describe(fields: Mapping[str, Any]) -> str:
    if not fields["scatter.split.tiles"]:
        return "nothing to scatter"
    words = [
        WORDS[fields["scatter.method"]],
        f"{fields['scatter.split.tiles']} boxes of the target",
        f"slabs of {fields['scatter.slabLines']} x {fields['scatter.slabPitch']}",
    ]
    if fields["scatter.shares"] > 1:
        words.append("rows given to the cores " + ("in turn" if fields["scatter.lineStep"] > 1 else "by a hash"))
    if fields["scatter.start"] != "TARGET":
        words.append("stored once with its first value")
    return ", ".join(words)
