"""Refuses a call in which an element of an output needs the greatest or least element of an empty axis."""

from collections.abc import Iterable

from opgen.verify.golden.steps import InvalidCall, Step, in_order, run


def check_extremes(results: Iterable[Step]) -> None:
    with_elements = [result for result in results if 0 not in result.shape]
    lacking = run(in_order(with_elements), _lacks_value)
    if any(lacking[result] for result in with_elements):
        raise InvalidCall("shape", "an empty axis has no greatest or least element")


def _lacks_value(step: Step, inherited: list[bool]) -> bool:
    if _kind(step).removeprefix("arg") in ("max", "min") and 0 in step.args[0].shape and 0 not in step.shape:
        return True
    if step.op in ("maximum", "minimum") and step.dtype.is_float:
        return any(lacks and _kind(arg) != step.op[:3] for arg, lacks in zip(step.args, inherited, strict=True))
    if step.op == "where" and step.args[0].op in ("isfinite", "isinf"):
        if_finite, otherwise = (1, 2) if step.args[0].op == "isfinite" else (2, 1)
        tested = step.args[0].args[0]
        if _kind(tested) in ("max", "min") and tested.dtype.is_float and _is_same(tested, step.args[if_finite]):
            return inherited[otherwise]
    return any(inherited)


def _kind(step: Step) -> str:
    return str(step.value[0]) if step.op == "reduce" else ""


def _is_same(a: Step, b: Step) -> bool:
    """A formula may write one expression twice."""
    if a is b:
        return True
    alike = (a.op, a.dtype, a.shape, len(a.args)) == (b.op, b.dtype, b.shape, len(b.args))
    return alike and (a.op == "arrange" or repr(a.value) == repr(b.value)) and all(map(_is_same, a.args, b.args))
