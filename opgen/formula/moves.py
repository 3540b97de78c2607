"""Narrow floats that a formula only chooses among. Though typed as float32, they keep their bits, even a NaN's."""

from opgen.dtypes import DType
from opgen.formula.graph import Level, Node


def is_choice(value: Node) -> bool:
    return value.op in ("where", "if") and value.level is Level.TENSOR


def moved_dtype(value: Node) -> DType | None:
    """The narrow float type, if the value is always an element of such a tensor, widened, or a single number."""
    sources, seen, pending = set(), {value}, [value]
    while pending:
        part = pending.pop()
        if is_choice(part):
            pending += [arg for arg in part.args[1:] if arg not in seen]
            seen.update(part.args[1:])
        elif part.level is Level.TENSOR:
            sources.add(part.args[0].type if part.op == "cast" else None)
    source = sources.pop() if len(sources) == 1 else None
    return source if isinstance(source, DType) and source.widened is not source else None
