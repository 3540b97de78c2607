"""Prints the steps of an access as calls of the C++ `View`."""

from collections.abc import Callable

from opgen.formula.graph import Node
from opgen.formula.ops import OPS
from opgen.plan.model import Access, IndexStep


def view_code(access: Access, print_host: Callable[[Node], str]) -> str:
    calls = (f".{_method(step)}({', '.join(map(print_host, step.args))})" for step in access.steps)
    return f"View({print_host(access.buffer.shape)}){''.join(calls)}"


def _method(step: IndexStep) -> str:
    """A piece that lacks its index stands for all of them."""
    return "Pieces" if step.op == "piece" and len(step.args) == 2 else OPS[step.op].method
