"""Finds the shapes, and if need be the integer attrs, of a valid call that has some wanted property."""

from opgen.verify.sizes.principal import principal_input, principal_shape, size_expressions
from opgen.verify.sizes.solver import Solver, form_with_shapes
from opgen.verify.sizes.unknowns import Setting
from opgen.verify.sizes.wish import USUAL, Wish, at_least, between, exactly, multiples

__all__ = [
    "USUAL",
    "Setting",
    "Solver",
    "Wish",
    "at_least",
    "between",
    "exactly",
    "form_with_shapes",
    "multiples",
    "principal_input",
    "principal_shape",
    "size_expressions",
]
