"""The commonest kind of case: a valid call, whose outputs are compared with the golden."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import product
from typing import NamedTuple

import numpy as np

from opgen import sim
from opgen.dtypes import DType
from opgen.spec.model import Spec
from opgen.verify.cases.case import INVALID_PARAMETER, Case, Refusal
from opgen.verify.cases.comparing import combined, compare
from opgen.verify.data.index_inputs import index_inputs
from opgen.verify.data.indices import fitted
from opgen.verify.data.peaks import peak_draws
from opgen.verify.data.ranges import typical_values
from opgen.verify.data.variety import is_varied, pooled, telling_outputs
from opgen.verify.forms import Form
from opgen.verify.golden import (
    Call,
    InvalidCall,
    check_scalars,
    elements_for,
    groups_input,
    numpy_dtype,
    owner,
)
from opgen.verify.golden.names import rank_name
from opgen.verify.golden.ranks import on_rank
from opgen.verify.harness import Arguments, Harness, time_for
from opgen.verify.layouts import Layout
from opgen.verify.outcomes import Outcome
from opgen.verify.second_reference import Ranks
from opgen.verify.standards import Standard
from opgen.verify.values import Array, Given, Random, Sprinkled, Values, convert, drawn

Data = dict[str, Array]
_REFUSED = (INVALID_PARAMETER, 561103)  # by a check of the arguments, or by the tiling
_ALLOWED = "the formula allows this call; correct the operator, or rule the call out with `shape` or `require`"
_SMALL = 2
_FEW_ELEMENTS = 8  # too few to expect variety of


class _Bound(NamedTuple):
    call: Call
    arguments: Arguments
    inputs: Data
    outputs: Data


@dataclass(frozen=True)
class Computation(Case):
    form: Form
    values: Mapping[str, Values]  # here and in `layouts`, a list's name stands for each of its members
    layouts: Mapping[str, Layout] = field(default_factory=dict)
    inplace: bool = False  # through the aclnnInplace pair
    absent_outputs: tuple[str, ...] = ()
    core_count: int | None = None  # tiling is told of this many cores, which gives each more tiles
    standards: Sequence[Standard] = ()
    then: Sequence[Form] = ()  # on several ranks, the calls that follow with no wait between
    window_mb: int = 0
    seed: int | None = None  # for the data, in place of the run's
    more: Sequence[Mapping[str, Values]] = ()  # for further calls of the same form, in place of some of `values`
    adapts: bool = False  # whether other data follows if the results could not tell a wrong kernel
    peaks: bool = False  # whether the data is shuffled so that single elements decide the reductions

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
        outcomes: list[Outcome] = []
        results: list[Data] = []
        for data in self._draws(harness, random, results):
            if refusal := self._refusal_of_scalars(harness, data):
                if (outcome := refusal.run(harness, random)).status == "failed":
                    return outcome
                scalars = (name for name in data if harness.spec.inputs[owner(name)].scalar)
                data |= {name: Given((_SMALL,)).make(random, (), self.form.inputs[name].dtype) for name in scalars}
            call, arguments, harness.latest_inputs, outputs = self._bind(self.form, harness, data)
            result = harness.call(arguments, inplace=self.inplace, core_count=self.core_count, **time_for(call))
            if result.status in _REFUSED:
                return Outcome("failed", f"{result.function} returned {result.status}: {result.message}\n{_ALLOWED}")
            result.check()
            # A standard is for ordinary data. Data that a search made up may well be badly conditioned.
            standards = () if outcomes else self.standards
            outcomes.append(compare(harness, call, result, harness.latest_inputs, outputs, standards))
            if outcomes[-1].status == "failed":
                break
            results.append(outputs)
        whole = combined(outcomes)
        together = telling_outputs(harness.spec, results) if len(results) > 1 and not whole.left_out else ()
        return replace(whole, telling=tuple(dict.fromkeys((*whole.telling, *together))))

    def _refusal_of_scalars(self, harness: Harness, data: Data) -> Refusal | None:
        """If a scalar's value does not fit its tensors. A small whole number then takes its place."""
        try:
            check_scalars(harness.spec, harness.predict(self.form).signature, data)
        except InvalidCall as reason:
            arguments = self._bind(self.form, harness, data).arguments
            return Refusal(self.name, str(reason), arguments, options={"inplace": self.inplace})
        return None

    def _draws(self, harness: Harness, random: Random, results: list[Data]) -> Iterator[Data]:
        """The data of each call. `results` grows by the outputs of each."""
        spec, call = harness.spec, harness.predict(self.form)
        fixed = {*spec.tests.distinct, groups_input(spec), *map(owner, index_inputs(call))}

        def is_dull() -> bool:
            every, last = pooled(results), pooled(results[-1:])
            return any(each.size and not is_varied(each) and not is_varied(last[name]) for name, each in every.items())

        data = self._draw(harness, self.form, self.values, random)
        if self.peaks:
            yield from peak_draws(call, data, random, fixed)
        if not results:
            yield data
        yield from (self._draw(harness, self.form, {**self.values, **each}, random) for each in self.more)
        if not self.adapts or max((each.size for each in data.values()), default=0) < _FEW_ELEMENTS:
            return
        # A row's truth value may be the same for all rows while the output still varies.
        has_truth_values = any(step.op == "reduce" and step.dtype is DType.BOOL for step in call.steps)
        if not self.peaks and (is_dull() or has_truth_values):
            yield from peak_draws(call, data, random, fixed)
        # A range that was chosen for one threshold may lie far from another.
        usual = typical_values(spec) if has_truth_values else {}
        if others := {name: rule for name, rule in usual.items() if rule != self.values[name]}:
            mixed = {name: Sprinkled(self.values[name], rule, 0.5) for name, rule in others.items()}
            yield from peak_draws(call, self._draw(harness, self.form, {**self.values, **mixed}, random), random, fixed)
        if is_dull() and (better := harness.ranges.choose(call, self.form, self.values)) != self.values:
            yield (data := self._draw(harness, self.form, better, random))
            if is_dull():
                yield from peak_draws(call, data, random, fixed)

    def _run_ranks(self, harness: Harness, random: Random) -> Outcome:
        """Every rank has its own data."""
        ranks = self.form.rank_count(harness.spec)
        calls = [
            [self._bind(form, harness, self._draw(harness, form, self.values, random)) for _ in range(ranks)]
            for form in (self.form, *self.then)
        ]
        harness.latest_inputs = {
            rank_name(name if number == 1 else f"{name}-call{number}", rank): array
            for number, call in enumerate(calls, 1)
            for rank, bound in enumerate(call)
            for name, array in bound.inputs.items()
        }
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
            group = Ranks([bound.inputs for bound in call], rank)
            own, inputs = on_rank(call[rank].call, group.inputs, rank)
            outcomes.append(last := compare(harness, own, result, inputs, call[rank].outputs, self.standards, group))
            if last.status == "failed":
                return replace(last, message=f"rank {rank}, call {number}: {last.message}")
        return combined(outcomes)

    @staticmethod
    def _draw(harness: Harness, form: Form, values: Mapping[str, Values], random: Random) -> Data:
        return drawn(form.inputs, fitted(harness.predict(form), values), random)

    def _bind(self, form: Form, harness: Harness, data: Data) -> _Bound:
        call = harness.predict(form)
        inputs = {name: self._arrange(name, array) for name, array in data.items()}
        if name := groups_input(harness.spec):
            ends = convert(elements_for(harness.spec, call.ends), form.inputs[name].dtype)
            inputs[name] = ends if self.layouts.get(name) is Layout.EXPANDED else self._arrange(name, ends)
        arguments = harness.attr_arguments(form.attrs)
        arguments |= {name: harness.input_argument(name, array) for name, array in inputs.items()}
        outputs: Data = {}
        for name, info in call.outputs.items():
            updated = updated_input(harness.spec, name) if self.inplace else name
            if updated in inputs:
                outputs[name] = self._arrange(updated, inputs[updated].copy())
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
