"""The UB that a stage needs for its smallest tile. With that much, neither rows tiler fails on affine accesses."""

from collections.abc import Sequence
from dataclasses import dataclass

_LANES = 256  # every tile has room for so many
_BLOCK_BYTES = 32
_BANK_CYCLE_BYTES = 512
_WIDE_REDUCTION_TILES = 6
_SCAN_TILES, _WIDE_SCAN_TILES = 2, 10
_TARGET_BYTES, _FILTER_BYTES = 72, 57600  # see opgen_window_sizes.h
_GATHER_WORK_BYTES = 13  # for each lane
_LEAST_WINDOW_BYTES = 65 * _BLOCK_BYTES


@dataclass(frozen=True)
class StageSize:
    """What the tiler is told of a stage. An operand is given by its element's bytes, once for each of its pieces."""

    loads: Sequence[int]
    stores: Sequence[int]
    row_stores: Sequence[int] = ()
    slots: int = 0
    lane_bytes: int = 0
    masks: int = 0
    reserved_bytes: int = 0
    reductions: int = 0
    row_buffers: int = 0
    carries: int = 0
    row_value_bytes: int = 4
    has_positions: bool = False
    has_scans: bool = False
    counters: int = 0
    indirect_stores: int = 0
    sources: Sequence[int] = ()  # of gathers by lanes; they are among the loads too


def least_ub_bytes(stage: StageSize, buffers: int = 1) -> int:
    """`buffers` is the spec's, or 1 for `auto`. It follows `UbPlanner`, for a tile of one element and no totals."""
    queues = (sum(map(_tile, stage.loads)), sum(map(_tile, stage.stores)), _LANES * sum(stage.row_stores))
    work = _LANES * 4 * (_WIDE_REDUCTION_TILES if stage.row_value_bytes > 4 else 1) if stage.reductions else 0
    if stage.has_scans:
        work = _LANES * 4 * (_WIDE_SCAN_TILES if stage.row_value_bytes > 4 else _SCAN_TILES)
    if stage.sources:
        work = max(work, _LANES * (_GATHER_WORK_BYTES + max(stage.sources)))
    if stage.indirect_stores:
        work = max(work, _FILTER_BYTES)
    blocks = 8 * _BLOCK_BYTES * stage.row_value_bytes // 4 if stage.reductions else 0
    scratch = (
        max(work, _LANES * 4 * stage.has_positions)
        + blocks
        + _LANES * stage.has_positions  # their table
        + stage.row_buffers * _LANES * stage.row_value_bytes
        + stage.carries * _tile(stage.row_value_bytes)
        + stage.slots * _tile(stage.lane_bytes)
        + max(stage.masks * _LANES // 8, _BLOCK_BYTES)
        + _tile(4) * stage.has_positions
        + stage.counters * 2 * _LANES * 4  # a table, and the work of building it
        + _TARGET_BYTES * max(min(256 * stage.indirect_stores, 512), 8 * stage.indirect_stores)
        + len(stage.sources) * _LEAST_WINDOW_BYTES
    )
    # An operand that lies in the scratch, since it is fixed, skipped or empty, leaves a block in its queue.
    return buffers * sum(size + _BLOCK_BYTES for size in queues) + scratch + stage.reserved_bytes


def _tile(element_bytes: int) -> int:
    size = _LANES * element_bytes
    return size + _BANK_CYCLE_BYTES // 2 if size % _BANK_CYCLE_BYTES == 0 else size
