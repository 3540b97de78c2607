"""The files of `op_kernel/`."""

from collections.abc import Sequence
from dataclasses import dataclass

from opgen.dtypes import DType
from opgen.emit.kernel.body import Body, RoutineView, Surroundings, body_of, routine_view, with_needs
from opgen.emit.kernel.dispatch import Key, conditions
from opgen.emit.kernel.fields import scalars_of
from opgen.emit.kernel.interface import Argument, Interface
from opgen.emit.kernel.layout import layout_header
from opgen.emit.names import Scope, dtype_macro
from opgen.emit.templating import render_template
from opgen.lower.barriers import repeatable
from opgen.lower.conversions import scalar_type
from opgen.lower.machine import CARRIERS, carrier
from opgen.lower.program import Storage
from opgen.schedule import broadcast, elementwise


@dataclass(frozen=True)
class _Operand:
    name: str
    type: str
    lane: str
    is_always_used: bool


@dataclass(frozen=True)
class _Uniform:
    name: str
    address: str
    type: str
    read: str
    is_optional: bool


@dataclass(frozen=True)
class _KernelView:
    interface: Interface
    parameters: list[str]  # of the entry
    passed: list[str]  # those that the class takes
    macros: list[str]
    macro_defaults: dict[str, str]
    streams: list[_Operand]
    uniforms: list[_Uniform]
    outputs: list[_Operand]
    bodies: list[tuple[str, Body]]
    routines: list[RoutineView]
    paths: list[str]
    has_scratch: bool


@dataclass(frozen=True)
class _HelpersView:
    helpers: set[str]
    has_block_copies: bool


def files(interface: Interface) -> dict[str, str]:
    snake, plan = interface.names.snake, interface.plan
    helpers = {"ReadUniform"} if plan.broadcasts else set()
    view = _kernel_view(interface, helpers)
    shared = _HelpersView(with_needs(helpers), interface.has_block_copies)
    headers = ["platform", "vector_ops", "elementwise", *(["broadcast"] if plan.broadcasts else [])]
    found = {f"op_kernel/opgen_{name}.h": render_template(f"op_kernel/{name}.h", shared) for name in headers}
    found[f"op_kernel/{snake}.h"] = render_template("op_kernel/kernel.h", view)
    found[f"op_kernel/{snake}.cpp"] = render_template("op_kernel/entry.cpp", view)
    if view.routines:
        found["op_kernel/opgen_routines.h"] = render_template("op_kernel/routines.h", view)
    return found | _layouts(interface)


def _layouts(interface: Interface) -> dict[str, str]:
    layout = "elementwise_layout"
    doc = "The parts of the tiling data that every elementwise operator has."
    found = layout_header(f"opgen_{layout}", doc, [elementwise.SPLIT, elementwise.BUFFERS, elementwise.OPERAND])
    if interface.plan.broadcasts:
        types = (broadcast.PATH, broadcast.EXPANSION, broadcast.AXES, broadcast.INPUT)
        doc = "The parts of the tiling data that describe broadcasting."
        found |= layout_header("opgen_broadcast_layout", doc, types, [f"opgen_{layout}.h"])
        layout = "broadcast_layout"
    doc = "What tiling tells the kernel."
    return found | layout_header(
        f"{interface.names.snake}_tiling_data", doc, [interface.tiling_struct()], [f"opgen_{layout}.h"]
    )


