"""Chooses where searches start, and remembers what they found."""

import itertools
import math
import re
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

from opgen.dtypes import DType
from opgen.spec.model import Spec
from opgen.spec.signatures import Signature
from opgen.verify.forms import USUAL_MEMBERS, USUAL_SHAPE, Form, Shape, is_single, reshaped, with_lists
from opgen.verify.golden import Call, InvalidCall, as_members, groups_input, members_of, owner
from opgen.verify.sizes.obstacles import Problem, work_of
from opgen.verify.sizes.principal import pattern_ranks, principal_input, size_attrs
from opgen.verify.sizes.search import Search, Solution
from opgen.verify.sizes.unknowns import Point, Setting, Unknowns, with_rank
from opgen.verify.sizes.wish import Wish, between, exactly
from opgen.verify.values import Distinct

_MOST_RANKS_SEARCHED = 3
_UNLIMITED = 1 << 62


class Solver:
    def __init__(self, spec: Spec) -> None:
        self.spec = spec
        self._integers = frozenset(
            name for name, attr in spec.attrs.items() if attr.value is None and attr.type in ("int", "ints")
        )
        self._size_attrs = frozenset(size_attrs(spec))
        texts = [spec.compute, *spec.require, spec.fallback.when if spec.fallback else ""]
        texts += [str(tensor.shape) for tensor in (*spec.inputs.values(), *spec.outputs.values())]
        self._words = set(re.findall(r"\w+", " ".join(texts)))
        self._words |= {attr.of for name, attr in spec.attrs.items() if attr.of and name in self._words}
        self._require = (*spec.require, *_room_for_distinct_values(spec))
        self._least_room = 0
        self._known: list[Mapping[str, Shape]] = []
        self._tied: set[frozenset[str]] = set()
        self._traced: dict[Hashable, Any] = {}
        self._found: dict[Hashable, Point | None] = {}
        self._can_meet_conditions: dict[Hashable, bool] = {}  # for a setting and some ranks, as far as searches show

    def kind_of(self, signature: Signature) -> Hashable:
        """Signatures of one kind take the same shapes and attrs."""
        return tuple(dtype for variable, dtype in signature.bindings if variable in self._words)

    def learn(self, form: Form) -> None:
        """Takes note of a valid call, from which others can grow."""
        self._known.append(_shapes(form))

    def settle(self, call: Call) -> None:
        """Takes what a solved call shows to be the spec's demand: its size, and that some dims are equal."""
        self._least_room = max(self._least_room, work_of(call))
        pairs = itertools.combinations(call.dims.items(), 2)
        self._tied |= {frozenset((a, b)) for (a, first), (b, second) in pairs if first == second}

    def literal(self, signature: Signature, setting: Setting, shape: Shape) -> Form:
        """The call of this shape as far as the patterns go, valid or not."""
        unknowns = Unknowns(self.spec, signature, setting, {}, self._size_attrs)
        return _form(unknowns, unknowns.start(shape, aligned=True), shape)

    def resized(self, signature: Signature, form: Form, shape: Shape) -> Form:
        """The call whose principal input has this shape, valid or not. Names that it lacks keep their sizes."""
        setting = Setting.of(self.spec, form)
        unknowns = Unknowns(
            self.spec, signature, setting, {principal_input(self.spec, setting.absent): shape}, frozenset()
        )
        patterned = {name: own for name, own in _shapes(form).items() if self.spec.inputs[name].shape is not None}
        return _form(unknowns, unknowns.point_of(patterned, shape), shape)

    def solve(
        self,
        signature: Signature,
        setting: Setting,
        wish: Wish,
        *,
        move_attrs: bool = False,
        breaking: tuple[str, int] | None = None,
        given: Mapping[str, Shape] | None = None,
        near: Form | None = None,
    ) -> Form | None:
        """The nearest call to the wish that the spec allows, or would but for `breaking`: a clause of a condition.

        With `move_attrs`, integer attrs change if no sizes will do without that. The search starts from the sizes
        of `near`, if there is one.
        """
        first = _shapes(near) if near else None
        if principal := self.spec.inputs.get(principal_input(self.spec, setting.absent)):
            ranks = pattern_ranks(principal).intersection(wish.rank)
            if not ranks and not given:
                return None
            wish = replace(wish, rank=between(min(ranks), max(ranks))) if ranks else wish
        sizes = self._size_attrs if given is None else frozenset[str]()
        for movable in dict.fromkeys([sizes, self._integers if move_attrs else sizes]):
            unknowns = Unknowns(self.spec, signature, setting, given or {}, movable)
            key = self.kind_of(signature), repr(setting), movable, breaking, repr(given)
            if (key, wish, repr(first)) not in self._found:
                problem = Problem(unknowns, self._with_room(wish), self._require, breaking, self._tied, self._traced)
                self._found[key, wish, repr(first)] = self._search(problem, first, (key, wish.rank))
            if (point := self._found[key, wish, repr(first)]) is not None:
                return _form(unknowns, point, wish.shape)
        return None

    def _with_room(self, wish: Wish) -> Wish:
        return replace(wish, room=max(wish.room, self._least_room))

    def _search(self, problem: Problem, first: Mapping[str, Shape] | None, setting: Hashable) -> Point | None:
        """A search that fails costs the most. So none is made again for a setting that `require` has kept out."""
        if not self._can_meet_conditions.get(setting, True) or problem.is_ruled_out_by_attrs():
            return None
        searches: list[Search] = []
        point = self._from_each_start(problem, first, searches)
        if any(search.has_met_conditions for search in searches):
            self._can_meet_conditions[setting] = True
        elif problem.wish.is_loose:
            self._can_meet_conditions.setdefault(setting, False)
        return point

    def _from_each_start(
        self, problem: Problem, first: Mapping[str, Shape] | None, searches: list[Search]
    ) -> Point | None:
        chosen = [[problem.unknowns.point_of(first, problem.wish.shape)]] if first else []
        for starts in itertools.chain(chosen, self._starts(problem)):
            solutions: list[Solution] = []
            for start in starts:
                immovable = [each.immovable for each in searches if each.immovable]
                if immovable and any(each in immovable for each in problem.assess(start, with_formula=False)[1]):
                    continue
                searches.append(search := Search(problem, start))
                if solution := search.run():
                    if not solution.blemishes:
                        return solution.point
                    solutions.append(solution)
                elif search.is_unfit and not solutions:
                    return None
            if best := min(solutions, key=lambda each: len(each.blemishes), default=None):
                return best.point
        return None

    def _starts(self, problem: Problem) -> Iterator[list[Point]]:
        """In rounds: the wished shape, a square one, the most promising other ranks, and the known calls."""
        unknowns, wish = problem.unknowns, problem.wish
        seen: list[Point] = []

        def new(points: Sequence[Point]) -> list[Point]:
            count = len(seen)
            seen.extend(point for point in points if point not in seen)
            return seen[count:]

        def of_shape(shape: Shape) -> list[Point]:
            ones = len(wish.shape) == 1 or wish.rows == exactly(1)  # more axes must add no rows
            return new([unknowns.start(shape, aligned=aligned, ones=ones) for aligned in (False, True)])

        def places(start: Point) -> set[tuple[str, Hashable]]:
            return {(each.kind, each.place) for each in problem.assess(start)[1]}

        def promise(starts: list[Point]) -> float:
            return min(sum(each.weight for each in problem.assess(start)[1]) for start in starts)

        def fitting(starts: Iterable[Point]) -> list[Point]:
            return new(list(itertools.islice((start for start in starts if not places(start)), 1)))

        first = of_shape(wish.shape)
        is_misshapen = any(kind == "shape" for kind, _ in places(first[0]))
        yield fitting(unknowns.variants(first[0]) if is_misshapen else ())
        yield first
        for side in _square_sides(wish.shape) if is_misshapen else ():
            square = unknowns.start((side,) * len(wish.shape))
            yield fitting((square, *unknowns.variants(square)))
        ranks = sorted(wish.rank, key=lambda rank: (abs(rank - len(wish.shape)), -rank))
        others = [starts for rank in ranks if (starts := of_shape(with_rank(wish.shape, rank)))]
        # Another rank can help only where it changes what is wrong.
        wrong = places(first[0])
        others = [starts for starts in others if not wrong <= places(starts[0])]
        yield from sorted(others, key=promise)[:_MOST_RANKS_SEARCHED]
        yield new([unknowns.point_of(shapes, wish.shape) for shapes in self._known])


