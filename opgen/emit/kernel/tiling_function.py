"""The tiling function of an operator with a formula: each plan's assumptions, temporaries and stages in turn."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from opgen.emit.escaping import cpp_string
from opgen.emit.host_expression import Local, host_code, host_locals, includes
from opgen.emit.kernel.arguments import Arguments
from opgen.emit.kernel.common_values import common_values, used
from opgen.emit.kernel.iterations import iterations_of
from opgen.emit.kernel.signature_choice import SignatureChoice
from opgen.emit.kernel.stage import StageEmitter
from opgen.emit.kernel.tiling import StageTiling, Tiling, TypeVariable
from opgen.emit.names import Names
from opgen.emit.templating import render_template
from opgen.formula import host, shapes
from opgen.formula.graph import Node
from opgen.formula.rounds import greatest
from opgen.plan.model import Assumption, Buffer, Plan, cores_of, varying
from opgen.spec.model import Spec
from opgen.spec.signatures import Signature


@dataclass(frozen=True)
class StageCall:
    """A stage in the kernel's entry."""

    stage: StageEmitter[Any]
    rounds: tuple[str, ...]  # the arguments of its `Process`
    index: str  # of the loop that begins after it, if one does
    count: str
    closes: int  # how many loops end after it


@dataclass(frozen=True)
class PlanEmitter:
    """The fused plans of all signatures, or their general ones."""

    plans: Mapping[Signature, Plan]
    stages: Sequence[StageEmitter[Any]]
    first_key: int
    keeps_temporaries: bool = False  # one class runs all the stages, and has those in UB

    @property
    def keys(self) -> range:
        return range(self.first_key, self.first_key + max(len(self.stages[0].paths), 1))

    @property
    def numbered(self) -> list[StageEmitter[Any]]:
        """Those that stand for the plan's own stages."""
        return [stage for stage in self.stages if not stage.opens]

    @cached_property
    def calls(self) -> list[StageCall]:
        scope, found = self.stages[0].scope.child(), list[StageCall]()
        rounds: list[str] = []
        for stage, following in zip(self.stages, [*(each.depth for each in self.stages[1:]), 0], strict=True):
            passed = tuple(rounds if stage.takes_rounds else ())
            names = [scope.new(f"{stage.opens}_{noun}") for noun in ("round", "rounds")] if stage.opens else ["", ""]
            rounds += filter(None, names[:1])
            found.append(StageCall(stage, passed, names[0], names[1], len(rounds) - following))
            del rounds[following:]
        return found

    def strategies(self, signature: Signature) -> list[str]:
        """Of each stage of its plan."""
        names = [stage.strategy for stage in self.numbered if signature in stage.schedules]
        return names * len(self.plans[signature].stages) if self.keeps_temporaries else names


@dataclass(frozen=True)
class _StageView:
    member: str
    condition: str
    is_optional: bool
    code: str
    locals: list[Local]
    fields: dict[str, str]


@dataclass(frozen=True)
class _PlanView:
    locals: list[Local]
    assumptions: list[tuple[str, tuple[str, ...]]]  # by signature
    temporaries: dict[str, str]  # the variable for each offset, and the bytes
    waits: bool
    stages: list[_StageView]


@dataclass(frozen=True)
class _View:
    names: Names
    includes: list[str]
    choices: dict[str, str]
    choice: SignatureChoice | None
    signature_member: str
    types: list[TypeVariable]
    asks_soc: bool
    has_block_copies: bool
    has_workspace: bool
    has_paths: bool
    general_key: int
    joins: list[Local]
    plans: list[_PlanView]


def tiling_file(
    arguments: Arguments, plans: Sequence[PlanEmitter], choice: SignatureChoice | None, *, has_workspace: bool
) -> str:
    tiling = Tiling(arguments, choice)
    views = [_plan(tiling, plan, may_fail=plan is not plans[-1]) for plan in plans]
    printed = [text for view in views for text in _code(view)]
    kept = used([local for view in views for local in view.locals], printed)
    views = [replace(view, locals=[local for local in view.locals if local in kept]) for view in views]
    stages = [stage for plan in plans for stage in plan.stages]
    code = [*printed, *(local.code for local in (*kept, *tiling.joins))]
    view = _View(
        arguments.names,
        [*includes(code), *dict.fromkeys(f'"{header}"' for stage in stages for header in stage.tiler_headers)],
        _choices(arguments.operator.spec),
        choice,
        "choice.signature" if stages[0].label else "signature",
        tiling.types(),
        tiling.asks_soc,
        arguments.has_block_copies,
        has_workspace,
        bool(stages[0].paths),
        plans[-1].first_key,
        tiling.joins,
        views,
    )
    return render_template("op_host/tiling.cpp", view)


