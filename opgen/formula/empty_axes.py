"""An empty axis has no greatest or least element. A call is refused only if an element of an output would need one."""

from collections.abc import Iterable, Iterator

from opgen.formula import host
from opgen.formula.analysis import Check
from opgen.formula.functions import FUNCTIONS
from opgen.formula.graph import Host, Node, node, walk
from opgen.formula.groups import is_of_group
from opgen.formula.needs import conditions
from opgen.formula.rounds import for_some_round
from opgen.formula.shapes import shape_of

_ZERO = host.literal(0)
_EXTREMES = ("max", "min", "argmax", "argmin")
_BOUNDS = {"maximum": "max", "minimum": "min"}


def empty_axis_checks(outputs: Iterable[Node]) -> Iterator[Check]:
    for output in outputs:
        if not any(map(_is_extreme, walk([output]))):
            continue
        for value, needed in conditions([output], _needed_args).items():
            if _is_extreme(value) and not _spans(shape_of(output), shape_of(value.args[0])):
                fails = host.conjunction(needed, host.equality(_size(value.args[0]), _ZERO))
                # The shape that a bad axis gives has a negative size, and a message of its own.
                for size in dict.fromkeys(map(_size, (value, output))):
                    fails = host.conjunction(fails, host.apply(FUNCTIONS["greater"], [size, _ZERO]))
                if not is_of_group(fails):
                    yield Check(for_some_round(fails), "an empty axis has no greatest or least element")


def _is_extreme(value: Node) -> bool:
    return value.op == "reduce" and value.value in _EXTREMES


def _spans(shape: Node, part: Node) -> bool:
    """Whether a shape is seen to be empty whenever another is."""
    whole, parts = ({*each.args} if each.op == "broadcast" else {each} for each in (shape, part))
    return parts <= whole


def _size(value: Node) -> Node:
    return node("product", (shape_of(value),), Host.INT)


def _needed_args(value: Node) -> Iterable[Node]:
    """A formula can say what stands in for a missing extreme. Kernels give -inf for a `max`, and inf for a `min`."""
    if value.op == "or_identity":
        return []
    if value.op in _BOUNDS and value.dtype.is_float:
        return [arg for arg in value.args if not (_is_extreme(arg) and arg.value == _BOUNDS[value.op])]
    if value.op == "where" and value.args[0].op in ("isfinite", "isinf"):
        test, if_true, if_false = value.args
        if_finite, otherwise = (if_true, if_false) if test.op == "isfinite" else (if_false, if_true)
        if if_finite is test.args[0] and _is_extreme(if_finite) and if_finite.dtype.is_float:
            return [otherwise]
    return value.args
