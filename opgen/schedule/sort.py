"""The sort strategy, which runs every stage that sorts, and its tiling data."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

from opgen.dtypes import DType
from opgen.formula import host
from opgen.formula.graph import Node
from opgen.plan.model import Access, Buffer, Order, Role, Stage
from opgen.schedule.parts import MAX_VIEW_RANK
from opgen.schedule.tiling_data import Enumeration, Member, Struct
from opgen.schedule.work import Work

_U32, _U64, _I64, _BOOL = DType.UINT32, DType.UINT64, DType.INT64, DType.BOOL
_WORD_BYTES = 4

KIND = Enumeration(
    "SortKind",
    "What a level does with each chunk of a row.",
    {
        "SORT": "sorts it, and keeps its first elements",
        "MERGE": "makes it from two sorted runs",
        "COPY": "only turns columns into rows, or back",
    },
)
LEVEL = Struct(
    "SortLevel",
    "One pass through all rows. Each span of a row becomes a sorted run of the result. Sizes count elements.",
    (
        Member("kind", KIND),
        Member("length", _U32, "of a row that it reads"),
        Member("run", _U32, "of what is sorted in that already"),
        Member("span", _U32),
        Member("kept", _U32, "of a whole span"),
        Member("chunk", _U32, "of a row, in a tile"),
        Member("rows", _U32, "in a tile"),
        Member("slabRows", _U32, "a tile has a multiple of these"),
        Member("hasSlabs", _BOOL, "those are all rows that lie side by side in the source or the result"),
        Member("isFirst", _BOOL),
        Member("isLast", _BOOL),
        Member("loadsIndices", _BOOL),
    ),
)
SORT = Struct(
    "SortTiling",
    "The rows to sort, in the order of the result. Sizes and strides count elements.",
    (
        Member("rows", _U64),
        Member("targetColumns", _U64, "rows that lie side by side in the result"),
        Member("offset", _I64, "of the source, as are the next three"),
        Member("step", _I64, "along a row"),
        Member("sizes", _U64, "of the other axes, from the innermost", MAX_VIEW_RANK),
        Member("strides", _I64, length=MAX_VIEW_RANK),
        Member("spareOffsetBytes", _U64, "of the arrays between levels"),
        Member("rank", _U32),
        Member("length", _U32, "of a row"),
        Member("count", _U32, "that are stored of it"),
        Member("valueBytes", _U32),
        Member("indexBytes", _U32, "0 if no indices are stored"),
        Member("cores", _U32),
        Member("ubBytes", _U32),
        Member("buffers", _U32),
        Member("mostLanes", _U32, "that a tile sorts"),
        Member("first", LEVEL, "the kernel derives the others"),
        Member("laterLevels", _U32),
        Member("merges", _U32, "among those"),
        Member("spareLengths", _U32, "of a row, in each of the two arrays between levels", 2),
        Member("descends", _BOOL),
        Member("storesValues", _BOOL),
        Member("areCoresApart", _BOOL, "each has whole rows, and waits for no other"),
    ),
)
TYPES = (KIND, LEVEL, SORT)

VARIANTS = _WHOLE, _CHUNKS, _MERGED, _COLUMNS, _SLABS = (
    "whole rows sorted in UB",
    "chunks sorted and cut",
    "sorted runs merged",
    "columns sorted",
    "slabs of columns sorted",
)


@dataclass(frozen=True)
class Sort:
    stage: Stage
    axis: Node
    order: Order
    source: Access
    targets: Mapping[str, Buffer]  # for "values", "indices" or both
    works: tuple[Work, ...]


def sort_of(stage: Stage, spare: str) -> Sort:
    """`spare` names the temporary that it needs in a loop."""
    domain, source = stage.domain, stage.loads[0].access
    assert domain.axes
    assert domain.order
    targets = {store.value.value: store.access.buffer for store in stage.stores}
    if stage.is_looped:
        stage = replace(stage, spare=_spare(stage, spare))
    # The library sorts all that the chip can compare. Lowering refuses the rest, and knows how to say so.
    works = (Work.of(stage),) if source.buffer.dtype is DType.FLOAT64 else ()
    return Sort(stage, domain.axes.args[0], domain.order, source, targets, works)


def _spare(stage: Stage, name: str) -> Buffer:
    """Only the kernel knows whether an iteration takes several levels, so each has room for two arrays of records."""
    words = 2 * (max(stage.loads[0].tile.dtype.size, _WORD_BYTES) + _WORD_BYTES) // _I64.size
    shape = host.chain([host.sequence([host.literal(words)]), stage.domain.shape])
    return Buffer(Role.TEMPORARY, name, _I64, shape, stage.domain.outer)


def variants(fields: Mapping[str, Any]) -> list[str]:
    """From the decoded tiling data."""
    if not fields["sort.rows"]:
        return []
    found = [_MERGED if fields["sort.merges"] else _CHUNKS if _is_chunked(fields) else _WHOLE]
    if fields["sort.first.hasSlabs"]:
        found.append(_SLABS)
    elif fields["sort.step"] != 1:
        found.append(_COLUMNS)
    return found


def strategy(fields: Mapping[str, Any]) -> str:
    """The same in words."""
    if not fields["sort.rows"]:
        return "nothing to sort"
    words = [*variants(fields), f"first tiles of {fields['sort.first.rows']} x {fields['sort.first.chunk']} elements"]
    if fields["sort.laterLevels"]:
        words.append(f"{fields['sort.laterLevels'] + 1} levels through the workspace")
    return ", ".join(words)


def _is_chunked(fields: Mapping[str, Any]) -> bool:
    return bool(fields["sort.first.chunk"] < fields["sort.length"])
