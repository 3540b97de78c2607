"""The tiling data of the box strategy. Sizes and strides count words, of 1, 2 or 4 bytes."""

from collections.abc import Mapping
from typing import Any

from opgen.dtypes import DType
from opgen.schedule.parts import MAX_VIEW_RANK, QUEUES
from opgen.schedule.tiling_data import Member, Struct

_U32, _I32, _U64, _I64, _BOOL = DType.UINT32, DType.INT32, DType.UINT64, DType.INT64, DType.BOOL
_AXES = MAX_VIEW_RANK + 2  # with a list's members, and the words of an element

STAGING = Struct(
    "StagingTiling",
    "The way of a tile through UB: loaded, rearranged or computed on, and stored.",
    (
        Member("queues", QUEUES),
        Member("sourceWordBytes", _U32),
        Member("targetWordBytes", _U32),
        Member("leadWords", _U32, "before the loaded ones, where a short reversed tile gathers its unused lanes"),
        Member("tableOffsetBytes", _U32, "in the scratch, as are the next two"),
        Member("workOffsetBytes", _U32),
        Member("gatheredOffsetBytes", _U32),
        Member("gathers", _BOOL),
        Member("bypassesL2", _BOOL),
    ),
)
SIDE = Struct(
    "SideTiling",
    "How a box lies in the source or the target. One copy takes the run axes and the row axis; the rest are loops.",
    (
        Member("offset", _I64),
        Member("strides", _I64, length=_AXES),
        Member("memberSteps", _I32, "from one member of a list to another", _AXES),
        Member("ubStrides", _U32, length=_AXES),
        Member("firstMember", _I32),
        Member("runAxes", _U32, "a bit for each"),
        Member("flippedAxes", _U32, "a bit for each that lies in UB as in GM, and so backwards"),
        Member("rowAxis", _U32, "the rank, if there is none"),
    ),
)
BOX = Struct(
    "BoxTiling",
    "A tile is a box of the output. Its axes are listed from the innermost.",
    (
        Member("sizes", _U64, length=_AXES),
        Member("extents", _U32, "of a whole tile", _AXES),
        Member("source", SIDE),
        Member("target", SIDE),
        Member("rank", _U32),
        Member("runLanes", _U32, "for a run of the target, with its padding"),
    ),
)
RAGGED = Struct(
    "RaggedTiling",
    "Members of different widths, side by side. A tile is some rows of some columns of the output.",
    (
        Member("rows", _U64),
        Member("columns", _U64),
        Member("tileColumns", _U64),
        Member("tileRows", _U32),
        Member("granule", _U32, "a row in UB is a multiple of this many words"),
        Member("areAligned", _BOOL, "all widths are such multiples, so members are loaded side by side"),
    ),
)
TYPES = (STAGING, SIDE, BOX, RAGGED)

STAGINGS = ("copied run by run", "gathered in UB")


def strategy(fields: Mapping[str, Any], *, is_ragged: bool) -> str:
    """In words, from the decoded tiling data."""
    how = STAGINGS[bool(fields["staging.gathers"])]
    word = f"{fields['staging.sourceWordBytes']}-byte words"
    if is_ragged:
        return f"unlike members, in tiles of {fields['ragged.tileRows']} x {fields['ragged.tileColumns']} {word}, {how}"
    extents = fields["box.extents"][: fields["box.rank"]][::-1]
    return f"boxes of {' x '.join(map(str, extents)) or 1} {word}, {how}"
