"""Lists of pairs of host integers, which are the widths of `pad`. A `pairs` node holds their items end to end."""

from opgen.formula import guards, host, sequences
from opgen.formula.graph import Host, Node, node
from opgen.formula.host import FormulaError, describe


def of_items(items: Node) -> Node:
    return node("pairs", (items,), Host.PAIRS)


def items_of(pairs: Node) -> Node:
    if pairs is sequences.EMPTY:
        return pairs
    if pairs.type is not Host.PAIRS:
        raise FormulaError(f"a list of pairs cannot be joined with {describe(pairs)}")
    return pairs.args[0]


def single(pair: Node) -> Node:
    """The list of one pair. One number serves for both of its items."""
    if pair.type is not Host.INTS:
        raise FormulaError(f"pairs of integers cannot be listed together with {describe(pair)}")
    is_pair = host.disjunction(*(host.call("equal", host.length(pair), count) for count in (1, 2)))
    pair = guards.given(pair, is_pair, "a list within a list is a pair of integers")
    return of_items(host.sequence([host.item(pair, host.literal(at)) for at in (0, -1)]))


def joined(lists: list[Node]) -> Node:
    return of_items(sequences.chained(list(map(items_of, lists))))


def zipped(first: Node, second: Node) -> Node:
    """As Python's `zip`, which stops at the end of the shorter list."""
    for items in (first, second):
        if items.type is not Host.INTS:
            raise FormulaError(f"zip takes two lists of integers, not {describe(items)}")

    def pair(at: Node) -> Node:
        return host.sequence([host.item(first, at), host.item(second, at)])

    count = host.call("minimum", host.length(first), host.length(second))
    return of_items(sequences.bounded(sequences.each(sequences.indices(count), pair, "pair'")))