def _square_sides(shape: Shape) -> Shape:
    return (math.ceil(math.prod(shape) ** (1 / len(shape))), shape[-1]) if shape[1:] else ()


def _shapes(form: Form) -> dict[str, Shape]:
    return {owner(name): info.shape for name, info in form.inputs.items()}


def _room_for_distinct_values(spec: Spec) -> Iterator[str]:
    for name in spec.tests.distinct:
        tensor = spec.inputs[name]
        dtypes = [tensor.dtype] if isinstance(tensor.dtype, DType) else spec.dtypes[tensor.dtype].choices
        most = min(Distinct(spec.tests.ranges.get(name)).capacity(dtype) for dtype in dtypes)
        yield f"{f'{name} is None or ' if tensor.optional else ''}{name}.size <= {min(most, _UNLIMITED)}"


def _form(unknowns: Unknowns, point: Point, otherwise: Shape) -> Form:
    shapes = {name: () if tensor.scalar else otherwise for name, tensor in unknowns.present.items()}
    with suppress(InvalidCall):
        shapes = unknowns.trace(point)[1]
    return unknowns.form(point, shapes)


def form_with_shapes(
    spec: Spec, signature: Signature, attrs: Mapping[str, Any], shapes: Mapping[str, Shape | Sequence[Shape] | None]
) -> Form:
    """The call in which some inputs have these shapes, or are absent. The others follow, to fit them.

    A list has a shape for each member. Other lists follow the first that is given, member by member.
    """
    present: dict[str, Any] = {}
    lists = [name for name, tensor in spec.inputs.items() if tensor.list]
    leading: Sequence[Any] = next((each for name in lists if (each := shapes.get(name))), ())
    for name, tensor in spec.inputs.items():
        if (shape := shapes.get(name, leading if tensor.list and tensor.shape is None else None)) is not None:
            present |= as_members(name, shape) if tensor.list else {name: shape}
    given = {owner(name): tuple(shape) for name, shape in reversed(present.items())}
    sized = [shape for name, shape in given.items() if not is_single(spec.inputs[name]) and name != groups_input(spec)]
    largest = max(sized, key=lambda shape: (len(shape), math.prod(shape)), default=USUAL_SHAPE)
    groups = next((math.prod(shape) for name, shape in given.items() if name == groups_input(spec)), None)
    absent = frozenset(name for name, shape in shapes.items() if shape is None)
    setting = Setting(attrs, absent, len(leading) or USUAL_MEMBERS if groups is None else groups)
    form = Solver(spec).solve(signature, setting, Wish(largest, room=_UNLIMITED), given=given)
    if form is None:  # whoever passes the call on says why it is not valid
        unknowns = Unknowns(spec, signature, setting, given, frozenset())
        form = _form(unknowns, unknowns.start(largest, aligned=True), largest)
    return with_lists(reshaped(form, present), {name: each for name in lists if (each := members_of(name, present))})
