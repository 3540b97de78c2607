"""A best-first search from some sizes to the nearest that have no obstacle."""

import heapq
import itertools
import math
from collections import defaultdict
from collections.abc import Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction

from opgen.verify.forms import USUAL_MEMBERS, Form
from opgen.verify.sizes.obstacles import BLOCKING, Obstacle, Problem
from opgen.verify.sizes.repairs import likely_repairs, repairs
from opgen.verify.sizes.unknowns import Point

Variable = tuple[str, int]  # a name in a point, and a position among its sizes
Grains = Mapping[Variable, int]  # the numbers of which sizes have been made multiples

_PATIENCE = 100  # tries without progress
_TRIES_TO_POLISH = 40
_MOST_STALLS = 2  # moves in a row that bring no progress
_STALL = 0.6
_SMALL = 1024
_DOUBT = 100.0  # more than any cost, so that a likely repair comes before every wild one
# A size of 1 hides the axis from a case, and an attr should keep its value if a size can give way.
_WEIGHT_OF_ONE = 1e-5
_COST_OF_ONE, _COST_OF_AN_ATTR, _COST_OF_A_RANK = 6.0, 1.0, 1.0


@dataclass(frozen=True)
class Solution:
    point: Point
    form: Form
    blemishes: tuple[Obstacle, ...]


@dataclass(frozen=True)
class _Move:
    point: Point
    grains: Grains
    weight_before: float = math.inf
    stalls: int = 0


