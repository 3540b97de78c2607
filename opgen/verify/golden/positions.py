"""Traces the functions that go by an element's position: `arange`, triangles, pads and windows."""

import math
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from opgen.dtypes import DType
from opgen.verify.golden.host import INT64
from opgen.verify.golden.indexing import counter
from opgen.verify.golden.numbers import Numbers, cast, stored_half
from opgen.verify.golden.steps import LONGEST_COUNT, MAX_RANK, Array, InvalidCall, Known, Shape, Step, Value
from opgen.verify.golden.views import Views, distinct_axes, several

_NONE, _ZERO, _ONE, _CONSTANT = Known(None), Known(0), Known(1), Known("constant")
PAD_MODES = ("constant", "edge", "reflect", "wrap")
_WIDEST = 2**30 - 1


def arange(numbers: Numbers, start: Known, stop: Known = _NONE, step: Known = _ONE, dtype: Known = _NONE) -> Step:
    start, stop = (_ZERO, start) if stop.value is None else (start, stop)
    is_float = any(isinstance(each.value, float) for each in (start, stop, step))
    result = dtype.value or (numbers.plain_float if is_float else DType.INT64)
    if numbers.types_only:
        return Step("count", (), result, ())
    span = stop.value - start.value
    count = math.nan if not step.value else span / step.value if is_float else -(-span // step.value)
    if not math.isfinite(count) or count > LONGEST_COUNT or not (is_float or span in INT64):
        raise InvalidCall("number", f"arange({start.value}, {stop.value}, {step.value}) has no length below 2^31")
    if not is_float:
        return cast(counter(range(start.value, stop.value, step.value)), result)
    scaled = numbers.apply("multiply", [cast(counter(range(math.ceil(count))), result.widened), step])
    return cast(scaled if start is _ZERO else numbers.apply("add", [scaled, start]), result)


def _triangle(function: Callable[..., Array], numbers: Numbers, value: Step, k: Known) -> Step:
    """It is typed as `where` is."""

    def square(shape: Shape) -> Shape:
        if not shape or max(shape[-2:]) > LONGEST_COUNT:
            raise InvalidCall("shape", f"a tensor of {list(shape)} has no triangle")
        return shape if len(shape) > 1 else shape * 2

    diagonal = max(min(k.value, LONGEST_COUNT), -LONGEST_COUNT)
    kept = Views(numbers).view([value], lambda array: function(array, diagonal), square)
    return replace(cast(kept, value.dtype.widened), keeps=stored_half(value))


def tril(numbers: Numbers, value: Step, k: Known = _ZERO) -> Step:
    return _triangle(np.tril, numbers, value, k)


def triu(numbers: Numbers, value: Step, k: Known = _ZERO) -> Step:
    return _triangle(np.triu, numbers, value, k)


def pad(
    numbers: Numbers, value: Step, pad_width: Known, mode: Known = _CONSTANT, constant_values: Value = _ZERO
) -> Step:
    constant = numbers.meet(constant_values, value.dtype)
    keeps = value.keeps and stored_half(value, constant_values)
    if numbers.types_only:
        return replace(Views(numbers).subscript(value, ()), keeps=keeps)
    if mode.value not in PAD_MODES:
        raise InvalidCall("attr", f"pad has no mode '{mode.value}'")
    widths = _widths(pad_width.value, len(value.shape))
    shape = tuple(size + sum(pair) for size, pair in zip(value.shape, widths, strict=True))

    def filled(array: Array, border: Array) -> Array:
        whole = np.full(shape, border.reshape(()))
        middle: list[Any] = [slice(pair[0], pair[0] + size) for size, pair in zip(array.shape, widths, strict=True)]
        whole[*middle, ...] = array
        return whole

    def copied(array: Array) -> Array:
        return np.pad(array, widths, mode.value) if widths else array

    if mode.value == "constant":
        if math.prod(constant.shape) != 1:
            raise InvalidCall("shape", f"pad takes one constant, not {list(constant.shape)}")
        return replace(Views(numbers).view([value, constant], filled, lambda *_: shape), keeps=keeps)
    if any(size == 0 and any(pair) for size, pair in zip(value.shape, widths, strict=True)):
        raise InvalidCall("shape", f"an empty axis has no elements to pad with in the mode '{mode.value}'")
    return replace(Views(numbers).view([value], copied, lambda _: shape), keeps=keeps)


def _widths(given: Any, rank: int) -> list[tuple[int, int]]:
    """One number serves for a pair, and one pair for all axes."""
    is_nested = isinstance(given, tuple) and all(isinstance(item, tuple) for item in given)
    pairs = [several(each) for each in (given if is_nested else [given])]
    if rank > MAX_RANK or len(pairs) not in (1, rank) or any(len(pair) not in (1, 2) for pair in pairs):
        raise InvalidCall("shape", f"{given} are no widths for a tensor of rank {rank}")
    if not all(0 <= width <= _WIDEST for pair in pairs for width in pair):
        raise InvalidCall("shape", f"a width in {given} is negative, or above {_WIDEST}")
    return [(pair[0], pair[-1]) for pair in (pairs * rank if len(pairs) == 1 else pairs)]


def sliding_window_view(numbers: Numbers, value: Step, window_shape: Known, axis: Known = _NONE) -> Step:
    sizes = several(window_shape.value)
    if not numbers.types_only:
        if len(sizes) > MAX_RANK:
            raise InvalidCall("shape", f"a tensor has more than {MAX_RANK} windows")
        for each in several(axis.value):  # an axis may be named twice
            distinct_axes([each], len(value.shape))

    def windows(array: Array) -> Array:
        return np.lib.stride_tricks.sliding_window_view(array, sizes, axis.value)

    # numpy cannot restride an array whose elements have no size.
    return Views(numbers).view([value], windows, lambda shape: windows(np.broadcast_to(False, shape)).shape)


POSITIONAL: dict[str, Callable[..., Value]] = {
    function.__name__: function for function in (arange, tril, triu, pad, sliding_window_view)
}
