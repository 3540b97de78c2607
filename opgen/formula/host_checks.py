"""The calls for which a host value does not exist: it overflows, does not fit its tensor, or is read from nowhere.

The host code has some value for each even so. These checks refuse the call before that value counts.
"""

import ast
import textwrap
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import reduce

from opgen.dtypes import DType
from opgen.formula import host, sequences
from opgen.formula.analysis import Check, ShapePattern
from opgen.formula.functions import FUNCTIONS
from opgen.formula.graph import Host, Level, Node, node, walk
from opgen.formula.groups import for_some_group, is_of_group
from opgen.formula.needs import absent, can_hold
from opgen.formula.numbers import MUST_FIT
from opgen.formula.ranges import can_overflow, range_of
from opgen.formula.rounds import for_some_round, rounds_of
from opgen.formula.shapes import always_exists
from opgen.formula.syntax import Source
from opgen.spec.model import Spec

Shapes = Mapping[str, tuple[ShapePattern, ...]]
Written = Mapping[Node, tuple[Source, ast.expr]]
Root = tuple[Node, Node]
"""A value, and the condition under which a call evaluates it."""

_LONGEST_QUOTE = 80
_BINDING = ("each", "element")  # an `each` has the checks of its sequence, and those of its body for every item


class HostChecks:
    def __init__(self, spec: Spec, input_shapes: Shapes, required: Node) -> None:
        self._spec = spec
        self._required = required
        self._bound: dict[Node, Node] = {}  # when some input gives each named dim its size
        for name, forms in input_shapes.items():
            for form, applies in _cases(forms, self._present(name)):
                for dim in form.names:
                    self._bound[dim] = host.disjunction(self._bound.get(dim, host.FALSE), applies)

    def pattern_roots(self, input_shapes: Shapes, output_shapes: Shapes) -> Iterator[Root]:
        for shapes in (input_shapes, output_shapes):
            for name, forms in shapes.items():
                reached = self._present(name) if shapes is input_shapes else host.TRUE
                for form, applies in _cases(forms, reached):
                    yield from ((dim, applies) for dim in form.dims)
                    if form.when:
                        yield form.when, reached
                        reached = host.conjunction(reached, host.negation(form.when))

    def under(self, roots: Iterable[Root], written: Written) -> tuple[Check, ...]:
        """Operands come first, so the first check that fails names the cause."""
        return tuple(
            check for check in _in_any_round(self._all(roots, written, _BINDING)) if not is_of_group(check.fails)
        )

    def of_group(self, value: Node, written: Written) -> tuple[Check, ...]:
        """The checks that only a kernel can make. It skips a group that fails one."""
        checks = self._all([(value, host.TRUE)], written, (*_BINDING, "assign_groups"))
        return tuple(check for check in _in_any_round(checks) if is_of_group(check.fails))

    def _all(self, roots: Iterable[Root], written: Written, closed: Sequence[str]) -> tuple[Check, ...]:
        """It does not look under the `closed` ops."""
        roots = list(roots)
        order = list(walk((value for value, _ in roots), stop=lambda value: value.op in closed))
        found: list[tuple[Node, Check]] = []
        for value in order:
            if value.level is Level.HOST or value.op == "given":
                found += [(value, check) for check in self._own(value, written) if check.fails is not host.FALSE]
        guards = _guards(roots, order, closed) if found else {}
        checks = (Check(host.conjunction(guards[value], check.fails), check.message) for value, check in found)
        return tuple(_unless_refused(c for c in checks if can_hold(host.conjunction(c.fails, self._required))))

    def _present(self, name: str) -> Node:
        return host.negation(absent(name)) if self._spec.inputs[name].optional else host.TRUE

    def _own(self, value: Node, written: Written) -> Iterator[Check]:
        if value.op == "given":
            yield Check(host.negation(value.args[1]), value.value)
        elif value.op == "each":
            element, body = value.args
            yield from self._all([(element.args[0], host.TRUE)], written, _BINDING)
            for check in self._all([(body, host.TRUE)], written, _BINDING):
                yield Check(sequences.for_any(element, check.fails), check.message)
        if value.level is not Level.HOST:
            return
        if value in written and (shape := _computed_shape(value, written[value][1])):
            message = f"{_quoted(value, written)} does not exist: an axis is out of range, or shapes do not suit"
            yield Check(host.negation(node("is_shape", (shape,), Host.BOOL)), message)
        if value.op == "cast" and value.value == MUST_FIT:
            message = f"{_quoted(value.args[0], written)} does not fit in {value.dtype}"
            yield Check(_outside(value.args[0], *value.dtype.limits), message)
        elif value.op == "item" and value in written:
            yield Check(_lacks_item(*value.args), f"{_quoted(value, written)} is out of range")
        elif value.op == "range" and value in written:
            message = f"{_quoted(value, written)} has a step of 0, or more than {host.LONGEST_RANGE} items"
            yield Check(_is_bad_range(value), message)
        elif value.op == "shape":
            yield Check(host.negation(self._present(value.value)), f"the call needs the optional input {value.value}")
        elif value in self._bound:
            message = f"no input of the call gives the size of {value.value or '...'}"
            yield Check(host.negation(self._bound[value]), message)
        elif value.type is Host.INT and value in written and not is_of_group(value):  # a kernel's integers wrap
            if value.op == "power":
                base, exponent = value.args
                is_fraction = host.conjunction(
                    _outside(exponent, 0, DType.INT64.limits[1]),
                    host.conjunction(*(host.call("not_equal", base, unit) for unit in (1, -1))),
                )
                yield Check(is_fraction, f"{_quoted(value, written)} is no integer, since the exponent is negative")
            if can_overflow(value):
                yield Check(_overflows(value), f"{_quoted(value, written)} does not fit in 64 bits")


