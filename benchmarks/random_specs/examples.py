"""The example calls of a spec that is being drawn. numpy says what shape each value has in each of them."""

import math
import re
from collections import ChainMap
from collections.abc import Sequence
from dataclasses import dataclass, field
from random import Random
from typing import Any

import numpy as np

Shape = tuple[int, ...]
Shapes = Shape | list[Shape]
"""Of a tensor, or of each member of a list. A value in a loop over groups has a member for each group."""

ORDINARY = ("small", "wide", "tall", "aligned")
"""A line must be valid in these. In the others it may not be, and the operator must then refuse the call."""
ODD = ("odd", "odder")
"""Here operands broadcast in ways that the spec does not suggest, which breaks a fused plan's assumptions."""
NAMES = (*ORDINARY, "ones", "empty", *ODD)


def blank(shape: Sequence[int]) -> Any:
    return np.broadcast_to(np.False_, shape)


def _broadcast(*operands: Any) -> Any:
    return blank(np.broadcast_shapes(*map(np.shape, operands)))


def _reduced(x: Any, axis: Any = None, keepdims: bool = False, needs_element: bool = False) -> Any:
    axes = np.lib.array_utils.normalize_axis_tuple(range(x.ndim) if axis is None else axis, x.ndim)
    result = blank([1 if at in axes else size for at, size in enumerate(x.shape) if keepdims or at not in axes])
    if needs_element and result.size and not x.size:
        raise ValueError("an empty axis has no greatest element")
    return result


def _along(x: Any, axis: Any = None) -> Any:
    _reduced(x, axis)
    return x


def _assigned(base: Any, region: Any, value: Any) -> Any:
    np.broadcast_to(value, np.shape(region))
    return base


def _strided_slice(x: Any, begin: list[int], end: list[int], steps: list[int], axes: list[int]) -> Any:
    index = [slice(None)] * x.ndim
    for axis, *bounds in zip(axes, begin, end, steps, strict=True):
        index[axis] = slice(*bounds)
    return x[tuple(index)]


def _taken(x: Any, axis: int, *indices: Any) -> Any:
    """With indices for neighbouring axes, from this one on."""
    first = np.lib.array_utils.normalize_axis_index(axis, x.ndim)
    if first + len(indices) > x.ndim:
        raise IndexError("too many indices")
    return blank((*x.shape[:first], *_broadcast(*indices).shape, *x.shape[first + len(indices) :]))


def _taken_along(x: Any, indices: Any, axis: int) -> Any:
    if x.ndim != indices.ndim:
        raise ValueError("the ranks differ")
    return _broadcast(_reduced(x, axis, keepdims=True), indices)


_VIEWS = """reshape transpose split unstack concatenate stack broadcast_to expand_dims squeeze swapaxes flip roll tile
repeat pad minimum""".split()  # noqa: SIM905
_FUNCTIONS = {name: getattr(np, name) for name in _VIEWS} | {
    "blank": blank,
    "broadcast": _broadcast,
    "reduced": _reduced,
    "along": _along,
    "assigned": _assigned,
    "taken": _taken,
    "taken_along": _taken_along,
    "sliding_window_view": np.lib.stride_tricks.sliding_window_view,
    "strided_slice": _strided_slice,
}


def names_in(text: str) -> list[str]:
    return re.findall(r"(?<![\w.])[A-Za-z]\w*", text)


@dataclass
class Example:
    name: str
    attrs: dict[str, Any] = field(default_factory=dict)
    inputs: dict[str, Shapes | None] = field(default_factory=dict)
    values: dict[str, Any] = field(default_factory=dict)  # blank arrays and dims; what is not valid here is missing
    groups: list[int] = field(default_factory=list)  # the elements of the input that gives them
    is_valid: bool = True

    def learn(self, name: str, shapes: Shapes | None) -> None:
        if shapes is None:
            self.values.pop(name, None)
        else:
            self.values[name] = list(map(blank, shapes)) if isinstance(shapes, list) else blank(shapes)

    def shapes_of(self, expression: str, *, whole_lists: bool = False) -> Shapes | None:
        """None if it is not valid in this call."""
        scope = ChainMap(self.values, self.attrs)
        lists = {name: each for name in names_in(expression) if isinstance(each := self.values.get(name), list)}
        try:
            if whole_lists or not lists:
                found = eval(expression, dict(_FUNCTIONS), scope)
                return list(map(np.shape, found)) if isinstance(found, list | tuple) else np.shape(found)
            members = (dict(zip(lists, each, strict=True)) for each in zip(*lists.values(), strict=True))
            return [np.shape(eval(expression, dict(_FUNCTIONS), scope.new_child(each))) for each in members]
        except (ValueError, IndexError, NameError, ZeroDivisionError):
            return None


def members(shapes: Shapes) -> list[Shape]:
    return shapes if isinstance(shapes, list) else [shapes]


def common(shapes: Shapes) -> Shape:
    """What broadcasts to every member."""
    from_the_end = zip(*(shape[::-1] for shape in members(shapes)), strict=False)
    return tuple(sizes[0] if len(set(sizes)) == 1 else 1 for sizes in from_the_end)[::-1]


def first_shape(random: Random, example: str, units: Sequence[int], elements: int) -> Shape:
    """Of the first input. Each size is a multiple of its unit, but in some of the calls that are not ordinary."""
    sizes = [unit * random.randint(2 if unit == 1 else 1, max(7 // unit, 2)) for unit in units]
    axis = random.randrange(len(units))
    if example in ("wide", "tall"):
        long = len(units) - 1 if example == "wide" else random.randrange(max(len(units) - 1, 1))
        sizes[long] *= max(elements // math.prod(sizes), 1)
        sizes[long] += units[long] * random.randint(1, 3)
    elif example == "aligned":
        sizes[-1] = math.lcm(units[-1], random.choice([8, 16, 32, 64, 128]))
        sizes[axis] *= min(max(elements // 2 // math.prod(sizes), 1), random.choice([4, 16, 64]))
    elif example == "empty":
        sizes[axis] = 0
    elif example != "small":
        sizes = [size * random.choice([1, 1, 3]) + (example == "odder") * random.randint(0, 1) for size in sizes]
        chance = 0.5 if example == "ones" else 0.25
        sizes = [1 if random.random() < chance and unit == 1 else size for size, unit in zip(sizes, units, strict=True)]
        sizes[axis] = 1 if example == "ones" else sizes[axis]
    return tuple(sizes)
