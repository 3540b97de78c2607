"""Puts machine nodes in the formula's order, each inside the innermost branch that holds all of its uses."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from opgen.formula.graph import Node, walk
from opgen.lower import machine

Region = tuple[tuple[Node, int], ...]
"""The `if` nodes around a place, outermost first, each with the index of the argument that it is in."""


@dataclass(frozen=True)
class Line:
    """A line of the formula: its text, the value that it names, and the outputs that it finishes."""

    text: str
    value: Node | None
    outputs: Mapping[Node, Node]  # an `output` node -> what it receives


@dataclass(eq=False)
class Task:
    """Computes `node` into the value `result`. They differ for a Copy, which ends a branch or fills an output."""

    node: Node
    result: Node
    line: str
    branches: list[list["Task"]] = field(default_factory=list)

    @property
    def reads(self) -> list[Node]:
        return [storage_owner(arg) for arg in self.node.args if not machine.is_scalar(arg)]


def storage_owner(value: Node) -> Node:
    return value.args[0] if value.op == "view" else value


def order(lines: Sequence[Line]) -> list[Task]:
    stored = [value for line in lines for value in line.outputs.values()]
    regions = _regions(stored)
    heights: dict[Node, int] = {}
    for value in walk([*stored, *(line.value for line in lines if line.value)]):
        heights[value] = 1 + max((heights[arg] for arg in value.args), default=0)
    blocks: defaultdict[Region, list[Task]] = defaultdict(list)
    seen: set[Node] = set()
    for line in lines:
        for value in _new_nodes([*filter(None, [line.value]), *line.outputs.values()], heights, seen):
            if value in regions and value.args and value.op not in ("view", "convert"):
                task = Task(value, value, line.text)
                if value.op == "if":
                    task.branches = [
                        [*blocks[(*regions[value], (value, side))], _copy(value.args[side], value, line)]
                        for side in (1, 2)
                    ]
                blocks[regions[value]].append(task)
        blocks[()] += [_copy(value, output, line) for output, value in line.outputs.items()]
    return blocks[()]


def _copy(value: Node, result: Node, line: Line) -> Task:
    return Task(machine.unary("Copy", value), result, line.text)


def _regions(roots: list[Node]) -> dict[Node, Region]:
    regions: dict[Node, Region] = dict.fromkeys(roots, ())
    for value in reversed(list(walk(roots))):
        for index, arg in enumerate(value.args):
            use = (*regions[value], (value, index)) if value.op == "if" and index else regions[value]
            known = regions.get(arg, use)
            shared = next((depth for depth, (a, b) in enumerate(zip(known, use, strict=False)) if a != b), len(use))
            regions[arg] = known[:shared]
    return regions


def _new_nodes(roots: list[Node], heights: Mapping[Node, int], seen: set[Node]) -> list[Node]:
    """Arguments first, and the tallest of them first, which keeps the fewest values alive."""
    ordered = []
    stack = [(root, False) for root in reversed(roots)]
    while stack:
        value, expanded = stack.pop()
        if expanded:
            ordered.append(value)
        elif value not in seen:
            seen.add(value)
            stack.append((value, True))
            tallest_first = sorted(value.args, key=heights.__getitem__, reverse=True)
            stack.extend((arg, False) for arg in reversed(tallest_first))
    return ordered
