"""Finds the operations that no call could get past, as far as the stated shapes show them."""

from collections.abc import Iterator

from opgen.formula import host, shapes
from opgen.formula.analysis import Analysis
from opgen.formula.graph import Level, Node
from opgen.formula.needs import conditions
from opgen.plan.sizes import Dims, Sizes, atoms, is_size
from opgen.spec.model import Spec
from opgen.spec.problems import Problem


def shape_problems(spec: Spec, analysis: Analysis) -> Iterator[Problem]:
    """The first only, since later shapes rest on it; and none if some signature can run."""
    sizes, firsts = Sizes(spec, analysis), []
    for formula in analysis.formulas.values():
        needed = conditions(formula.outputs.values())
        always = (each for each in formula.places if each.level is Level.TENSOR and needed.get(each) is host.TRUE)
        found = ((value, _fault(shape, sizes)) for value in always for shape in _shapes(value))
        if not (first := next((Problem(formula.places[value], fault) for value, fault in found if fault), None)):
            return
        firsts.append(first)
    yield from firsts[:1]


def _shapes(value: Node) -> Iterator[Node]:
    """The axes of a scan or a gather do not show at the top of its own."""
    if value.op in ("scan", "gather"):
        yield shapes.operation("reduced", shapes.shape_of(value.args[0]), value.args[1], host.TRUE)
    yield shapes.shape_of(value)


def _fault(shape: Node, sizes: Sizes) -> str:
    match shape.op, shape.args:
        case "reduced", (whole, axes, _):
            return _bad_axis(sizes.dims(whole) or (host.ONE,), sizes.dims(axes))
        case "sliced" | "divided" | "indexed" | "spliced" | "windowed", (whole, axis, *_):
            return _bad_axis(sizes.dims(whole), (axis,))
        case "joined", (axis, *pieces):
            ranks = sorted({len(dims) for dims in map(sizes.dims, pieces) if all(map(is_size, dims))})
            if ranks[1:]:
                return f"these have {ranks[0]} and {ranks[1]} axes, so no call could join them"
            return _bad_axis(sizes.dims(pieces[0]), (axis,))
        case "broadcast", _:
            for size in filter(is_size, sizes.dims(shape)):
                if (fixed := sorted(each.value for each in atoms(size) if each.op == "const"))[1:]:
                    return f"sizes {fixed[0]} and {fixed[1]} do not broadcast"
    return ""


def _bad_axis(dims: Dims, axes: Dims) -> str:
    bad = (axis.value for axis in axes if axis.op == "const" and not -len(dims) <= axis.value < len(dims))
    axis = next(bad, None) if all(map(is_size, dims)) else None
    return "" if axis is None else f"this has no axis {axis}, since its rank is {len(dims)} in every call"
