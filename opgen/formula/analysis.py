"""What is known of a spec once all of its expressions have been read and typed."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import groupby

from opgen.dtypes import DType
from opgen.formula import host
from opgen.formula.graph import Host, Node, Type, walk
from opgen.formula.groups import Groups, Window
from opgen.formula.ops import STRUCTURAL
from opgen.spec.problems import Place
from opgen.spec.signatures import Signature


@dataclass(frozen=True)
class Statement:
    """One assignment, with its text on one line."""

    text: str
    name: str
    value: Node


@dataclass(frozen=True)
class Check:
    """A call for which `fails` holds is refused, since a value that the host needs does not exist."""

    fails: Node
    message: str


@dataclass(frozen=True)
class Formula:
    """The formula for one signature."""

    statements: tuple[Statement, ...]
    outputs: Mapping[str, Node]  # in the spec's order, each already cast to its output's dtype
    places: Mapping[Node, Place]  # where each node was first written
    checks: tuple[Check, ...] = field(default=(), kw_only=True)
    # For each value that a loop over groups assigns parts of, the windows that must stay apart.
    windows: tuple[tuple[Window, ...], ...] = field(default=(), kw_only=True)
    # What the rounds of a loop within the loop over groups take of such values. It must lie in [lo:hi].
    inner_windows: tuple[Window, ...] = field(default=(), kw_only=True)
    # For each `if` whose branches differ in type, the type that they are brought to.
    branch_types: Mapping[Place, Type] = field(default_factory=dict, kw_only=True)
    # For each float32 operand of a comparison or a remainder that counts as a stored half, that half.
    stored_types: Mapping[Place, DType] = field(default_factory=dict, kw_only=True)


@dataclass(frozen=True)
class Condition:
    text: str
    value: Node  # a host bool


@dataclass(frozen=True)
class ShapePattern:
    """One form of a tensor's `shape`.

    A dim is a host int and a run of dims a host sequence. A `dim` or `run` node takes its size from the first tensor
    that has it, alone, among its dims; everything else is compared. At most one run in a pattern is still unbound,
    and it may be repeated.
    """

    text: str
    dims: tuple[Node, ...]
    when: Node | None = None  # the first pattern whose condition holds applies; the last has none

    @property
    def names(self) -> tuple[Node, ...]:
        """The dims and runs that it can bind."""
        return tuple(dim for dim in self.dims if dim.op in ("dim", "run"))


def stated_shape(forms: Sequence[ShapePattern]) -> Node:
    """The shape that a tensor's patterns ask for."""
    shape = _joined(forms[-1].dims)
    for form in reversed(forms[:-1]):
        shape = host.choice(form.when or host.TRUE, _joined(form.dims), shape)
    return shape


def _joined(dims: Sequence[Node]) -> Node:
    pieces: list[Node] = []
    for is_run, group in groupby(dims, key=lambda dim: dim.type is Host.INTS):
        alike = list(group)
        pieces += alike if is_run else [host.sequence(alike)]
    return host.chain(pieces) if len(pieces) > 1 else next(iter(pieces), host.sequence([]))


@dataclass(frozen=True)
class Analysis:
    formulas: Mapping[Signature, Formula]
    requires: tuple[Condition, ...]
    fallback: Condition | None
    derived_attrs: Mapping[str, Node]  # those with `value:`
    input_shapes: Mapping[str, tuple[ShapePattern, ...]]  # only for tensors with a `shape`
    output_shapes: Mapping[str, tuple[ShapePattern, ...]]
    checks: tuple[Check, ...]  # of all but the formulas
    groups: Groups | None = None
    strided: tuple[str, ...] = ()  # the inputs that a kernel takes with any strides; see `plan/layouts.py`

    @cached_property
    def _structural_ops(self) -> frozenset[str]:
        results = (value for formula in self.formulas.values() for value in formula.outputs.values())
        return STRUCTURAL & {value.op for value in walk(results)}

    @property
    def is_structural(self) -> bool:
        """Whether some formula has a reduction or a view."""
        return bool(self._structural_ops)

    @property
    def reduces(self) -> bool:
        return "reduce" in self._structural_ops

    @property
    def has_indices(self) -> bool:
        """A scatter's region is a gather too."""
        return "gather" in self._structural_ops

    @property
    def has_views(self) -> bool:
        return bool(self._structural_ops - {"reduce"})
