"""Inputs that an output overwrites. A row may be updated only where no other row reads the same elements.

Tiling checks that for each call. This module refuses what the spec alone shows to be shared between rows.
"""

from collections.abc import Iterator, Mapping, Sequence

from opgen.formula import host
from opgen.formula.analysis import Formula, ShapePattern
from opgen.formula.graph import Level, Node, walk
from opgen.formula.shapes import shape_of
from opgen.schedule.misfit import Misfit
from opgen.schedule.rows.passes import Passes, piece_name
from opgen.schedule.rows.placement import Transfer
from opgen.spec.model import Spec

Patterns = Mapping[str, Sequence[ShapePattern]]
_ONE = host.literal(1)


def updates_of(spec: Spec) -> list[tuple[str, str]]:
    """Each input with the output that may be written over it."""
    pairs = [(name, name) for name in spec.outputs if name in spec.inputs]
    if spec.aclnn.inplace:
        pairs.append((next(iter(spec.inputs)), next(iter(spec.outputs))))
    return list(dict.fromkeys(pairs))


def is_stored_after_sync(passes: Passes, loads: Sequence[Transfer], store: Transfer) -> bool:
    """Whether cores that share a row have all met since their last load. They meet after each pass that reduces."""
    pieces = {piece for load in loads for piece in load.pieces}
    totals = {row.value.value for row in passes.rows if row.fold}
    has_met = False  # a one-element input is read before the first pass
    for stage in passes.stages:
        has_met = has_met and pieces.isdisjoint(stage.inputs)
        if piece_name(store, 0) in stage.outputs:
            break
        has_met = has_met or not totals.isdisjoint(stage.outputs)
    return has_met


def check_updates(spec: Spec, formula: Formula, patterns: Patterns) -> None:
    """For a formula without views. Raises `Misfit`."""
    reductions = [value for value in walk(formula.outputs.values()) if value.op == "reduce"]
    for name, output in updates_of(spec):
        result = formula.outputs[output]
        for reduction in (each for each in reductions if each.args[1].level is Level.CONST):
            if _is_shared(name, result, reduction, formula, patterns):
                message = f"'{name}' is updated in place while other rows still read it, so write to another output"
                raise Misfit(result, message)


def _is_shared(name: str, result: Node, reduction: Node, formula: Formula, patterns: Patterns) -> bool:
    operand, listed, keepdims = reduction.args
    axes = {axis.value for axis in listed.args}
    beside = {value.value: value for value in _inputs_under(operand)}
    read = next(
        (value for value in walk(formula.outputs.values()) if value.op == "input" and value.value == name), None
    )
    if read is None or (name not in beside and read.level is Level.TENSOR):
        return False
    known = {each: forms[0].dims for each, forms in patterns.items() if each in beside and len(forms) == 1}
    own = () if read.level is Level.UNIFORM else known.get(name)
    if own is None:
        # As in v = sum(a * v, axis=-1): v has lost the last axis, so its own last axis lies along the rows.
        return axes == {-1} and keepdims is host.FALSE and shape_of(result) is shape_of(reduction)
    if min(axes, default=0) < 0 <= max(axes, default=0) or not all(map(_is_single, own)):
        return False
    if min(axes, default=0) >= 0:
        if known.keys() != beside.keys() or not all(_is_single(dim) for dims in known.values() for dim in dims):
            return False
        axes = {axis - max(map(len, known.values())) for axis in axes}
    return any(axis not in axes for dims in known.values() for axis in _repeated_axes(own, dims))


def _inputs_under(value: Node) -> list[Node]:
    """Those that broadcast to it as they are."""
    return [each for each in walk([value], stop=lambda each: each.op == "reduce") if each.op == "input"]


def _is_single(dim: Node) -> bool:
    return dim.type is _ONE.type


def _repeated_axes(own: Sequence[Node], other: Sequence[Node]) -> Iterator[int]:
    """Counted from the end, those along which a tensor of one shape is repeated to meet another."""
    for back, dim in enumerate(reversed(other), start=1):
        if dim is not _ONE and (back > len(own) or own[-back] is _ONE):
            yield -back
        if not _is_single(dim):
            return
