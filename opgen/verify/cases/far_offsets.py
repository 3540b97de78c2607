"""An elementwise call of more than 2^32 elements, judged on the last core's share."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from opgen import sim
from opgen.verify.cases.comparing import compare
from opgen.verify.cases.last_core import FAR, LastCore
from opgen.verify.forms import reshaped
from opgen.verify.golden import TensorInfo
from opgen.verify.harness import Harness
from opgen.verify.outcomes import Outcome
from opgen.verify.values import Array, Random, Values


@dataclass(frozen=True)
class FarOffsets(LastCore):
    values: Mapping[str, Values]

    def elements(self, harness: Harness) -> int:
        return math.prod(harness.predict(self.form).shape)

    def run_share(self, harness: Harness, random: Random, core: int, options: dict[str, Any]) -> Outcome:
        call = harness.predict(self.form)
        launches = harness.plan(self.form, **options).check().launches
        stores = {each.tensor: each for launch in launches for each in launch.gm_ranges if each.written}
        # Outputs of different stages may each have their own core split. What the core writes of all is judged.
        sizes = {name: info.dtype.size for name, info in call.outputs.items() if name in stores}
        end = min((stores[name].end // size for name, size in sizes.items()), default=0)
        if end <= FAR:
            return Outcome("failed", f"core {core} writes nothing past element 2^32 of {' or '.join(call.outputs)}")
        positions = np.arange(max(stores[name].begin // size for name, size in sizes.items()), end)
        if not positions.size or any(
            stores[name].moved_bytes < stores[name].end - stores[name].begin for name in sizes
        ):
            return Outcome("skipped", "the last core's share of the outputs is not in one piece")

        arguments = harness.attr_arguments(self.form.attrs)
        index = np.unravel_index(positions, call.shape)
        inputs: dict[str, Array] = {}
        for name, each in self.form.inputs.items():
            if harness.spec.inputs[name].scalar:
                inputs[name] = self.values[name].make(random, (), each.dtype)
                arguments[name] = harness.input_argument(name, inputs[name])
                continue
            tensor = arguments[name] = sim.SparseTensor(each.shape, each.dtype)
            # The elements that broadcast to those positions.
            own = tuple(at % size for at, size in zip(index[len(index) - len(each.shape) :], each.shape, strict=True))
            tensor.array[own] = self.values[name].make(random, positions.shape if own else (), each.dtype)
            inputs[name] = np.array(tensor.array[own])
        for name, each in call.outputs.items():
            if name not in inputs:
                arguments[name] = sim.SparseTensor(each.shape, each.dtype)
        result = harness.call(arguments, **options).check()

        outputs = {name: arguments[name].array[index] for name in sizes}
        window = {name: TensorInfo(positions.shape, each.dtype) for name, each in call.outputs.items()}
        # The reference can judge the window if that is a call of its own, which the host sees in the same way.
        alone = harness.accepts(reshaped(self.form, {name: array.shape for name, array in inputs.items()}))
        is_alike = alone is not None and (alone.outputs, alone.thresholds) == (window, call.thresholds)
        harness.latest_inputs = inputs
        outcome = compare(
            harness, replace(call, outputs=window, lines=()), result, inputs, outputs, with_reference=is_alike
        )
        if outcome.status == "failed":
            return replace(outcome, message=f"counting from element {positions[0]}: {outcome.message}")
        return outcome
