"""Splits an elementwise call into flat pieces that stay in the processor's cache, whatever the tensors' size."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from opgen.verify.golden.call import Call
from opgen.verify.golden.casts import convert
from opgen.verify.golden.steps import Array, Held, Shape, Step

CHUNK_ELEMENTS = 1 << 15
_LINES_SIDE_BY_SIDE = 16  # so that a box on an outer axis reads whole cache lines

Boxes = Iterator[tuple[tuple[Any, ...], int]]
"""Indices into a tensor, and how many elements each has."""


@dataclass(frozen=True)
class Chunk:
    start: int  # in the flattened output
    size: int
    index: tuple[Any, ...]  # the same elements, as an index into the output
    inputs: Mapping[str, Array]  # flat, in the signature's dtypes; one element stands for all

    def box(self, shape: Shape) -> tuple[slice, ...]:
        """The index as a slice of each axis."""
        return _box(self.index, len(shape))

    def shaped(self, values: Array, shape: Shape) -> Array:
        """Flat values for these elements, in the shape of their box."""
        sizes = tuple(len(range(size)[each]) for size, each in zip(shape, self.box(shape), strict=True))
        return values.reshape(sizes) if values.size > 1 else np.broadcast_to(values.reshape(()), sizes)


def chunks(call: Call, inputs: Mapping[str, Any]) -> Iterator[Chunk]:
    return chunks_of(call.steps, call.shape, inputs)


def chunks_of(
    steps: Sequence[Step], shape: Shape, inputs: Mapping[str, Any], boxes: Boxes | None = None
) -> Iterator[Chunk]:
    """For steps that broadcast to this shape. Without `boxes`, they come in C order."""
    dtypes = {step.value: step.dtype for step in steps if step.op == "input"}
    arrays = {name: np.asarray(inputs[name]) for name in dtypes}
    for held in (step.value for step in steps if isinstance(step.value, Held)):
        arrays |= {held.key(part): array for part, array in held.parts.items()}

    def flat(name: str, array: Array) -> Array:
        return convert(array.reshape(-1), dtypes[name]) if name in dtypes else array.reshape(-1)

    single = {name: flat(name, array) for name, array in arrays.items() if array.size == 1}
    broadcast = {
        name: array if array.shape == shape else np.broadcast_to(array, shape)
        for name, array in arrays.items()
        if name not in single
    }
    start = 0
    for index, size in boxes or _slices(shape, CHUNK_ELEMENTS):
        pieces = {name: flat(name, array[index]) for name, array in broadcast.items()}
        yield Chunk(start, size, index, single | pieces)
        start += size


def along(shape: Shape, axis: int, *, whole: bool) -> Boxes:
    """Boxes that go along an axis to its end before they move on. With `whole`, each has all of that axis."""
    length, others = shape[axis], (*shape[:axis], 1, *shape[axis + 1 :])
    side_by_side = min(math.prod(shape[axis + 1 :]), _LINES_SIDE_BY_SIDE if whole else CHUNK_ELEMENTS)
    for index, lines in _slices(others, max(CHUNK_ELEMENTS // length, side_by_side)) if 0 not in shape else ():
        box, step = _box(index, len(shape)), length if whole else CHUNK_ELEMENTS // lines
        for first in range(0, length, step):
            yield (*box[:axis], slice(first, first + step), *box[axis + 1 :]), lines * min(step, length - first)


def pick(inputs: Mapping[str, Array], positions: Array) -> dict[str, Array]:
    """Some of a chunk's elements."""
    return {name: values if values.size == 1 else values[positions] for name, values in inputs.items()}


def _box(index: tuple[Any, ...], rank: int) -> tuple[slice, ...]:
    given = [each if isinstance(each, slice) else slice(each, each + 1) for each in index if each is not ...]
    return (*given, *[slice(None)] * (rank - len(given)))


def _slices(shape: Shape, most: int) -> Boxes:
    total = math.prod(shape)
    if total <= most:
        if total:
            yield (Ellipsis,), total
        return
    axis = next(axis for axis in range(len(shape)) if math.prod(shape[axis + 1 :]) <= most)
    inner = math.prod(shape[axis + 1 :])
    rows = most // inner
    for outer in np.ndindex(shape[:axis]):
        for first in range(0, shape[axis], rows):
            yield (*outer, slice(first, first + rows)), min(rows, shape[axis] - first) * inner
