"""When each input is read: the branch of an `if` that is not taken reads nothing."""

from collections.abc import Callable, Iterable

from opgen.formula import host
from opgen.formula.graph import Host, Level, Node, node, walk
from opgen.formula.groups import for_some_group, is_of_group

_MAX_ATOMS = 16
_CONNECTIVES = ("not", "and", "or", "const")

Followed = Callable[[Node], Iterable[Node]]


def _all_args(value: Node) -> Iterable[Node]:
    return value.args


def input_conditions(outputs: Iterable[Node]) -> dict[str, Node]:
    """For each input that the outputs depend on, the host condition under which they do."""
    return {value.value: _plain(guard) for value, guard in _guards(outputs).items() if value.op == "input"}


def conditions(outputs: Iterable[Node], followed: Followed = _all_args) -> dict[Node, Node]:
    """The same for every node that can be reached by way of the arguments that are `followed`."""
    return {value: _plain(guard) for value, guard in _guards(outputs, followed).items()}


def planned_conditions(outputs: Iterable[Node]) -> dict[Node, Node]:
    """What is the same for all groups is computed once, if any group may need it."""
    return {value: _plain(guard) for value, guard in _guards(outputs, hoists=True).items()}


def _plain(guard: Node) -> Node:
    return guard if can_hold(host.negation(guard)) else host.TRUE


def _guards(outputs: Iterable[Node], followed: Followed = _all_args, *, hoists: bool = False) -> dict[Node, Node]:
    guards = dict.fromkeys(outputs, host.TRUE)
    for value in reversed(list(walk(guards))):
        if value.level < Level.UNIFORM or value not in guards:
            continue
        if hoists and not is_of_group(value):
            guards[value] = for_some_group(guards[value])
        uses = [guards[value]] * len(value.args)
        if value.op == "if":
            uses[1] = host.conjunction(guards[value], value.args[0])
            uses[2] = host.conjunction(guards[value], host.negation(value.args[0]))
        for arg, use in zip(value.args, uses, strict=True):
            if arg in followed(value):
                guards[arg] = host.disjunction(guards.get(arg, host.FALSE), use)
    return guards


def absent(name: str) -> Node:
    return node("absent", (), Host.BOOL, name, Level.HOST)


def can_hold(condition: Node) -> bool:
    """False only if no truth values of the condition's atoms, taken as independent, satisfy it."""
    if condition.op == "const":
        return bool(condition.value)
    order = list(walk([condition], stop=lambda value: value.op not in _CONNECTIVES))
    atoms = {
        arg: None for value in order if value.op in _CONNECTIVES for arg in value.args if arg.op not in _CONNECTIVES
    }
    if not atoms or len(atoms) > _MAX_ATOMS:
        return True
    # A truth table as one integer for each node, with a bit for each row.
    everywhere = (1 << (1 << len(atoms))) - 1
    rows = {atom: everywhere // ((1 << (1 << index)) + 1) for index, atom in enumerate(atoms)}
    for value in order:
        if value.op == "not":
            rows[value] = everywhere ^ rows[value.args[0]]
        elif value.op == "and":
            rows[value] = rows[value.args[0]] & rows[value.args[1]]
        elif value.op == "or":
            rows[value] = rows[value.args[0]] | rows[value.args[1]]
    return rows[condition] != 0
