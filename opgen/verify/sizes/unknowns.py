"""The sizes that are free in a call, the shapes that follow from them, and where a search for them starts."""

import ast
import itertools
import math
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

from opgen.spec.model import Spec, Tensor
from opgen.spec.signatures import Signature
from opgen.verify.forms import USUAL_MEMBERS, Form, Shape
from opgen.verify.golden import InvalidCall, TensorInfo, as_members, by_owner, group_limit, groups_input
from opgen.verify.golden.binding import input_step, make_tracer, read_attrs
from opgen.verify.golden.lists import Members
from opgen.verify.golden.patterns import pattern_dims, pattern_forms, shape_of
from opgen.verify.golden.views import several
from opgen.verify.sizes.principal import in_a_row, name_of, pattern_names, principal_input, size_attrs
from opgen.verify.sizes.watcher import Watcher

Point = Mapping[str, Shape]
"""Sizes by name: one for a named dim or an int attr, and any number for a run, an ints attr or an unpatterned input."""

_SMALL_SIZES = (5, 3, 7, 4, 6, 9, 11, 13, *range(14, 600))
_ROWS_TO_SHARE = 4
_MOST_PADDED_ELEMENTS = 1 << 19


@dataclass(frozen=True)
class Setting:
    """All that a caller chooses but dtypes, sizes and data."""

    attrs: Mapping[str, Any] = field(default_factory=dict)
    absent: frozenset[str] = frozenset()
    members: int = USUAL_MEMBERS  # of each list among the inputs, or the number of groups

    @staticmethod
    def of(spec: Spec, form: Form) -> "Setting":
        tensors = by_owner(form.inputs)
        lengths = [len(each) for each in tensors.values() if isinstance(each, list)]
        lengths += [math.prod(info.shape) for name, info in form.inputs.items() if name == groups_input(spec)]
        attrs = {name: value for name, value in form.attrs.items() if spec.attrs[name].of is None}
        return Setting(attrs, frozenset(spec.inputs.keys() - tensors.keys()), next(iter(lengths), USUAL_MEMBERS))

    def with_attrs(self, attrs: Mapping[str, Any]) -> "Setting":
        return replace(self, attrs={**self.attrs, **attrs})


