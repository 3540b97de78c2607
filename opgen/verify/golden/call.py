"""Everything about one call that follows from its shapes, dtypes and attrs: whether it is valid, and what it yields."""

import ast
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from opgen.dtypes import DType
from opgen.spec.model import Spec
from opgen.spec.signatures import Signature
from opgen.verify.golden.binding import find_signature, input_step, make_tracer, read_attrs
from opgen.verify.golden.casts import is_inexact
from opgen.verify.golden.empty_axes import check_extremes
from opgen.verify.golden.exactness import is_exact, is_moved
from opgen.verify.golden.groups import Ends, bounds, even_ends, group_limit, groups_input, kept_ends
from opgen.verify.golden.hand_written import body_results
from opgen.verify.golden.lists import Members, as_list
from opgen.verify.golden.names import as_members, by_owner, owner, owners
from opgen.verify.golden.numbers import broadcast, cast, meet
from opgen.verify.golden.patterns import match_shapes, shape_of
from opgen.verify.golden.statements import Runner
from opgen.verify.golden.steps import MAX_RANK, STRUCTURAL, InvalidCall, Line, Shape, Step, TensorInfo, Value, in_order
from opgen.verify.golden.stores import blank, unassigned_rows
from opgen.verify.golden.tracing import Branch, Tracer, parse_expression
from opgen.verify.golden.views import MOST_PIECES

MAX_MEMBERS = 4096


@dataclass(frozen=True)
class Call:
    """Each member of a list is a tensor by itself, under its name from `names`."""

    spec: Spec
    signature: Signature
    attrs: Mapping[str, Any]  # with defaults and derived attrs
    dims: Mapping[str, Any]  # named dims and runs
    falls_back: bool
    outputs: Mapping[str, TensorInfo]
    results: Mapping[str, Step]  # each output's last step, in the output's dtype
    steps: tuple[Step, ...]  # all that the results need, arguments first
    branches: frozenset[Branch]  # the way that the call takes through the formula
    ends: Ends = ()  # of the groups, as given
    gaps: Mapping[str, Sequence[slice]] = field(default_factory=dict)  # of outputs' first axes, which no group assigns
    end_limit: int = 0  # that they may rise to
    lines: tuple[Line, ...] = ()  # what each assignment gave
    rounds: tuple[int, ...] = ()  # of each loop over a range, each time that it runs
    looped: tuple[range, ...] = ()  # the serials of the steps in those loops

    @property
    def shape(self) -> Shape:
        """The shape of the first output. A call that leaves out every input that it could update has none."""
        return next((info.shape for info in self.outputs.values()), (0,))

    @property
    def is_structural(self) -> bool:
        return any(step.op in STRUCTURAL for step in self.steps)

    @property
    def saturates(self) -> bool:
        """Whether it reduces rows to truth values, indices or products."""
        kinds = ("any", "all", "argmax", "argmin", "prod")
        return any(step.op == "reduce" and step.value[0] in kinds for step in self.steps)

    @property
    def only_moves(self) -> bool:
        """Whether every element of the outputs is a copy of an input's."""
        ops = {step.op for step in self.steps}
        if self.spec.body or ops.isdisjoint(("gather", "scatter")):
            return not self.spec.body and ops == {"input", "arrange"}
        return "sort" not in ops and self.keeps_bits and all(map(is_moved, self.results.values()))

    @property
    def keeps_bits(self) -> bool:
        """Whether the outputs are such copies or exact integers, with data that decides which element goes where."""
        results = self.results.values()
        if not any(step.op in ("gather", "scatter", "sort") for step in self.steps) or not is_exact(*results):
            return False
        return all(is_moved(step) or not is_inexact(step.dtype) for step in results)

    @property
    def thresholds(self) -> tuple[float, ...]:
        """The host numbers that meet a tensor. The formula may change course at them."""
        constants = (step for step in self.steps if step.op == "constant" and step.dtype is not DType.BOOL)
        return tuple(dict.fromkeys(step.value.real.item() for step in constants))

    def window(self, size: int) -> "Call":
        """The call for some elements gathered into flat arrays. What the host knows stays that of the whole call."""
        return replace(self, outputs={name: TensorInfo((size,), info.dtype) for name, info in self.outputs.items()})


