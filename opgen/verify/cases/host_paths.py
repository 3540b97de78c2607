"""Cases for the paths that no argument of an aclnn function reaches."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import numpy as np

from opgen import sim
from opgen.verify.cases.case import Case
from opgen.verify.cases.subject import Subject
from opgen.verify.forms import Form
from opgen.verify.golden import numpy_dtype, owner
from opgen.verify.harness import Harness
from opgen.verify.layouts import Layout
from opgen.verify.outcomes import Outcome
from opgen.verify.sizes import Wish, exactly
from opgen.verify.values import Given, Random, Values

_TILING_FAILED = 561002


@dataclass(frozen=True)
class FailingSteps(Case):
    """Each allocation and launch fails in turn, and each failure must reach the caller."""

    form: Form
    values: Mapping[str, Values]

    @property
    def description(self) -> str:
        return f"{self.form}; each allocation and launch is made to fail"

    def run(self, harness: Harness, random: Random) -> Outcome:
        # Strided tensors add the steps that copy them.
        infos = {**harness.predict(self.form).outputs, **self.form.inputs}
        arguments = harness.attr_arguments(self.form.attrs)
        for name, info in infos.items():
            is_input = name in self.form.inputs
            values = self.values[owner(name)] if is_input and info.shape else Given((1,))
            array = Layout.STRIDED.arrange(values.make(random, info.shape, info.dtype))
            arguments[name] = harness.input_argument(name, array) if is_input else sim.Tensor(array, "out")
        steps = harness.call(arguments).check().steps
        for step in range(1, steps + 1):
            if harness.call(arguments, failing_step=step).status == 0:
                return Outcome("failed", f"step {step} of {steps} failed, and aclnn still returned success")
        return Outcome("passed")


@dataclass(frozen=True)
class EmptyLaunch(Case):
    """aclnn returns early for empty tensors, but a graph hands them to the tiling and the kernel."""

    form: Form
    may_refuse: bool = False  # whether tiling may fail instead, which touches nothing either

    @property
    def description(self) -> str:
        return f"{self.form}; launched directly, with no aclnn function"

    def run(self, harness: Harness, random: Random) -> Outcome:
        infos = {**self.form.inputs, **harness.predict(self.form).outputs}
        arrays = {name: np.ones(info.shape, numpy_dtype(info.dtype)) for name, info in infos.items()}
        arguments = {
            name: sim.Tensor(array, "in" if name in self.form.inputs else "out") for name, array in arrays.items()
        }
        # The simulator faults on any access to an empty tensor.
        result = harness.launch(arguments | harness.attr_arguments(self.form.attrs))
        if not (self.may_refuse and result.status == _TILING_FAILED):
            result.check()
        return Outcome("passed", engine="aicore")


def host_path_cases(subject: Subject) -> Iterator[Case]:
    yield FailingSteps(f"{subject.label}/failing-steps", subject.form, subject.values)
    empty = subject.solve(Wish((0,), size=exactly(0)))
    call = empty and subject.harness.accepts(empty)
    only_tensors = all(attr.input is None and attr.value is None for attr in subject.spec.attrs.values())
    if (
        empty
        and call
        and all(0 in info.shape for info in call.outputs.values())
        and subject.harness.engine(call) == "aicore"
        and only_tensors
        and not subject.spec.ranks
    ):
        yield EmptyLaunch(f"{subject.label}/empty-launch", empty)
