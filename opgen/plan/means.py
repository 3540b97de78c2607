"""Makes the mean of a constant row exact where the formula goes on to cancel it.

A sum rounds, so its mean can miss the constant by a few ULP. After `x - mean(x)` that error is all that is left, and a
norm then magnifies it. Such a mean is therefore kept between its row's least and greatest elements, which the same pass
finds. That never takes it further from the true mean.
"""

from opgen.dtypes import DType
from opgen.formula import host
from opgen.formula.analysis import Formula
from opgen.formula.functions import MIRRORED
from opgen.formula.graph import Level, Node, walk
from opgen.formula.numbers import Numbers

_NUMBERS = Numbers()
_CANCELLING = ("subtract", "remainder", "fmod", *MIRRORED)
_ROOTS = ("sqrt", "rsqrt")  # nothing is exact after them, so a mean of squares under one is left as it is
_LARGEST_FLOAT32 = 3.4028234663852886e38
EXACT_NARROW_TERMS = 1 << 13
"""So many equal narrow floats add up without rounding, in any order: float32 has 13 more bits than float16."""


def cancelled_values(formula: Formula) -> set[Node]:
    """The values that lead to a difference or a comparison."""
    found: set[Node] = set()
    for value in reversed(list(walk(formula.outputs.values()))):
        if _may_cancel(value) or (value in found and value.op not in _ROOTS):
            found.update(value.args)
    return found


def _may_cancel(value: Node) -> bool:
    if value.op == "add":
        # As in x + -mean. A host number that is added is an epsilon, unless it is seen to be negative.
        return all(arg.level > Level.HOST or (arg.op == "const" and arg.value < 0) for arg in value.args)
    return value.op in _CANCELLING


def is_narrow(terms: Node) -> bool:
    """Whether they are narrow floats, widened."""
    source = terms.args[0].type if terms.op == "cast" else terms.type
    return isinstance(source, DType) and source.widened is not source


def within_extremes(mean: Node, least: Node, greatest: Node) -> Node:
    """A sum that has overflowed stays infinite. This takes no `where`, whose instruction would reserve some UB."""
    finite = _clipped(mean, host.literal(-_LARGEST_FLOAT32), host.literal(_LARGEST_FLOAT32))
    # Subtracting +0 keeps the sign of a zero, which adding it would not.
    return _NUMBERS.apply("subtract", [_clipped(mean, least, greatest), _NUMBERS.apply("subtract", [finite, mean])])


def _clipped(value: Node, low: Node, high: Node) -> Node:
    return _NUMBERS.apply("minimum", [_NUMBERS.apply("maximum", [value, low]), high])
