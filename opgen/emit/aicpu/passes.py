"""Cuts a stage's work into passes over a row. A reduction's terms may need the results of earlier passes."""

from collections.abc import Iterable
from dataclasses import dataclass

from opgen.formula.graph import Level, Node, walk
from opgen.plan.model import Span, Stage, Store
from opgen.plan.values import tensors


@dataclass(frozen=True)
class Pass:
    reductions: tuple[Node, ...]
    stores: tuple[Store, ...]

    @property
    def values(self) -> list[Node]:
        """What it needs for each element."""
        return [
            *(each.args[0] for each in self.reductions),
            *(value for each in self.stores for value in operands_of(each)),
        ]


def passes_of(stage: Stage) -> list[Pass]:
    """Only the last one stores, since an output may be the memory of an input that the others read."""
    depths: dict[Node, int] = {}
    for value in tensors(stage.outputs.values()):
        depths[value] = max((depths.get(arg, 0) for arg in value.args), default=0) + is_reduction(value)
    reductions = [value for value in depths if is_reduction(value)]
    stores = tuple(store for store in stage.stores if store.span is Span.DOMAIN)
    last = max([*(depths[each] for each in reductions), *(depths.get(each.value, 0) + 1 for each in stores)], default=0)
    return [
        Pass(tuple(each for each in reductions if depths[each] == number), stores if number == last else ())
        for number in range(1, last + 1)
    ]


def operands_of(store: Store) -> tuple[Node, ...]:
    """What it stores, and then any indices."""
    return store.value.args if store.scatter else (store.value,)


def is_reduction(value: Node) -> bool:
    return value.op == "reduce"


def after_reductions(roots: Iterable[Node]) -> list[Node]:
    """The nodes that the roots need once their reductions' results are known."""
    return list(walk(roots, stop=lambda value: is_reduction(value) or value.level < Level.UNIFORM))
