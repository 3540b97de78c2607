"""A spec that grows line by line. Inputs and attrs are made when a line wants them, to suit each example call."""

import math
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from random import Random
from typing import Any, Literal

from benchmarks.random_specs.examples import NAMES, ODD, ORDINARY, Example, Shape, Shapes, common, members, names_in

Kind = str
"""F, I or B: float, integer or bool."""
Outer = Literal["", "list", "groups"]

HOST_NUMBERS = {
    "F": ["0.5", "2", "(-1.25)", "0", "1", "0.1", "p", "(p * p + 1)"],
    "I": ["2", "1", "0", "3", "7", "n"],
    "B": ["True", "False"],
}
_MOST_INPUTS, _MOST_AXES, _MOST_MEMBERS = 7, 6, 48


class Unfit(Exception):
    """The line that was tried does not suit the ordinary calls."""


@dataclass(frozen=True)
class Value:
    name: str
    kind: Kind
    outer: Outer = ""

    def __str__(self) -> str:
        return self.name


class Draft:
    def __init__(self, random: Random, dtypes: dict[Kind, list[str]], without: Collection[str], limit: int) -> None:
        self.random, self.dtypes, self.without, self.limit = random, dtypes, without, limit
        self.examples = [Example(name) for name in NAMES]
        self.declares = random.choice([0, 0.5, 1, 1])  # the share of inputs that state their shapes
        self.inputs: dict[str, dict[str, Any]] = {}
        self.outputs: dict[str, dict[str, Any]] = {}
        self.attrs: dict[str, dict[str, Any]] = {}
        self.dims: dict[str, list[Any]] = {}  # the size, or the run of sizes, in each example
        self.first_dims: list[str] = []  # those that the first input binds, which the formula may name
        self.lines: list[str] = []
        self.values: list[Value] = []
        self.unread: list[Value] = []
        self.features: set[str] = set()
        self.ranges: dict[str, list[int]] = {}  # of the inputs that hold indices
        self.in_loop = False  # over groups
        self.in_rounds = False
        self._numbered = 0

    def chance(self, share: float, feature: str = "") -> bool:
        return self.random.random() < share and feature not in self.without

    def new_name(self, stem: str) -> str:
        self._numbered += 1
        return f"{stem}{self._numbered}"

    def attempt(self, move: Callable[["Draft"], object]) -> bool:
        """Makes the move, or leaves no line of it."""
        lists = self.lines, self.values, self.unread
        before, inputs, features = [list(each) for each in lists], dict(self.inputs), set(self.features)
        in_rounds = self.in_rounds
        try:
            move(self)
        except Unfit:
            self.lines, self.values, self.unread = before
            self.inputs, self.features, self.in_rounds = inputs, features, in_rounds
            return False
        return True

    def shapes(self, expression: object, *, whole_lists: bool = False) -> list[Shapes | None]:
        return [example.shapes_of(str(expression), whole_lists=whole_lists) for example in self.examples]

    def rank(self, value: Value) -> int:
        """The least in the ordinary calls."""
        return min(len(shape) for each in self.shapes(value)[: len(ORDINARY)] for shape in members(each or ()))

    def fits(self, expression: str, *, whole_lists: bool = False) -> bool:
        for example in self.examples[: len(ORDINARY)]:
            if (found := example.shapes_of(expression, whole_lists=whole_lists)) is None:
                return False
            elements, rank = sum(map(math.prod, members(found))), max(map(len, members(found)), default=0)
            if not 0 < elements <= self.limit or rank > _MOST_AXES or len(members(found)) > _MOST_MEMBERS:
                return False
        return True

    def add(self, kind: Kind, text: str, like: str = "", outer: Outer | None = None) -> Value:
        """A line. numpy can evaluate `like`, by default the text, and it has the same shape.

        `outer` is for a line that takes or makes whole lists.
        """
        like, whole_lists = like or text, outer is not None
        if not self.fits(like, whole_lists=whole_lists):
            raise Unfit
        if outer is None:
            read = (value.outer for value in self.values if value.name in names_in(f"{text} {like}"))
            outer = "groups" if self.in_loop else max(read, default="")
        value = Value(self.new_name("v"), kind, outer)
        for example, found in zip(self.examples, self.shapes(like, whole_lists=whole_lists), strict=True):
            is_large = found is not None and sum(map(math.prod, members(found))) > self.limit
            example.is_valid &= not is_large
            example.learn(value.name, None if is_large or found == [] else found)
        self.write(f"{value} = {text}")
        self.values.append(value)
        self.unread.append(value)
        return value

    def change_copy(self, base: Value, statement: str, like: str) -> None:
        """The statement has {} for the copy's name. It does not count as reading the copy."""
        copy = self.add(base.kind, str(base), like)
        self.write(statement.format(copy))
        self.unread.append(copy)

    def write(self, line: str) -> None:
        self.lines.append("  " * (self.in_loop + self.in_rounds) + line)
        self.unread = [value for value in self.unread if f"{value}" not in names_in(line.replace(f"{value}.shape", ""))]

    def pick(self, kinds: str = "FIB", outer: Outer | None = None) -> Value:
        """Most often the latest, so that formulas grow deep."""
        outer = "groups" if self.in_loop else outer
        found = [value for value in self._visible() if value.kind in kinds and outer in (None, value.outer)]
        if not found:
            raise Unfit
        return found[-1] if self.chance(0.7) else self.random.choice(found)

    def other(self, kind: Kind, suits: Callable[[Value], str], besides: Value) -> Value | None:
        """A known value, for which an expression is valid. Those that nothing has read come first."""
        found = [value for value in self._visible() if value.kind == kind and value != besides]
        self.random.shuffle(found)
        found.sort(key=lambda value: value not in self.unread)
        return next((value for value in found if self.fits(suits(value))), None)

    def _visible(self) -> list[Value]:
        return [value for value in self.values if value.outer != ("list" if self.in_loop else "groups")]

    def partner(self, like: Value, kind: Kind) -> str:
        """A tensor that broadcasts with a value."""
        known = self.chance(0.65) and self.other(kind, lambda value: f"broadcast({like}, {value})", like)
        return str(known or self.operand_for(str(like), kind, like.outer))

    def operand_for(self, like: str, kind: Kind, outer: Outer, *, optional: bool = False) -> str:
        """A new input, or a member of one, which in the ordinary calls broadcasts to an expression."""
        shapes, thinned = self.shapes(like), self._thinning()
        if not optional and self.chance(0.1):
            return str(self.new_input(kind, [()] * len(shapes), scalar=True))
        if outer == "list" and not optional and self.chance(0.4):
            return str(self.new_input(kind, [each and [thinned(shape) for shape in each] for each in shapes]))
        shared = [None if each is None else thinned(common(each)) for each in shapes]
        if outer and not optional and self.chance(0.5):
            stacked = [None if each is None else (len(each), *one) for each, one in zip(shapes, shared, strict=True)]
            whole = self.new_input(kind, stacked)
            return f"{whole}[g]" if outer == "groups" else str(self.add(kind, f"unstack({whole})", outer="list"))
        return str(self.new_input(kind, shared, optional=optional, may_be_odd=True))

    def _thinning(self) -> Callable[[Shape], Shape]:
        """Drops leading axes, or sets one to 1, alike in all calls."""
        kept, one = self.random.choice([8, 8, 8, 8, 1, 2]), self.random.choice([0, 0, 0, 1, 1, 2])
        return lambda shape: tuple(1 if len(shape) - at == one else size for at, size in enumerate(shape))[-kept:]

    def new_input(
        self, kind: Kind, shapes: Sequence[Shapes | None], *, may_be_odd: bool = False, dtype: str = "", **keys: Any
    ) -> Value:
        """None stands where any shape will do."""
        if len(self.inputs) >= _MOST_INPUTS or shapes[0] is None:
            raise Unfit
        is_list, shapes = isinstance(shapes[0], list), list(shapes)
        value = Value(self.new_name("x"), kind, "list" if is_list else "")
        tensor = {"dtype": dtype or self.random.choice(self.dtypes[kind]), "list": is_list, **keys}
        is_declared = not keys.get("scalar") and self.chance(self.declares)
        if may_be_odd and (not is_declared or self.chance(0.2)):
            for at in map(NAMES.index, ODD):
                shapes[at] = shapes[at] and self._odd(shapes[at], may_grow=not is_declared)
        if is_declared and (pattern := self.pattern(shapes, names_anew=True)) is not None:
            tensor["shape"] = pattern
            shapes = [self._sizes(pattern, at, is_list) if each is None else each for at, each in enumerate(shapes)]
        for at, (example, each) in enumerate(zip(self.examples, shapes, strict=True)):
            example.inputs[value.name] = each = shapes[0] if each is None else each
            example.learn(value.name, each)
            if keys.get("optional") and (at == 0 or (at > 1 and self.chance(0.3))):
                example.inputs[value.name] = example.values[value.name] = None
        self.inputs[value.name] = {key: each for key, each in tensor.items() if each is not False}
        if not keys.get("optional") and not keys.get("scalar"):
            self.values.append(value)
        return value

    def _odd(self, shape: Any, *, may_grow: bool) -> Shape:
        sizes = [(self.random.randint(2, 4) if size == 1 else 1) if self.chance(0.4) else size for size in shape]
        return (2,) * (may_grow and self.chance(0.2)) + tuple(sizes)

    def _sizes(self, pattern: list[Any], at: int, is_list: bool) -> Shapes:
        sizes = [self.dims[dim][at] if dim in self.dims else dim for dim in pattern]
        shape = tuple(size for each in sizes for size in (each if isinstance(each, tuple) else (each,)))
        return [shape] if is_list else shape

    def pattern(self, shapes: Sequence[Shapes | None], *, names_anew: bool = False) -> list[Any] | None:
        """A `shape` that holds in every call. Axes that have the same size in all get one name."""
        if any(each is not None and len(set(members(each))) > 1 for each in shapes):
            return None
        plain = [None if each is None else members(each)[0] for each in shapes]
        ranks = {len(shape) for shape in plain if shape is not None}
        columns: list[list[Any]] = [
            [None if shape is None else shape[axis] for shape in plain] for axis in range(-min(ranks), 0)
        ]
        if len(ranks) > 1:
            columns.insert(0, [None if shape is None else shape[: len(shape) - min(ranks)] for shape in plain])
        pattern = [self._dim(column, names_anew=names_anew) for column in columns]
        return None if None in pattern else pattern

    def _dim(self, sizes: list[Any], *, names_anew: bool) -> str | int | None:
        if set(sizes) <= {1, None}:
            return 1
        for name in self.dims if names_anew else self.first_dims:
            if all(size in (None, known) for size, known in zip(sizes, self.dims[name], strict=True)):
                return name
        if not names_anew:
            return None
        name = self.new_name("...R" if isinstance(sizes[0], tuple) else "D")
        self.dims[name] = [sizes[0] if size is None else size for size in sizes]
        for example, size in zip(self.examples, self.dims[name], strict=True):
            example.values[name] = size
        return name

    def size(self, value: Value, axis: int) -> str:
        """How the formula may spell a size."""
        sizes = self.shapes(f"blank({value}.shape[{axis}])")
        name = not value.outer and self._dim([each and each[0] for each in sizes], names_anew=False)
        return name if isinstance(name, str) and self.chance(0.7) else f"{value}.shape[{axis}]"

    def attr(self, stem: str, type_: str, draw: Callable[[Shape], Any], like: Value) -> str:
        """A new attr, whose value in each call suits the shape that a value has there."""
        name, shapes = self.new_name(stem), self.shapes(like)
        least = [min(members(shapes[0] if each is None else each), key=len) for each in shapes]
        return self.set_attr(name, {"type": type_}, [draw(shape) for shape in least])

    def set_attr(self, name: str, attr: dict[str, Any], values: Sequence[Any]) -> str:
        self.attrs[name] = attr | {"default": values[0]}
        for example, value in zip(self.examples, values, strict=True):
            example.attrs[name] = value
        return name

    def axis(self, value: Value, extra: int = 0) -> str:
        """A constant or an attr. `extra` is 1 for an axis of a result that has one more."""
        if not (rank := self.rank(value) + extra):
            raise Unfit
        if self.chance(0.25, "attr axes"):
            self.features.add("attr axes")
            return self.attr("axis", "int", lambda shape: self.any_axis(len(shape) + extra), value)
        return str(self.random.choice([-1, -1, 0, self.any_axis(rank)]))

    def any_axis(self, rank: int) -> int:
        return self.random.randrange(-rank, max(rank, 1))

    def some_axes(self, rank: int) -> list[int]:
        chosen = self.random.sample(range(rank), self.random.randint(min(rank, 1), rank))
        return [axis - rank * self.chance(0.5) for axis in chosen]
