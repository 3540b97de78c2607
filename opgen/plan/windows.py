"""The proof that no group touches what another assigns, for any ends that rise from 0 to their limit."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import combinations

from opgen.formula.analysis import Analysis
from opgen.formula.graph import Node
from opgen.formula.groups import GROUP, HI, LO, ROWS, Window
from opgen.formula.named_views import MAX_BLOCK
from opgen.plan.indices import Comparer, Index, index_of, is_of_lo_and_g, of_next_group, quotient_of
from opgen.plan.sizes import Sizes
from opgen.spec.model import Spec
from opgen.spec.problems import Problem


@dataclass(frozen=True)
class Start:
    """`lo // divisor * per_quotient + g * per_group + offset`"""

    divisor: int = 1
    per_quotient: int = 0
    per_group: int = 0
    offset: int = 0


@dataclass(frozen=True)
class Length:
    """An entry for each `unit` rows of the group, once that is padded to a multiple of `span` rows."""

    unit: int
    span: int


def start_of(value: Index) -> Start | None:
    per_group, offset = value.factor(GROUP), value.factor()
    divisor, per_quotient = 1, 0
    match (value - Index.atom(GROUP) * per_group - offset).terms:
        case [((atom,), factor)] if (inner := quotient_of(atom) or (Index.atom(atom), 1))[0] == Index.atom(LO):
            divisor, per_quotient = inner[1], int(factor)
        case [_, *_]:
            return None
    numbers = divisor, per_quotient, int(per_group), int(offset)
    return Start(*numbers) if all(0 <= number <= MAX_BLOCK for number in numbers) else None


def length_of(value: Index) -> Length | None:
    match value.terms:
        case [((atom,), factor)] if factor > 0:
            dividend, span = quotient_of(atom) or (Index.atom(atom), 1)
            if dividend == Index.atom(ROWS) + (span - 1) and span % factor == 0 and span <= MAX_BLOCK:
                return Length(span // int(factor), span)
    return None


def window_problems(spec: Spec, analysis: Analysis) -> Iterator[Problem]:
    sizes = Sizes(spec, analysis)
    for window in dict.fromkeys(each for formula in analysis.formulas.values() for each in formula.inner_windows):
        if not (_is_at_most(sizes, LO, window.start) and _is_at_most(sizes, LO, window.stop)) or not _is_at_most(
            sizes, window.stop, HI
        ):
            advice = "otherwise fill a tensor of the group's own, and assign that to a slice after the inner loop"
            yield Problem(window.place, f"opgen cannot show that this stays within lo:hi in every round; {advice}")
    for windows in dict.fromkeys(each for formula in analysis.formulas.values() for each in formula.windows):
        bounds = {each: (index_of(sizes.normal(each.start)), index_of(sizes.normal(each.stop))) for each in windows}
        unsafe = [each for each in windows if not _rises(sizes.comparer, *bounds[each])]
        for window in unsafe:
            yield Problem(window.place, f"this slice can overlap another group's; {_advice(*bounds[window])}")
        for first, second in combinations(() if unsafe else windows, 2):
            if not _are_apart(sizes.comparer, first, second, bounds):
                message = "this can overlap another slice of the same value; use one slice, and subscripts within it"
                yield Problem(second.place, message, first.place)


def _is_at_most(sizes: Sizes, a: Node, b: Node) -> bool:
    if b.op == "minimum" or a.op == "maximum":
        pairs = [(a, each) for each in b.args] if b.op == "minimum" else [(each, b) for each in a.args]
        return all(_is_at_most(sizes, *pair) for pair in pairs)
    if a.op == "minimum" or b.op == "maximum":
        pairs = [(each, b) for each in a.args] if a.op == "minimum" else [(a, each) for each in b.args]
        return any(_is_at_most(sizes, *pair) for pair in pairs)
    return sizes.comparer.is_natural(index_of(sizes.normal(b)) - index_of(sizes.normal(a)))


def _advice(start: Index, stop: Index) -> str:
    length = length_of(stop - start)
    if length is None or length.span == 1:
        return "a group's own is [lo:hi], [g], or one that ends before the next group's starts"
    times = f" * {length.span // length.unit}" if length.span > length.unit else ""
    return f"start it at lo // {length.span}{times} + g{times}"


def _rises(comparer: Comparer, start: Index, stop: Index) -> bool:
    """Whether each group's slice ends before any later group's starts. A negative bound would count from the end."""
    if not is_of_lo_and_g(start):
        return False
    following, steady, length = of_next_group(start), start_of(start), length_of(stop - start)
    if steady and length:
        return _keeps_apart(steady, length)
    return all(map(comparer.is_natural, (start, stop, following - start, following - stop)))


def _keeps_apart(start: Start, length: Length) -> bool:
    """A group over which `lo // divisor` rises by `steps` has fewer than `(steps + 1) * divisor` rows."""
    entries = length.span // length.unit
    return start.per_quotient * length.span >= entries * start.divisor and all(
        steps * start.per_quotient + start.per_group >= -(-((steps + 1) * start.divisor - 1) // length.span) * entries
        for steps in range(length.span)
    )


def _are_apart(comparer: Comparer, first: Window, second: Window, bounds: dict[Window, tuple[Index, Index]]) -> bool:
    """Either the two take turns, or all groups' slices of one kind lie before all of the other."""

    def precedes(early: Window, late: Window) -> bool:
        (start, stop), (late_start, late_stop) = bounds[early], bounds[late]
        takes_turns = comparer.is_natural(late_start - stop) and comparer.is_natural(of_next_group(start) - late_stop)
        return takes_turns or comparer.is_natural(late_start.at({LO: Index(), GROUP: Index()}) - stop)

    return first.axis is second.axis and (precedes(first, second) or precedes(second, first))
