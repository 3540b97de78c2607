"""What a test case is, and the two common kinds: a call that gives values, and one that must be refused."""

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import product
from typing import Any, NamedTuple

import numpy as np

from opgen import sim
from opgen.spec.model import Spec
from opgen.spec.signatures import Engine
from opgen.verify.forms import Form, ends_input
from opgen.verify.golden import Call, InvalidCall, check_scalars, numpy_dtype, owner
from opgen.verify.golden.ranks import on_rank
from opgen.verify.harness import Arguments, Harness
from opgen.verify.judge import judge
from opgen.verify.layouts import Layout
from opgen.verify.outcomes import Outcome
from opgen.verify.second_reference import Reference, check_reference
from opgen.verify.standards import Standard
from opgen.verify.values import Array, Random, Values, convert

NULL_POINTER = 161001
INVALID_PARAMETER = 161002


@dataclass(frozen=True)
class Case(ABC):
    name: str

    @property
    @abstractmethod
    def description(self) -> str: ...

    @abstractmethod
    def run(self, harness: Harness, random: Random) -> Outcome:
        """May also fail by raising `AclnnError` or `KernelFault`."""


@dataclass(frozen=True)
class Settled(Case):
    """A case whose outcome is known without running it."""

    about: str
    outcome: Outcome

    @property
    def description(self) -> str:
        return self.about

    def run(self, harness: Harness, random: Random) -> Outcome:
        return self.outcome


@dataclass(frozen=True)
class Refusal(Case):
    """A call that aclnn must refuse with this status."""

    about: str
    arguments: Arguments
    status: int = INVALID_PARAMETER
    logged: str = ""  # what the log must say
    options: Mapping[str, Any] = field(default_factory=dict)  # of `Harness.call`

    @property
    def description(self) -> str:
        return self.about

    def run(self, harness: Harness, random: Random) -> Outcome:
        result = harness.call(self.arguments, **self.options)
        if result.status != self.status:
            return Outcome("failed", f"expected status {self.status}, got {result.status} {result.message}".strip())
        if "".join(self.logged.split()) not in "".join(result.message.split()):
            return Outcome("failed", f"expected the log to say '{self.logged}', got: {result.message}")
        return Outcome("passed")


def refusal_of(harness: Harness, name: str, form: Form, reason: InvalidCall) -> Refusal:
    broken = [text for text in harness.spec.require if reason.kind == "require" and str(reason).endswith(f": {text}")]
    logged = broken[0] if broken else "an axis is out of range" if reason.kind == "axis" else ""
    return Refusal(name, f"{form}: {reason}", harness.placeholders(form), logged=logged)


class _Bound(NamedTuple):
    call: Call
    arguments: Arguments
    inputs: dict[str, Array]
    outputs: dict[str, Array]


