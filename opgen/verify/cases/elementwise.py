"""Cases for the elementwise family: sizes around the real tiling's boundaries, and each kind of broadcast."""

import bisect
import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from opgen.hardware.socs import BLOCK_BYTES, REPEAT_BYTES
from opgen.verify.cases.case import Case
from opgen.verify.cases.far_offsets import FarOffsets
from opgen.verify.cases.subject import Subject
from opgen.verify.cases.views import runs_in_place
from opgen.verify.forms import Form, Shape, is_single, reshaped
from opgen.verify.layouts import Layout

_PROBE_ELEMENTS = 1 << 20
# The AI CPU has no tiles, so any length serves where a case wants a long row.
_NOMINAL_TILE = 1024
# With two buffers, the third tile is the first to reuse one.
_TILES_TO_REUSE = 3


@dataclass(frozen=True)
class Boundaries:
    tile: int  # elements in a full tile
    second_core: int | None = None  # the fewest elements that take more than one core
    all_cores: int | None = None  # the fewest that take as many cores as any size does


def _stores(subject: Subject, size: int) -> tuple[int, int]:
    """How many stores one core makes to the first output, and the elements in the largest, by a dry run."""
    form = subject.form((size,))
    call = subject.harness.accepts(form)
    if call is not None and subject.engine == "aicore":
        name, info = next(iter(call.outputs.items()))
        for launch in subject.harness.plan(form, core_count=1).check().launches:
            for moved in launch.gm_ranges:
                if moved.written and moved.tensor == name:
                    return moved.transfers, moved.largest_transfer // info.dtype.size
    return 1, _NOMINAL_TILE


