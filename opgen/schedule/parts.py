"""Parts of the tiling data that several schedules have."""

from opgen.dtypes import DType
from opgen.schedule.tiling_data import Member, Struct

_U32, _U64 = DType.UINT32, DType.UINT64
_MARKS = 32
MAX_VIEW_RANK = 18  # as in opgen_vector.h

CORE_SPLIT = Struct(
    "CoreSplitTiling",
    "Each core takes a run of tiles. The first `bigCores` take one more, and the last may take fewer.",
    (
        Member("tiles", _U64),
        Member("tilesPerCore", _U64),
        Member("bigCores", _U32),
        Member("cores", _U32, "that have tiles; the launch may have more"),
    ),
)
QUEUES = Struct(
    "QueuesTiling",
    "All inputs of a tile share one queue buffer, and all outputs another. ",
    (
        Member("buffers", _U32),
        Member("inQueueBytes", _U32),
        Member("outQueueBytes", _U32),
        Member("scratchBytes", _U32),
        Member("slotBytes", _U32),
        Member("maskBytes", _U32),
        Member("masksOffsetBytes", _U32),
    ),
)
MEMBERS = Struct(
    "MembersTiling",
    "A list's members, laid end to end. A core reads their sizes from the list itself, starting at the nearest mark.",
    (
        Member("markPositions", _U64, "where each marked member begins", _MARKS),
        Member("markRecords", _U32, "the word of the list at which its dims are", _MARKS),
        Member("markScalars", _U32, "the 0-d members before it, each of which takes a word more in a graph", _MARKS),
        Member("divisor", _U64, "a member's size is its number of elements, times the factor and over this"),
        Member("factor", _U32),
        Member("granule", _U32, "if not 0, each member takes up a whole number of these, and one at least"),
        Member("marks", _U32),
        Member("membersPerMark", _U32),
        Member("firstScalarRecord", _U32, "the word at which the first 0-d member has its rank"),
    ),
)