@dataclass(frozen=True)
class Computation(Case):
    """A valid call, whose outputs are compared with the golden."""

    form: Form
    values: Mapping[str, Values]  # here and in `layouts`, a list's name stands for each of its members
    layouts: Mapping[str, Layout] = field(default_factory=dict)
    inplace: bool = False  # through the aclnnInplace pair
    absent_outputs: tuple[str, ...] = ()
    core_count: int | None = None  # tiling is told of this many cores, which gives each more tiles
    standards: Sequence[Standard] = ()
    reference: Reference | None = None
    then: Sequence[Form] = ()  # on several ranks, the calls that follow with no wait between
    window_mb: int = 0
    seed: int | None = None  # for the data, in place of the run's

    @property
    def description(self) -> str:
        remarks = [f"{name} {layout}" for name, layout in self.layouts.items()]
        remarks += [f"no {name}" for name in self.absent_outputs]
        if self.inplace:
            remarks.append("in place")
        if self.core_count:
            remarks.append(f"core count {self.core_count}")
        remarks += [f"windows of {self.window_mb} MB"] * bool(self.window_mb) + [f"then {each}" for each in self.then]
        return "; ".join([str(self.form), *remarks])

    def run(self, harness: Harness, random: Random) -> Outcome:
        random = random if self.seed is None else np.random.default_rng(self.seed)
        if harness.spec.ranks:
            return self._run_ranks(harness, random)
        call, arguments, inputs, outputs = self._bind(self.form, harness, random)
        try:
            check_scalars(call.spec, call.signature, inputs)
        except InvalidCall as reason:
            return Refusal(self.name, str(reason), arguments, options={"inplace": self.inplace}).run(harness, random)
        result = harness.call(arguments, inplace=self.inplace, core_count=self.core_count).check()
        return compare(harness, call, result, inputs, outputs, self.standards, self.reference)

    def _run_ranks(self, harness: Harness, random: Random) -> Outcome:
        """Every rank has its own data."""
        ranks = self.form.rank_count(harness.spec)
        calls = [[self._bind(form, harness, random) for _ in range(ranks)] for form in (self.form, *self.then)]
        result = harness.call_ranks(
            [bound.arguments for call in calls for bound in call],
            ranks,
            inplace=self.inplace,
            core_count=self.core_count,
            window_mb=self.window_mb,
            seed=int(random.integers(1 << 31)),
        ).check()
        outcomes = []
        for (number, call), rank in product(enumerate(calls, 1), range(ranks)):
            own, inputs = on_rank(call[rank].call, [bound.inputs for bound in call], rank)
            outcomes.append(last := compare(harness, own, result, inputs, call[rank].outputs, self.standards))
            if last.status == "failed":
                return replace(last, message=f"rank {rank}, call {number}: {last.message}")
        return replace(
            last,
            elements=sum(each.elements for each in outcomes),
            undecided=sum(each.undecided for each in outcomes),
            left_out=dict(sum((Counter(each.left_out) for each in outcomes), Counter[str]())),
        )

    def _bind(self, form: Form, harness: Harness, random: Random) -> _Bound:
        call = harness.predict(form)
        inputs = {
            name: self._arrange(
                name, (self.values.get(name) or self.values[owner(name)]).make(random, info.shape, info.dtype)
            )
            for name, info in form.inputs.items()
        }
        if name := ends_input(harness.spec):
            ends = convert(call.ends, form.inputs[name].dtype)
            inputs[name] = ends if self.layouts.get(name) is Layout.EXPANDED else self._arrange(name, ends)
        arguments = harness.attr_arguments(form.attrs)
        arguments |= {name: harness.input_argument(name, array) for name, array in inputs.items()}
        outputs: dict[str, Array] = {}
        for name, info in call.outputs.items():
            updated = updated_input(harness.spec, name) if self.inplace else name
            if updated in inputs:
                outputs[name], inputs[updated] = inputs[updated], inputs[updated].copy()
                arguments[updated] = sim.Tensor(outputs[name], "inout")
            elif owner(name) not in self.absent_outputs:
                outputs[name] = self._arrange(name, np.empty(info.shape, numpy_dtype(info.dtype)))
                arguments[name] = sim.Tensor(outputs[name], "out")
        return _Bound(call, arguments, inputs, outputs)

    def _arrange(self, name: str, array: Array) -> Array:
        return self.layouts.get(name, self.layouts.get(owner(name), Layout.CONTIGUOUS)).arrange(array)


def updated_input(spec: Spec, output: str) -> str:
    """The tensor in which the aclnnInplace pair leaves an output."""
    first = next(iter(spec.outputs))
    return next(iter(spec.inputs)) + output.removeprefix(first) if owner(output) == first else output


def compare(
    harness: Harness,
    call: Call,
    result: sim.CallResult,
    inputs: Mapping[str, Array],
    outputs: Mapping[str, Array],
    standards: Sequence[Standard] = (),
    reference: Reference | None = None,
) -> Outcome:
    """Judges the values that a call gave, and the engine that gave them."""
    engine: Engine = harness.engine(call)
    ran_on = {launch.engine for launch in result.launches}
    for name, gaps in call.gaps.items():  # unspecified, and so not compared
        for gap in gaps if name in outputs else ():
            outputs[name][gap] = np.zeros(1, outputs[name].dtype)
    verdict = judge(call, inputs, outputs, harness.family if engine == "aicore" else None, standards)
    failures = [] if verdict.passed else [verdict.explain()]
    if harness.sees_launches and verdict.elements and ran_on != {engine}:
        failures.append(f"expected it to run on {engine}, but it ran on {' and '.join(sorted(ran_on)) or 'nothing'}")
    if reference is not None and not verdict.left_out:
        failures += [str(each) for each in check_reference(reference, call, inputs, outputs) if not each.passed]
    return Outcome(
        "failed" if failures else "passed",
        "\n".join(failures),
        engine,
        verdict.elements,
        verdict.undecided,
        dict(verdict.left_out),
    )
