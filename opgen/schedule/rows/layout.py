"""The tiling data of the rows strategy."""

from collections.abc import Callable, Mapping

from opgen.dtypes import DType
from opgen.schedule.parts import MAX_VIEW_RANK, QUEUES
from opgen.schedule.tiling_data import Enumeration, Member, Struct

_U32, _I32, _U64, _I64, _BOOL = DType.UINT32, DType.INT32, DType.UINT64, DType.INT64, DType.BOOL
MAX_AXES = MAX_VIEW_RANK + 1
MAX_TERMS = 6
MAX_SOURCE_AXES = 12

MOVEMENT = Enumeration(
    "Movement",
    "How an operand passes between its copy of GM and a tile.",
    {
        "NONE": "this call does not read it, or it is empty",
        "DIRECT": "the copy is the tile",
        "LINES": "line by line, in whole blocks",
        "FILL": "each element fills a line",
        "GATHER": "through a table of offsets",
        "POSITION": "it is no tensor, but each element's index within its row",
        "ROWS": "it has one element for each row",
        "COUNTER": "it is no tensor, but each element's offset",
        "BANDS": "each element fills some lines",
    },
)
GROUP = Struct(
    "GroupTiling",
    "The kept axes, or the reduced ones. A stretch of them is some steps along a split axis, with all later axes.",
    (
        Member("counts", _U64, "of stretches along each axis; the last is the split axis", MAX_AXES),
        Member("stretches", _U64),
        Member("splitSize", _U64),
        Member("firstAxis", _U32, "among the strides of an operand"),
        Member("rank", _U32),
        Member("steps", _U32, "in a whole stretch"),
        Member("stepElements", _U32),
    ),
)
LENGTH = Struct(
    "LengthTiling",
    "A length that grows with each step of a tile after its first.",
    (Member("least", _U32), Member("perKeptStep", _U32), Member("perReducedStep", _U32)),
)
TABLE = Struct(
    "TableTiling",
    "A table of offsets, as a sum of terms: the first are over a lane's index, and the rest over its column.",
    (
        Member("stepLanes", _I32, length=MAX_TERMS),
        Member("stepBytes", _I32, length=MAX_TERMS),
        Member("lineTerms", _U32),
        Member("terms", _U32),
        Member("pitch", _U32),
        Member("lanes", _U32),
        Member("firstOffsetBytes", _I32, "not 0 if an axis is flipped"),
        Member("lastOffsetBytes", _I32, "padding lanes reach no further"),
        Member("offsetBytes", _U32, "in the scratch"),
        Member("keptShiftBytes", _U32, "by which all offsets fall for each step that a flipped stretch lacks"),
        Member("reducedShiftBytes", _U32),
        Member("shiftedOffsetBytes", _U32, "of the table for such a stretch, in the work area"),
    ),
)
OPERAND = Struct(
    "MovedTiling",
    "A view of a tensor. What a tile needs of it is some runs of GM, evenly spaced. Strides are in elements.",
    (
        Member("strides", _I64, "from one stretch to the next", MAX_AXES),
        Member("offset", _I64),
        Member("keptStepOffset", _I64, "added for each step of a flipped stretch after its first"),
        Member("reducedStepOffset", _I64),
        Member("pieceStride", _I64),
        Member("runStride", _I64),
        Member("runElements", LENGTH),
        Member("runs", LENGTH),
        Member("table", TABLE),
        Member("movement", MOVEMENT),
        Member("elementBytes", _U32),
        Member("pieces", _U32, "such as the halves of a split, each with a tile of its own"),
        Member("runBytes", _U32, "from one run to the next, in UB"),
        Member("copyOffsetBytes", _U32, "in a queue buffer, or in the scratch if it is fixed"),
        Member("copyBytes", _U32, "for one chunk"),
        Member("copyPieceBytes", _U32),
        Member("copyLineBytes", _U32),
        Member("copyBandBytes", _U32),
        Member("bandLines", _U32, "that are evenly spaced in the copy"),
        Member("tileOffsetBytes", _U32, "in the scratch"),
        Member("tileBytes", _U32, "for one piece"),
        Member("flipsPieces", _BOOL, "the last piece comes first in the copy"),
        Member("isFixed", _BOOL, "the same for all rows, and so loaded once"),
        Member("bypassesL2", _BOOL),
    ),
)
ROWS = Struct(
    "RowsTiling",
    "A tile is a stretch of rows, taken in chunks of their length. In UB, a chunk is lines of `pitch` lanes.",
    (
        Member("kept", GROUP),
        Member("reduced", GROUP),
        Member("rowLength", _U64),
        Member("parts", _U64, "into which a tile's chunks are split, for different cores"),
        Member("partsOffsetBytes", _U64, "in the user workspace, of the results that cores share"),
        Member("waits", _U64, "how often each core of the launch waits for the others"),
        Member("cores", _U32, "the launch may have more; with 0 there is nothing to do"),
        Member("firstCore", _I32, "what to take from a core's index, for its place among them"),
        Member("rowsAreColumns", _BOOL, "a row is a column of a chunk, not a line"),
        Member("isResident", _BOOL, "a part's chunks stay in UB from pass to pass"),
        Member("sharesRows", _BOOL, "cores pool their parts' results in the workspace"),
        Member("areEmpty", _BOOL, "the rows have no length, so each reduction keeps its identity"),
        Member("pitch", _U32),
        Member("queues", QUEUES),
        Member("rowQueueBytes", _U32),
        Member("keptChunks", _U32, "for which carried values stay from pass to pass; with none they are made again"),
        Member("carryBytes", _U32),
        Member("carriesOffsetBytes", _U32),
        Member("slotsOffsetBytes", _U32),
        Member("workBytes", _U32),
        Member("workOffsetBytes", _U32),
        Member("blocksOffsetBytes", _U32),
        Member("rowBytes", _U32),
        Member("rowsOffsetBytes", _U32),
        Member("totals", _U32, "sums over all of a core's rows"),
        Member("totalChunkLanes", _U32),
        Member("totalsOffsetBytes", _U32),
    ),
)
READING = Enumeration(
    "Reading",
    "How gathers read their source.",
    {
        "NONE": "this call does not read it, or no index can be in range",
        "WHOLE": "the window has all that the indices of a chunk can choose",
        "SLABS": "it has some steps of one axis at a time",
        "ELEMENTS": "the scalar unit copies them one by one",
    },
)
SOURCE_AXIS = Struct(
    "SourceAxisTiling",
    "An axis along which an index chooses, or along which the lanes of a chunk differ in the source.",
    (
        Member("size", _U64, "for the latter, in a whole chunk"),
        Member("stride", _I64, "in elements of GM"),
        Member("windowBytes", _U32, "from one step to the next, in the order of GM"),
        Member("innerElements", _U32, "the lines or the columns in one step"),
        Member("isKept", _BOOL),
        Member("isColumn", _BOOL),
        Member("isSplit", _BOOL, "so a last stretch may be shorter"),
    ),
)
SOURCE = Struct(
    "SourceTiling",
    "The source of gathers whose indices are tiles, and its window in UB.",
    (
        Member("axes", SOURCE_AXIS, "first those of the indices", MAX_SOURCE_AXES),
        Member("slabSteps", _U64, "of the slab axis, in the window"),
        Member("order", DType.UINT8, "the axes that have a stride, from the least", MAX_SOURCE_AXES),
        Member("reading", READING),
        Member("elementBytes", _U32),
        Member("indices", _U32),
        Member("rank", _U32),
        Member("moving", _U32, "the length of `order`"),
        Member("inRun", _U32, "how many of those lie within one run of GM"),
        Member("slabAxis", _U32),
        Member("mostSlabs", _U32, "for one gather, which then turns to single elements"),
        Member("tileLanes", _U32),
        Member("outsideBytes", _I32, "what an index that is out of range adds to an offset"),
        Member("offsetBytes", _U32, "in the scratch, of the tiles for work on slabs"),
        Member("windowOffsetBytes", _U32),
        Member("windowBytes", _U32),
        Member("zeroBytes", _U32, "to clear at the start of the scratch, for the inputs that are not read"),
        Member("takesPartsFirst", _BOOL, "the window lasts longer if one part of all tiles comes before the next"),
    ),
)
LOOP = Struct(
    "LoopTiling",
    "For a stage that the kernel tiles itself, once for each member or group.",
    (
        Member("cores", _U32, "that take turns; the launch may have more"),
        Member("ubBytes", _U32),
        Member("buffers", _U32, "the spec's, or 0 for any, as is the next"),
        Member("tileElements", _U32),
        Member("bypassesL2", _BOOL, "for the inputs that are read once, in long runs"),
    ),
)
TYPES = (MOVEMENT, GROUP, LENGTH, TABLE, OPERAND, ROWS, READING, SOURCE_AXIS, SOURCE, LOOP)


