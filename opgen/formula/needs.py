"""When each input is read: the branch of an `if` that is not taken reads nothing."""

from collections.abc import Callable, Container, Iterable, Mapping

from opgen.formula import host
from opgen.formula.graph import Host, Level, Node, node, walk
from opgen.formula.groups import for_some_group, is_of_group
from opgen.formula.rounds import for_some_round, free_rounds, rounds_of

_MAX_ATOMS = 16
_CONNECTIVES = ("not", "and", "or", "const")

Followed = Callable[[Node], Iterable[Node]]


def _all_args(value: Node) -> Iterable[Node]:
    return value.args


def _always(_: Node) -> Node:
    return host.TRUE


def input_conditions(outputs: Iterable[Node]) -> dict[str, Node]:
    """For each input that the outputs depend on, the host condition under which they do."""
    return {value.value: for_some_round(when) for value, when in conditions(outputs).items() if value.op == "input"}


def conditions(outputs: Iterable[Node], followed: Followed = _all_args) -> dict[Node, Node]:
    """The same for every node that can be reached by way of the arguments that are `followed`."""
    return {value: _plain(guard) for value, guard in _guards(dict.fromkeys(outputs, host.TRUE), followed).items()}


def planned_conditions(
    roots: Mapping[Node, Node], known: Container[Node] = (), suits: Callable[[Node], Node] = _always
) -> dict[Node, Node]:
    """What is the same for all groups or rounds is computed once, if any of them may need it.

    Each root has its own condition. Nothing is needed for a value that is `known`. `suits` gives the condition under
    which an `assign_groups` needs its value.
    """
    guards = _guards(dict(roots), lambda value: () if value in known else value.args, suits, hoists=True)
    return {value: _plain(guard) for value, guard in guards.items()}


def _plain(guard: Node) -> Node:
    return guard if can_hold(host.negation(guard)) else host.TRUE


def _guards(
    guards: dict[Node, Node], followed: Followed, suits: Callable[[Node], Node] = _always, *, hoists: bool = False
) -> dict[Node, Node]:
    for value in reversed(list(walk(guards))):
        if value.level < Level.UNIFORM or value not in guards:
            continue
        if hoists:
            guards[value] = for_some_round(guards[value], but=free_rounds(value))
            guards[value] = guards[value] if is_of_group(value) else for_some_group(guards[value])
        uses = [guards[value]] * len(value.args)
        if value.op == "if":
            uses[1] = host.conjunction(guards[value], value.args[0])
            uses[2] = host.conjunction(guards[value], host.negation(value.args[0]))
        elif value.op == "after_rounds":
            uses[2::2] = [host.conjunction(guards[value], rounds_of(value).has_rounds)] * (len(uses) // 2)
        elif value.op == "assign_groups":
            uses[1] = host.conjunction(guards[value], suits(value))
        for arg, use in zip(value.args, uses, strict=True):
            if arg in followed(value):
                guards[arg] = _either(guards.get(arg, host.FALSE), use, is_state=arg.op == "state")
    return guards


def _either(a: Node, b: Node, *, is_state: bool) -> Node:
    """A state is needed if its loop is, whatever the rounds read."""
    return a if is_state and not can_hold(host.conjunction(b, host.negation(a))) else host.disjunction(a, b)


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
