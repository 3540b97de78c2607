"""The members of the struct that describes one call, by the spec's names."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Literal

from opgen.emit.host.shapes import SCALAR, Parts, formula_checks, output_parts, shape_of, type_variable
from opgen.emit.host_expression import host_code
from opgen.emit.names import Scope, lower_camel, names_of
from opgen.formula.graph import Host, Level, Node, node, walk
from opgen.formula.lists import MEMBER, Lists
from opgen.formula.needs import absent
from opgen.formula.operator import Operator
from opgen.formula.scope import attr_type
from opgen.formula.shapes import input_strides
from opgen.spec.model import Spec

DtypeSource = tuple[Literal["attr", "input", "output"], str]


@dataclass(frozen=True)
class Members:
    spec: Spec
    shapes: Mapping[str, str]  # of outputs, and of inputs that are not scalars; a list's is a vector of shapes
    presence: Mapping[str, str]  # of optional inputs, and of the optional outputs that a condition asks about
    attrs: Mapping[str, str]  # but for derived attrs and dtype attrs
    dtypes: Mapping[str, str]  # of the type variables that the host's expressions ask about
    dims: Mapping[str, str]
    runs: Mapping[str, str]
    output_parts: Mapping[str, Parts]
    strides: Mapping[str, str]  # of the inputs that a kernel takes with any

    @property
    def lists(self) -> Lists:
        return Lists(self.spec)

    @property
    def makes_lists(self) -> bool:
        """Whether some output list updates no input, so that it has a length of its own."""
        return any(name not in self.spec.inputs for name in self.lists.outputs)

    @property
    def input_shapes(self) -> dict[str, str]:
        return {name: member for name, member in self.shapes.items() if name in self.spec.inputs}

    @property
    def layouts(self) -> dict[str, str]:
        """The member for the shape of each input that may be strided, and the one for its strides."""
        return {self.shapes[name]: member for name, member in self.strides.items()}

    @property
    def dtype_sources(self) -> dict[str, DtypeSource]:
        return {variable: dtype_source(self.spec, variable) for variable in self.dtypes}

    def scope(self) -> Scope:
        """For the local variables of the struct's own methods."""
        kinds = (self.shapes, self.presence, self.attrs, self.dtypes, self.dims, self.runs, self.strides)
        return Scope(member for kind in kinds for member in kind.values())

    def variables(self, prefix: str = "", index: str = "member") -> dict[Node, str]:
        """The C++ for every leaf of a host expression. `index` picks a member of each list."""
        found = {shape_of(name): prefix + member for name, member in self.shapes.items()}
        for name in (*self.lists.inputs, *self.lists.outputs):
            found[node("count", (), Host.INT, name, Level.HOST)] = f"opcall::Length({prefix}{self.shapes[name]})"
            found[shape_of(name)] = f"{prefix}{self.shapes[name]}[{index}]"
        found[MEMBER] = index
        found |= {shape_of(name): host_code(SCALAR, {}) for name in self.spec.inputs if name not in self.shapes}
        found |= {input_strides(name): prefix + member for name, member in self.strides.items()}
        found |= {absent(name): f"!{prefix}{member}" for name, member in self.presence.items()}
        found |= {type_variable(name): prefix + member for name, member in self.dtypes.items()}
        for name, member in self.attrs.items():
            found[node("attr", (), attr_type(self.spec.attrs[name].type), name, Level.HOST)] = prefix + member
        for op, type_, members in (("dim", Host.INT, self.dims), ("run", Host.INTS, self.runs)):
            found |= {node(op, (), type_, name, Level.HOST): prefix + member for name, member in members.items()}
        return found


def members_of(operator: Operator) -> Members:
    spec, names = operator.spec, names_of(operator.spec)
    parts = output_parts(operator)
    leaves = [value for value in walk(_expressions(operator, parts)) if not value.args]

    def asked(op: str) -> list[str]:
        return [leaf.value for leaf in leaves if leaf.op == op]

    attrs = {name: names[name] for name, attr in spec.attrs.items() if attr.value is None and attr.type != "dtype"}
    scope = Scope(attrs.values())
    tensors = {**spec.inputs, **{name: tensor for name, tensor in spec.outputs.items() if name not in spec.inputs}}
    optional = [name for name, tensor in spec.inputs.items() if tensor.optional]
    return Members(
        spec,
        shapes={
            name: scope.new(f"{lower_camel(name)}_shape{'s' * tensor.list}")
            for name, tensor in tensors.items()
            if not tensor.scalar
        },
        presence={name: scope.new(f"has_{name}") for name in dict.fromkeys([*optional, *asked("absent")])},
        attrs=attrs,
        dtypes={name: scope.new(f"type_{name}") for name in spec.dtypes if name in asked("typevar")},
        dims={name: scope.new(f"dim_{name}") for name in asked("dim")},
        runs={name: scope.new(f"dims_{name}" if name else "common_dims") for name in asked("run")},
        output_parts=parts,
        strides={name: scope.new(f"{lower_camel(name)}_strides") for name in operator.analysis.strided},
    )


def presence_attr(name: str) -> str:
    """The attr in which the l0op tells an AI CPU kernel whether an optional input is there. The OpDef lacks it."""
    return f"opgen_has_{name}"


def layouts_attr(spec: Spec) -> str:
    """The last attr of an operator that takes strided inputs. `host_layouts.h` says what the l0op passes in it."""
    name = "opgen_layouts"
    while name in {*spec.inputs, *spec.outputs, *spec.attrs}:
        name += "_"
    return name


def dtype_source(spec: Spec, variable: str) -> DtypeSource:
    """The argument that tells a type variable best: one that is always there, and has not been widened."""
    ranked: list[tuple[int, DtypeSource]] = []
    for name, tensor in spec.inputs.items():
        if tensor.dtype == variable:
            ranked.append((4 if tensor.scalar else 3 if tensor.optional else 0, ("input", name)))
    ranked += [(1, ("attr", name)) for name, attr in spec.attrs.items() if attr.of == variable]
    ranked += [(2, ("output", name)) for name, tensor in spec.outputs.items() if tensor.dtype == variable]
    return min(ranked, key=lambda pair: pair[0])[1]


def _expressions(operator: Operator, parts: Mapping[str, Parts]) -> Iterator[Node]:
    """All that the call's checks and inference read."""
    analysis = operator.analysis
    for forms in (*analysis.input_shapes.values(), *analysis.output_shapes.values()):
        for form in forms:
            yield from (*form.dims, form.when) if form.when else form.dims
    yield from (condition.value for condition in (*analysis.requires, analysis.fallback) if condition)
    yield from analysis.derived_attrs.values()
    yield from (check.fails for check in formula_checks(operator))
    for shapes in parts.values():
        yield from (*shapes, *shapes.values())
