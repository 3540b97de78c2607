"""A table or a cache of more than 2^32 elements, of which the indices name only the last rows."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace

import numpy as np

from opgen import sim
from opgen.verify.cases.case import Case
from opgen.verify.cases.comparing import compare
from opgen.verify.cases.last_core import FAR, limit_that_forbids
from opgen.verify.cases.subject import Subject
from opgen.verify.data.index_inputs import index_inputs
from opgen.verify.data.indices import Indices
from opgen.verify.data.usual import usual_inputs
from opgen.verify.forms import Form, reshaped
from opgen.verify.golden import evaluate, numpy_dtype
from opgen.verify.harness import Harness
from opgen.verify.outcomes import Outcome
from opgen.verify.values import Array, Random

_TRIAL_ELEMENTS = (1 << 21, 1 << 23)  # of two smaller tables, which show whether the kernel goes over all of one


def far_index_cases(subject: Subject, form: Form) -> Iterator[Case]:
    """None, unless the call with more rows in front of its tables gives the same results."""
    harness, call = subject.harness, subject.harness.predict(form)
    indexed = (step.args[0] for step in call.steps if step.op in ("gather", "scatter") and 0 in step.value.axes)
    sources = (step.args[0] if step.op == "cast" else step for step in indexed)
    tables = tuple(
        dict.fromkeys(step.value for step in sources if step.op == "input" and step.value in subject.spec.inputs)
    )
    if not tables or subject.engine != "aicore" or subject.spec.ranks or call.ends:
        return
    case = FarIndices(f"{subject.label}/far-index", form, tables)
    data = usual_inputs(harness, form)
    if not case.shifted(harness, data, case.rows_for(FAR)) or not (longer := case.shifted(harness, data, 1)):
        return
    inputs = {name: np.concatenate((each[:1], each)) if name in tables else each for name, each in longer[1].items()}
    found, wanted = evaluate(harness.predict(longer[0]), inputs), evaluate(call, data)
    if all(
        found[name][int(name in tables) :].tobytes() == wanted[name].tobytes() for name in wanted if wanted[name].ndim
    ):
        yield case


@dataclass(frozen=True)
class FarIndices(Case):
    form: Form  # of the last rows alone
    tables: tuple[str, ...]

    @property
    def description(self) -> str:
        return f"{self.form}; as the last rows of {' and '.join(self.tables)}, past element 2^32"

    def rows_for(self, elements: int) -> int:
        return elements // max(math.prod(self.form.inputs[name].shape[1:]) for name in self.tables) + 1

    def shifted(self, harness: Harness, data: Mapping[str, Array], rows: int) -> tuple[Form, dict[str, Array]] | None:
        """The call with so many rows in front of each table, and the data with the indices that then mean the same."""
        shapes = {name: self.form.inputs[name].shape for name in self.tables}
        form = reshaped(self.form, {name: (shape[0] + rows, *shape[1:]) for name, shape in shapes.items()})
        if (call := harness.accepts(form)) is None or harness.engine(call) != "aicore":
            return None
        before, moved = harness.predict(self.form), dict(data)
        if any(info != before.outputs[name] for name, info in call.outputs.items() if name not in self.tables):
            return None
        ranges = index_inputs(before)
        for name, wanted in index_inputs(call).items():
            if wanted.is_bounded and (shift := Indices.of(wanted).high - Indices.of(ranges[name]).high):
                if wanted.high > form.inputs[name].dtype.limits[1]:
                    return None
                moved[name] = np.asarray(data[name] + shift)
        return form, moved

    def run(self, harness: Harness, random: Random) -> Outcome:
        if limit := limit_that_forbids(FAR * sum(self.form.inputs[name].dtype.size for name in self.tables)):
            return Outcome("skipped", f"tensors of over 2^32 elements cannot be mapped under this {limit}")
        data = harness.latest_inputs = usual_inputs(harness, self.form)
        trials = (self._call(harness, data, self.rows_for(elements))[0] for elements in _TRIAL_ELEMENTS)
        less, more = (
            each.workspace_size + sum(part.moved_bytes for launch in each.launches for part in launch.gm_ranges)
            for each in trials
        )
        if more - less > _TRIAL_ELEMENTS[0]:
            return Outcome("skipped", "its work grows with the table, so 2^32 elements are too many")
        result, outputs = self._call(harness, data, rows := self.rows_for(FAR))
        outcome = compare(harness, harness.predict(self.form), result, data, outputs)
        if outcome.status == "failed":
            return replace(outcome, message=f"counting from row {rows}: {outcome.message}")
        return outcome

    def _call(self, harness: Harness, data: Mapping[str, Array], rows: int) -> tuple[sim.CallResult, dict[str, Array]]:
        found = self.shifted(harness, data, rows)
        assert found
        (form, inputs), arguments = found, harness.attr_arguments(self.form.attrs)
        infos = harness.predict(self.form).outputs
        arrays = {name: np.empty(info.shape, numpy_dtype(info.dtype)) for name, info in infos.items()}
        arguments |= {name: sim.Tensor(array, "out") for name, array in arrays.items()}
        for name, array in inputs.items():
            if name in self.tables:
                arguments[name] = sim.SparseTensor(form.inputs[name].shape, form.inputs[name].dtype)
                arrays[name] = arguments[name].array[rows:]
                arrays[name][...] = array
            else:
                arrays[name] = array.copy()
                arguments[name] = harness.input_argument(name, arrays[name])
        return harness.call(arguments, trace=True).check(), {name: arrays[name].copy() for name in infos}