def find_boundaries(subject: Subject) -> Boundaries:
    def cores(size: int) -> int:
        launches = subject.harness.plan(subject.form((size,)), run_kernels=False).launches
        return max((launch.block_dim for launch in launches if launch.engine == "aicore"), default=0)

    stores, tile = _stores(subject, _PROBE_ELEMENTS)
    if stores > 1:
        # Tiling may even out a core's tiles, so the most that one tile takes can be a little more.
        larger = range(tile, tile + tile // 2, BLOCK_BYTES)
        tile = larger[max(bisect.bisect_left(larger, 2, key=lambda size: _stores(subject, size)[0]) - 1, 0)]
    most = cores(_PROBE_ELEMENTS) if subject.engine == "aicore" else 0
    if most < 2:
        return Boundaries(tile)
    sizes = range(_PROBE_ELEMENTS)
    return Boundaries(tile, bisect.bisect_left(sizes, 2, key=cores), bisect.bisect_left(sizes, most, key=cores))


def reuse_cases(subject: Subject) -> Iterator[Case]:
    """Each signature has its own instructions, whose scratch buffers pass from one tile to the next."""
    if subject.engine == "aicore":
        _, tile = _stores(subject, _PROBE_ELEMENTS)
        size = (_TILES_TO_REUSE - 1) * tile + tile // 4 + 13
        yield subject.case("tiles", subject.form((size,)), core_count=1)


def size_cases(subject: Subject, boundaries: Boundaries, *, thorough: bool) -> Iterator[Case]:
    """`thorough` adds the large cases, which one signature of an operator needs."""
    tile = boundaries.tile
    narrowest, widest = min(subject.element_sizes), max(subject.element_sizes)
    edges = [BLOCK_BYTES // widest, BLOCK_BYTES // narrowest, REPEAT_BYTES // narrowest]
    if subject.engine == "aicpu":
        edges = [tile]
    elif boundaries.second_core:
        edges.append(boundaries.second_core)
    for size in sorted({0, 1, *(edge + side for edge in edges for side in (-1, 0, 1))}):
        yield subject.case(f"size-{size}", subject.form((size,)))
    small = subject.form((BLOCK_BYTES + 3,))
    if runs_in_place(subject, small):
        yield subject.case("in-place", small, inplace=True)
    if subject.engine == "aicpu":
        return
    for size in (tile - 1, tile, tile + 1):
        yield subject.case(f"one-core-{size}", subject.form((size,)), core_count=1)
    # One core takes one block more than the others, and that block is a tile of its own.
    yield subject.case("uneven-cores", subject.form((3 * tile + BLOCK_BYTES // narrowest,)), core_count=3)
    several = subject.form((2 * _TILES_TO_REUSE * tile + 77,))
    offset = dict.fromkeys([*several.inputs, *subject.spec.outputs], Layout.OFFSET)
    yield subject.case(
        "cores-and-tiles", several, layouts=offset, core_count=2, inplace=runs_in_place(subject, several)
    )
    if thorough:
        if boundaries.all_cores:
            yield subject.case("all-cores", subject.form((boundaries.all_cores + 5,)))
        yield from _far_cases(subject)


def _far_cases(subject: Subject) -> Iterator[Case]:
    rows, columns = (1 << 22) + 3, 1031
    forms = {"far-offset": subject.form((rows * columns,))}
    for name in _broadcasting_inputs(subject)[-1:]:
        forms["far-offset-outer"] = _with_operand(subject, name, (rows, columns), (columns,))
        forms["far-offset-last"] = _with_operand(subject, name, (rows * columns, 2), (rows * columns, 1))
    for name, form in forms.items():
        call = subject.harness.accepts(form)
        if call and subject.harness.engine(call) == "aicore" and math.prod(call.shape) > 1 << 32:
            yield FarOffsets(f"{subject.label}/{name}", form)


def _broadcasting_inputs(subject: Subject) -> list[str]:
    """The inputs that may be smaller than the output."""
    spec = subject.spec
    tensors = [name for name in subject.form().inputs if not spec.inputs[name].scalar]
    free = [name for name in tensors if spec.inputs[name].shape is None and name not in spec.outputs]
    return free if len(tensors) > 1 else []


def _with_operand(subject: Subject, name: str, whole: Shape, part: Shape) -> Form:
    return reshaped(subject.setting.form(subject.spec, subject.signature, whole), {name: part})


def broadcast_cases(subject: Subject, tile: int, *, thorough: bool) -> Iterator[Case]:
    """`thorough` gives each input each small kind; otherwise the inputs take the kinds in turn."""
    operands = _broadcasting_inputs(subject)
    patterned = any(tensor.shape is not None and not is_single(tensor) for tensor in subject.spec.inputs.values())
    long, many = tile + 37, _TILES_TO_REUSE * tile
    small: dict[str, tuple[Shape, Shape]] = {
        "one-element": ((5, 67), (1, 1)),
        "rank-0": ((5, 67), ()),
        "last-short": ((301, 3), (301, 1)),
        "last": ((9, 83), (9, 1)),
        "last-odd-rows": ((5, 601), (5, 1)),
        "last-even-rows": ((2, 3, 602), (3, 1)),
        "outer-short": ((301, 3), (3,)),
        "outer": ((9, 83), (1, 83)),
        "outer-aligned": ((9, 64), (64,)),
        "middle": ((5, 7, 19), (5, 1, 19)),
        "all-but-middle": ((5, 7, 19), (7, 1)),
        "empty": ((0, 19), (1, 19)),
    }
    large: dict[str, tuple[Shape, Shape]] = {
        "one-element-tiles": ((many + 5,), (1,)),
        "last-long": ((3, long), (3, 1)),
        "outer-long": ((3, long), (long,)),
        "middle-long": ((2, 2, long), (2, 1, long)),
        "last-short-tiles": ((many // 3, 3), (many // 3, 1)),
        "outer-short-tiles": ((many // 3, 3), (3,)),
        "middle-tiles": ((many // 581 + 1, 7, 83), (many // 581 + 1, 1, 83)),
    }
    for turn, (kind, (whole, part)) in enumerate((small | large).items() if operands else ()):
        for name in operands if thorough and kind in small else [operands[turn % len(operands)]]:
            core_count = 1 + turn % 2 if kind in large and subject.engine == "aicore" else None
            # Several cores would each take less than a row.
            core_count = 1 if kind.endswith("-rows") else core_count
            form = _with_operand(subject, name, whole, part)
            yield subject.case(f"broadcast-{name}-{kind}", form, core_count=core_count)
    if len(operands) > 1:
        crossed: dict[str, tuple[Shape, Shape]] = {
            "both-sides": ((37, 1), (1, 53)),
            "both-sides-cores": ((many // 131, 1), (131,)),
            "rank-8": ((2, 1, 3, 1, 2, 1, 3, 1), (1, 3, 1, 2, 1, 2, 1, 5)),
        }
        for kind, pair in crossed.items():
            whole = tuple(np.broadcast_shapes(*pair))
            shapes = {name: pair[number % 2] for number, name in enumerate(operands)}
            yield subject.case(
                f"broadcast-{kind}", reshaped(subject.setting.form(subject.spec, subject.signature, whole), shapes)
            )
    if patterned:
        # A pattern such as [H] beside [..., H] broadcasts by itself.
        for kind, shape in {"short": (many // 3, 3), "middle": (5, 7, 19), "long": (3, long)}.items():
            yield subject.case(f"rows-{kind}", subject.form(shape), core_count=2)
