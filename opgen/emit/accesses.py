"""Prints the steps of an access as calls of the C++ `View`."""

from collections.abc import Callable

from opgen.formula.graph import Node
from opgen.formula.ops import OPS
from opgen.plan.model import Access, IndexStep


def view_code(access: Access, print_host: Callable[[Node], str], members: Node | None = None) -> str:
    """With the number of members, it is a view of all of a list."""
    whole = ", ".join(map(print_host, filter(None, (access.buffer.shape, members))))
    return f"View({whole}){''.join(step_code(step, print_host) for step in access.steps)}"


def step_code(step: IndexStep, print_host: Callable[[Node], str]) -> str:
    return f".{_method(step)}({', '.join(map(print_host, step.args))})"


def _method(step: IndexStep) -> str:
    """A piece that lacks its index stands for all of them."""
    return "Pieces" if step.op == "piece" and len(step.args) == 2 else OPS[step.op].method
