"""Splits an elementwise call into flat pieces that stay in the processor's cache, whatever the tensors' size."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from opgen.verify.golden.call import Call
from opgen.verify.golden.casts import convert
from opgen.verify.golden.steps import Array, Shape, held_key

CHUNK_ELEMENTS = 1 << 15


@dataclass(frozen=True)
class Chunk:
    start: int  # in the flattened output
    size: int
    index: tuple[Any, ...]  # the same elements, as an index into the output
    inputs: Mapping[str, Array]  # flat, in the signature's dtypes; one element stands for all

    def box(self, shape: Shape) -> tuple[slice, ...]:
        """The index as a slice of each axis."""
        given = [each if isinstance(each, slice) else slice(each, each + 1) for each in self.index if each is not ...]
        return (*given, *[slice(None)] * (len(shape) - len(given)))


def chunks(call: Call, inputs: Mapping[str, Any]) -> Iterator[Chunk]:
    dtypes = {step.value: step.dtype for step in call.steps if step.op == "input"}
    held = tuple(held_key(step.value, "") for step in call.steps if step.op == "held")
    parts = [name for name in inputs if name.startswith(held)] if held else []
    arrays = {name: np.asarray(inputs[name]) for name in (*dtypes, *parts)}

    def flat(name: str, array: Array) -> Array:
        return convert(array.reshape(-1), dtypes[name]) if name in dtypes else array.reshape(-1)

    single = {name: flat(name, array) for name, array in arrays.items() if array.size == 1}
    broadcast = {name: np.broadcast_to(array, call.shape) for name, array in arrays.items() if name not in single}
    start = 0
    for index, size in _slices(call.shape):
        pieces = {name: flat(name, array[index]) for name, array in broadcast.items()}
        yield Chunk(start, size, index, single | pieces)
        start += size


def pick(inputs: Mapping[str, Array], positions: Array) -> dict[str, Array]:
    """Some of a chunk's elements."""
    return {name: values if values.size == 1 else values[positions] for name, values in inputs.items()}


def _slices(shape: Shape) -> Iterator[tuple[tuple[Any, ...], int]]:
    total = math.prod(shape)
    if total <= CHUNK_ELEMENTS:
        if total:
            yield (Ellipsis,), total
        return
    axis = next(axis for axis in range(len(shape)) if math.prod(shape[axis + 1 :]) <= CHUNK_ELEMENTS)
    inner = math.prod(shape[axis + 1 :])
    rows = CHUNK_ELEMENTS // inner
    for outer in np.ndindex(shape[:axis]):
        for first in range(0, shape[axis], rows):
            yield (*outer, slice(first, first + rows)), min(rows, shape[axis] - first) * inner