def _unless_refused(checks: Iterable[Check]) -> Iterator[Check]:
    """Without those that fail only if an earlier one does. Each comprehension repeats those of the lists it reads."""
    earlier: set[Node] = set()
    for check in checks:
        needed = check.fails
        while needed not in earlier and needed.op == "and":
            needed = needed.args[1]
        if needed not in earlier:
            earlier.add(check.fails)
            yield check


def _in_any_round(checks: Iterable[Check]) -> Iterator[Check]:
    return (Check(for_some_round(check.fails), check.message) for check in checks)


def _cases(forms: Iterable[ShapePattern], reached: Node) -> Iterator[tuple[ShapePattern, Node]]:
    for form in forms:
        yield form, host.conjunction(reached, form.when or host.TRUE)
        reached = host.conjunction(reached, host.negation(form.when or host.TRUE))


def _guards(roots: list[Root], order: list[Node], closed: Sequence[str]) -> dict[Node, Node]:
    """The condition under which each node is evaluated."""
    uses: dict[Node, dict[Node, None]] = {value: {} for value in order}
    for value, when in roots:
        uses[value][when] = None
    guards = {}
    for value in reversed(order):
        guard = guards[value] = reduce(host.disjunction, uses[value])
        for position, arg in enumerate(() if value.op in closed else value.args):
            taken = host.TRUE
            if position and value.op in ("if", "and", "or"):
                taken = host.negation(value.args[0]) if position == 2 or value.op == "or" else value.args[0]
            elif value.op == "after_rounds" and position and not position % 2:
                taken = for_some_group(rounds_of(value).has_rounds)  # so that the host checks what all groups share
            uses[arg][host.conjunction(guard, taken)] = None
    return guards


def _computed_shape(value: Node, tree: ast.expr) -> Node | None:
    """The shape that `.shape`, `.ndim`, `.size` or `len` asks about, unless it is an input's own."""
    match tree:
        case ast.Attribute(attr="shape"):
            shape = value
        case ast.Attribute(attr="ndim" | "size") if value.args:
            shape = value.args[0]
        case ast.Call(func=ast.Name(id="len")) if value.op == "item":
            shape = value.args[0]
        case _:
            return None
    return None if always_exists(shape) else shape


def _outside(value: Node, least: int, greatest: int) -> Node:
    low, high = range_of(value)
    return host.disjunction(
        host.call("less", value, least) if low < least else host.FALSE,
        host.call("greater", value, greatest) if high > greatest else host.FALSE,
    )


def _lacks_item(items: Node, index: Node) -> Node:
    length = host.length(items)
    if index.op == "const":
        return host.call("less_equal", length, index.value if index.value >= 0 else ~index.value)
    # As a `require` would put it, which then makes this check needless.
    from_first = host.apply(FUNCTIONS["less_equal"], [host.apply(FUNCTIONS["negative"], [length]), index])
    return host.negation(host.conjunction(from_first, host.apply(FUNCTIONS["less"], [index, length])))


def _is_bad_range(value: Node) -> Node:
    ends = [end for bound in value.args[:2] for end in range_of(bound)]
    is_long = host.call("greater", host.length(value), host.LONGEST_RANGE)
    may_be_long = max(ends) - min(ends) > host.LONGEST_RANGE
    return host.disjunction(host.call("equal", value.args[2], 0), is_long if may_be_long else host.FALSE)


def _overflows(value: Node) -> Node:
    is_least = host.call("equal", value.args[0], DType.INT64.limits[0])
    if value.op in ("negative", "abs"):
        return is_least
    if value.op == "floor_divide":
        return host.conjunction(is_least, host.call("equal", value.args[1], -1))
    return node("overflows", value.args, Host.BOOL, value.op, Level.HOST)


def _quoted(value: Node, written: Written) -> str:
    if value not in written:
        return "an integer"
    source, tree = written[value]
    return textwrap.shorten(source.excerpt(tree), _LONGEST_QUOTE, placeholder=" ...")
