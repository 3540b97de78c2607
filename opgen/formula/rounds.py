"""Loops over a range, in the graph.

The number of a round is a host integer that only the loop knows. A `state` is a tensor as a round finds it, and an
`after_rounds` is that tensor as the last round leaves it. A value that depends on either of the first two stands for
each round in turn.
"""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from functools import reduce
from weakref import WeakKeyDictionary

from opgen.formula import host, ops
from opgen.formula.graph import Host, Level, Node, node, walk

_SIDES = {"less": -1, "less_equal": -1, "greater": 1, "greater_equal": 1}  # where each comparison holds best
_free: WeakKeyDictionary[Node, tuple["Rounds", ...]] = WeakKeyDictionary()


@dataclass(frozen=True)
class Rounds:
    """One loop."""

    name: str  # of its variable
    count: Node  # it may be negative, for no rounds
    tag: object  # sets it apart from other loops

    @property
    def index(self) -> Node:
        """From 0."""
        return node("round_index", (), Host.INT, self, Level.HOST)

    @property
    def has_rounds(self) -> Node:
        return host.call("greater", self.count, 0)

    def state(self, name: str, initial: Node, *differs_by: Node) -> Node:
        return ops.make("state", initial, self.index, *differs_by, value=name)

    def results(self, following: Mapping[Node, Node]) -> dict[Node, Node]:
        """For each state, given what a round makes of each. A result has only the states that it needs."""

        def is_leaf(value: Node) -> bool:
            return value in following or self not in free_rounds(value)

        reads = {
            state: [part for part in walk([value], is_leaf) if part in following] for state, value in following.items()
        }
        found = {}
        for state, value in following.items():
            needed = [state]
            for each in needed:
                needed += [other for other in reads[each] if other not in needed]
            pairs = (part for each in needed for part in (each, following[each]))
            is_idle = value is state or self.has_rounds is host.FALSE
            found[state] = state.args[0] if is_idle else ops.make("after_rounds", self.count, *pairs)
        return found


def rounds_of(result: Node) -> Rounds:
    """Of an `after_rounds`."""
    rounds: Rounds = result.args[1].args[1].value
    return rounds


def following_of(result: Node) -> dict[Node, Node]:
    """What a round makes of each state of an `after_rounds`. Its own is the first."""
    return dict(zip(result.args[1::2], result.args[2::2], strict=True))


def free_rounds(root: Node) -> tuple[Rounds, ...]:
    """The loops whose rounds a value differs by. Each comes after those that its count differs by."""
    if root not in _free:
        for value in walk([root], stop=_free.__contains__):
            if value.op == "round_index":
                _free[value] = (*free_rounds(value.value.count), value.value)
            elif value not in _free:
                found = dict.fromkeys(each for arg in value.args for each in _free[arg])
                if value.op in ("after_rounds", "most_in_rounds"):
                    found.pop(rounds_of(value) if value.op == "after_rounds" else value.args[0].value, None)
                _free[value] = tuple(found)
    return _free[root]


def is_of_round(value: Node) -> bool:
    return bool(free_rounds(value))


def is_in_range(value: Node) -> Node:
    """Whether each round that a value differs by is one that its loop has."""
    return reduce(
        host.conjunction, (host.call("less", each.index, each.count) for each in free_rounds(value)), host.TRUE
    )


def greatest(value: Node, *among: Rounds) -> Node:
    """Of an integer, in the rounds of some loops, or else of all that it differs by. It is then 0 at least."""
    for rounds in reversed(among or free_rounds(value)):
        value = ops.make("most_in_rounds", rounds.index, rounds.count, value)
    return value


def for_some_round(condition: Node, but: Collection[Rounds] = ()) -> Node:
    """Whether a condition holds in any of the rounds that it differs by, other than those of some loops."""
    for rounds in reversed(free_rounds(condition)):
        condition = condition if rounds in but else _for_some(rounds, condition)
    return condition


def slope(value: Node, rounds: Rounds) -> Node | None:
    """By how much an integer rises from each round to the next, if that is always the same."""
    if rounds not in free_rounds(value):
        return host.ZERO
    if value is rounds.index:
        return host.ONE
    if value.op == "given":
        return slope(value.args[0], rounds)
    if value.op not in ("add", "subtract", "negative", "multiply") or value.type is not Host.INT:
        return None
    slopes = [own for arg in value.args if (own := slope(arg, rounds))]
    if len(slopes) < len(value.args):
        return None
    if value.op == "multiply":
        slopes = [own if rounds in free_rounds(arg) else arg for arg, own in zip(value.args, slopes, strict=True)]
        return host.call(value.op, *slopes) if any(rounds not in free_rounds(arg) for arg in value.args) else None
    return host.call(value.op, *slopes)


def _for_some(rounds: Rounds, condition: Node) -> Node:
    """The host goes through all rounds only if the first and the last do not tell."""
    if rounds not in free_rounds(condition):
        return condition
    if (options := list(_terms(condition, "or")))[1:]:
        return reduce(host.disjunction, (_for_some(rounds, each) for each in options))
    terms = dict.fromkeys(_terms(condition, "and"))
    own = [term for term in terms if rounds in free_rounds(term)]
    if len(terms) > 1 and len(own) == 1:
        found = _for_some(rounds, own[0])
    elif not own[1:] and (ends := _telling_ends(rounds, own[0])):
        found = reduce(host.disjunction, (_at(own[0], rounds, end) for end in ends))
        found = host.conjunction(rounds.has_rounds, found)
    else:
        flag = host.widen(reduce(host.conjunction, own), Host.INT)
        found = host.call("greater", greatest(flag, rounds), 0)
    rest = [*(term for term in terms if term not in own), *_terms(found, "and")]
    return reduce(host.conjunction, dict.fromkeys(rest))


def _terms(condition: Node, connective: str) -> Iterator[Node]:
    """Those that `and` or `or` joins."""
    if condition.op == connective:
        for arg in condition.args:
            yield from _terms(arg, connective)
    elif condition.op == "not" and {condition.args[0].op, connective} == {"and", "or"}:
        for arg in condition.args[0].args:
            yield from _terms(host.negation(arg), connective)
    else:
        yield condition


def _telling_ends(rounds: Rounds, condition: Node) -> list[Node]:
    """Rounds, in one of which a condition holds if it does in any; or none, if none are known."""
    test, sign = (condition.args[0], -1) if condition.op == "not" else (condition, 1)
    ends = [host.ZERO, host.call("subtract", rounds.count, 1)]
    if test.op == "overflows" and sign > 0 and slope(node(test.value, test.args, Host.INT), rounds):
        return ends
    if test.op not in _SIDES or test.args[0].type is not Host.INT:
        return []
    left, right = (slope(arg, rounds) for arg in test.args)
    if left is None or right is None:
        return []
    return [ends[(left.value - right.value) * sign * _SIDES[test.op] > 0]] if left.op == right.op == "const" else ends


def _at(value: Node, rounds: Rounds, index: Node) -> Node:
    """Of a condition that has telling ends, or of one of its integers."""
    if value is rounds.index:
        return index
    if rounds not in free_rounds(value):
        return value
    args = [_at(arg, rounds, index) for arg in value.args[: 1 if value.op == "given" else None]]
    if value.op == "given" or (value.op in ("add", "subtract") and args[1] is host.ZERO):
        return args[0]
    if value.op == "overflows":
        return ops.make(value.op, *args, value=value.value)
    return host.negation(*args) if value.op == "not" else host.call(value.op, *args)