class Unknowns:
    def __init__(
        self,
        spec: Spec,
        signature: Signature,
        setting: Setting,
        given: Mapping[str, Shape],
        movable: frozenset[str],
    ) -> None:
        """`given` has shapes that are settled, and `movable` names the attrs that may change."""
        self.spec, self.signature, self.setting, self.given = spec, signature, setting, given
        self.present = {name: tensor for name, tensor in spec.inputs.items() if name not in setting.absent}
        self.principal = principal_input(spec, setting.absent)
        dtypes = {name: signature[attr.of] for name, attr in spec.attrs.items() if attr.of and attr.value is None}
        self._attrs = {**setting.attrs, **dtypes}
        self._values: dict[str, Any] = {}
        with suppress(InvalidCall):  # no sizes will then make a valid call
            self._values = read_attrs(spec, self._attrs, signature)
        self._size_attrs = [name for name in size_attrs(spec) if name in self._values]
        self.movable = movable & frozenset(self._values)
        taken = {*spec.attrs, *spec.dtypes, *spec.inputs}
        names = dict(each for tensor in self.present.values() for each in pattern_names(tensor))
        self.dims = [name for name, is_run in names.items() if not is_run and name not in taken]
        self._runs = [name for name, is_run in names.items() if is_run and name not in taken]
        self._plain = [name for name, each in self.present.items() if each.shape is None and not each.scalar]
        self._blanks = {name: input_step(spec, signature, name, ()) for name in self.present}
        self.settled = self._bound_by(given)
        for tensor in self.present.values():
            if group_limit(tensor):
                self.settled = self._laid(tensor, (setting.members,), self.settled) | self.settled

    def may_change_rank(self, name: str) -> bool:
        """Of the names in a point. The principal input's rank is the start's to choose."""
        if not self.principal or (name not in self._runs and name not in self._plain):
            return False
        own = {self.principal, *(each for each, _ in pattern_names(self.spec.inputs[self.principal]))}
        return name not in own and name not in self.settled

    def attrs(self, point: Point) -> dict[str, Any]:
        moved = {name: point[name] for name in self.movable if name in point}
        return {name: sizes if self.spec.attrs[name].type == "ints" else sizes[0] for name, sizes in moved.items()}

    def trace(self, point: Point) -> tuple[Watcher, dict[str, Shape]]:
        """A tracer that knows the call, and what each pattern comes to. A list's members are alike."""
        tracer, shapes = self._tracer(point), {}
        for name, tensor in self.present.items():
            shapes[name] = point.get(name, ()) if tensor.shape is None else shape_of(tensor, tracer)
            self.introduce(tracer, name, self.given.get(name, shapes[name]))
        return tracer, shapes if self.principal else shapes | {"": self.principal_shape(point)}

    def principal_shape(self, point: Point) -> Shape:
        if not self.principal:
            return in_a_row(point.get(name, self._values[name]) for name in self._size_attrs)
        if self._principal_names is None:
            return self.trace(point)[1][self.principal]
        return tuple(size for name in self._principal_names for size in point[name])

    @cached_property
    def _principal_names(self) -> list[str] | None:
        """Of the sizes that make up its shape, unless that takes more than a look at a point."""
        if self.principal in self._plain:
            return [self.principal]
        tensor = self.spec.inputs[self.principal]
        forms = pattern_forms(tensor) if tensor.shape is not None else []
        names = [name_of(dim) for form in forms for dim in form]
        return names if len(forms) == 1 and {*self.dims, *self._runs} >= set(names) else None

    def form(self, point: Point, shapes: Mapping[str, Shape]) -> Form:
        inputs: dict[str, TensorInfo] = {}
        for name, tensor in self.present.items():
            info = TensorInfo(self.given.get(name, shapes[name]), self.signature.dtype_of(tensor))
            inputs |= as_members(name, [info] * self.setting.members) if tensor.list else {name: info}
        return Form(inputs, self._attrs | self.attrs(point), signature=self.signature)

    def start(self, shape: Shape, *, aligned: bool = False, ones: bool = False) -> Point:
        """The principal input has about this shape. Other names are small or, if `aligned`, take its last sizes.

        With `ones`, axes that the pattern adds to the shape have a size of 1.
        """
        point = dict(self.settled)
        if self.movable >= set(self._size_attrs):
            point |= self._laid_on_attrs(shape, _with_ones if ones else with_rank)
        if (tensor := self.spec.inputs.get(self.principal)) and tensor.shape is not None:
            fit = _with_ones if ones else with_rank
            point = self._laid(tensor, shape, point, fit) | point
            with suppress(InvalidCall):
                shape = shape_of(tensor, self._tracer(point))
        shape = self.given.get(self.principal, shape)
        point = dict.fromkeys(self._plain, shape) | point
        for other in self.present.values() if aligned else ():
            if other.shape is not None:
                point = self._laid(other, shape, point, _trailing) | point
        used = {size for sizes in point.values() for size in sizes}
        fresh = ((size,) for size in _SMALL_SIZES if size not in used)
        point |= {name: next(fresh) for name in (*self.dims, *self._runs) if name not in point}
        return {name: self._attr_sizes(name) for name in sorted(self.movable)} | point

    def variants(self, start: Point) -> Iterator[Point]:
        """The start with another input in a shape that a reduction or a list often asks of it."""
        members = (self.setting.members,)
        for name in (name for name in self._plain if name != self.principal and name not in self.settled):
            yield from ({**start, name: shape} for shape in (start[name][1:], start[name][:-1], members))
        own = dict(pattern_names(self.spec.inputs[self.principal])) if self.principal else {}
        if any(tensor.list for tensor in self.present.values()):
            yield from ({**start, name: members} for name in self.dims if name not in {*own, *self.settled})

    def point_of(self, shapes: Mapping[str, Shape], fallback: Shape) -> Point:
        """The sizes of another call, as far as they apply to this one."""
        return {**self.start(fallback), **self._bound_by(shapes), **self.settled}

    def _laid_on_attrs(self, shape: Shape, fit: Callable[[Shape, int], Shape]) -> dict[str, Shape]:
        """Each int takes an axis, and the first list takes the rest."""
        lists = [name for name in self._size_attrs if self.spec.attrs[name].type == "ints"]
        taken = len(self._size_attrs) - bool(lists)
        rest = max(len(shape) - taken, 0) if lists else 0
        sizes = iter(fit(shape, taken + rest))
        return {name: tuple(itertools.islice(sizes, rest if [name] == lists[:1] else 1)) for name in self._size_attrs}

    def _attr_sizes(self, name: str) -> Shape:
        return several(self._values[name])

    def _bound_by(self, shapes: Mapping[str, Shape]) -> dict[str, Shape]:
        point = {name: shapes[name] for name in self._plain if name in shapes}
        for name, tensor in self.present.items():
            if tensor.shape is not None and name in shapes:
                point = self._laid(tensor, shapes[name], point) | point
        return point

    def _tracer(self, point: Point) -> Watcher:
        tracer = make_tracer(self.spec, self.signature, self._values | self.attrs(point), self._blanks, Watcher)
        for name in self.present:
            self.introduce(tracer, name, self.given.get(name, point.get(name, ())))
        for name in self.dims:
            tracer.learn(name, point.get(name, (1,))[0])
        for name in self._runs:
            tracer.learn(name, point.get(name, ()))
        return tracer

    def introduce(self, tracer: Watcher, name: str, shape: Shape) -> None:
        tensor = self.present[name]
        step = input_step(self.spec, self.signature, name, shape)
        tracer.names[name] = Members((step,) * self.setting.members) if tensor.list else step

    def _laid(
        self, tensor: Tensor, shape: Shape, point: Point, fit: Callable[[Shape, int], Shape] = lambda shape, _: shape
    ) -> dict[str, Shape]:
        """The sizes of a pattern's names, if it has this shape, once `fit` has brought that to a rank."""
        tracer = self._tracer(dict.fromkeys(self._plain, shape) | dict(point))
        try:
            dims = pattern_dims(tensor, tracer)
            is_free = [name_of(dim) in self._runs and name_of(dim) not in point for dim in dims]
            lengths = [
                0 if free else len(tracer.known(dim.value).value) if isinstance(dim, ast.Starred) else 1
                for dim, free in zip(dims, is_free, strict=True)
            ]
        except InvalidCall:
            return {}
        each_run = max(-((sum(lengths) - len(shape)) // sum(is_free)), 0) if any(is_free) else 0
        lengths = [each_run if free else length for free, length in zip(is_free, lengths, strict=True)]
        shape = fit(shape, sum(lengths))
        if len(shape) != sum(lengths):
            return {}
        pieces = [shape[start:end] for start, end in itertools.pairwise([0, *itertools.accumulate(lengths)])]
        free_names = {*self.dims, *self._runs, *self.movable}
        return {name: piece for dim, piece in zip(dims, pieces, strict=True) if (name := name_of(dim)) in free_names}


def _trailing(shape: Shape, rank: int) -> Shape:
    return shape[max(len(shape) - rank, 0) :]


def _with_ones(shape: Shape, rank: int) -> Shape:
    return with_rank((1,) * (rank - len(shape)) + shape, rank)


def with_rank(shape: Shape, rank: int) -> Shape:
    """About as many elements in another rank. Leading axes merge, or small ones of new sizes come after the first."""
    while len(shape) > max(rank, 1):
        shape = (shape[0] * shape[1], *shape[2:])
    if rank <= len(shape):
        return shape[:rank]
    fresh: Iterator[int] = (size for size in itertools.count(2) if size not in shape)
    added: list[int] = []
    for size in itertools.islice(fresh, rank - len(shape)):
        if len(shape) > 1 and shape[0] >= _ROWS_TO_SHARE * size:
            shape = (-(-shape[0] // size), *shape[1:])
        elif math.prod(shape) * math.prod(added) * size > _MOST_PADDED_ELEMENTS or set(shape) == {1}:
            size = 1
        added.append(size)
    at = int(len(shape) > 1)
    return (*shape[:at], *added, *shape[at:])
