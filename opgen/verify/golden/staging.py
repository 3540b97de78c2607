"""Works out a call's structural steps in turn, which leaves each output an elementwise call on their results."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from opgen.verify.golden.binding import check_scalars
from opgen.verify.golden.call import Call
from opgen.verify.golden.casts import is_inexact, numpy_dtype
from opgen.verify.golden.chunks import chunks
from opgen.verify.golden.departures import Departure
from opgen.verify.golden.lookups import Lookup
from opgen.verify.golden.points import expected
from opgen.verify.golden.steps import STRUCTURAL, Array, Held, Step, TensorInfo, in_order
from opgen.verify.golden.working.bench import Bench
from opgen.verify.golden.working.orders import searched, sorted_along
from opgen.verify.golden.working.scatters import scattered
from opgen.verify.golden.working.totals import reduced, scanned
from opgen.verify.golden.working.witnesses import Witnesses, narrowed

_WORK = {"reduce": reduced, "scan": scanned, "sort": sorted_along, "search": searched, "scatter": scattered}


def evaluate(call: Call, inputs: Mapping[str, Any]) -> dict[str, Array]:
    """The golden: each output in float64 or exact integers, rounded to its dtype at the end."""
    outputs = {name: np.empty(info.shape, numpy_dtype(info.dtype)) for name, info in call.outputs.items()}
    for part, arrays in elementwise_calls(call, inputs):
        for chunk in chunks(part, arrays):
            for name, values in expected(part, chunk.inputs).items():
                outputs[name].reshape(-1)[chunk.start : chunk.start + chunk.size] = values
    return outputs


def elementwise_calls(
    call: Call, inputs: Mapping[str, Any], departures: Mapping[str, Departure] | None = None
) -> Iterator[tuple[Call, Mapping[str, Any]]]:
    """Calls that give the outputs between them, each with its inputs. Without `departures` they have no bounds."""
    check_scalars(call.spec, call.signature, inputs)
    is_one_shape = len({info.shape for info in call.outputs.values()}) == 1
    if not call.is_structural and is_one_shape and call.outputs.keys() <= call.spec.outputs.keys():
        yield call, inputs
        return
    arrays = {name: np.asarray(array) for name, array in inputs.items() if array is not None}
    with np.errstate(all="ignore"):
        results = _Stager(Bench(arrays, departures), [call.results[name] for name in call.outputs]).staged()
    for (name, info), result in zip(call.outputs.items(), results, strict=True):
        outputs = {name: TensorInfo(info.shape, result.dtype)}
        yield replace(call, outputs=outputs, results={name: result}, steps=in_order([result])), arrays


def worked_out(step: Step, args: Sequence[Array]) -> Array:
    """The value of one structural step, from its arguments' values in their whole shapes."""
    leaves = (
        replace(arg, op="held", args=(), value=Held({"value": each})) for arg, each in zip(step.args, args, strict=True)
    )
    bench = Bench({}, None)
    result = _Stager(bench, []).work_out(bench, replace(step, args=tuple(leaves)))
    return bench.for_moving(result).whole(result).parts["value"]


class _Stager:
    def __init__(self, bench: Bench, results: Sequence[Step]) -> None:
        self._bench, self._results = bench, results
        self._steps = sorted(in_order(results), key=lambda step: step.serial)
        # Every group, member or round may take its own part of one value, which is then worked out once.
        self._shared: dict[Step, dict[tuple[bool, bool], Held]] = {}

    def staged(self) -> list[Step]:
        """The results, from elementwise steps alone. In the formula's own order, a loop holds one round at a time."""
        steps, staged = self._steps, dict[Step, Step]()
        readers = Counter([*self._results, *(arg for step in steps for arg in step.args)])
        takers = Counter(arg for step in steps if step.op in ("arrange", "gather") for arg in step.args)
        states = [step for step in steps if step.op == "carry" and is_inexact(step.dtype) and self._bench.has_bounds]
        witnessed = set(in_order(states))
        with_witnesses = replace(self._bench, witnesses=Witnesses()) if states else self._bench
        for step in steps:
            own = replace(step, args=tuple(staged[arg] for arg in step.args))
            if step.op in STRUCTURAL:
                own = self.work_out(with_witnesses if step in witnessed else self._bench, own)
            staged[step] = own
            if takers[step] > 1:
                self._shared[own] = {}
            readers.subtract(step.args)
            for arg in {arg for arg in step.args if not readers[arg]}:
                self._shared.pop(staged.pop(arg), None)
        return [staged[result] for result in self._results]

    def work_out(self, bench: Bench, step: Step) -> Step:
        match step.op:
            case "count":
                numbers = step.value
                values = (
                    numbers.start + np.arange(len(numbers)) * numbers.step if isinstance(numbers, range) else numbers
                )
                return bench.for_moving().leaf(step, {"value": np.asarray(values, numpy_dtype(step.dtype))})
            case "gather":
                source = self._whole(bench.for_moving(step.args[0]), step.args[0])
                return replace(step, op="lookup", args=step.args[1:], value=Lookup(source, step.value.axes))
            case "carry":
                bench = bench.for_moving(*step.args)
                parts = dict(bench.whole(step.args[0]).parts)
                return bench.leaf(
                    step, narrowed(parts, step.dtype) if bench.witnesses and is_inexact(step.dtype) else parts
                )
            case "arrange":
                return self._arranged(bench.for_moving(*step.args), step)
        return _WORK[step.op](bench, step)

    def _arranged(self, bench: Bench, step: Step) -> Step:
        operands = [self._whole(bench, arg) for arg in step.args]
        table = operands[0].table if len(operands) == 1 else None
        names = [*bench.blank(step, ()), *(("first", "count") if table is not None else ())]
        return bench.leaf(step, {name: step.value(*(each.parts[name] for each in operands)) for name in names}, table)

    def _whole(self, bench: Bench, step: Step) -> Held:
        known, kind = self._shared.get(step, {}), (bench.is_exact, bench.witnesses is not None)
        if kind not in known:
            known[kind] = bench.whole(step)
        return known[kind]
