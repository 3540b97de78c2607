"""What the files of `op_kernel/` have in common, whatever the schedule."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

from opgen.dtypes import DType
from opgen.emit.kernel.body import Body, RoutineView, Surroundings, body_of, lane_type, routine_view
from opgen.emit.kernel.dispatch import Key, conditions
from opgen.emit.kernel.fields import scalars_of
from opgen.emit.kernel.interface import Argument, Interface
from opgen.emit.kernel.layout import layout_header
from opgen.emit.kernel.literals import element_type
from opgen.emit.kernel.signature_choice import SignatureChoice, signature_choice
from opgen.emit.names import Scope
from opgen.emit.templating import render_template
from opgen.lower.conversions import scalar_type
from opgen.lower.machine import CARRIERS, MOVED_ONLY, WORD_OPS, carrier
from opgen.lower.program import Program, Storage
from opgen.spec.signatures import Signature


@dataclass(frozen=True)
class Tile:
    """A buffer that a schedule provides: its variable, the type of its lanes, and the call that gives it."""

    name: str
    lane: str
    getter: str  # with {} for the type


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
    moved_types: dict[str, dict[str, str]]  # for a macro, our type for each dtype that is only moved
    choice: SignatureChoice | None
    uniforms: list[_Uniform]
    bodies: Sequence[tuple[str, Body]]
    routines: list[RoutineView]
    has_words: bool
    paths: Sequence[str]
    syncs_cores: bool
    own: object  # what only the schedule's template knows of


class Device:
    """Collects the helpers of `vector_ops.h` that a kernel comes to need."""

    def __init__(self, interface: Interface, helpers: set[str]) -> None:
        self.interface, self.helpers = interface, helpers
        self._nearest = "ROUND_NEAREST" if interface.has_block_copies else "RoundMode::CAST_RINT"

    def surroundings(
        self, program: Program, scope: Scope, buffers: Mapping[Storage, str], clear_padding: str = ""
    ) -> Surroundings:
        fields = {node: f"tiling_->{field.name}" for node, field in self.interface.fields.items()}
        uniforms = {s: f"{self.interface.inputs[s.value].variable}_" for s in scalars_of(program) if s.op == "uniform"}
        return Surroundings(scope, buffers, fields | uniforms, "scratch_", self._nearest, clear_padding)

    def block(self, program: Program, tiles: Mapping[Storage, Tile], count: str = "", clear_padding: str = "") -> Body:
        """A program with the declarations of its tiles and, unless it is a parameter, of `count`."""
        scope = self.interface.scope.child()
        for tile in tiles.values():
            scope.claim(tile.name)
        names = {key: tile.name for key, tile in tiles.items()}
        body = body_of(program, self.surroundings(program, scope, names, clear_padding))
        used = dict.fromkeys(tile for storage, tile in tiles.items() if storage in body.buffers)
        lines = [f"const LocalTensor<{each.lane}> {each.name} = {each.getter.format(each.lane)};" for each in used]
        lines += [f"const uint32_t count = {count};"] * bool(count)
        gap = [""] * any(line.startswith("//") for line in body.lines[:1])
        return Body((*lines, *gap, *body.lines), body.helpers, frozenset())

    def bodies(self, body_for: Callable[[Signature], Body]) -> list[tuple[str, Body]]:
        """One for each distinct lowering, with the condition that selects it."""
        by_key: dict[Key, Body] = {}
        for signature in self.interface.programs:
            by_key.setdefault(self.interface.key(signature), body_for(signature))
        self.helpers.update(*(body.helpers for body in by_key.values()))
        groups: dict[Body, list[Key]] = {}
        for key, body in by_key.items():
            groups.setdefault(body, []).append(key)
        # The largest group needs no condition.
        ordered = sorted(groups, key=lambda body: len(groups[body]) == max(map(len, groups.values())))

        def test(index: int, dtypes: Sequence[DType]) -> list[str]:
            self.helpers.add("Is")
            return [f"IS<{self.interface.types[index].name}, {', '.join(map(element_type, dtypes))}>"]

        return list(zip(conditions([groups[body] for body in ordered], test), ordered, strict=True))

    def type_of(self, argument: Argument) -> str:
        dtype = argument.tensor.dtype
        if isinstance(dtype, DType):
            return element_type(dtype.widened if argument.tensor.scalar else dtype)
        return next(parameter.name for parameter in self.interface.types if parameter.variable == dtype)

    def lane_of(self, argument: Argument) -> str:
        if isinstance(argument.tensor.dtype, DType):
            return lane_type(carrier(argument.tensor.dtype))
        if self._dtypes(argument).isdisjoint((*CARRIERS, *MOVED_ONLY)):
            return self.type_of(argument)
        self.helpers.add("Lane")
        return f"Lane<{self.type_of(argument)}>"

    def files(
        self,
        template: str,
        layout: str,
        *,
        moved: Sequence[Argument],
        bodies: Sequence[tuple[str, Body]] = (),
        own: object = None,
        paths: Sequence[str] = (),
        takes_workspace: bool = False,
        syncs_cores: bool = False,
    ) -> dict[str, str]:
        """The kernel, its entry and its tiling struct. `layout` is the struct's include."""
        interface, snake = self.interface, self.interface.names.snake
        calls = (call for program in interface.all_programs() for call in program.routines())
        routines = [routine_view(key, self._nearest) for key in dict.fromkeys(call.value for call in calls)]
        programs = [each for program in interface.all_programs() for each in (program, *program.routines().values())]
        self.helpers.update(*(routine.body.helpers for routine in routines))
        arguments, uniforms = [*interface.inputs.values(), *interface.outputs.values()], interface.uniforms()
        members = interface.scope.child()
        view = _KernelView(
            interface,
            parameters=[argument.variable for argument in arguments],
            passed=[each.variable for each in arguments if each in (*moved, *uniforms)]
            + ["workspace"] * takes_workspace,
            macros=[parameter.macro for parameter in interface.template_parameters],
            moved_types=self._moved_types(),
            choice=signature_choice(interface) if interface.template_parameters else None,
            uniforms=[self._uniform(argument, members) for argument in uniforms],
            bodies=bodies,
            routines=routines,
            has_words=any(each.node.op in WORD_OPS for program in programs for each in program.instructions()),
            paths=paths,
            syncs_cores=syncs_cores,
            own=own,
        )
        found = {
            f"op_kernel/{snake}.h": render_template(f"op_kernel/{template}", view),
            f"op_kernel/{snake}.cpp": render_template("op_kernel/entry.cpp", view),
        }
        if routines:
            found["op_kernel/opgen_routines.h"] = render_template("op_kernel/routines.h", view)
        doc = "What tiling tells the kernel."
        return found | layout_header(f"{snake}_tiling_data", doc, [interface.tiling_struct()], [f"{layout}.h"])

    def _moved_types(self) -> dict[str, dict[str, str]]:
        found: dict[str, dict[str, str]] = {}
        for parameter in self.interface.template_parameters:
            for dtype in map(parameter.dtype_in, self.interface.programs):
                if parameter.macro and dtype in MOVED_ONLY:
                    found.setdefault(parameter.macro, {})[f"DT_{dtype.cann}"] = element_type(dtype, "opgen::")
        return found

    def _dtypes(self, argument: Argument) -> set[DType]:
        return {signature.dtype_of(argument.tensor) for signature in self.interface.programs}

    def _uniform(self, argument: Argument, members: Scope) -> _Uniform:
        dtypes, stored = self._dtypes(argument), self.type_of(argument)
        scalars = {element_type(scalar_type(dtype)) for dtype in dtypes}
        self.helpers.update(["ReadUniform", "ReadScalar"])
        if argument.tensor.scalar and not isinstance(argument.tensor.dtype, DType):
            stored = element_type(dtypes.pop()) if len(dtypes) == 1 else f"Widened<{stored}>"
        scalar = scalars.pop() if len(scalars) == 1 else f"ScalarOf<{stored}>"
        return _Uniform(
            argument.variable,
            members.new(f"{argument.name}_address"),
            scalar,
            f"ReadScalar<{stored}>",
            argument.tensor.optional,
        )
