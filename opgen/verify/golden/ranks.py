"""A call on several ranks, as one of them sees it: each `all_reduce` becomes a sum over the inputs of all."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from opgen.verify.golden.call import Call
from opgen.verify.golden.names import rank_name
from opgen.verify.golden.steps import Array, Step, in_order, run


def on_rank(call: Call, inputs: Sequence[Mapping[str, Array]], rank: int) -> tuple[Call, dict[str, Array]]:
    """A call without ranks that gives this rank's outputs, and its inputs."""

    def for_each_rank(step: Step, args: list[list[Step]]) -> list[Step]:
        if step.op == "all_reduce":
            shape = (len(inputs), *step.shape)
            terms = Step("arrange", tuple(args[0]), step.dtype, shape, lambda *arrays: np.stack(arrays))
            return [Step("reduce", (terms,), step.dtype, step.shape, ("sum", (0,)))] * len(inputs)
        if step.op == "input":
            return [replace(step, value=rank_name(step.value, each)) for each in range(len(inputs))]
        return [replace(step, args=tuple(arg[each] for arg in args)) for each in range(len(inputs))]

    steps = run(call.steps, for_each_rank)
    results = {name: steps[step][rank] for name, step in call.results.items()}
    arrays = {rank_name(name, each): array for each, own in enumerate(inputs) for name, array in own.items()}
    lines = tuple(
        replace(line, value=steps[line.value][rank]) if isinstance(line.value, Step) and line.value in steps else line
        for line in call.lines
    )
    return replace(call, results=results, steps=in_order(results.values()), lines=lines), arrays
