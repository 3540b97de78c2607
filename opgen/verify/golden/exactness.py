"""Which steps give the same bits in every correct kernel. Those need no bounds, and take little memory."""

from opgen.dtypes import DType
from opgen.verify.golden.casts import numpy_dtype
from opgen.verify.golden.steps import ALLOWANCES, Step, in_order

_ON_FLOATS = ("negative", "abs", "floor", "ceil", "trunc", "round")


def is_exact(*steps: Step) -> bool:
    return all(map(adds_no_error, in_order(steps)))


def is_moved(result: Step) -> bool:
    """Whether each element is one of an input's, or the zero that an index out of range reads."""
    pending, seen = [result], {result}
    while pending:
        step = pending.pop()
        is_plain = step.op in ("scatter", "sort") and step.dtype is step.args[0].dtype and adds_no_error(step)
        if step.op not in ("input", "arrange", "gather") and not is_plain:
            return False
        sources = set(step.args[: {"gather": 1, "scatter": 2}.get(step.op)]) - seen
        pending += sources
        seen |= sources
    return True


def adds_no_error(step: Step) -> bool:
    sources = {arg.dtype for arg in step.args}
    match step.op:
        case "input" | "exact" | "where" | "arrange" | "count" | "gather" | "sort" | "search" | "carry":
            return True
        case "lookup":
            return bool(step.value.source.is_exact)
        case "constant":  # that of a named function is not rounded
            return bool(step.value.dtype == numpy_dtype(step.dtype))
        case "scatter" if step.value.combine is None:
            return True
        case _ if step.op in ("held", *ALLOWANCES):
            return False
        case _ if any(dtype.category == "complex" for dtype in (step.dtype, *sources)):
            return False
        case "cast":  # a double may pass through float32
            return DType.FLOAT64 not in sources or step.dtype.widened is step.dtype
        case "view" | "signbit":  # no rule fixes the bits of a NaN
            return not any(dtype.is_float for dtype in (step.dtype, *sources))
    return not step.dtype.is_float or step.op in _ON_FLOATS