class Search:
    def __init__(self, problem: Problem, start: Point) -> None:
        self.problem, self.start, self.unknowns = problem, start, problem.unknowns
        self.is_unfit = False  # whether the nearest that it came was a valid call of too many elements, or of none
        self.immovable: Obstacle | None = None  # one at the start that no size changes
        self._traced: set[Hashable] = set()
        self._assessed: dict[Hashable, tuple[Form | None, list[Obstacle]]] = {}

    def run(self) -> Solution | None:
        order = itertools.count()
        waiting: list[tuple[float, float, int, _Move]] = [(0, 0, next(order), _Move(self.start, {}))]
        queued = {_key(self.start): (0.0, 0.0)}
        best: Solution | None = None
        patience = _PATIENCE * USUAL_MEMBERS // max(self.unknowns.setting.members // 4, USUAL_MEMBERS) + 1
        limit, least = patience, math.inf
        # A move waits twice: to be assessed, behind its parent's weight, and then to be repaired, behind its own.
        expanding: set[int] = set()
        while waiting and len(self._assessed) < limit:
            _, cost, number, move = heapq.heappop(waiting)
            form, obstacles = self._assess(move.point, with_formula=None)
            ones = sum(size <= 1 < was for size, was in self._changes(move.point))
            weight = sum(obstacle.weight for obstacle in obstacles) + _WEIGHT_OF_ONE * ones
            if weight < least:
                is_near = {each.kind for each in obstacles} <= {"work", "equal", "empty"}
                least, limit = weight, len(self._assessed) + (min(patience, _TRIES_TO_POLISH) if is_near else patience)
                best = Solution(move.point, form, tuple(obstacles)) if form and weight < BLOCKING else None
                self.is_unfit = is_near and best is None
                if not weight:
                    break
            stalls = 0 if weight < move.weight_before else move.stalls + 1
            priority = weight + _STALL * stalls
            if number in expanding:
                for point, grains, doubt in self._moves(move, obstacles):
                    if (priority, doubt) < queued.get(_key(point), (math.inf, 0.0)):
                        queued[_key(point)] = priority, doubt
                        child = _Move(point, grains, min(weight, move.weight_before), stalls)
                        heapq.heappush(waiting, (priority, doubt + self._cost(point), next(order), child))
            elif obstacles and stalls <= _MOST_STALLS:
                expanding.add(number)
                heapq.heappush(waiting, (priority, cost, number, move))
        return best

    @property
    def has_met_conditions(self) -> bool:
        """Whether some sizes on the way were allowed by `require`."""
        found = (obstacles for form, obstacles in self._assessed.values() if form)
        return any(all(each.kind != "condition" for each in obstacles) for obstacles in found)

    def _assess(self, point: Point, *, with_formula: bool | None) -> tuple[Form | None, list[Obstacle]]:
        key = _key(point)
        if key not in self._assessed:
            self._assessed[key] = self.problem.assess(point, with_formula=with_formula)
            self._traced |= {key} if with_formula or (with_formula is None and self._needs_formula(key)) else set()
        elif key not in self._traced and (self._needs_formula(key) if with_formula is None else with_formula):
            self._assessed[key] = self.problem.assess(point)
            self._traced.add(key)
        return self._assessed[key]

    def _needs_formula(self, key: Hashable) -> bool:
        """Whether only the formula can be in the way."""
        return all(map(self.problem.needs_formula, self._assessed[key][1]))

    def _changes(self, point: Point) -> set[tuple[int, int]]:
        """Each size that differs from the start's, with that. Sizes that have moved together count once."""
        pairs = (zip(reversed(sizes), reversed(self.start[name]), strict=False) for name, sizes in point.items())
        return {(size, was) for size, was in itertools.chain(*pairs) if size != was}

    def _cost(self, point: Point) -> float:
        """How far a point is from the start."""
        cost = _COST_OF_A_RANK * sum(abs(len(sizes) - len(self.start[name])) for name, sizes in point.items())
        cost += _COST_OF_AN_ATTR * sum(point[name] != self.start[name] for name in self.unknowns.movable)
        for size, was in self._changes(point):
            cost += abs(math.log((abs(size) + 1) / (abs(was) + 1))) + _COST_OF_ONE * (size <= 1 < was)
        return cost

    def _moves(self, move: _Move, obstacles: Sequence[Obstacle]) -> Iterator[tuple[Point, Grains, float]]:
        """Repairs of the heaviest obstacle that keep what the point has of the wish, each with its doubt."""
        point, obstacle = move.point, max(obstacles, key=lambda each: each.weight)
        if stuck := next(
            (each for each in obstacles if each.weight >= BLOCKING and self._is_immovable(point, each)), None
        ):
            self.immovable = stuck if point == self.start else self.immovable
            return iter(())
        doubt = _DOUBT * bool(obstacle.pairs)
        moves = [
            (other, move.grains, doubt) for other in self._other_ranks(point) if self._change(other, obstacle) != ()
        ]
        for group in self._groups(point):
            slopes = self._slopes(point, group, obstacle)
            if slopes == () and obstacle.kind != "axis":
                continue
            size, grain = _size(point, group), math.lcm(*(move.grains.get(variable, 1) for variable in group))
            least = -1 if obstacle.kind == "axis" and group[0][0] in self.unknowns.movable else 0
            for guess, own_doubt in ((likely_repairs, 0.0), (repairs, doubt)):
                for new, new_grain in sorted(set(guess(size, grain, obstacle, slopes)), key=lambda each: -each[1]):
                    if least <= new != size:
                        grains = {**move.grains, **dict.fromkeys(group, new_grain)}
                        moves.append((_with(point, group, new), grains, own_doubt))
        is_wished = not any(each.kind == "wish" for each in obstacles)
        moves.sort(key=lambda each: each[2])
        return (each for each in moves if not is_wished or self.problem.keeps_wish(each[0]))

    def _slopes(self, point: Point, group: Sequence[Variable], obstacle: Obstacle) -> tuple[Fraction, ...] | None:
        """How an obstacle's numbers grow with a size. A step by a multiple keeps it a multiple of whatever it is."""
        size = _size(point, group)
        # A floored division may hide a small step.
        factors = (1, 255) if size < _SMALL and self.problem.divides else (1,)
        for step in ((abs(size) or 1) * factor for factor in factors):
            change = self._change(_with(point, group, size + step), obstacle)
            if change != ():
                return None if change is None else tuple(Fraction(each, step) for each in change)
        return ()

    def _is_immovable(self, point: Point, obstacle: Obstacle) -> bool:
        if obstacle.kind in ("attr", "dtype", "missing", "axis") or obstacle.place == "rank":
            return obstacle.kind != "axis" or not self.unknowns.movable
        return all(self._slopes(point, group, obstacle) == () for group in self._groups(point)) and all(
            self._change(other, obstacle) == () for other in self._other_ranks(point)
        )

    def _change(self, point: Point, obstacle: Obstacle) -> tuple[int, ...] | None:
        """By how much an obstacle's numbers differ at another point: nothing if they do not, None if it is gone."""
        for other in self._assess(point, with_formula=self.problem.needs_formula(obstacle))[1]:
            if (other.kind, other.place, len(other.sizes)) == (obstacle.kind, obstacle.place, len(obstacle.sizes)):
                change = tuple(new - old for new, old in zip(other.sizes, obstacle.sizes, strict=True))
                return change if any(change) else ()
        return None

    def _groups(self, point: Point) -> list[tuple[Variable, ...]]:
        """Each free size alone, and with the others that are equal to it, since the spec may want them to stay so."""
        equal: defaultdict[int, list[Variable]] = defaultdict(list)
        for name, sizes in point.items():
            for position, size in enumerate(sizes) if name not in self.unknowns.settled else ():
                equal[size].append((name, position))
        together = [tuple(group) for group in equal.values() if len(group) > 1]
        return together + [(variable,) for group in equal.values() for variable in group]

    def _other_ranks(self, point: Point) -> Iterator[Point]:
        for name, sizes in point.items():
            if self.unknowns.may_change_rank(name):
                for other in (*(sizes[first:] for first in range(1, len(sizes) + 1)), sizes[:-1], sizes[::-1]):
                    if other != sizes:
                        yield {**point, name: other}
                yield {**point, name: (2, *sizes)}
                yield {**point, name: (*sizes[:-1], 1)}


def _key(point: Point) -> Hashable:
    return frozenset(point.items())


def _size(point: Point, group: Sequence[Variable]) -> int:
    name, position = group[0]
    return point[name][position]


def _with(point: Point, group: Sequence[Variable], size: int) -> Point:
    changed = dict(point)
    for name, position in group:
        changed[name] = (*changed[name][:position], size, *changed[name][position + 1 :])
    return changed
