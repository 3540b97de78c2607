"""What makes a call valid, and what its outputs' shapes are, as steps over host expressions."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import reduce

from opgen.emit.host.members import Members
from opgen.emit.host.shapes import SCALAR, expression, formula_checks, representative, shape_of
from opgen.formula import host
from opgen.formula.analysis import ShapePattern, stated_shape
from opgen.formula.functions import FUNCTIONS
from opgen.formula.graph import Host, Level, Node, node, walk
from opgen.formula.needs import absent
from opgen.formula.operator import Operator
from opgen.formula.ops import SHAPE_OPS
from opgen.formula.scope import is_uniform

_WITH_AXES = SHAPE_OPS - {"broadcast", "reshaped"}


@dataclass(frozen=True)
class Assignment:
    target: Node  # the leaf that stands for a member
    value: Node
    when: Node = host.TRUE


@dataclass(frozen=True)
class Refusal:
    when: Node
    message: str


def bindings(operator: Operator) -> list[Assignment]:
    """Gives each named dim its size. An input that may be absent binds a name only until one comes that is certain."""
    found: list[Assignment] = []
    certain: set[Node] = set()
    for name, forms in operator.analysis.input_shapes.items():
        for form, when in _applicable(operator, name, forms):
            sizes = _sizes(form, shape_of(name), certain)
            found += [Assignment(target, value, when) for target, value in sizes.items()]
        if not operator.spec.inputs[name].optional:
            certain |= set.intersection(*(set(form.names) for form in forms))
    return found


def agreements(operator: Operator) -> Iterator[Assignment]:
    """Values that are equal in a valid call: each name and every place that has it, then each input and its pattern."""
    patterns = operator.analysis.input_shapes
    for name, forms in patterns.items():
        for form, when in _applicable(operator, name, forms):
            runs = [dim for dim in dict.fromkeys(form.dims) if dim.op == "run"]
            sizes: dict[Node, Node] = {}
            for others in [{*runs} - {run} for run in runs] or [set()]:
                sizes |= _sizes(form, shape_of(name), others)
            yield from (Assignment(target, value, when) for target, value in sizes.items())
    yield from (
        Assignment(shape_of(name), stated_shape(forms), _present(operator, name)) for name, forms in patterns.items()
    )


def _applicable(operator: Operator, name: str, forms: Sequence[ShapePattern]) -> Iterator[tuple[ShapePattern, Node]]:
    """Each of an input's patterns, with the condition under which it is the one that applies."""
    reached = _present(operator, name)
    for form in forms:
        yield form, host.conjunction(reached, form.when or host.TRUE)
        reached = host.conjunction(reached, host.negation(form.when or host.TRUE))


def checks(operator: Operator, members: Members) -> Iterator[Refusal]:
    bound = {assignment.target: assignment for assignment in bindings(operator)}
    for name, forms in operator.analysis.input_shapes.items():
        wanted, shape, present = stated_shape(forms), shape_of(name), _present(operator, name)
        if name in members.lists or bound.get(wanted) != Assignment(wanted, shape, present):
            differs = host.conjunction(present, host.negation(host.equality(shape, wanted)))
            subject = f"each member of {name}" if name in members.lists else name
            yield Refusal(differs, f"{subject} must have the shape {' or '.join(form.text for form in forms)}")
    for name in members.attrs:
        if choices := operator.spec.attrs[name].choices:
            attr = node("attr", (), Host.STR, name, Level.HOST)
            differs = reduce(host.conjunction, (host.negation(host.equality(attr, host.literal(c))) for c in choices))
            yield Refusal(differs, f"{name} must be one of: {', '.join(choices)}")
    for condition in operator.analysis.requires:
        if condition.value is not host.TRUE:
            yield Refusal(_denial(condition.value), f"the call must satisfy: {condition.text}")
    for check in (*operator.analysis.checks, *formula_checks(operator)):
        yield Refusal(check.fails, check.message)


def inference(operator: Operator, members: Members) -> list[Assignment | Refusal]:
    """Sets the outputs' shapes."""
    steps: list[Assignment | Refusal] = []
    held: dict[Node, Node] = {}  # an expression, and the member that has its value
    for name, parts in members.output_parts.items():
        value, own = expression(parts), shape_of(name)
        forms = operator.analysis.output_shapes.get(name, ())
        result = stated_shape(forms) if forms else value
        updated = operator.spec.inputs.get(name)
        if updated is None:
            steps.append(Assignment(own, held.get(result, result)))
            if name not in members.lists or members.lists.counts(result):
                held.setdefault(result, own)
        value, result = (held.get(shape, shape) if shape.args else shape for shape in (value, result))
        if any(_is_computed(dim) for form in forms for dim in form.dims):
            steps.append(Refusal(_test("any_negative", result), f"the shape of {name} has a negative dim"))
        if operator.analysis.is_structural:
            steps += _mistakes(expression(parts), value)
        elif len(parts) > 1:
            operands = _listed([shape.value for shape in parts])
            steps.append(Refusal(host.negation(_test("is_shape", value)), f"the shapes of {operands} do not broadcast"))
        if forms and value not in (SCALAR, result):
            fits = host.equality(node("broadcast", (value, result), Host.INTS), result)
            steps.append(Refusal(host.negation(fits), f"the value of {name} does not broadcast to its stated shape"))
        if updated is not None:
            steps += _in_place(operator, name, result)
    distinct: dict[Node | Assignment, Assignment | Refusal] = {}
    for step in steps:
        distinct.setdefault(step.when if isinstance(step, Refusal) else step, step)
    return list(distinct.values())