def _kernel_view(interface: Interface, helpers: set[str]) -> _KernelView:
    plan, inputs, outputs = interface.plan, interface.inputs, interface.outputs
    nearest = "ROUND_NEAREST" if interface.has_block_copies else "RoundMode::CAST_RINT"
    bodies = _bodies(interface, nearest, helpers)
    calls = (call for program in interface.programs.values() for call in program.routines())
    routines = [routine_view(key, nearest) for key in dict.fromkeys(call.value for call in calls)]
    helpers.update(*(body.helpers for _, body in bodies), *(routine.body.helpers for routine in routines))
    read = {
        scalar.value
        for program in interface.programs.values()
        for scalar in scalars_of(program)
        if scalar.op == "uniform"
    }

    def operand(argument: Argument) -> _Operand:
        storage = Storage("output" if argument.is_output else "input", argument.name)
        is_always_used = all(storage in body.buffers for _, body in bodies)
        return _Operand(
            argument.variable, _type(interface, argument), _lane(interface, argument, helpers), is_always_used
        )

    streams = [inputs[name] for name in plan.streams]
    uniforms = [inputs[name] for name in plan.uniforms if name in read]
    members = interface.scope.child()
    first = interface.key(next(iter(interface.programs)))
    return _KernelView(
        interface,
        parameters=[argument.variable for argument in (*inputs.values(), *outputs.values())],
        passed=[
            each.variable
            for each in (*inputs.values(), *outputs.values())
            if each.is_output or each in streams + uniforms
        ],
        macros=[dtype_macro(parameter.source.name) for parameter in interface.types],
        macro_defaults={
            dtype_macro(parameter.source.name): dtype.device
            for parameter, dtype in zip(interface.types, first, strict=True)
            if parameter.source.tensor.optional and not parameter.source.is_output
        },
        streams=[operand(argument) for argument in streams],
        uniforms=[_uniform(interface, argument, members, helpers) for argument in uniforms],
        outputs=[operand(argument) for argument in outputs.values()],
        bodies=bodies,
        routines=routines,
        paths=list(broadcast.PATH.values) if plan.broadcasts else [],
        has_scratch=plan.broadcasts or any(any(program.scratch) for program in interface.programs.values()),
    )


def _bodies(interface: Interface, nearest: str, helpers: set[str]) -> list[tuple[str, Body]]:
    """One for each distinct lowering, with the condition that selects it."""
    buffers = {Storage("input", name): interface.inputs[name].variable for name in interface.plan.streams}
    buffers |= {Storage("output", name): output.variable for name, output in interface.outputs.items()}
    fields = {node: f"tiling_->{field.name}" for node, field in interface.fields.items()}
    by_key: dict[Key, Body] = {}
    for signature, program in interface.programs.items():
        uniforms = {s: f"{interface.inputs[s.value].variable}_" for s in scalars_of(program) if s.op == "uniform"}
        surroundings = Surroundings(interface.scope, buffers, fields | uniforms, "scratch_", nearest)
        by_key.setdefault(interface.key(signature), body_of(repeatable(program), surroundings))
    groups: dict[Body, list[Key]] = {}
    for key, body in by_key.items():
        groups.setdefault(body, []).append(key)
    # The largest group needs no condition.
    ordered = sorted(groups, key=lambda body: len(groups[body]) == max(map(len, groups.values())))

    def test(index: int, dtypes: Sequence[DType]) -> list[str]:
        helpers.add("Is")
        return [f"IS<{interface.types[index].name}, {', '.join(dtype.device for dtype in dtypes)}>"]

    return list(zip(conditions([groups[body] for body in ordered], test), ordered, strict=True))


def _dtypes(interface: Interface, argument: Argument) -> set[DType]:
    return {signature.dtype_of(argument.tensor) for signature in interface.programs}


def _type(interface: Interface, argument: Argument) -> str:
    dtype = argument.tensor.dtype
    if isinstance(dtype, DType):
        return (dtype.widened if argument.tensor.scalar else dtype).device
    return next(parameter.name for parameter in interface.types if parameter.variable == dtype)


def _lane(interface: Interface, argument: Argument, helpers: set[str]) -> str:
    if isinstance(argument.tensor.dtype, DType):
        return carrier(argument.tensor.dtype).device
    if _dtypes(interface, argument).isdisjoint(CARRIERS):
        return _type(interface, argument)
    helpers.add("Lane")
    return f"Lane<{_type(interface, argument)}>"


def _uniform(interface: Interface, argument: Argument, members: Scope, helpers: set[str]) -> _Uniform:
    dtypes, stored = _dtypes(interface, argument), _type(interface, argument)
    scalars = {scalar_type(dtype).device for dtype in dtypes}
    helpers.update(["ReadUniform", "ReadScalar"])
    if argument.tensor.scalar and not isinstance(argument.tensor.dtype, DType):
        stored = dtypes.pop().device if len(dtypes) == 1 else f"Widened<{stored}>"
    scalar = scalars.pop() if len(scalars) == 1 else f"ScalarOf<{stored}>"
    return _Uniform(
        argument.variable,
        members.new(f"{argument.name}_address"),
        scalar,
        f"ReadScalar<{stored}>",
        argument.tensor.optional,
    )
