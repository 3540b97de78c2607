"""Cases for elementwise formulas: sizes around the real tiling's boundaries, and each kind of broadcast."""

import bisect
import math
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from opgen.hardware.socs import BLOCK_BYTES, REPEAT_BYTES
from opgen.verify.cases.case import Case
from opgen.verify.cases.far_offsets import FarOffsets
from opgen.verify.cases.ladder import Ladder
from opgen.verify.cases.last_core import FAR
from opgen.verify.cases.subject import Subject
from opgen.verify.cases.views import runs_in_place
from opgen.verify.forms import Form, Shape, is_single, reshaped
from opgen.verify.golden import owner, owners
from opgen.verify.golden.steps import MAX_RANK
from opgen.verify.layouts import Layout
from opgen.verify.sizes import USUAL, Wish, at_least, between, multiples, principal_input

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


def _stores(ladder: Ladder, size: int) -> tuple[int, int]:
    """How many stores one core makes to the first output, and the elements in the largest, by a dry run."""
    subject, form = ladder.subject, ladder.at_least(size)
    if form and (call := subject.harness.accepts(form)) and subject.engine == "aicore":
        name, info = next(iter(call.outputs.items()))
        for launch in subject.harness.plan(form, core_count=1).check().launches:
            for moved in launch.gm_ranges:
                if moved.written and moved.tensor == name:
                    return moved.transfers, moved.largest_transfer // info.dtype.size
    return 1, _NOMINAL_TILE