def _mistakes(expression: Node, shape: Node) -> Iterator[Refusal]:
    """A reduction or a view that is given something wrong yields a shape that says what."""
    ops = {part.op for part in walk([expression])}
    if ops & _WITH_AXES:
        yield Refusal(_test("has_bad_axis", shape), "an axis is out of range, or is repeated")
    if ops & {"divided", "indexed", "reshaped", "joined", "joined_members"}:
        yield Refusal(
            _test("has_bad_size", shape), "a size does not suit a split, an index, a reshape or a concatenation"
        )
    if "windowed" in ops:
        yield Refusal(_test("has_bad_size", shape), "a window is negative, or longer than its axis")
    if "strided_shape" in ops:
        message = "a slice needs a begin, an end and a step other than 0 for each of its axes"
        yield Refusal(_test("has_bad_size", shape), message)
    if "broadcast" in ops:
        yield Refusal(host.negation(_test("is_shape", shape)), "the operands' shapes do not broadcast")


def _in_place(operator: Operator, name: str, result: Node) -> Iterator[Assignment | Refusal]:
    before, present = shape_of(representative(operator, name)), _present(operator, name)
    if result is not before:
        changes = host.conjunction(present, host.negation(host.equality(result, before)))
        yield Refusal(changes, f"{name} is updated in place, so the result must have its shape")
    if present is not host.TRUE:
        yield Assignment(shape_of(name), result, absent(name))


def broadcasts(operator: Operator, members: Members) -> Node:
    """Whether an output, or an input that the call reads, has another shape than the first output.

    An input that is declared to have one element does not count.
    """
    output, tests = shape_of(next(iter(members.output_parts))), [host.FALSE]
    for name, parts in members.output_parts.items():
        compared = {shape_of(name): host.TRUE}
        if len(parts) > 1 or name in operator.analysis.output_shapes:
            compared |= {shape: when for shape, when in parts.items() if not _is_uniform(operator, shape)}
        tests += [
            host.conjunction(when, host.negation(host.equality(shape, output)))
            for shape, when in compared.items()
            if shape is not output
        ]
    return reduce(host.disjunction, dict.fromkeys(tests))


def _is_uniform(operator: Operator, shape: Node) -> bool:
    return shape.op == "shape" and is_uniform(operator.spec, shape.value)


def _present(operator: Operator, name: str) -> Node:
    return host.negation(absent(name)) if operator.spec.inputs[name].optional else host.TRUE


def _denial(condition: Node) -> Node:
    """Its negation, with an implication such as `not a or b` turned into `a and not b`."""
    if condition.op == "or" and condition.args[0].op == "not":
        return host.conjunction(*map(host.negation, condition.args))
    return host.negation(condition)


def _test(op: str, *shapes: Node) -> Node:
    return node(op, shapes, Host.BOOL)


def _listed(names: Sequence[str]) -> str:
    return f"{', '.join(names[:-1])} and {names[-1]}"


def _is_computed(dim: Node) -> bool:
    return dim.op not in ("const", "dim", "run", "shape")


def _sizes(form: ShapePattern, shape: Node, certain: set[Node]) -> dict[Node, Node]:
    """Where a shape has the names that are not yet certain. Dims after the open run are counted from the end."""
    dims = form.dims
    run = next((dim for dim in dims if dim.op == "run" and dim not in certain), None)
    split = dims.index(run) if run else len(dims)
    sizes: dict[Node, Node] = {}
    for position, dim in enumerate(dims):
        if dim is run:
            sizes.setdefault(
                dim, shape if len(dims) == 1 else node("trim", (shape, *_ends(dims, split, shape)), Host.INTS)
            )
        elif dim.op == "dim" and dim not in certain:
            from_end = host.apply(FUNCTIONS["negative"], [_rank(dims[position:])])
            sizes.setdefault(dim, host.item(shape, _rank(dims[:position]) if position < split else from_end))
    return sizes


def _ends(dims: Sequence[Node], position: int, shape: Node) -> tuple[Node, Node]:
    """How many dims of a shape stand before and after the open run. Its repeats share what the other dims leave."""
    run, after = dims[position], dims[position + 1 :]
    if run not in after:
        return _rank(dims[:position]), _rank(after)

    def apply(name: str, *args: Node) -> Node:
        return host.apply(FUNCTIONS[name], list(args))

    others = [dim for dim in dims if dim is not run]
    spare = apply("subtract", host.length(shape), _rank(others)) if others else host.length(shape)
    each = apply("floor_divide", apply("maximum", spare, host.literal(0)), host.literal(dims.count(run)))
    repeats = apply("multiply", each, host.literal(after.count(run)))
    return _rank(dims[:position]), apply("add", repeats, _rank([dim for dim in after if dim is not run]))


def _rank(dims: Sequence[Node]) -> Node:
    terms = [host.length(dim) for dim in dims if dim.type is Host.INTS]
    if not terms or len(terms) < len(dims):
        terms.append(host.literal(len(dims) - len(terms)))
    return reduce(lambda a, b: host.apply(FUNCTIONS["add"], [a, b]), terms)
