"""The kernel of an operator with a formula: a class for each stage, and an entry that runs one plan's stages."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from itertools import takewhile
from typing import Any

from opgen.emit.kernel.arguments import Arguments
from opgen.emit.kernel.body import RoutineView, routine_view
from opgen.emit.kernel.emitter import KernelEmitter
from opgen.emit.kernel.layout import layout_header
from opgen.emit.kernel.literals import element_type
from opgen.emit.kernel.signature_choice import SIGNATURE, SignatureChoice, signature_choice
from opgen.emit.kernel.stage import StageEmitter
from opgen.emit.kernel.tiling_function import PlanEmitter, tiling_file
from opgen.emit.names import Names
from opgen.emit.templating import render_template
from opgen.lower.machine import MOVED_ONLY, WORD_OPS
from opgen.schedule.tiling_data import Member, Struct

GENERAL_PLAN = "general plan"


@dataclass(frozen=True)
class _View:
    names: Names
    summary: str
    plans: Sequence[PlanEmitter]
    is_staged: bool
    has_block_copies: bool
    headers: list[str]
    general_headers: list[str]  # that only the general plan needs
    classes: list[list[str]]  # for each plan
    parameters: list[str]  # of the entry
    passed: list[str]  # those that some stage takes
    always_passed: set[str]  # on every SoC
    moved_types: dict[str, dict[str, str]]  # for a macro, our type for each dtype that is only moved
    choice: SignatureChoice | None
    routines: list[RoutineView]
    has_words: bool
    syncs_cores: bool


class PlannedKernel(KernelEmitter):
    def __init__(self, arguments: Arguments, plans: Sequence[PlanEmitter]) -> None:
        super().__init__(arguments)
        self.plans = plans

    @property
    def stages(self) -> list[StageEmitter[Any]]:
        return [stage for plan in self.plans for stage in plan.stages]

    @property
    def tiling_keys(self) -> Sequence[int]:
        return range(self.plans[-1].keys.stop)

    @property
    def strategies(self) -> Sequence[str]:
        fused = dict.fromkeys(name for stage in self.plans[0].stages for name in stage.variants)
        return [*fused, GENERAL_PLAN] if self.plans[1:] else list(fused)

    def strategies_of(self, tiling_key: int, tiling_data: bytes) -> Sequence[str]:
        """Edited sources may have other operands and numbers, so of one stage only what comes before those is read."""
        if tiling_key not in self.plans[0].keys:
            return [GENERAL_PLAN] if tiling_key in self.tiling_keys else []
        struct, first = self.tiling_struct(), self.stages[0]
        if not first.label:
            struct = Struct("Head", "", tuple(takewhile(lambda member: member.length is None, struct.members)))
        with suppress(ValueError, IndexError, KeyError):  # the edit has changed the strategy too
            running = self._running(tiling_key, struct.decode(tiling_data))
            return [name for stage, fields in running for name in stage.variants_of(tiling_key, fields)]
        return []

    def describe(self, tiling_key: int, fields: Mapping[str, Any]) -> str:
        plan = self._plan(tiling_key)
        words = {
            stage: stage.describe(tiling_key - plan.first_key, own)
            for stage, own in self._running(tiling_key, fields)
            if not stage.opens
        }
        numbered = [f"stage {plan.numbered.index(stage) + 1}: {text}" for stage, text in words.items()]
        text = "; ".join(numbered if plan.numbered[1:] else words.values())
        return text if plan is self.plans[0] else f"{GENERAL_PLAN}; {text}"

    def tiling_struct(self) -> Struct:
        return self._structs[-1]

    def files(self) -> dict[str, str]:
        snake, view = self.names.snake, self._view()
        has_spares = any(plan.spares for each in self.plans for plan in each.plans.values())
        layouts = list(dict.fromkeys(stage.layout_header for stage in self.stages))
        found = {
            f"op_kernel/{snake}.h": render_template("op_kernel/kernel.h", view),
            f"op_kernel/{snake}.cpp": render_template("op_kernel/entry.cpp", view),
            # The kernel's MIX type needs a workspace even where the cores share nothing.
            f"op_host/{snake}_tiling.cpp": tiling_file(
                self.arguments, self.plans, self._choice, has_workspace=view.syncs_cores or has_spares
            ),
        }
        if view.routines:
            found["op_kernel/opgen_routines.h"] = render_template("op_kernel/routines.h", view)
        return found | layout_header(f"{snake}_tiling_data", "What tiling tells the kernel.", self._structs, layouts)

    @cached_property
    def _choice(self) -> SignatureChoice | None:
        return signature_choice(self.arguments, self.arguments.types)

    @cached_property
    def _structs(self) -> list[Struct]:
        """The operator's own is the last. A stage copies only its own from GM, so the stack holds one at a time."""
        name, first = f"{self.names.op_type}TilingData", self.stages[0]
        if not first.label:
            return [Struct(name, "", (*first.members(), SIGNATURE) if self._choice else tuple(first.members()))]
        parts = {stage.member_name: Struct(stage.struct_name, "", tuple(stage.members())) for stage in self.stages}
        if self._choice:
            parts["choice"] = Struct(f"{self.names.op_type}Choice", "", (SIGNATURE,))
        return [*parts.values(), Struct(name, "", tuple(Member(*each) for each in parts.items()))]

    def _plan(self, tiling_key: int) -> PlanEmitter:
        return next(plan for plan in self.plans if tiling_key in plan.keys)

    def _running(
        self, tiling_key: int, fields: Mapping[str, Any]
    ) -> Iterator[tuple[StageEmitter[Any], Mapping[str, Any]]]:
        """The stages of a launch, each with its own fields."""
        for stage in self._plan(tiling_key).stages:
            start = f"{stage.member_name}." if stage.label else ""
            own = {name.removeprefix(start): value for name, value in fields.items() if name.startswith(start)}
            if own.get("runs", True):
                yield stage, own

    def _view(self) -> _View:
        arguments, stages = self.arguments, self.stages
        called = (call for stage in stages for program in stage.all_programs for call in program.routines())
        programs = [each for stage in stages for own in stage.all_programs for each in (own, *own.routines().values())]
        passed = {name for stage in stages for name in stage.passed}
        headers = [dict.fromkeys(_headers(plan)) for plan in self.plans]
        has_choice = any(stage.template_parameters for stage in stages)
        return _View(
            self.names,
            self.operator.spec.summary or "",
            self.plans,
            bool(stages[0].label),
            arguments.has_block_copies,
            list(headers[0]),
            [header for header in headers[-1] if header not in headers[0]],
            [[stage.class_code() for stage in plan.stages] for plan in self.plans],
            [each.variable for each in arguments.all],
            [name for name in (*(each.variable for each in arguments.all), "workspace") if name in passed],
            {name for stage in self.plans[0].stages for name in stage.passed} if arguments.has_block_copies else passed,
            self._moved_types() if has_choice else {},
            self._choice if has_choice else None,
            [routine_view(key, arguments.nearest) for key in dict.fromkeys(call.value for call in called)],
            any(each.node.op in WORD_OPS for program in programs for each in program.instructions()),
            any(stage.syncs_cores or stage.waits for stage in stages),
        )

    def _moved_types(self) -> dict[str, dict[str, str]]:
        found: dict[str, dict[str, str]] = {}
        for parameter in self.arguments.types:
            for dtype in map(parameter.dtype_in, self.arguments.signatures):
                if parameter.macro and dtype in MOVED_ONLY:
                    found.setdefault(parameter.macro, {})[f"DT_{dtype.cann}"] = element_type(dtype, "opgen::")
        return found


def _headers(plan: PlanEmitter) -> Iterator[str]:
    for stage in plan.stages:
        yield from stage.headers
        if stage is not plan.stages[0]:
            yield "opgen_stages_sync.h" if stage.waits else "opgen_stages.h"
