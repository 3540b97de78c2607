"""Shape patterns: binds their named dims and runs to a call's shapes, checks the shapes, and makes shapes that fit."""

import ast
import contextlib
import re
from collections.abc import Mapping
from typing import Any

from opgen.spec.model import Spec, Tensor
from opgen.verify.golden.names import owner
from opgen.verify.golden.steps import InvalidCall, Known, Shape
from opgen.verify.golden.tracing import Tracer, parse_expression

_UNNAMED_RUN = "..."


def _text(tensor: Tensor) -> str:
    assert tensor.shape is not None
    return tensor.shape if isinstance(tensor.shape, str) else f"[{', '.join(tensor.shape)}]"


def _parsed(tensor: Tensor) -> ast.expr:
    return parse_expression(re.sub(r"\.\.\.(?=[^\W\d])", "*", _text(tensor)))


def _listed(pattern: ast.expr) -> list[ast.expr]:
    """A run is a starred expression."""
    if not isinstance(pattern, ast.List | ast.Tuple):
        return [ast.Starred(pattern)]
    return [
        ast.Starred(ast.Name(_UNNAMED_RUN)) if isinstance(dim, ast.Constant) and dim.value is Ellipsis else dim
        for dim in pattern.elts
    ]


def pattern_forms(tensor: Tensor) -> list[list[ast.expr]]:
    """The dims of each list that a pattern chooses between."""

    def forms(pattern: ast.expr) -> list[list[ast.expr]]:
        return forms(pattern.body) + forms(pattern.orelse) if isinstance(pattern, ast.IfExp) else [_listed(pattern)]

    return forms(_parsed(tensor))


def pattern_dims(tensor: Tensor, tracer: Tracer) -> list[ast.expr]:
    """Those of the list that applies to this call."""
    pattern = _parsed(tensor)
    while isinstance(pattern, ast.IfExp):
        pattern = pattern.body if tracer.known(pattern.test).value else pattern.orelse
    return _listed(pattern)


def _unbound(dim: ast.expr, tracer: Tracer) -> str | None:
    named = dim.value if isinstance(dim, ast.Starred) else dim
    return named.id if isinstance(named, ast.Name) and not tracer.has(named.id) else None


def _bind(tensor: Tensor, shape: Shape, tracer: Tracer) -> None:
    """Gives the pattern's unbound names their sizes, if the rank fits."""
    dims = pattern_dims(tensor, tracer)
    lengths = [
        (None if _unbound(dim, tracer) else len(tracer.known(dim.value).value)) if isinstance(dim, ast.Starred) else 1
        for dim in dims
    ]
    spare = len(shape) - sum(length or 0 for length in lengths)
    # A pattern has one unbound run at most, but may repeat it.
    each, rest = divmod(spare, lengths.count(None)) if None in lengths else (0, spare)
    if spare < 0 or rest:
        return
    start = 0
    for dim, length in zip(dims, lengths, strict=True):
        end = start + (each if length is None else length)
        if name := _unbound(dim, tracer):
            tracer.learn(name, shape[start:end] if length is None else shape[start])
        start = end


def shape_of(tensor: Tensor, tracer: Tracer) -> Shape:
    """The shape that a pattern asks for, once its names are bound."""
    shape: list[int] = []
    for dim in pattern_dims(tensor, tracer):
        shape += tracer.known(dim.value).value if isinstance(dim, ast.Starred) else [tracer.known(dim).value]
    if any(size < 0 for size in shape):
        raise InvalidCall("shape", f"the shape {_text(tensor)} comes out as {shape}")
    return tuple(shape)


def match_shapes(spec: Spec, shapes: Mapping[str, Shape], tracer: Tracer) -> dict[str, Any]:
    """Binds the named dims and runs in the tracer, and returns them."""
    before = set(tracer.names)
    patterned = {name: tensor for name in shapes if (tensor := spec.inputs[owner(name)]).shape is not None}
    for name, tensor in patterned.items():
        with contextlib.suppress(InvalidCall):  # it may read a name that a later input binds
            _bind(tensor, shapes[name], tracer)
    for name, tensor in patterned.items():
        if (
            any(_unbound(dim, tracer) for dim in pattern_dims(tensor, tracer))
            or shape_of(tensor, tracer) != shapes[name]
        ):
            raise InvalidCall("shape", f"'{name}' has the shape {list(shapes[name])}, which is not {_text(tensor)}")
    return {name: size.value for name, size in tracer.names.items() if name not in before and isinstance(size, Known)}