def plan_call(
    spec: Spec,
    inputs: Mapping[str, TensorInfo | None],
    attrs: Mapping[str, Any] | None = None,
    signature: Signature | None = None,
    output_dtypes: Mapping[str, DType] | None = None,
    ends: Ends | None = None,
    most_pieces: int = MOST_PIECES,
    most_rounds: float = math.inf,
) -> Call:
    """Traces the formula for a call, or raises `InvalidCall` with the reason why the operator must refuse it.

    Without `ends`, the groups are of equal size. Each piece of a split takes time, so a search may allow fewer.
    Past `most_rounds`, loops leave rounds out: the call then has the right shapes, but must not be evaluated.
    """
    present = {
        key: info for name in spec.inputs for key, info in inputs.items() if info is not None and owner(key) == name
    }
    for name, tensor in spec.inputs.items():
        if name not in owners(present) and not tensor.optional:
            raise InvalidCall(
                "missing", f"the list '{name}' is empty" if tensor.list else f"the input '{name}' is required"
            )
    _check_lengths(present)
    values = read_attrs(spec, attrs or {}, signature)
    signature = signature or find_signature(spec, present, values, output_dtypes or {})

    tensors = {name: _input(spec, signature, name, info) for name, info in present.items()}
    tracer = make_tracer(spec, signature, values, tensors, Runner)
    tracer.most_pieces, tracer.most_rounds = most_pieces, most_rounds
    dims = match_shapes(spec, {name: step.shape for name, step in tensors.items()}, tracer)
    for name, attr in spec.attrs.items():
        if attr.value is not None:
            values[name] = tracer.known(ast.Name(name)).value
            tracer.learn(name, values[name])
    for condition in spec.require:
        if not tracer.holds(condition):
            raise InvalidCall("require", f"the call breaks the condition: {condition}")
    falls_back = spec.fallback is not None and tracer.holds(spec.fallback.when)

    stated = stated_shapes(spec, tracer)
    ends, limit = run_formula(spec, signature, tracer, stated, ends)
    if spec.body:
        tracer.names |= body_results(spec, signature, tensors, values, stated)
    results = {
        key: _stored(spec, signature, name, value, output_dtypes or {})
        for name in spec.outputs
        for key, value in _values(spec, name, tracer).items()
    }
    outputs = {name: TensorInfo(stated.get(owner(name), step.shape), step.dtype) for name, step in results.items()}
    _check_output_shapes(outputs, results, present)
    check_extremes(results.values())
    steps = in_order(results.values())
    absent = spec.inputs.keys() - set(owners(present))  # an optional input is updated only where it is passed
    outputs = {name: info for name, info in outputs.items() if owner(name) not in absent}
    results = {name: results[name] for name in outputs}
    gaps = {name: unassigned_rows(step) for name, step in results.items() if groups_input(spec)}
    _check_lengths(outputs)
    call = Call(spec, signature, values, dims, falls_back, outputs, results, steps, frozenset(tracer.branches))
    return replace(
        call,
        ends=ends,
        gaps=gaps,
        end_limit=limit,
        lines=tuple(tracer.lines),
        rounds=tuple(tracer.rounds),
        looped=tuple(tracer.looped),
    )


def stated_shapes(spec: Spec, tracer: Tracer) -> dict[str, Shape]:
    return {name: shape_of(tensor, tracer) for name, tensor in spec.outputs.items() if tensor.shape is not None}


def run_formula(
    spec: Spec, signature: Signature, runner: Runner, stated: Mapping[str, Shape], ends: Ends | None = None
) -> tuple[Ends, int]:
    """Leaves each name's last value in the runner. Returns the ends of the groups, and their limit."""
    for name, shape in stated.items():
        if name not in spec.inputs and not spec.outputs[name].list:
            runner.names[name] = blank(shape, signature.dtype_of(spec.outputs[name]))
    if not (name := groups_input(spec)):
        runner.assign_all(spec.compute)
        return (), 0
    limit = max(runner.known(parse_expression(group_limit(spec.inputs[name]) or "")).value, 0)
    if ends is None:
        ends = even_ends(runner.known(parse_expression(f"len({name})")).value, limit)
    runner.assign_all(spec.compute, list(bounds(kept_ends(spec, ends, limit))))
    return ends, limit


def _check_lengths(tensors: Mapping[str, TensorInfo]) -> None:
    """The lists among the inputs have one length, and so have those among the outputs."""
    lengths = {name: len(each) for name, each in by_owner(tensors).items() if isinstance(each, list)}
    if len(set(lengths.values())) > 1:
        listed = ", ".join(f"'{name}' has {length}" for name, length in lengths.items())
        raise InvalidCall("shape", f"the lists differ in length: {listed}")


def _input(spec: Spec, signature: Signature, name: str, info: TensorInfo) -> Step:
    tensor = spec.inputs[owner(name)]
    dtype = signature.dtype_of(tensor)
    promoted = spec.aclnn.promote and not isinstance(tensor.dtype, DType)
    if info.dtype is not dtype and not tensor.scalar and not promoted:
        raise InvalidCall("dtype", f"'{name}' must be {dtype}, not {info.dtype}")
    if len(info.shape) > MAX_RANK:
        raise InvalidCall("shape", f"'{name}' has rank {len(info.shape)}, above {MAX_RANK}")
    if tensor.scalar and any(size != 1 for size in info.shape):
        raise InvalidCall("shape", f"'{name}' must be a scalar")
    return input_step(spec, signature, name, info.shape)


def _values(spec: Spec, name: str, tracer: Tracer) -> dict[str, Value]:
    """An output's last value, or that of each of its members."""
    value = tracer.whole(ast.Name(name))
    if not spec.outputs[name].list:
        assert not isinstance(value, Members), f"'{name}' is no list"
        return {name: value}
    members = value if isinstance(value, Members) else as_list(value)
    assert members, f"'{name}' is a list"
    if len(members.values) > MAX_MEMBERS:
        raise InvalidCall("shape", f"'{name}' comes out with {len(members.values)} members, above {MAX_MEMBERS}")
    return as_members(name, members.values)


def _stored(spec: Spec, signature: Signature, name: str, value: Value, output_dtypes: Mapping[str, DType]) -> Step:
    stored = meet(value, signature.dtype_of(spec.outputs[name]))
    wanted = output_dtypes.get(name, stored.dtype)
    if wanted is not stored.dtype and not spec.aclnn.promote:
        raise InvalidCall("dtype", f"'{name}' must be {stored.dtype}, not {wanted}")
    return cast(stored, wanted)


def _check_output_shapes(
    outputs: Mapping[str, TensorInfo], results: Mapping[str, Step], inputs: Mapping[str, TensorInfo]
) -> None:
    for name, info in outputs.items():
        if len(info.shape) > MAX_RANK:
            raise InvalidCall("shape", f"'{name}' comes out with rank {len(info.shape)}, above {MAX_RANK}")
        if broadcast(results[name].shape, info.shape) != info.shape:
            raise InvalidCall("shape", f"'{name}' comes out as {list(results[name].shape)}, not {list(info.shape)}")
        if name in inputs and inputs[name].shape != info.shape:
            raise InvalidCall("shape", f"'{name}' is updated in place, but comes out as {list(info.shape)}")
