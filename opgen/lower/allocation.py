"""Gives each value its storage. Values share storage when they are never alive together."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import count, permutations

from opgen.formula.graph import Node
from opgen.lower import machine
from opgen.lower.machine import MASK
from opgen.lower.ordering import Task
from opgen.lower.program import Storage


class Allocation:
    """Inputs are only read. An output's buffer also holds the values that lead up to it."""

    def __init__(self, tasks: list[Task]) -> None:
        self.alive: dict[Task, set[Node]] = {}  # during each task
        self.overwritten_by: dict[Node, Node] = {}  # a value -> the next one in its storage, computed from it
        self._conflicts: defaultdict[Node, set[Node]] = defaultdict(set)
        self._groups: dict[Node, list[Node]] = {}
        self._storage: dict[Node, Storage] = {}
        flat = list(_vector_tasks(tasks))
        self._find_conflicts(tasks, {task.result for task in flat if task.result.op == "output"})
        # Copies come first, since merging the two ends of one removes an instruction.
        flat.reverse()
        for task in sorted(flat, key=lambda task: task.node.op != "Copy"):
            for value in task.reads:
                if self._merge(value, task.result):
                    self.overwritten_by.setdefault(value, task.result)
                    break
        self._partners: defaultdict[Node, list[Node]] = defaultdict(list)  # that one instruction reads beside it
        for task in flat:
            for value, partner in permutations((value for value in task.reads if value.type is not MASK), 2):
                self._partners[value].append(partner)
        first_fit = self._place_all(flat, 0)
        slots = _slots_in(first_fit)
        staggered = self._place_all(flat, slots)
        self._storage = staggered if _slots_in(staggered) <= slots else first_fit

    def storage(self, value: Node) -> Storage:
        return Storage("input", value.value) if value.op == "input" else self._storage[value]

    def _find_conflicts(self, tasks: list[Task], alive: set[Node]) -> set[Node]:
        for task in reversed(tasks):
            if task.branches:
                alive = set().union(*(self._find_conflicts(branch, alive) for branch in task.branches))
            elif not machine.is_scalar(task.node):
                reads = {value for value in task.reads if value.op != "input"}
                self.alive[task] = alive | reads | {task.result}
                others = alive - reads if task.node.op == "Copy" else alive
                for other in (others | {value for value in reads if not _may_overwrite(task, value)}) - {task.result}:
                    self._conflicts[task.result].add(other)
                    self._conflicts[other].add(task.result)
                alive = alive - {task.result} | reads
        return alive

    def _group(self, value: Node) -> list[Node]:
        return self._groups.setdefault(value, [value])

    def _merge(self, value: Node, result: Node) -> bool:
        if value.op == "input" or _width(value) != _width(result):
            return False
        ours, theirs = self._group(value), self._group(result)
        if ours is not theirs:
            small, large = sorted((ours, theirs), key=len)
            if any(self._groups.get(other) is large for member in small for other in self._conflicts[member]):
                return False
            if all(any(member.op == "output" for member in group) for group in (small, large)):
                return False
            large += small
            self._groups.update(dict.fromkeys(small, large))
        return True

    def _place_all(self, tasks_backwards: list[Task], choices: int) -> dict[Node, Storage]:
        self._storage = {}
        for task in reversed(tasks_backwards):
            self._place(task.result, choices)
        return self._storage

    def _place(self, value: Node, choices: int) -> None:
        """Of the first `choices` slots, it takes the free one with the fewest bank conflicts.

        Neighbouring slots start half a bank cycle apart, so two sources conflict if their slots have the same parity.
        """
        if value in self._storage:
            return
        group = self._group(value)
        storage = next((Storage("output", member.value) for member in group if member.op == "output"), None)
        if storage is None:
            taken = {self._storage.get(other) for member in group for other in self._conflicts[member]}
            places = (Storage("mask" if value.type is MASK else "slot", index) for index in count())
            storage = next(place for place in places if place not in taken)
            beside = [self._storage.get(partner) for member in group for partner in self._partners[member]]
            parities = [int(place.key) % 2 for place in beside if place and place.kind == "slot"]
            if value.type is not MASK:
                free = [index for index in range(choices) if Storage("slot", index) not in taken]
                best = min(free, key=lambda index: parities.count(index % 2), default=storage.key)
                storage = Storage("slot", best)
        self._storage.update(dict.fromkeys(group, storage))


def _slots_in(storage: dict[Node, Storage]) -> int:
    return max((int(place.key) + 1 for place in storage.values() if place.kind == "slot"), default=0)


def _width(value: Node) -> int:
    return 0 if value.type is MASK else value.dtype.size


def _may_overwrite(task: Task, value: Node) -> bool:
    """Source and destination must coincide exactly or be disjoint; and a routine writes before it has done reading."""
    reads_late = task.node.op in ("call", "BroadcastRows", "ReduceRows", "ScanRows", "Take")
    return not reads_late and _width(value) == _width(task.result)


def _vector_tasks(tasks: list[Task]) -> Iterator[Task]:
    for task in tasks:
        for branch in task.branches:
            yield from _vector_tasks(branch)
        if not task.branches and not machine.is_scalar(task.node):
            yield task
