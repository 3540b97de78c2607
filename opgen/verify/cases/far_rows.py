"""A call of more than 2^32 elements whose rows along axis 0 are independent, so that a few can be judged alone."""

import math
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from opgen import sim
from opgen.verify.cases.case import Case
from opgen.verify.cases.comparing import compare
from opgen.verify.cases.last_core import FAR, LastCore
from opgen.verify.cases.subject import Subject
from opgen.verify.forms import Form, reshaped
from opgen.verify.golden import evaluate, owner
from opgen.verify.harness import Harness
from opgen.verify.outcomes import Outcome
from opgen.verify.values import Array, Random, uniform

_WINDOW_ROWS = 8


def far_row_cases(subject: Subject, name: str, form: Form) -> Iterator[Case]:
    """None, unless the call is such a one and runs on the AI Core of one device."""
    call = None if subject.spec.ranks else subject.harness.accepts(form)
    if not call or subject.harness.engine(call) != "aicore" or math.prod(call.shape) <= FAR:
        return
    if _rows_are_independent(subject.harness, form):
        yield FarRows(f"{subject.label}/{name}", form)


def _row_count(form: Form) -> int:
    return max(info.shape[0] for info in form.inputs.values() if info.shape)


def _long(form: Form) -> list[str]:
    return [name for name, info in form.inputs.items() if info.shape[:1] == (_row_count(form),)]


def _window(form: Form, rows: int) -> Form:
    return reshaped(form, {name: (rows, *form.inputs[name].shape[1:]) for name in _long(form)})


def _data(form: Form, random: Random) -> dict[str, Array]:
    """With no zeros, since those are what sparse memory holds where nothing was written."""
    return {
        name: uniform(random, math.prod(info.shape), info.dtype, 1, 100, clip=True).reshape(info.shape)
        for name, info in form.inputs.items()
    }


def _rows_are_independent(harness: Harness, form: Form) -> bool:
    if any(info.shape[:1] != (_row_count(form),) for info in harness.predict(form).outputs.values()):
        return False
    two, one = harness.accepts(_window(form, 2)), harness.accepts(_window(form, 1))
    if two is None or one is None:
        return False
    data = _data(_window(form, 2), np.random.default_rng(0))
    both, last = evaluate(two, data), evaluate(one, data | {name: data[name][1:] for name in _long(form)})
    return all(np.array_equal(both[name][1:], last[name]) and last[name].all() for name in both)


class FarRows(LastCore):
    def elements(self, harness: Harness) -> int:
        return sum(math.prod(info.shape) for info in harness.predict(self.form).outputs.values())

    def run_share(self, harness: Harness, random: Random, core: int, options: dict[str, Any]) -> Outcome:
        infos, rows = harness.predict(self.form).outputs, _row_count(self.form)
        launches = harness.plan(self.form, **options).check().launches
        stores = [each for launch in launches for each in launch.gm_ranges if each.written and each.tensor in infos]
        far = [each for each in stores if each.end // infos[each.tensor].dtype.size > FAR]
        if not far:
            return Outcome("failed", f"core {core} writes nothing past element 2^32 of an output")
        row_bytes = {name: math.prod(info.shape) // rows * info.dtype.size for name, info in infos.items()}
        end = -(-far[-1].end // row_bytes[far[-1].tensor])
        window, small = slice(end - _WINDOW_ROWS, end), _window(self.form, _WINDOW_ROWS)

        inputs = harness.latest_inputs = _data(small, random)
        arguments = harness.attr_arguments(self.form.attrs)
        arguments |= {name: harness.input_argument(name, array) for name, array in inputs.items()}
        for name in (*_long(self.form), *infos):
            info = self.form.inputs.get(name) or infos[name]
            arguments[name] = sim.SparseTensor(info.shape, info.dtype)
            arguments[name].array[window] = inputs.get(name, 0)
        result = harness.call(arguments, **options).check()

        # What still holds its first value is the share of other cores.
        call = harness.predict(small)
        found = {name: arguments[name].array[window] for name in infos}
        written = {name: array != inputs.get(name, 0) for name, array in found.items()}
        for each in far:
            inside = window.start <= each.begin // row_bytes[each.tensor] and each.end <= end * row_bytes[each.tensor]
            count = np.count_nonzero(written[each.tensor]) * infos[each.tensor].dtype.size
            is_short = count < each.moved_bytes if inside else each is far[-1] and count == 0
            if is_short and owner(each.tensor) not in harness.spec.inputs:
                return Outcome("failed", f"of {each.tensor}, from row {window.start}, only {count} bytes got a value")
        golden = evaluate(call, inputs)
        outputs = {name: np.where(written[name], found[name], golden[name]) for name in infos}
        outcome = compare(harness, call, result, inputs, outputs)
        if outcome.status == "failed":
            return replace(outcome, message=f"counting from row {window.start}: {outcome.message}")
        return outcome
