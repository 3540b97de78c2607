"""A stage's reductions as totals that a kernel keeps in 32-bit lanes, with the work before and after them."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial

from opgen.dtypes import DType
from opgen.formula import host
from opgen.formula.analysis import Statement
from opgen.formula.graph import Node, walk
from opgen.formula.needs import conditions
from opgen.formula.numbers import Numbers, cast
from opgen.plan import means
from opgen.plan.lines import Lines, Namer
from opgen.plan.model import Stage, is_tile, tile
from opgen.plan.outer_reductions import narrow_terms
from opgen.plan.values import rebuilt, tensors
from opgen.schedule.work import Work

_F32, _I32 = DType.FLOAT32, DType.INT32
_NUMBERS = Numbers()


@dataclass(frozen=True)
class Reduction:
    kind: str  # SUM, PROD, MAX or MIN
    terms: Node
    total: Node  # the tile that reads it
    origin: Node  # in the stage
    noun: str  # for the variable of its total

    @property
    def name(self) -> str:
        return str(self.total.value)

    @property
    def fits(self) -> bool:
        return self.terms.type in (_F32, _I32)


def result_of(kind: str, terms: Node, length: Node, total: Callable[[str, Node, str], Node], *, is_exact: bool) -> Node:
    """A reduction in terms of totals. `total` is given the kind and the terms of each, and perhaps a name."""
    if kind in ("any", "all"):
        extreme = total("max" if kind == "any" else "min", cast(terms, _F32), "")
        return _NUMBERS.apply("greater", [extreme, host.literal(0.0)])
    if kind == "mean":
        mean = _NUMBERS.apply("divide", [total("sum", terms, ""), length])
        if not is_exact:
            return mean
        return means.within_extremes(mean, total("min", terms, "min_term"), total("max", terms, "max_term"))
    # float32 holds the small integers exactly.
    return cast(total(kind, cast(terms, _F32) if terms.dtype.size < 4 else terms, ""), terms.dtype)


class Reductions:
    """For a stage in which no reduction's terms read another's result, and which has no argmax or argmin."""

    def __init__(self, stage: Stage, length: Node, widened: Mapping[Node, Node]) -> None:
        """`length` is the number of terms. `widened` has, for some tiles, the float32 tile that is read instead."""
        self._stage, self._lines = stage, Lines(stage.statements)
        self._names = Namer([*(load.name for load in stage.loads), *stage.outputs, *stage.uniforms])
        self._by_total: dict[Node, Reduction] = {}
        self._lanes = lanes = dict[Node, Node]()
        for value in tensors(stage.outputs.values()):
            if is_tile(value):
                lanes[value] = cast(widened.get(value, value), value.dtype)
            elif value.op == "reduce":
                terms = lanes.get(value.args[0], value.args[0])
                lanes[value] = result_of(
                    value.value, terms, length, partial(self._total, value), is_exact=value in stage.exact_means
                )
            elif value.op == "cast" and value.args[0] in widened:
                source = widened[value.args[0]] if value.type is _F32 else lanes[value.args[0]]
                lanes[value] = cast(source, value.dtype)
            else:
                lanes[value] = self._narrowed(rebuilt(value, lanes))
        self._outputs = {name: lanes.get(value, value) for name, value in stage.outputs.items()}
        self.all = tuple(self._by_total[value] for value in walk(self._outputs.values()) if value in self._by_total)

    def conditions(self) -> dict[Reduction, Node]:
        """Under which a call needs each."""
        needed = conditions(self._outputs.values())
        return {each: needed[each.total] for each in self.all}

    def terms(self, reductions: Sequence[Reduction]) -> Work:
        return self._work({each.name: (each.terms, self._lines.number(each.origin)) for each in reductions})

    def results(self) -> Work:
        last = {each.name: number for number, each in enumerate(self._stage.statements)}
        return self._work({name: (value, last[name]) for name, value in self._outputs.items()})

    def _work(self, outputs: Mapping[str, tuple[Node, int]]) -> Work:
        """Each output comes with the number of the line that finishes it."""
        written, values = self._stage.statements, {name: value for name, (value, _) in outputs.items()}
        reached = {value for value in walk(values.values()) if value.op != "input"}
        named = ((at, each, self._lanes.get(each.value, each.value)) for at, each in enumerate(written))
        lines = [(at, Statement(each.text, each.name, value)) for at, each, value in named if value in reached]
        lines += [(at, Statement(written[at].text, name, value)) for name, (value, at) in outputs.items()]
        statements = dict.fromkeys(statement for _, statement in sorted(lines, key=lambda line: line[0]))
        places = {self._lanes.get(value, value): place for value, place in reversed(list(self._stage.places.items()))}
        return Work(tuple(statements), values, places)

    def _narrowed(self, value: Node) -> Node:
        wide = self._by_total.get(value.args[0]) if value.op == "cast" else None
        if wide and (terms := narrow_terms(wide.kind.lower(), wide.terms, value.dtype)):
            return cast(self._total(wide.origin, wide.kind, cast(terms, _I32)), value.dtype)
        return value

    def _total(self, origin: Node, kind: str, terms: Node, name: str = "") -> Node:
        for each in self._by_total.values():
            if (each.kind, each.terms) == (kind.upper(), terms):
                return each.total
        name = name or self._lines.name_of([origin])
        noun = name if name and name not in self._stage.outputs else f"{kind.lower()}_value"
        total = tile(self._names.new(noun), terms.dtype)
        self._by_total[total] = Reduction(kind.upper(), terms, total, origin, noun)
        return total