def _is_chunked(fields: Mapping[str, int]) -> bool:
    return fields["rows.reduced.stretches"] > 1


def _rows_in_a_tile(fields: Mapping[str, int]) -> int:
    return fields["rows.kept.steps"] * fields["rows.kept.stepElements"]


VARIANTS: dict[str, Callable[[Mapping[str, int]], object]] = {
    "vectorised along rows": lambda fields: not fields["rows.rowsAreColumns"],
    "vectorised across rows": lambda fields: fields["rows.rowsAreColumns"],
    "one row in a tile": lambda fields: _rows_in_a_tile(fields) == 1,
    "several rows in a tile": lambda fields: _rows_in_a_tile(fields) > 1,
    "a row in one chunk": lambda fields: not _is_chunked(fields),
    "resident in UB": lambda fields: _is_chunked(fields) and fields["rows.isResident"],
    "streamed in each pass": lambda fields: _is_chunked(fields) and not fields["rows.isResident"],
    "each row split across cores": lambda fields: fields["rows.sharesRows"],
}


def describe(fields: Mapping[str, int], *, reduces: bool) -> str:
    """In words, from the decoded tiling data."""
    if not reduces:
        return "views, in one pass"
    rows = _rows_in_a_tile(fields)
    words = ["vectorised across rows" if fields["rows.rowsAreColumns"] else "vectorised along rows"]
    words.append(f"{rows} rows in a tile" if rows > 1 else "one row in a tile")
    if _is_chunked(fields):
        words.append(f"{fields['rows.reduced.stretches']} chunks in a row")
        words.append("resident in UB" if fields["rows.isResident"] else "streamed in each pass")
    if fields["rows.sharesRows"]:
        words.append(f"each row split across {fields['rows.parts']} cores")
    return ", ".join(words)
