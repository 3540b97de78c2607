"""The blocks of work in a rows kernel, and the values that one pass leaves for a later one."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from enum import Enum
from itertools import islice

from opgen.formula.analysis import Statement
from opgen.formula.graph import Level, Node, node, walk
from opgen.formula.intrinsics import Intrinsic
from opgen.formula.moves import moved_dtype
from opgen.plan.lines import Namer
from opgen.plan.model import tile
from opgen.schedule.work import Work

_LEAST_SAVED_OPERATIONS = 2  # a tile of UB is worth more than one


class Turn(Enum):
    PASS = "on each chunk of a tile"
    PARTS = "as a pass, but only where cores share the rows: each finds the result of its part, for scans"
    REFILL = "ahead of a pass, on each chunk, where UB has not kept what the pass would take from earlier ones"
    ROWS = "once, on the values of a tile's rows"


@dataclass(frozen=True)
class Block(Work):
    turn: Turn

    def reading(self, held: Mapping[Node, Node]) -> "Block":
        """With the `input` node of each held value in its place."""
        if not held:
            return self
        new: dict[Node, Node] = {}
        for value in walk([*self.outputs.values(), *(each.value for each in self.statements)]):
            args = tuple(new[arg] for arg in value.args)
            new[value] = held.get(value) or node(value.op, args, value.type, value.value, value.level)
        return Block(
            tuple(replace(each, value=new[each.value]) for each in self.statements),
            {name: new[value] for name, value in self.outputs.items()},
            {new.get(value, value): place for value, place in self.places.items()},
            self.turn,
        )

    def writing(self, values: Mapping[str, Node]) -> "Block":
        """With more outputs, each finished by the first line that needs its value."""
        pending, statements = dict(values), []
        reached: set[Node] = set()
        for statement in self.statements:
            reached.update(walk([statement.value] if pending else [], stop=reached.__contains__))
            finished = [Statement(statement.text, name, value) for name, value in pending.items() if value in reached]
            statements += [statement, *finished]
            pending = {name: value for name, value in pending.items() if value not in reached}
        return replace(self, statements=tuple(statements), outputs={**self.outputs, **values})


def with_carries(blocks: Sequence[Block], names: Namer) -> tuple[tuple[Block, ...], tuple[Node, ...]]:
    """Lets passes read what earlier ones have computed. Also returns the `input` node of each carried value."""
    computed_in: dict[Node, int] = {}
    readers: dict[Node, Node] = {}
    taken: list[list[Node]] = []
    for index, block in enumerate(blocks):
        reached = list(walk(block.outputs.values() if block.turn is Turn.PASS else (), stop=computed_in.__contains__))
        taken.append([value for value in reached if value in computed_in])
        for value in taken[-1]:
            name = next((each.name for each in block.statements if each.value is value), "carried")
            readers[value] = readers.get(value) or tile(names.new(name), value.dtype)
        computed_in |= {value: index for value in reached if value not in computed_in and _is_worth_carrying(value)}
    result = []
    for index, (block, values) in enumerate(zip(blocks, taken, strict=True)):
        if values:
            result.append(replace(block, turn=Turn.REFILL, outputs={}).writing({readers[v].value: v for v in values}))
        left = {reader.value: value for value, reader in readers.items() if computed_in[value] == index}
        result.append(block.writing(left).reading({value: readers[value] for value in values}))
    return tuple(result), tuple(readers.values())


def _is_worth_carrying(value: Node) -> bool:
    if value.level is not Level.TENSOR or value.dtype.size != 4 or value.op == Intrinsic.REDUCE_ROWS:
        return False
    if moved_dtype(value):  # to be stored with its own bits, it must be chosen again
        return False
    operations = (
        part
        for part in walk([value])
        if part.level is Level.TENSOR and part.op not in ("input", Intrinsic.BROADCAST_ROWS)
    )
    return len(list(islice(operations, _LEAST_SAVED_OPERATIONS))) == _LEAST_SAVED_OPERATIONS
