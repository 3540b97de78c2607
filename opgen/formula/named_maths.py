"""The functions that name a result and leave the algorithm to opgen. Each is written with the ops of `ops.py`.

The reductions of one function are over the same axes of operands of one shape, so that they share their passes.
"""

import math
from functools import partial

from opgen.dtypes import DType
from opgen.formula import guards, host, ops, reductions, shapes, views
from opgen.formula.callables import call_of
from opgen.formula.graph import Host, Node
from opgen.formula.host import FALSE, NONE, ONE, TRUE, ZERO, FormulaError, describe, literal
from opgen.formula.numbers import Numbers, cast, require_number

_TWENTY, _EXACT_FORM, _TANH_FORM = map(literal, (20, "none", "tanh"))


def var(
    numbers: Numbers,
    value: Node,
    /,
    axis: Node = NONE,
    keepdims: Node = FALSE,
    *,
    correction: Node = ZERO,
    ddof: Node = NONE,
) -> Node:
    """In two passes, since the mean of the squares less the square of the mean cancels."""
    if ddof is not NONE and correction is not ZERO:
        raise FormulaError("give correction or ddof, not both")
    correction = _host_number(correction if ddof is NONE else ddof, "correction")
    f, x = partial(_apply, numbers), _floats(views.tensor(value, "var or std"))
    centre = reductions.reduce("mean", numbers, [x, axis, TRUE])
    distance = f("subtract", x, centre)
    distance = f("abs", distance) if x.dtype.category == "complex" else distance
    squares = [f("multiply", distance, distance), axis, keepdims]
    if correction is ZERO:
        return reductions.reduce("mean", numbers, squares)
    length = f("floor_divide", *(ops.make("product", shapes.shape_of(each)) for each in (x, centre)))
    freedom = f("maximum", f("subtract", length, host.widen(correction, Host.FLOAT)), 0)
    if correction.op != "const" or correction.value < 0:
        freedom = numbers.choose(f("greater", length, 0), freedom, ZERO)
    return f("divide", reductions.reduce("sum", numbers, squares), freedom)


def std(
    numbers: Numbers,
    value: Node,
    /,
    axis: Node = NONE,
    keepdims: Node = FALSE,
    *,
    correction: Node = ZERO,
    ddof: Node = NONE,
) -> Node:
    return numbers.apply("sqrt", [var(numbers, value, axis, keepdims, correction=correction, ddof=ddof)])


def softmax(numbers: Numbers, value: Node, /, axis: Node = NONE) -> Node:
    x = _floats(views.tensor(value, "softmax"))
    weight, total = _weights(numbers, numbers.apply("subtract", [x, _peak(numbers, x, axis)]), axis)
    return numbers.apply("divide", [weight, total])


def log_softmax(numbers: Numbers, value: Node, /, axis: Node = NONE) -> Node:
    f, x = partial(_apply, numbers), _floats(views.tensor(value, "log_softmax"))
    shifted = f("subtract", x, _peak(numbers, x, axis))
    return f("subtract", shifted, f("log", _weights(numbers, shifted, axis)[1]))


def logsumexp(numbers: Numbers, value: Node, /, axis: Node = NONE, keepdims: Node = FALSE) -> Node:
    f, x = partial(_apply, numbers), _floats(views.tensor(value, "logsumexp"))
    peak = _peak(numbers, x, axis)
    shift = numbers.where(f("isfinite", peak), peak, literal(0.0))
    result = f("add", f("log", _weights(numbers, f("subtract", x, shift), axis)[1]), shift)
    if numbers.truth(keepdims) is TRUE:
        return result
    return views.reshaped(result, shapes.shape_of(reductions.reduce("sum", numbers, [x, axis, keepdims])))


def relu(numbers: Numbers, value: Node, /) -> Node:
    return numbers.apply("maximum", [value, ZERO])


def silu(numbers: Numbers, value: Node, /) -> Node:
    x = _floats(value)
    return numbers.apply("multiply", [x, numbers.apply("sigmoid", [x])])


def softplus(numbers: Numbers, value: Node, /, beta: Node = ONE, threshold: Node = _TWENTY) -> Node:
    f, x = partial(_apply, numbers), _floats(value)
    scaled = x if beta is ONE else f("multiply", x, _host_number(beta, "beta"))
    curve = f("log1p", f("exp", scaled))
    is_linear = f("greater", scaled, _host_number(threshold, "threshold"))
    return numbers.where(is_linear, x, curve if beta is ONE else f("divide", curve, beta))


def gelu(numbers: Numbers, value: Node, /, approximate: Node = _EXACT_FORM) -> Node:
    """erfc and sigmoid stand for 1 + erf and 1 + tanh, which cancel for a negative x."""
    f, x = partial(_apply, numbers), _floats(value)
    is_exact, is_tanh = (host.equality(approximate, form) for form in (_EXACT_FORM, _TANH_FORM))
    exact = f("multiply", 0.5, f("erfc", f("multiply", x, -math.sqrt(0.5))))
    cubic = f("add", 1, f("multiply", f("multiply", 0.044715, x), x))
    approximation = f("sigmoid", f("multiply", f("multiply", math.sqrt(8 / math.pi), x), cubic))
    result = f("multiply", x, numbers.choose(is_exact, exact, approximation))
    return guards.given(result, host.disjunction(is_exact, is_tanh), 'gelu: approximate is "none" or "tanh"')


def _peak(numbers: Numbers, x: Node, axis: Node) -> Node:
    return guards.or_identity(reductions.reduce("max", numbers, [x, axis, TRUE]))


def _weights(numbers: Numbers, shifted: Node, axis: Node) -> tuple[Node, Node]:
    weight = numbers.apply("exp", [shifted])
    return weight, reductions.reduce("sum", numbers, [weight, axis, TRUE])


def _apply(numbers: Numbers, name: str, *args: Node | float) -> Node:
    return numbers.apply(name, [arg if isinstance(arg, Node) else literal(arg) for arg in args])


def _floats(value: Node) -> Node:
    require_number(value)
    if not isinstance(value.type, DType):
        return host.widen(value, Host.FLOAT)
    return cast(value, value.type.widened if value.type.is_float or value.type.category == "complex" else DType.FLOAT32)


def _host_number(value: Node, role: str) -> Node:
    if value.type not in host.NUMBERS:
        raise FormulaError(f"{role} is a number that the host knows, not {describe(value)}")
    return value


CALLS = {
    each.__name__: call_of(each) for each in (var, std, softmax, log_softmax, logsumexp, relu, silu, softplus, gelu)
}
