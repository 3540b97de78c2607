"""The elementwise loop of an AI CPU kernel: one function for each distinct typed formula."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from opgen.emit.aicpu.statements import Definition, HostPrinter, StatementPrinter
from opgen.emit.aicpu.types import Types
from opgen.emit.names import Scope
from opgen.formula import host
from opgen.formula.analysis import Formula
from opgen.formula.graph import Level, walk
from opgen.formula.needs import input_conditions
from opgen.spec.model import Spec

TEMPLATE = "op_kernel_aicpu/elementwise_body.cpp"
HEADERS = ("aicpu_elementwise.h",)
OWN_NAMES = ("ctx", "call", "total", "done", "count", "i")


@dataclass(frozen=True)
class Input:
    source: str
    type: str
    reader: str
    chunk: str  # empty for an input of one element, which is read once
    condition: str  # under which it is read; empty for always


@dataclass(frozen=True)
class Output:
    target: str
    type: str
    data: str
    code: str
    comments: tuple[str, ...]


@dataclass(frozen=True)
class Body:
    shape: str  # of the outputs
    conditions: tuple[Definition, ...]  # needed to open the inputs
    inputs: tuple[Input, ...]
    once: tuple[Definition, ...]
    each: tuple[Definition, ...]
    outputs: tuple[Output, ...]

    @property
    def chunked_inputs(self) -> list[Input]:
        return [each for each in self.inputs if each.chunk]


def input_sources(spec: Spec) -> dict[str, str]:
    return {name: f"ctx.Input({at}{', member' * each.list})" for at, (name, each) in enumerate(spec.inputs.items())}


def body(
    formula: Formula,
    types: Types,
    print_host: HostPrinter,
    shape: str,
    sources: Mapping[str, str],
    targets: Sequence[str],
    names: Scope,
) -> Body:
    """`sources` and `targets` point to the tensors of the formula's inputs and outputs."""
    printer = StatementPrinter(formula, types, print_host, names.new)
    conditions = input_conditions(formula.outputs.values())
    leaves = {value.value: value for value in walk(formula.outputs.values()) if value.op == "input"}
    read = [name for name in sources if name in leaves]
    tests = {name: printer.host_condition(conditions[name]) for name in read if conditions[name] is not host.TRUE}
    opening = list(printer.once)

    inputs = []
    for name in read:
        leaf, reader = leaves[name], names.new(f"{name}_reader")
        chunk = names.new(f"{name}_in") if leaf.level is Level.TENSOR else ""
        type_name = types.name(types.column(leaf.dtype))
        inputs.append(Input(sources[name], type_name, reader, chunk, tests.get(name, "")))
        printer.define_input(leaf, f"{chunk}[i]" if chunk else f"*{reader}.Next(1)")
    printer.print_formula()

    outputs = []
    for target, (name, value) in zip(targets, formula.outputs.items(), strict=True):
        type_name = types.name(types.column(value.dtype))
        outputs.append(Output(target, type_name, names.new(f"{name}_out"), *printer.stored(name)))
    printer.drop_unused([*tests.values(), *(output.code for output in outputs)])
    return Body(
        shape,
        tuple(opening),
        tuple(inputs),
        tuple(printer.once[len(opening) :]),
        tuple(printer.each),
        tuple(outputs),
    )