def find_boundaries(ladder: Ladder) -> Boundaries:
    subject = ladder.subject

    def cores(size: int) -> int:
        form = ladder.guessed(size)
        launches = subject.harness.plan(form, run_kernels=False).launches if form else ()
        return max((launch.block_dim for launch in launches if launch.engine == "aicore"), default=0)

    stores, tile = _stores(ladder, _PROBE_ELEMENTS)
    if stores > 1:
        # Tiling may even out a core's tiles, so the most that one tile takes can be a little more.
        larger = range(tile, tile + tile // 2, BLOCK_BYTES)
        tile = larger[max(bisect.bisect_left(larger, 2, key=lambda size: _stores(ladder, size)[0]) - 1, 0)]
    most = cores(_PROBE_ELEMENTS) if subject.engine == "aicore" else 0
    if most < 2:
        return Boundaries(tile)
    sizes = range(_PROBE_ELEMENTS)
    return Boundaries(tile, bisect.bisect_left(sizes, 2, key=cores), bisect.bisect_left(sizes, most, key=cores))


def reuse_cases(ladder: Ladder) -> Iterator[Case]:
    """Each signature has its own instructions, whose scratch buffers pass from one tile to the next."""
    if ladder.subject.engine == "aicore":
        _, tile = _stores(ladder, _PROBE_ELEMENTS)
        size = (_TILES_TO_REUSE - 1) * tile + tile // 4 + 13
        yield from _at_least(ladder, "tiles", size, core_count=1)


def _at_least(ladder: Ladder, name: str, size: int, **options: Any) -> Iterator[Case]:
    subject = ladder.subject
    if form := ladder.at_least(size):
        yield subject.case(name, form, **options)
    else:
        yield from subject.instead(name, subject.literal((size,)))


def _around(ladder: Ladder, prefix: str, sizes: Iterable[int], **options: Any) -> Iterator[Case]:
    """Where the spec forbids a size, the nearest on each side stand in, under their own names."""
    subject, forms = ladder.subject, dict[int, Form]()
    for size in sizes:
        found = [ladder.at_least(size)]
        if not found[0] or ladder.size_of(found[0]) != size:
            yield from subject.instead(f"{prefix}-{size}", subject.literal((size,)))
            found.append(ladder.below(size))
        forms |= {ladder.size_of(form): form for form in found if form}
    for size, form in sorted(forms.items()):
        yield subject.case(f"{prefix}-{size}", form, **options)


def size_cases(ladder: Ladder, boundaries: Boundaries, *, thorough: bool) -> Iterator[Case]:
    """`thorough` adds the large cases, which one signature of an operator needs."""
    subject, tile = ladder.subject, boundaries.tile
    narrowest, widest = min(subject.element_sizes), max(subject.element_sizes)
    edges = [BLOCK_BYTES // widest, BLOCK_BYTES // narrowest, REPEAT_BYTES // narrowest]
    if subject.engine == "aicpu":
        edges = [tile]
    elif boundaries.second_core:
        edges.append(boundaries.second_core)
    yield from _around(ladder, "size", sorted({0, 1, *(edge + side for edge in edges for side in (-1, 0, 1))}))
    small = ladder.at_least(BLOCK_BYTES + 3) or subject.form
    if runs_in_place(subject, small):
        yield subject.case("in-place", small, inplace=True)
    if subject.engine == "aicpu":
        return
    yield from _around(ladder, "one-core", (tile - 1, tile, tile + 1), core_count=1)
    # One core takes one block more than the others, and that block is a tile of its own.
    yield from _at_least(ladder, "uneven-cores", 3 * tile + BLOCK_BYTES // narrowest, core_count=3)
    size = 2 * _TILES_TO_REUSE * tile + 77
    offset = dict.fromkeys([*subject.form.inputs, *subject.spec.outputs], Layout.OFFSET)
    inplace = runs_in_place(subject, ladder.at_least(size) or subject.form)
    yield from _at_least(ladder, "cores-and-tiles", size, layouts=offset, core_count=2, inplace=inplace)
    if thorough:
        if boundaries.all_cores:
            yield from _at_least(ladder, "all-cores", boundaries.all_cores + 5)
        yield from _far_cases(subject)


def _far_cases(subject: Subject) -> Iterator[Case]:
    rows, columns = (1 << 22) + 3, 1031
    forms = {"far-offset": subject.solve(Wish((rows, columns), size=at_least(FAR + (1 << 24))))}
    for name in _broadcasting_inputs(subject)[-1:]:
        forms["far-offset-outer"] = _with_operands(subject, (rows, columns), {name: (columns,)})
        forms["far-offset-last"] = _with_operands(subject, (rows * columns, 2), {name: (rows * columns, 1)})
    for name, form in forms.items():
        call = form and subject.harness.accepts(form)
        is_far = (
            call and all(info.shape == call.shape for info in call.outputs.values()) and math.prod(call.shape) > FAR
        )
        if form and call and is_far and subject.harness.engine(call) == "aicore":
            yield FarOffsets(f"{subject.label}/{name}", form, subject.values)
        else:
            yield from subject.instead(name)


def _broadcasting_inputs(subject: Subject) -> list[str]:
    """The inputs that may be smaller than the output."""
    spec = subject.spec
    tensors = [name for name in owners(subject.form.inputs) if not spec.inputs[name].scalar]
    free = [name for name in tensors if spec.inputs[name].shape is None and name not in spec.outputs]
    return free if len(tensors) > 1 else []


def _with_operands(subject: Subject, whole: Shape, parts: Mapping[str, Shape], **kept: range) -> Form | None:
    """A call of about the whole shape, in which some inputs have only the axes that their parts have."""
    form = subject.solve(Wish.like(whole, **kept))
    if form is None:
        return None
    shapes = {}
    for name, info in form.inputs.items():
        if owner(name) in parts:
            sizes = zip(parts[owner(name)][::-1], info.shape[::-1], strict=False)
            shapes[name] = tuple(1 if size == 1 else own for size, own in sizes)[::-1]
    return reshaped(form, shapes)


def _broadcast(subject: Subject, name: str, form: Form | None, cores: int | None = None) -> Iterator[Case]:
    return subject.checked(name, form, core_count=cores) if form else subject.instead(name)


def operand_cases(subject: Subject, kinds: Mapping[str, tuple[Shape, Shape]]) -> Iterator[Case]:
    """For a formula with reductions or views: each later input that states no shape, as a part of the whole."""
    for name in _broadcasting_inputs(subject) if not subject.spec.body else ():
        for kind, (whole, part) in kinds.items() if name != principal_input(subject.spec) else ():
            yield from _broadcast(subject, f"broadcast-{name}-{kind}", _with_operands(subject, whole, {name: part}))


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
            kept = {"last": multiples(2, whole[-1] % 2)} if kind.endswith("-rows") else {}
            form = _with_operands(subject, whole, {name: part}, **kept)
            yield from _broadcast(subject, f"broadcast-{name}-{kind}", form, core_count)
    if len(operands) > 1:
        crossed: dict[str, tuple[Shape, Shape]] = {
            "both-sides": ((37, 1), (1, 53)),
            "both-sides-cores": ((many // 131, 1), (131,)),
            "rank-8": ((2, 1, 3, 1, 2, 1, 3, 1), (1, 3, 1, 2, 1, 2, 1, 5)),
        }
        for kind, pair in crossed.items():
            whole = tuple(np.broadcast_shapes(*pair))
            shapes = {name: pair[number % 2] for number, name in enumerate(operands)}
            yield from _broadcast(subject, f"broadcast-{kind}", _with_operands(subject, whole, shapes))
    if patterned:
        # A pattern such as [H] beside [..., H] broadcasts by itself.
        for kind, shape in {"short": (many // 3, 3), "middle": (5, 7, 19), "long": (3, long)}.items():
            rank = between(3, MAX_RANK) if kind == "middle" else USUAL.rank
            yield from subject.sized(f"rows-{kind}", Wish.like(shape, rank=rank), core_count=2)
