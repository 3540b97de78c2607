"""Tensor lists. A value that depends on a list stands for each member in turn, until a `join` takes them all."""

from collections.abc import Iterator, Mapping
from dataclasses import replace

from opgen.dtypes import DType
from opgen.formula import host, named_views, views
from opgen.formula.analysis import Analysis
from opgen.formula.calls import CALLS, Call
from opgen.formula.graph import Host, Level, Node, node, walk
from opgen.formula.host import FormulaError
from opgen.formula.numbers import Numbers
from opgen.formula.ops import Kind, kind_of
from opgen.spec.model import Spec
from opgen.spec.problems import Place, Problem

MEMBER = host.MEMBER
_JOINS = ("join", "joined_members")


class Lists:
    """The lists of one spec. All of its input lists have one length, and all of its output lists another."""

    def __init__(self, spec: Spec | None = None) -> None:
        self.inputs = [name for name, tensor in spec.inputs.items() if tensor.list] if spec else []
        self.outputs = [name for name, tensor in spec.outputs.items() if tensor.list] if spec else []
        self._counts: dict[Node, list[Node]] = {}

    def __bool__(self) -> bool:
        return bool(self.inputs or self.outputs)

    def __contains__(self, name: object) -> bool:
        return name in self.inputs or name in self.outputs

    def count(self, name: str) -> Node:
        return node("count", (), Host.INT, self.inputs[0] if name in self.inputs else name, Level.HOST)

    def counts(self, *values: Node) -> list[Node]:
        """The length of each list whose members the values stand for."""
        known = self._counts
        for part in walk(values, stop=lambda part: part.op in _JOINS or part in known):
            if part not in known:
                found = [] if part.op in _JOINS else [count for arg in part.args for count in known[arg]]
                if part.op in ("input", "shape") and part.value in self:
                    found.append(self.count(part.value))
                elif part.op == "round_index":
                    found += self.counts(part.value.count)
                elif views.is_each_piece(part):
                    found.append(part.args[2])
                elif part.op == "item" and part.args[1] is MEMBER:
                    found.append(host.length(part.args[0]))
                known[part] = list(dict.fromkeys(found))
        return list(dict.fromkeys(count for value in values for count in known[value]))

    def calls(self) -> Mapping[str, Call]:
        """The functions that take a list whole."""
        builders = {"len": self._length, "concatenate": self._concatenate, "stack": self._stack}
        return {name: replace(CALLS[name], build=build) for name, build in builders.items()}

    def stored(self, name: str, value: Node) -> Node:
        """The value as this output takes it."""
        if name in self.outputs and value.type is Host.TENSORS:
            value = named_views.as_list(value)
        if isinstance(value.type, DType) and bool(self.counts(value)) != (name in self.outputs):
            if name in self.outputs:
                raise FormulaError(f"'{name}' is a list, but this is one tensor; split or unstack makes a list")
            raise FormulaError(f"this is a list; stack or concatenate it, or give '{name}' 'list: true'")
        return value

    def _is_list(self, value: Node) -> bool:
        return isinstance(value.type, DType) and bool(self.counts(value))

    def _length(self, numbers: Numbers, args: list[Node]) -> Node:
        return self.counts(args[0])[0] if self._is_list(args[0]) else CALLS["len"].build(numbers, args)

    def _concatenate(self, numbers: Numbers, args: list[Node]) -> Node:
        value, axis = args
        if not self._is_list(value):
            return named_views.concatenate(value, axis)
        if self.counts(axis):
            raise FormulaError("the axis must be the same for all members")
        return views.view("join", value, views.integer(axis, "axis"), self.counts(value)[0])

    def _stack(self, numbers: Numbers, args: list[Node]) -> Node:
        value, axis = args
        if not self._is_list(value):
            return named_views.stack(value, axis)
        return self._concatenate(numbers, [views.with_new_axis(value, axis), axis])


def problems(spec: Spec, analysis: Analysis) -> Iterator[Problem]:
    """What must be one thing for the whole call, but would differ from member to member."""
    lists, advice = Lists(spec), "must be the same for all members of a list; name the dims in its 'shape'"
    for section, tensors in (("inputs", spec.inputs), ("outputs", spec.outputs)):
        for name, tensor in tensors.items():
            if tensor.list and tensor.optional:
                yield Problem(Place((section, name, "optional"), on_key=True), "a list cannot be optional")
    for name, value in analysis.derived_attrs.items():
        if lists.counts(value):
            yield Problem(Place(("attrs", name, "value")), f"an attr {advice}")
    if analysis.fallback and lists.counts(analysis.fallback.value):
        yield Problem(Place(("fallback", "when")), f"this condition {advice}")
    for section, patterns in (("inputs", analysis.input_shapes), ("outputs", analysis.output_shapes)):
        for name, forms in patterns.items():
            if name not in lists and lists.counts(*(dim for form in forms for dim in form.dims)):
                yield Problem(Place((section, name, "shape")), f"the shape of one tensor {advice}")
    for formula in analysis.formulas.values():
        for value in walk(formula.outputs.values(), stop=lambda value: value.level < Level.UNIFORM):
            where = formula.places.get(value, Place(("compute",)))
            if (
                value.op == "if"
                and value.level is Level.TENSOR
                and lists.counts(value.args[0])
                and not _only_counts(value)
            ):
                yield Problem(where, f"a condition that chooses between tensors {advice}")
            elif (split := named_views.split_into_list(value)) and lists.counts(*split):
                yield Problem(where, "this would be a list of lists; split one tensor, into one number of parts")


def _only_counts(choice: Node) -> bool:
    """Whether both branches are elementwise work on one counter, as a pad's positions are. That needs no stage."""
    parts = [each for each in walk([choice], stop=lambda each: each.level < Level.TENSOR) if each.level is Level.TENSOR]
    sources = [each for each in parts if kind_of(each) not in (Kind.ELEMENTWISE, Kind.CHOICE)]
    return [each.op for each in sources] == ["iota"] and all(each.level is Level.TENSOR for each in choice.args[1:])
