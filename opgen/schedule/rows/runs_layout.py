"""The tiling data that a rows stage has only if indices choose where some of its runs lie."""

from collections.abc import Mapping
from typing import Any

from opgen.dtypes import DType
from opgen.schedule.rows.layout import MAX_AXES
from opgen.schedule.tiling_data import Enumeration, Member, Struct

_U32, _U64, _I64, _BOOL = DType.UINT32, DType.UINT64, DType.INT64, DType.BOOL
_MAX_INDICES = 8

DUPLICATES = Enumeration(
    "Duplicates",
    "How a core learns which of its runs a later position of a store overwrites.",
    {
        "NONE": "no two positions can have one target",
        "IN_ORDER": "one core has all positions of an element, and stores window after window",
        "RECOMPUTED": "it computes the targets of all later positions too",
        "PUBLISHED": "the cores go in rounds, and tell one another the targets of each",
        "SHARED": "another store has the same ones",
    },
)
INDEXING = Struct(
    "IndexingTiling",
    "The axes along which some index varies, from the outermost. A position is a point of those.",
    (
        Member("sizes", _U64, length=MAX_AXES),
        Member("rounds", _U64, "with a wait for all cores in each; 0 unless targets are published"),
        Member("axes", _U32, "among the strides of an operand", MAX_AXES),
        Member("rank", _U32),
        Member("windowPositions", _U32, "whose targets UB holds at once, for each store; a power of two"),
        Member("filterTargets", _U32, "how many published ones are looked through at once"),
    ),
)
LOOKUP = Struct(
    "LookupTiling",
    "A view that the scalar unit finds its way in. All is in elements.",
    (
        Member("offset", _I64),
        Member("lastOffset", _I64, "the greatest, but for what indices add"),
        Member("strides", _I64, "along the axes of a position", MAX_AXES),
        Member("indexedSizes", _I64, "of the axis that each index chooses along", _MAX_INDICES),
        Member("indexedStrides", _I64, length=_MAX_INDICES),
        Member("isUsed", _BOOL, "by this call; otherwise it reads as 0"),
    ),
)
INDIRECT = Struct(
    "IndirectTiling",
    "An operand whose copy has a block for each position. Its MovedTiling describes one such block.",
    (
        Member("positions", _U64),
        Member("targetsOffsetBytes", _U64, "in the user workspace, of those that are published"),
        Member("copyStepBytes", _U32, "from block to block, along the axes of a position", MAX_AXES),
        Member("axes", _U32, "a bit for each of those that its own indices vary along"),
        Member("sharesWith", _U32, "the lookup of that store"),
        Member("duplicates", DUPLICATES),
        Member("isPerRow", _BOOL, "it is stored from a row's last chunk alone"),
    ),
)
TYPES = (DUPLICATES, INDEXING, LOOKUP, INDIRECT)


def describe(fields: Mapping[str, Any]) -> list[str]:
    """How the stores of a stage find their duplicates, from the decoded tiling data."""
    rounds = fields.get("indexing.rounds")
    words = {
        "IN_ORDER": "stored in order",
        "RECOMPUTED": "later targets recomputed",
        "PUBLISHED": f"targets published in {'one round' if rounds == 1 else f'{rounds} rounds'}",
    }
    used = {value for name, value in fields.items() if name.endswith(".duplicates")}
    return [text for method, text in words.items() if method in used]