def _plan(tiling: Tiling, emitter: PlanEmitter, *, may_fail: bool) -> _PlanView:
    assumed = (each for plan in emitter.plans.values() for each in plan.assumptions if not each.outer)
    values = list(map(tiling.plainest, dict.fromkeys(each.condition for each in assumed)))
    values += (value for plan in emitter.plans.values() for value in common_values(plan, tiling.plainest))
    tiling.name_joins(values)
    shared = host_locals(values, tiling.variables, tiling.scope, tiling.hints)
    spelling, signatures = StageTiling(tiling, ""), tiling.arguments.signatures
    assumptions = {
        signature: tuple(
            f"launch.Require({_holds(spelling, each)}, {cpp_string(each.text)});"
            for each in (emitter.plans[signature].assumptions if signature in emitter.plans else ())
            if each.condition is not host.TRUE
        )
        for signature in signatures
    }
    sizes: dict[str, dict[Signature, str]] = {}
    for signature, plan in emitter.plans.items():
        spelling.variables |= dict.fromkeys(map(cores_of, plan.temporaries), "static_cast<int64_t>(launch.MostCores())")
        for buffer, when in () if emitter.keeps_temporaries else plan.temporaries.items():
            user = next(stage for stage in emitter.stages if buffer in stage.buffers)
            size = f"{_elements(spelling, buffer, when)}, {tiling.element_bytes(buffer, user.parameter_of(buffer))}"
            sizes.setdefault(buffer.name, dict.fromkeys(signatures, "uint64_t{0}"))[signature] = (
                f"launch.Allocate({size})"
            )
    offsets = {name: tiling.scope.new(f"{name}_offset") for name in sizes}
    return _PlanView(
        shared,
        tiling.by_signature(assumptions),
        {offsets[name]: tiling.choice_of(own) for name, own in sizes.items()},
        any(stage.waits for stage in emitter.stages),
        [_stage(tiling, stage, offsets, may_fail=may_fail) for stage in emitter.stages],
    )


def _holds(tiling: StageTiling, assumption: Assumption) -> str:
    if assumption.outer:
        return iterations_of(assumption.outer, tiling.function.arguments).holds(tiling, assumption.condition)
    return tiling.code(assumption.condition)


def _elements(tiling: StageTiling, temporary: Buffer, when: Node) -> str:
    """With an outer axis, the arrays of all iterations lie end to end."""
    size, outer = shapes.size_of(temporary.shape), temporary.outer
    if outer is None:
        return tiling.code(greatest(host.choice(when, size, host.ZERO)))
    elements = size if varying([when], outer.variables) else host.choice(when, size, host.ZERO)
    return iterations_of(outer, tiling.function.arguments).total(tiling, elements)


def _stage(tiling: Tiling, stage: StageEmitter[Any], offsets: Mapping[str, str], *, may_fail: bool) -> _StageView:
    own = StageTiling(tiling, "stage." if stage.label else "tiling->")
    condition = tiling.choice_of({signature: own.code(when) for signature, when in stage.conditions.items()})
    tests = [] if condition == "true" else [f"({condition})" if may_fail else condition]
    code, values = stage.tiler_code(own), stage.host_values()
    own.variables |= tiling.name_joins(values.values())
    shared = host_locals(values.values(), own.variables, own.scope)
    fields = {name: host_code(value, own.variables) for name, value in values.items()}
    fields |= {member: offsets[name] for name, member in stage.offsets.items()}
    return _StageView(
        stage.member_name,
        " && ".join(["launch.Error() == nullptr", *tests] if may_fail else tests),
        stage.is_optional,
        code,
        shared,
        {own.owner + name: value for name, value in fields.items()},
    )


def _code(plan: _PlanView) -> list[str]:
    texts = [*plan.temporaries.values(), *(line for _, lines in plan.assumptions for line in lines)]
    for stage in plan.stages:
        texts += [stage.condition, stage.code, *stage.fields.values(), *(local.code for local in stage.locals)]
    return texts


def _choices(spec: Spec) -> dict[str, str]:
    def number(choice: object) -> str:
        return "opgen::AUTO" if choice == "auto" else str(choice)

    tiling = spec.tiling
    bypass = "AUTOMATIC" if tiling.l2_bypass == "auto" else "ALWAYS" if tiling.l2_bypass else "NEVER"
    return {
        "coreSplit": f"opgen::CoreSplit::{'EVEN' if tiling.core_split == 'even' else 'BIG_SMALL'}",
        "buffers": number(tiling.buffers),
        "tileElements": number(tiling.tile_elements),
        "maxCores": number(tiling.max_cores),
        "l2Bypass": f"opgen::L2Bypass::{bypass}",
    }
