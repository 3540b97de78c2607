"""The tiling data of the blocks strategy."""

from opgen.dtypes import DType
from opgen.schedule.parts import QUEUES
from opgen.schedule.tiling_data import Member, Struct

_U32, _U64 = DType.UINT32, DType.UINT64

SLICE = Struct(
    "SliceTiling",
    "Group g, from row lo, starts at line lo / divisor * perQuotient + g * perGroup + offset of this tensor.",
    (
        Member("lines", _U64, "of the whole tensor"),
        Member("divisor", _U32),
        Member("perQuotient", _U32),
        Member("perGroup", _U32),
        Member("offset", _U32),
        Member("span", _U32, "a group's rows are rounded up to a multiple of this"),
        Member("unit", _U32, "the rows that a line of its buffer stands for; 0 if there is one line for all"),
        Member("interleave", _U32, "the lines of its buffer that a line of GM interleaves"),
        Member("elementBytes", _U32, "0 if this call does not read it"),
        Member("queueOffsetBytes", _U32),
        Member("tableOffsetBytes", _U32, "in the scratch, for interleaving"),
    ),
)
BUFFER = Struct(
    "BufferOfLines",
    "A value that stays in the scratch.",
    (Member("unit", _U32, "as in SliceTiling"), Member("offsetBytes", _U32)),
)
GROUPS = Struct(
    "GroupsTiling",
    "A tile is some rows of one group, and some columns. In UB each of its lines takes `tileColumns` lanes.",
    (
        Member("groups", _U64),
        Member("rows", _U64, "no group ends after this"),
        Member("columns", _U64),
        Member("queues", QUEUES),
        Member("cores", _U32, "the launch may have more"),
        Member("period", _U32, "the fewest rows that are whole blocks of every value"),
        Member("tileRows", _U32),
        Member("tileColumns", _U32),
        Member("workOffsetBytes", _U32, "in the scratch, as is the next"),
        Member("zerosOffsetBytes", _U32),
        Member("zerosBytes", _U32),
        Member("bypassesL2", DType.BOOL),
    ),
)
TYPES = (SLICE, BUFFER, GROUPS)
