"""What the tiling functions in `op_host/` have in common, whatever the schedule."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import TypeVar

from opgen.dtypes import DType
from opgen.emit.host.inference import input_getter, output_description
from opgen.emit.host.members import members_of
from opgen.emit.host.spelling import ge_dtype
from opgen.emit.host_expression import Local, host_code, host_locals, includes
from opgen.emit.kernel.architectures import in_tiling
from opgen.emit.kernel.dispatch import Key, conditions
from opgen.emit.kernel.interface import Argument, Interface, TypeParameter
from opgen.emit.kernel.signature_choice import SignatureChoice, signature_choice
from opgen.emit.names import Names, Scope
from opgen.emit.templating import render_template
from opgen.formula import host
from opgen.formula.needs import absent
from opgen.lower.effort import effort_of
from opgen.lower.program import Program
from opgen.lower.target import Target
from opgen.spec.signatures import Signature

Code = TypeVar("Code")


@dataclass(frozen=True)
class _Type:
    name: str
    code: str
    desc: str = ""  # the variable that the code needs, if any
    getter: str = ""


@dataclass(frozen=True)
class _TilingView:
    names: Names
    tiler: str  # the header
    includes: list[str]
    choices: dict[str, str]
    choice: SignatureChoice | None
    types: list[_Type]
    asks_soc: bool
    locals: list[Local]
    fields: dict[str, str]
    own: object  # what only the schedule's template knows of


@dataclass(frozen=True)
class _PlannedView:
    tiler: str
    target: str
    cases: list[tuple[str, tuple[str, ...]]]
    syncs_cores: bool


class Tiling:
    """Collects the dtypes that a tiling function comes to ask about."""

    def __init__(self, interface: Interface, words: Iterable[str]) -> None:
        self.interface = interface
        self.members = members_of(interface.operator)
        self.variables = self.members.variables("call.", index="0")
        self.scope = Scope(["launch", "machine", "platform", "soc", "tiler", "workspaceBytes", *words])
        self._type_names = [self.scope.new(f"type_{parameter.variable}") for parameter in interface.types]
        self._used_types: set[int] = set()
        self._asks_soc = False
        self._choice = signature_choice(interface)

    def files(self, template: str, header: str, buffers: str, own: object, code: Iterable[str]) -> dict[str, str]:
        """The function, which includes the tiler's `header`. `code` is the C++ in `own`."""
        interface = self.interface
        fields = {field.name: field.value for field in interface.fields.values()}
        fields |= {each.variable: host.negation(absent(each.name)) for each in interface.guarded_uniforms()}
        variables = dict(self.variables)
        shared = host_locals(fields.values(), variables, self.scope)
        printed = {name: host_code(value, variables) for name, value in fields.items()}
        view = _TilingView(
            interface.names,
            f"opgen_{header}.h",
            includes([*printed.values(), *(local.code for local in shared), *code]),
            self._choices(buffers),
            self._choice,
            [self._type(index, interface.types[index]) for index in sorted(self._used_types)],
            self._asks_soc,
            shared,
            printed,
            own,
        )
        return {f"op_host/{interface.names.snake}_tiling.cpp": render_template(f"op_host/{template}", view)}

    def planned(
        self,
        tiler: str,
        target: str,
        header: str,
        cases: list[tuple[str, tuple[str, ...]]],
        *,
        syncs_cores: bool = False,
    ) -> dict[str, str]:
        """A function that describes each signature to a tiler, in the statements of its case, and lets it finish."""
        own = _PlannedView(tiler, target, cases, syncs_cores)
        code = [line for _, lines in cases for line in lines]
        return self.files("planned_tiling.cpp", header, self.buffers(), own, code)

    def buffers(self) -> str:
        """For a schedule that overlaps its copies unless the spec says otherwise."""
        return "1" if self.interface.operator.spec.tiling.buffers == 1 else "2"

    def types_so_far(self) -> list[str]:
        return [self._type_names[index] for index in sorted(self._used_types)]

    def by_signature(self, codes: Mapping[Signature, Code], *, commonest_last: bool = True) -> list[tuple[str, Code]]:
        """The links of an if-else chain. The last has no condition."""
        by_key: dict[Key, Code] = {}
        for signature, code in codes.items():
            by_key.setdefault(self.interface.key(signature), code)
        groups: dict[Code, list[Key]] = {}
        for key, code in by_key.items():
            groups.setdefault(code, []).append(key)
        ordered = sorted(groups, key=lambda code: len(groups[code])) if commonest_last else list(groups)
        return list(zip(conditions([groups[code] for code in ordered], self._test), ordered, strict=True))

    def compute_need(self, programs: Sequence[Program], timed: Sequence[Program]) -> str:
        """A `ComputeNeed` with room for each program, and the work of those that are `timed`."""
        targets = sorted({target for program in programs for each in program.variants.values() for target in each})
        archs: dict[str, list[int]] = {}
        for target in targets or [Target.of(self.interface.operator.spec.socs[0])]:
            archs.setdefault(_need(programs, timed, target), []).append(target.arch)
        *others, last = archs
        if not others:
            return last
        self._asks_soc = True
        tested = "".join(f"{in_tiling(archs[need])} ? opgen::ComputeNeed{need} : " for need in others)
        return f"{tested}opgen::ComputeNeed{last}"

    def element_bytes(self, argument: Argument) -> str:
        dtype = argument.tensor.dtype
        if isinstance(dtype, DType):
            return f"opgen::BytesOf({ge_dtype(dtype)})"
        index = next(index for index, parameter in enumerate(self.interface.types) if parameter.variable == dtype)
        self._used_types.add(index)
        return f"opgen::BytesOf({self._type_names[index]})"

    def _choices(self, buffers: str) -> dict[str, str]:
        tiling = self.interface.operator.spec.tiling
        bypass = "AUTOMATIC" if tiling.l2_bypass == "auto" else "ALWAYS" if tiling.l2_bypass else "NEVER"
        return {
            "coreSplit": f"opgen::CoreSplit::{'EVEN' if tiling.core_split == 'even' else 'BIG_SMALL'}",
            "buffers": buffers,
            "tileElements": "opgen::AUTO" if tiling.tile_elements == "auto" else str(tiling.tile_elements),
            "maxCores": "opgen::AUTO" if tiling.max_cores == "auto" else str(tiling.max_cores),
            "l2Bypass": f"opgen::L2Bypass::{bypass}",
        }

    def _type(self, index: int, parameter: TypeParameter) -> _Type:
        source, spec = parameter.source, self.interface.operator.spec
        if source is None or source.may_be_absent:
            assert self._choice is not None
            return _Type(self._type_names[index], self._choice.dtype_of(parameter))
        getter = output_description(spec, source.name) if source.is_output else input_getter(spec, source.name, "Desc")
        desc = self.scope.new(f"{source.variable}_desc")
        return _Type(self._type_names[index], f"{desc}->GetDataType()", desc, getter)

    def _test(self, index: int, dtypes: Sequence[DType]) -> list[str]:
        self._used_types.add(index)
        return [f"{self._type_names[index]} == {ge_dtype(dtype)}" for dtype in dtypes]


def _need(programs: Sequence[Program], timed: Sequence[Program], target: Target) -> str:
    if not programs:
        return "{0, 0, 0, 0, 0, 0}"
    programs = [program.on(target) for program in programs]
    cycles, calls = effort_of(tuple(step for program in timed for step in program.steps), target.arch)
    slots, masks = map(max, zip(*(program.scratch for program in programs), strict=True))
    reserved = "opgen::SELECT_BYTES" if any(map(_selects, programs)) else "0"
    lane_bytes = max(program.lane_bytes for program in programs)
    return f"{{{slots}, {lane_bytes}, {masks}, {reserved}, {calls}, {math.ceil(cycles)}}}"


def _selects(program: Program) -> bool:
    programs = (program, *program.routines().values())
    return any(instruction.node.op.startswith("Select") for each in programs for instruction in each.instructions())
