"""What a formula uses its attrs for. A search among small numbers would seldom hit on a permutation or a slice."""

import ast
from collections.abc import Iterator
from functools import lru_cache
from typing import Literal

from opgen.spec.model import Spec
from opgen.verify.golden.composites import OVER_AXES
from opgen.verify.golden.indexing import GATHERS, REDUCED_BY
from opgen.verify.golden.ordering import ORDERED, SCANS
from opgen.verify.golden.positions import PAD_MODES, POSITIONAL
from opgen.verify.golden.reducing import REDUCTIONS
from opgen.verify.golden.views import VIEWS

Role = Literal["axis", "parts", "positions", "permutation", "begin", "end", "steps", "axes"]
Use = Literal["view axis", "extent", "shape", "reduce", "side", "mode"]
"""Unlike a role, several attrs may have one. An extent is a count, a shift, a width, or a bound or step."""

# For each function, the keyword and the role of each argument after the tensor.
_ROLES: dict[str, dict[str, Role]] = {
    "stack": {"axis": "axis"},
    "concatenate": {"axis": "axis"},
    "unstack": {"axis": "axis"},
    "split": {"parts": "parts", "axis": "axis"},
    "transpose": {"axes": "permutation"},
    "strided_slice": {"begin": "begin", "end": "end", "steps": "steps", "axes": "axes"},
}
# Likewise, for all the arguments.
_USES: dict[str, dict[str, Use | None]] = {
    "flip": {"": None, "axis": "view axis"},
    "roll": {"": None, "shift": "extent", "axis": "view axis"},
    "squeeze": {"": None, "axis": "view axis"},
    "expand_dims": {"": None, "axis": "view axis"},
    "tile": {"": None, "reps": "extent"},
    "repeat": {"": None, "repeats": "extent"},
    "broadcast_to": {"": None, "shape": "shape"},
    "zeros": {"shape": "shape"},
    "full": {"shape": "shape"},
    **{name: {"": None, "axis": "view axis"} for name in (*SCANS, "sort", "argsort")},
    **{name: {"": None, "indices": None, "axis": "view axis"} for name in GATHERS},
    **{name: {"": None, "k": "extent"} for name in ("tril", "triu")},
    "put_along_axis": {"": None, "indices": None, "values": None, "axis": "view axis", "reduce": "reduce"},
    "topk": {"": None, "k": "extent", "axis": "view axis"},
    "searchsorted": {"a": None, "v": None, "side": "side"},
    "pad": {"": None, "pad_width": "extent", "mode": "mode"},
    "sliding_window_view": {"": None, "window_shape": "extent", "axis": "view axis"},
    "arange": dict.fromkeys(("start", "stop", "step"), "extent"),
}
_WORDS: dict[Use, tuple[str, ...]] = {"reduce": tuple(REDUCED_BY), "side": ("left", "right"), "mode": PAD_MODES}


def attr_roles(spec: Spec) -> dict[Role, str]:
    """For each role that an attr has, the attr."""
    found: dict[Role, str] = {}
    for role, name in _roles(spec.compute):
        if name in spec.attrs and spec.attrs[name].value is None:
            is_list = spec.attrs[name].type == "ints"
            if role == "parts" and is_list:
                found["positions"] = name
            elif is_list != (role in ("axis", "parts")):
                found[role] = name
    return found


def has_index_attrs(spec: Spec) -> bool:
    return bool(attr_roles(spec).keys() & {"permutation", "begin", "end", "steps"})


def attrs_used_as(spec: Spec, *uses: Use) -> list[str]:
    """The integer attrs that a caller passes, in the order in which the formula has them."""
    names = dict.fromkeys(name for use, name in _uses(spec.compute) if use in uses and name in spec.attrs)
    return [name for name in names if spec.attrs[name].value is None and spec.attrs[name].type in ("int", "ints")]


def words_for(spec: Spec, name: str) -> list[str]:
    """Those that the functions which take a `str` attr know."""
    return [word for use, own in _uses(spec.compute) if own == name for word in _WORDS.get(use, ())]


def calls(spec: Spec, function: str) -> bool:
    return any(isinstance(node, ast.Call) and ast.unparse(node.func) == function for node in _nodes(spec.compute))


def has_slices(spec: Spec) -> bool:
    return any(isinstance(node, ast.Slice) for node in _nodes(spec.compute))


def may_be_structural(spec: Spec) -> bool:
    """Whether the text has a reduction, a view or a store. Only a call shows whether an output needs it."""
    return bool(spec.body) or any(_is_structural(node, spec) for node in _nodes(spec.compute))


def _is_structural(node: ast.AST, spec: Spec) -> bool:
    match node:
        case ast.Call(ast.Name(name)):
            return name in (*REDUCTIONS, *VIEWS, *OVER_AXES, *GATHERS, *ORDERED, *POSITIONAL)
        case ast.Attribute(_, "T" | "mT") | ast.Expr() | ast.For():
            return True
        case ast.Subscript(owner):
            return not isinstance(owner, ast.Attribute) and ast.unparse(owner) not in spec.attrs
    return False


@lru_cache(maxsize=256)
def _nodes(formula: str) -> tuple[ast.AST, ...]:
    return tuple(ast.walk(ast.parse(formula.strip())))


def _arguments(call: ast.Call, keywords: list[str]) -> Iterator[tuple[str, ast.expr]]:
    yield from zip(keywords, call.args, strict=False)
    yield from ((str(keyword.arg), keyword.value) for keyword in call.keywords)


@lru_cache(maxsize=256)
def _roles(formula: str) -> tuple[tuple[Role, str], ...]:
    found: list[tuple[Role, str]] = []
    for node in _nodes(formula):
        if isinstance(node, ast.Call) and (roles := _ROLES.get(ast.unparse(node.func))):
            arguments = _arguments(node, ["", *roles])
            found += [(roles[key], each.id) for key, each in arguments if key in roles and isinstance(each, ast.Name)]
    return tuple(found)


@lru_cache(maxsize=256)
def _uses(formula: str) -> tuple[tuple[Use, str], ...]:
    found: list[tuple[Use | None, ast.AST]] = []
    for node in _nodes(formula):
        match node:
            case ast.Call(ast.Name(name)) if name in _USES:
                found += [(_USES[name].get(key), each) for key, each in _arguments(node, list(_USES[name]))]
            case ast.Call(ast.Name("split"), [_, ast.List() | ast.Tuple() as positions, *_]):
                found.append(("extent", positions))
            case ast.For(ast.Name(), rounds):
                found.append(("extent", rounds))
            case ast.Subscript(owner, index) if not isinstance(owner, ast.Attribute):
                found += [("extent", each) for each in ast.walk(index) if isinstance(each, ast.Slice)]
    names = [(use, each.id) for use, part in found for each in ast.walk(part) if use and isinstance(each, ast.Name)]
    unpacked = dict(_unpacked(formula))
    return tuple((use, each) for use, name in names for each in (name, unpacked.get(name)) if each)


def _unpacked(formula: str) -> Iterator[tuple[str, str]]:
    """As in `kh, kw = kernel_size`: each name, and the list that it comes from."""
    for node in _nodes(formula):
        match node:
            case ast.Assign([ast.Tuple(names)], ast.Name(source) | ast.Subscript(ast.Name(source))):
                yield from ((ast.unparse(name), source) for name in names)
