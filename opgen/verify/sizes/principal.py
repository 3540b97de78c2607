"""The shape that a wish is about, and the other sizes that a call may choose."""

import ast
import re
from collections.abc import Iterable
from functools import lru_cache

from opgen.spec.model import Spec, Tensor
from opgen.verify.forms import Form, Shape, is_single
from opgen.verify.golden import group_limit, owner, owners
from opgen.verify.golden.patterns import pattern_forms
from opgen.verify.golden.steps import MAX_RANK
from opgen.verify.golden.views import several
from opgen.verify.roles import attrs_used_as


@lru_cache(maxsize=4096)
def pattern_names(tensor: Tensor) -> tuple[tuple[str, bool], ...]:
    """Each name that stands alone in some form of the pattern, and whether it is a run."""
    dims = (dim for form in pattern_forms(tensor) for dim in form) if tensor.shape is not None else ()
    return tuple((name, isinstance(dim, ast.Starred)) for dim in dims if (name := name_of(dim)))


def name_of(dim: ast.expr) -> str:
    named = dim.value if isinstance(dim, ast.Starred) else dim
    return named.id if isinstance(named, ast.Name) else ""


def pattern_ranks(tensor: Tensor) -> set[int]:
    """Those that a tensor may have, as far as its own pattern says."""
    ranks: set[int] = set()
    for dims in pattern_forms(tensor) if tensor.shape is not None else [[ast.Starred(ast.Name("..."))]]:
        least = sum(not isinstance(dim, ast.Starred) for dim in dims)
        ranks |= set(range(least, MAX_RANK + 1)) if least < len(dims) else {least}
    return ranks


def size_attrs(spec: Spec) -> list[str]:
    """The attrs whose values, in a row, are a wished shape: a list that is a shape, or all that size an operator
    that makes its outputs from numbers alone.
    """
    if not all(map(is_single, spec.inputs.values())):
        return [name for name in attrs_used_as(spec, "shape") if spec.attrs[name].type == "ints"][:1]
    stated = (word for tensor in spec.outputs.values() for word in re.findall(r"\w+", str(tensor.shape or "")))
    passed = {name for name, attr in spec.attrs.items() if attr.value is None and attr.type in ("int", "ints")}
    return [name for name in dict.fromkeys((*stated, *attrs_used_as(spec, "shape"))) if name in passed]


def in_a_row(values: Iterable[int | Shape]) -> Shape:
    return tuple(size for value in values for size in several(value))


def principal_input(spec: Spec, absent: frozenset[str] = frozenset()) -> str:
    """The input that a wish is about: the one whose shape has the most freedom. Nothing, if attrs give the sizes."""
    if not spec.inputs or (size_attrs(spec) and all(map(is_single, spec.inputs.values()))):
        return ""

    def freedom(name: str) -> tuple[bool, ...] | tuple[bool, bool, int]:
        tensor = spec.inputs[name]
        if name in absent or is_single(tensor) or group_limit(tensor):
            return (False,)
        if tensor.shape is None:
            return True, True, 0
        names = dict(pattern_names(tensor))
        return True, any(is_run and each not in spec.attrs for each, is_run in names.items()), len(names)

    return max(spec.inputs, key=freedom)


def principal_shape(spec: Spec, form: Form) -> Shape:
    name = principal_input(spec, frozenset(spec.inputs.keys() - set(owners(form.inputs))))
    if not name:
        return in_a_row(form.attrs.get(each, spec.attrs[each].default) for each in size_attrs(spec))
    return next((info.shape for key, info in form.inputs.items() if owner(key) == name), ())


def size_expressions(spec: Spec, form: Form) -> dict[str, str]:
    """For each size that a call may choose, a word for a case's name and an expression."""
    found: dict[str, str] = {}
    principal = principal_input(spec)
    counted = (name for each in spec.inputs.values() if group_limit(each) for name, _ in pattern_names(each))
    settled = {*spec.dtypes, *counted}
    for key, info in form.inputs.items():
        name = key.removesuffix("[0]")
        if (tensor := spec.inputs.get(name)) is None or is_single(tensor) or group_limit(tensor):
            continue
        names = pattern_names(tensor)
        found |= {each: each for each, is_run in names if not is_run and each not in settled}
        dims = pattern_forms(tensor)[0] if tensor.shape is not None else []
        runs = [at for at, dim in enumerate(dims) if isinstance(dim, ast.Starred)]
        if tensor.shape is None or (runs and name == principal):
            first, after = (runs[0], len(dims) - 1 - runs[-1]) if runs else (0, 0)
            rank = len(info.shape)
            for axis in range(first, rank - after) if name == principal else range(rank)[-1:]:
                found[f"{name}.{axis}"] = f"{name}.shape[{axis - rank}]"
    return found
