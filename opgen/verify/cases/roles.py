"""What the formula uses an attr for: a search among small numbers would seldom hit on a permutation or a slice."""

import ast
from functools import lru_cache
from typing import Literal

from opgen.spec.model import Spec

Role = Literal["axis", "parts", "permutation", "begin", "end", "steps", "axes"]

# For each function, the keyword and the role of each argument after the tensor.
_PARAMETERS: dict[str, dict[str, Role]] = {
    "stack": {"axis": "axis"},
    "concatenate": {"axis": "axis"},
    "unstack": {"axis": "axis"},
    "split": {"parts": "parts", "axis": "axis"},
    "transpose": {"axes": "permutation"},
    "strided_slice": {"begin": "begin", "end": "end", "steps": "steps", "axes": "axes"},
}


def attr_roles(spec: Spec) -> dict[Role, str]:
    """For each role that an attr has, the attr."""
    passed = {name for name, attr in spec.attrs.items() if attr.value is None}
    return {role: name for role, name in _arguments(spec.compute) if name in passed}


@lru_cache(maxsize=256)
def _arguments(formula: str) -> tuple[tuple[Role, str], ...]:
    found: list[tuple[Role | None, ast.expr]] = []
    for node in ast.walk(ast.parse(formula.strip())):
        if isinstance(node, ast.Call) and (parameters := _PARAMETERS.get(ast.unparse(node.func))):
            found += zip(parameters.values(), node.args[1:], strict=False)
            found += [(parameters.get(str(keyword.arg)), keyword.value) for keyword in node.keywords]
    return tuple((role, value.id) for role, value in found if role and isinstance(value, ast.Name))
