"""A call of more than 2^32 elements, of which only the last core's share is given memory and run."""

import math
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from opgen import sim
from opgen.verify.cases.case import Case, compare
from opgen.verify.cases.subject import typical_values
from opgen.verify.forms import Form
from opgen.verify.golden import TensorInfo
from opgen.verify.harness import Harness
from opgen.verify.outcomes import Outcome
from opgen.verify.values import Array, Random

# The most that a launch may have. Each core's share is then small enough to compute.
_CORE_COUNT = 65535
_MOST_ELEMENTS = 1 << 22
_FAR = 1 << 32


@dataclass(frozen=True)
class FarOffsets(Case):
    form: Form

    @property
    def description(self) -> str:
        return f"{self.form}; the last core of up to {_CORE_COUNT}"

    def run(self, harness: Harness, random: Random) -> Outcome:
        call = harness.predict(self.form)
        output, info = next(iter(call.outputs.items()))
        tiled = harness.plan(self.form, core_count=_CORE_COUNT, run_kernels=False).check()
        cores = max((launch.block_dim for launch in tiled.launches), default=1)
        if math.prod(call.shape) // cores > _MOST_ELEMENTS:
            return Outcome("skipped", f"an offset past 2^32 is too much work for only {cores} cores")
        options: dict[str, Any] = {"core_count": _CORE_COUNT, "cores": [cores - 1]}
        launches = harness.plan(self.form, **options).check().launches
        stores = [each for launch in launches for each in launch.gm_ranges if each.written and each.tensor == output]
        if not stores or stores[0].end // info.dtype.size <= _FAR:
            return Outcome("failed", f"core {cores - 1} writes nothing past element 2^32 of {output}")
        if stores[0].moved_bytes < stores[0].end - stores[0].begin:
            return Outcome("skipped", "the last core's share of the output is not in one piece")
        positions = np.arange(stores[0].begin // info.dtype.size, stores[0].end // info.dtype.size)

        arguments = harness.attr_arguments(self.form.attrs)
        index = np.unravel_index(positions, call.shape)
        values = typical_values(harness.spec)
        inputs: dict[str, Array] = {}
        for name, each in self.form.inputs.items():
            if harness.spec.inputs[name].scalar:
                inputs[name] = values[name].make(random, (), each.dtype)
                arguments[name] = harness.input_argument(name, inputs[name])
                continue
            tensor = arguments[name] = sim.SparseTensor(each.shape, each.dtype)
            # The elements that broadcast to those positions.
            own = tuple(at % size for at, size in zip(index[len(index) - len(each.shape) :], each.shape, strict=True))
            tensor.array[own] = values[name].make(random, positions.shape if own else (), each.dtype)
            inputs[name] = np.array(tensor.array[own])
        for name, each in call.outputs.items():
            if name not in inputs:
                arguments[name] = sim.SparseTensor(each.shape, each.dtype)
        result = harness.call(arguments, **options).check()

        outputs = {name: arguments[name].array[index] for name in call.outputs}
        window = {name: TensorInfo(positions.shape, each.dtype) for name, each in call.outputs.items()}
        outcome = compare(harness, replace(call, outputs=window), result, inputs, outputs)
        if outcome.status == "failed":
            return replace(outcome, message=f"counting from element {positions[0]}: {outcome.message}")
        return outcome
