"""What each line of the formula should have given on the way to one element of an output."""

import itertools
import math
from collections.abc import Iterator, Mapping
from dataclasses import replace

import numpy as np

from opgen.verify.golden import Call, TensorInfo, evaluate
from opgen.verify.golden.steps import Array, Known, Shape, Step, in_order
from opgen.verify.golden.whole import step_values
from opgen.verify.golden.working.totals import as_rows

_MOST_ELEMENTS = 1 << 25  # in a view or a reduction, since each gets an index
_MOST_LISTED, _MOST_INPUTS = 4, 16


def explain_lines(call: Call, inputs: Mapping[str, Array], output: str, index: Shape) -> list[str]:
    """A line of text for each value that the element rests on."""
    result = call.results[output]
    steps = in_order([result])
    if not call.lines or (call.is_structural and max(math.prod(step.shape) for step in steps) > _MOST_ELEMENTS):
        return []
    shape = call.outputs[output].shape
    at = np.array([np.ravel_multi_index(index, shape) if shape else 0])
    needed = _needed(steps, _in_operand(at, shape, result.shape))
    has_loop = bool(call.ends or call.rounds)  # which gives a name many values
    last = {
        (line.number, line.name): value
        for line in call.lines
        if (not has_loop and not _holds_tensors(value) if isinstance(value := line.value, Known) else value in needed)
    }
    shown = {
        key: str(value.value) if isinstance(value, Known) else _listed(_values(call, inputs, value, needed[value]))
        for key, value in last.items()
    }
    read = [step for step in steps if step.op == "input" and step in needed]
    given = [f"{step.value} = {_listed(_values(call, inputs, step, needed[step]))}" for step in read[:_MOST_INPUTS]]
    return given + [f"line {number}: {name} = {text}" for (number, name), text in shown.items()]


def _holds_tensors(known: Known) -> bool:
    return isinstance(known.value, tuple) and any(isinstance(item, Step) for item in known.value)


def _needed(steps: tuple[Step, ...], positions: Array) -> dict[Step, Array]:
    """For each step, the flat positions that the last one reads. Of several ways there, the narrowest count."""
    needed, widths = {steps[-1]: positions}, dict[Step, int]()
    for step in reversed(steps):
        for arg, own in zip(step.args, _read(step, needed[step]), strict=True) if step in needed else ():
            if own.size and own.size == widths.get(arg):
                needed[arg] = np.union1d(needed[arg], own)
            elif 0 < own.size < widths.get(arg, math.inf):
                needed[arg], widths[arg] = own, own.size
    return needed


def _read(step: Step, positions: Array) -> Iterator[Array]:
    if step.op == "reduce":
        shape = step.args[0].shape
        yield as_rows(np.arange(math.prod(shape)).reshape(shape), step.value[1])[positions].reshape(-1)
    elif step.op in ("scan", "sort"):
        shape, axes = step.args[0].shape, step.value[1]
        lines = _in_operand(positions, step.shape, tuple(1 if at in axes else size for at, size in enumerate(shape)))
        yield as_rows(np.arange(math.prod(shape)).reshape(shape), axes)[lines].reshape(-1)
    elif step.op in ("gather", "search"):  # only the data tells which elements of the table
        yield from (positions[:0], *(_in_operand(positions, step.shape, arg.shape) for arg in step.args[1:]))
    elif step.op == "scatter":
        yield from (positions, *[positions[:0]] * len(step.args[1:]))
    elif step.op == "arrange":
        # Counted from 1, since padding is 0.
        starts = np.cumsum([1, *(math.prod(arg.shape) for arg in step.args)])
        numbers = (np.arange(*starts[at : at + 2]).reshape(arg.shape) for at, arg in enumerate(step.args))
        sources = np.asarray(step.value(*numbers)).reshape(-1)[positions]
        for start, end in itertools.pairwise(starts):
            yield sources[(start <= sources) & (sources < end)] - start
    else:
        yield from (_in_operand(positions, step.shape, arg.shape) for arg in step.args)


def _in_operand(positions: Array, shape: Shape, operand: Shape) -> Array:
    """The elements that broadcast to some positions."""
    if not operand:
        return np.zeros(1, np.int64)
    index = np.unravel_index(positions, shape)[len(shape) - len(operand) :]
    return np.unique(np.ravel_multi_index(tuple(at % size for at, size in zip(index, operand, strict=True)), operand))


def _values(call: Call, inputs: Mapping[str, Array], step: Step, positions: Array) -> Array:
    steps = in_order([step])
    own = replace(call, outputs={"": TensorInfo(step.shape, step.dtype)}, results={"": step}, steps=steps)
    if own.is_structural:
        return evaluate(own, inputs)[""].reshape(-1)[positions]
    index = np.unravel_index(positions, step.shape or (1,))
    names = (each.value for each in steps if each.op == "input")
    picked = {name: np.broadcast_to(inputs[name], step.shape or (1,))[index] for name in names}
    return np.broadcast_to(step_values(steps, picked)[step], positions.shape)


def _listed(values: Array) -> str:
    first = ", ".join(
        f"{value:.9g}" if isinstance(value, float) else str(value) for value in values[:_MOST_LISTED].tolist()
    )
    if values.size == 1:
        return first
    return f"[{first}]" if values.size <= _MOST_LISTED else f"[{first}, ...], {values.size} elements"
