"""`searchsorted`, as a loop that halves a range of positions with one gather in each round."""

from opgen.dtypes import DType
from opgen.formula import guards, host, indexing, shapes, views
from opgen.formula.callables import call_of
from opgen.formula.counters import LONGEST
from opgen.formula.graph import Host, Node
from opgen.formula.host import ONE, ZERO, FormulaError, call, describe, literal
from opgen.formula.numbers import Numbers, cast
from opgen.formula.rounds import Rounds, greatest

_LEFT, _RIGHT = literal("left"), literal("right")


def searchsorted(numbers: Numbers, a: Node, v: Node, /, side: Node = _LEFT) -> Node:
    a = views.tensor(a, "searchsorted")
    if numbers.common([a, v]).category == "complex":
        raise FormulaError("complex numbers have no order to search by")
    if side.type is not Host.STR:
        raise FormulaError(f'side is "left" or "right", not {describe(side)}')
    is_right, size = host.equality(side, _RIGHT), shapes.size_of(shapes.shape_of(a))
    is_side = host.disjunction(host.equality(side, _LEFT), is_right)
    is_vector = host.conjunction(call("equal", shapes.rank_of(a), 1), call("less_equal", size, LONGEST))
    length = guards.given(size, is_side, 'searchsorted: side is "left" or "right"')
    length = guards.given(length, is_vector, f"searchsorted takes a vector of at most {LONGEST} elements")

    def apply(name: str, *args: Node) -> Node:
        return numbers.apply(name, list(args))

    def precedes(first: Node, second: Node) -> Node:
        """NaN comes last."""
        is_less = apply("less", first, second)
        if not numbers.common([first, second]).is_float:
            return is_less
        is_number, is_nan = apply("invert", apply("isnan", first)), apply("isnan", second)
        return apply("bitwise_or", is_less, apply("bitwise_and", is_number, is_nan))

    rounds, shape = Rounds("halving", _bit_length(length), (a, v, side)), shapes.shape_of(v)
    differs_by = a, v  # by member or group, as these do
    first, count = (
        rounds.state(name, views.view("broadcast_to", cast(start, DType.INT32), shape), *differs_by)
        for name, start in (("first", ZERO), ("count", length))
    )
    half = apply("right_shift", count, ONE)
    middle = apply("add", first, half)
    probe = indexing.subscript(a, [middle])
    is_passed = numbers.choose(is_right, apply("invert", precedes(v, probe)), precedes(probe, v))
    is_passed = apply("bitwise_and", is_passed, apply("greater", count, ZERO))
    following = {
        first: numbers.where(is_passed, apply("add", middle, ONE), first),
        count: numbers.where(is_passed, apply("subtract", apply("subtract", count, half), ONE), half),
    }
    return cast(rounds.results(following)[first], DType.INT64)


def _bit_length(number: Node) -> Node:
    """In integers alone, since a kernel may have to find it for each group."""
    bits = Rounds("bit", literal(LONGEST.bit_length()), number)
    has_bit = call("greater", call("right_shift", number, bits.index), 0)
    return greatest(host.choice(has_bit, host.offset(bits.index, 1), ZERO), bits)


CALLS = {"searchsorted": call_of(searchsorted)}
