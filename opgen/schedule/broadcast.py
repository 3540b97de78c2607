"""What the streaming strategy adds for inputs that are smaller than the output."""

from opgen.dtypes import DType
from opgen.formula.patterns import MAX_RANK
from opgen.schedule.streaming import OPERAND
from opgen.schedule.tiling_data import Enumeration, Member, Struct

_U32, _U64 = DType.UINT32, DType.UINT64

PATH = Enumeration(
    "Path",
    "The tiling key. Each path of the kernel holds only the code that its inputs can need.",
    {
        "SAME_SHAPE": "same shape",
        "ONE_ELEMENT": "one-element operand",
        "LAST_AXIS": "broadcast last axis",
        "OUTER_AXIS": "broadcast outer axis",
    },
)
EXPANSION = Enumeration(
    "Expansion",
    "How an input's stretch of GM becomes a tile.",
    {
        "NONE": "it is one already",
        "ROWS": "each element fills a long row",
        "GATHER": "through a table of offsets, which is the same for every tile",
    },
)
AXES = Struct(
    "AxesTiling",
    "The output's axes, with neighbours merged wherever every input allows it. A tile is some steps along the split "
    "axis, with all of the axes after it, so what it needs of any input is one stretch of GM.",
    (
        Member("dims", _U64, length=MAX_RANK),
        Member("rank", _U32),
        Member("splitAxis", _U32),
        Member("stepElements", _U32, "of the output, in one step along the split axis"),
    ),
)
INPUT = Struct(
    "BroadcastTiling",
    "An input that may be smaller than the output.",
    (
        Member("strideElements", _U64, "0 along a broadcast axis", MAX_RANK),
        Member("rowElements", _U64, "of the output, in a row of one repeated element"),
        Member("operand", OPERAND),
        Member("stepElements", _U32, "of this input, in one step along the split axis"),
        Member("expandedOffsetBytes", _U32, "in the scratch"),
        Member("tableOffsetBytes", _U32, "in the scratch"),
        Member("expansion", EXPANSION),
    ),
)
