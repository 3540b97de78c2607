"""The names that a spec gives to its expressions."""

import ast
from collections.abc import Iterator

from opgen.dtypes import DTYPE_NAMES, DType
from opgen.formula import host
from opgen.formula.functions import CONSTANTS
from opgen.formula.graph import Host, Level, Node, Type, node
from opgen.formula.lists import Lists
from opgen.formula.storage import Storage
from opgen.formula.syntax import Source
from opgen.spec.model import Spec, Tensor
from opgen.spec.problems import Place
from opgen.spec.signatures import Signature

_ATTR_TYPES = {
    "float": Host.FLOAT,
    "int": Host.INT,
    "bool": Host.BOOL,
    "str": Host.STR,
    "ints": Host.INTS,
    "floats": Host.FLOATS,
}
BUILT_IN = {name: host.literal(value) for name, value in (DTYPE_NAMES | CONSTANTS).items()}


class Scope:
    """Names and their values. A name whose own definition failed maps to None, so that one mistake is told once."""

    def __init__(self, spec: Spec | None = None) -> None:
        self.tensors: dict[str, Tensor] = {**spec.outputs, **spec.inputs} if spec else {}
        self.inputs = spec.inputs if spec else {}
        self.outputs = spec.outputs if spec else {}
        self.choices = {name: attr.choices for name, attr in spec.attrs.items()} if spec else {}
        self.lists = Lists(spec)
        self.values: dict[str, Node | None] = {}
        self.written: dict[Node, tuple[Source, ast.expr]] = {}  # the first text of each value, for messages
        self.branch_types: dict[Place, Type] = {}
        self.has_guards = False
        self.storage = Storage()
        self.stored_types: dict[Place, DType] = {}

    def __contains__(self, name: str) -> bool:
        return name in self.values or name in BUILT_IN

    def __getitem__(self, name: str) -> Node | None:
        return self.values[name] if name in self.values else BUILT_IN[name]

    def __iter__(self) -> Iterator[str]:
        return iter([*self.values, *self.inputs, *BUILT_IN])


def spec_scope(spec: Spec, dims: dict[str, Node], signature: Signature | None) -> Scope:
    """All but the derived attrs. With no signature it serves conditions, which cannot see a tensor's elements."""
    scope = Scope(spec)
    scope.values.update(dims)
    for name in spec.dtypes:
        scope.values[name] = host.literal(signature[name]) if signature else _leaf("typevar", Host.DTYPE, name)
    for name, attr in spec.attrs.items():
        if attr.type == "dtype":
            scope.values[name] = scope.values.get(attr.of or "")
        elif attr.value is None:
            scope.values[name] = _leaf("attr", _ATTR_TYPES[attr.type], name)
    if signature:
        for name, tensor in spec.inputs.items():
            level = Level.UNIFORM if is_uniform(spec, name) else Level.TENSOR
            scope.values[name] = node("input", (), signature.dtype_of(tensor), name, level)
    return scope


def attr_type(name: str) -> Host:
    return _ATTR_TYPES.get(name, Host.DTYPE)


def is_uniform(spec: Spec, name: str) -> bool:
    """Whether an input is read as one number. Every core reads such a number, so none may store over it."""
    tensor = spec.inputs[name]
    has_ones = isinstance(tensor.shape, tuple) and all(dim.strip() == "1" for dim in tensor.shape)
    return tensor.scalar or (has_ones and not tensor.list and name not in dict(updates_of(spec)))


def updates_of(spec: Spec) -> list[tuple[str, str]]:
    """Each input with the output that may be written over it."""
    pairs = [(name, name) for name in spec.outputs if name in spec.inputs]
    if spec.aclnn.inplace:
        pairs.append((next(iter(spec.inputs)), next(iter(spec.outputs))))
    return list(dict.fromkeys(pairs))


def _leaf(op: str, type_: Host | DType, name: str) -> Node:
    return node(op, (), type_, name, Level.HOST)
