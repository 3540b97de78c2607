"""Finds the shapes and numbers that several stages need, so that a tiling function computes each once."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence

from opgen.emit.host_expression import Local
from opgen.formula.graph import Host, Node, walk
from opgen.formula.rounds import is_of_round
from opgen.plan.model import Plan, Role, Stage, cores_of, varying


def common_values(plan: Plan, plainest: Callable[[Node], Node]) -> list[Node]:
    """The largest such values, each as often as it is needed. Conditions read better written out."""
    users = [list(map(plainest, _host_values(stage))) for stage in plan.stages if not stage.is_looped]
    users += [[plainest(each.shape), plainest(when)] for each, when in plan.temporaries.items() if not each.outer]
    uses = Counter(value for roots in users for value in walk(roots))
    unknown = varying(uses, set(map(cores_of, plan.temporaries)))  # until a stage is tiled
    unknown.update(filter(is_of_round, uses))
    common = {value for value, count in uses.items() if count > 1 and value.type is not Host.BOOL} - unknown
    return [value for roots in users for value in walk(roots, stop=common.__contains__) if value in common]


def used(locals_: Sequence[Local], code: Iterable[str]) -> list[Local]:
    """A strategy need not print all of a stage's values."""
    words, kept = {word for text in code for word in re.findall(r"\w+", text)}, []
    for local in reversed(locals_):
        if local.name in words:
            kept.append(local)
            words.update(re.findall(r"\w+", local.code))
    return kept[::-1]


def _host_values(stage: Stage) -> Iterator[Node]:
    yield from filter(None, (stage.when, stage.domain.shape, stage.domain.axes))
    for access in stage.accesses:
        if access.buffer.role is Role.TEMPORARY:
            yield access.buffer.shape
        yield from (arg for step in access.steps for arg in step.args)
