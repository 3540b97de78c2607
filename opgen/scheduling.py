"""Takes a spec's formula through its plans and strategies to programs, and so decides where each signature runs."""

from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any, TypeVar, assert_never

from opgen import room
from opgen.emit.kernel.arguments import Arguments, arguments_of
from opgen.emit.kernel.blocks import BlocksEmitter
from opgen.emit.kernel.box import BoxEmitter
from opgen.emit.kernel.emitter import KernelEmitter
from opgen.emit.kernel.foreach import ForeachEmitter
from opgen.emit.kernel.hand_written import HandWrittenKernel
from opgen.emit.kernel.loop import LoopEmitter
from opgen.emit.kernel.looped import Looped
from opgen.emit.kernel.outer import OuterEmitter
from opgen.emit.kernel.planned import PlannedKernel
from opgen.emit.kernel.repeat import HeadEmitter
from opgen.emit.kernel.resident import ResidentEmitter
from opgen.emit.kernel.rows import RowsEmitter
from opgen.emit.kernel.scatter import LoopedScatterEmitter, ScatterEmitter
from opgen.emit.kernel.sort import SortEmitter, SortLoopEmitter
from opgen.emit.kernel.stage import StageEmitter
from opgen.emit.kernel.streaming import StreamingEmitter
from opgen.emit.kernel.tiling_function import PlanEmitter
from opgen.emit.kernel.window_rows import WindowRowsEmitter, suits_windows
from opgen.formula import analyse
from opgen.formula.analysis import Analysis
from opgen.formula.hand_written import analyse_body
from opgen.formula.lists import Lists
from opgen.formula.operator import Operator
from opgen.formula.scope import updates_of
from opgen.lower.hand_written import place_body
from opgen.lower.program import Program
from opgen.lower.support import place
from opgen.plan import plans_of, with_strided_inputs
from opgen.plan.group_checks import with_group_checks
from opgen.plan.impossible import shape_problems
from opgen.plan.model import Plan, Segments
from opgen.plan.sizes import Sizes
from opgen.plan.starts import with_starts_fused
from opgen.plan.windows import window_problems
from opgen.schedule import streaming
from opgen.schedule.blocks.steps import blocks_of
from opgen.schedule.box.matching import Box
from opgen.schedule.choice import Schedule, schedules_of, with_assumptions
from opgen.schedule.foreach import Foreach
from opgen.schedule.limits import collective_problems, lacking_socs, structure_problems
from opgen.schedule.loop import Head, Loop
from opgen.schedule.narrowing import narrowed
from opgen.schedule.outer import OuterReduction
from opgen.schedule.resident import Phases
from opgen.schedule.rows.passes import Rows
from opgen.schedule.scatter.work import Scattering
from opgen.schedule.sort import Sort
from opgen.schedule.streaming import Streaming
from opgen.schedule.tiling_data import Struct
from opgen.spec.model import Spec
from opgen.spec.problems import Problem, SpecProblems
from opgen.spec.signatures import Signature, allows_aicore

Item = TypeVar("Item")
Scheduled = tuple[Operator, KernelEmitter | None]
"""With no kernel if everything runs on the AI CPU."""


def scheduled(path: Path, spec: Spec) -> Scheduled:
    """Raises `SpecProblems` with all that is wrong."""
    if spec.body:
        operator = Operator(path, spec, analyse_body(spec), place_body(spec))
        has_kernel = spec.body.aicore and operator.signatures_on("aicore")
        return operator, HandWrittenKernel(arguments_of(operator)) if has_kernel else None
    analysis = with_group_checks(spec, analyse(spec))
    problems = list(collective_problems(spec, analysis))
    if not problems and not _is_elementwise(spec, analysis):
        problems = structure_problems(spec, analysis)
    if problems:
        raise SpecProblems(problems)
    _refuse([*shape_problems(spec, analysis), *window_problems(spec, analysis)])
    return _planned(path, spec, with_strided_inputs(spec, analysis))


def _is_elementwise(spec: Spec, analysis: Analysis) -> bool:
    return not (analysis.is_structural or Lists(spec) or spec.ranks)


def _planned(path: Path, spec: Spec, analysis: Analysis) -> Scheduled:
    fused, general = _plans(spec, analysis)
    if analysis.groups and fused:
        sizes = Sizes(spec, analysis)
        if found := _in_blocks(path, spec, analysis, fused, sizes):
            return found
    _refuse(problem for each in (fused, general) for plan in each.values() for problem in room.plan_problems(plan))
    schedules = [schedules_of(fused, is_first=True)]
    plans = [with_assumptions(fused, schedules[0])]
    if any(plan.assumptions for plan in plans[0].values()):
        schedules.append(schedules_of(general, is_first=False))
        plans.append(with_assumptions(general, schedules[1]))
    if analysis.groups and fused:
        _refuse(problem for plan in plans[-1].values() for problem in room.temporary_problems(plan, sizes))
    slots = [slot for own in schedules for slot in own]
    works = {key: [work for slot in slots if key in slot for work in slot[key].works] for key in plans[0]}
    placement = place(spec, analysis, works, () if _is_elementwise(spec, analysis) else lacking_socs(spec))
    operator = Operator(path, spec, analysis, placement.support)
    if not placement.programs:
        return operator, None
    arguments, programs = arguments_of(operator), {key: iter(own) for key, own in placement.programs.items()}
    running = [[kept for slot in own if (kept := _only(slot, programs))] for own in schedules]
    emitters: list[PlanEmitter] = []
    for own, stages, prefix in zip(plans, running, ("", "General"), strict=False):
        labels = _labels(stages, prefix) if sum(map(len, running)) > 1 else [""] * len(stages)
        made = [_emitter(arguments, label, slot, programs) for label, slot in zip(labels, stages, strict=True)]
        emitters.append(PlanEmitter(_only(own, programs), made, emitters[-1].keys.stop if emitters else 0))
    return operator, PlannedKernel(arguments, emitters)


def _labels(slots: Iterable[Mapping[Signature, Schedule]], prefix: str) -> list[str]:
    nouns = ["Loop" if isinstance(next(iter(slot.values())), Head) else "Stage" for slot in slots]
    return [f"{prefix}{noun}{nouns[: at + 1].count(noun)}" for at, noun in enumerate(nouns)]


def _in_blocks(
    path: Path, spec: Spec, analysis: Analysis, plans: Mapping[Signature, Plan], sizes: Sizes
) -> Scheduled | None:
    """The blocks strategy takes whole plans. Only its programs tell whether a tile fits UB."""
    assert analysis.groups
    schedules = None if updates_of(spec) else blocks_of(plans, sizes, Segments(analysis.groups))
    if not schedules:
        return None
    placement = place(
        spec, analysis, {signature: blocks.works for signature, blocks in schedules.items()}, lacking_socs(spec)
    )
    programs = placement.programs
    if not programs or not all(room.blocks_fit(spec, schedules[key], own) for key, own in programs.items()):
        return None
    arguments = arguments_of(operator := Operator(path, spec, analysis, placement.support))
    stage = BlocksEmitter(arguments, "", _only(schedules, programs), programs)
    return operator, PlannedKernel(arguments, [PlanEmitter(_only(plans, programs), [stage], 0, keeps_temporaries=True)])


def _plans(spec: Spec, analysis: Analysis) -> list[dict[Signature, Plan]]:
    """The fused plan of each signature and the general one of each, which may be the same."""
    found = {
        signature: [with_starts_fused(plan, spec) for plan in plans_of(spec, analysis, formula)]
        for signature, formula in analysis.formulas.items()
        if allows_aicore(spec, signature)
    }
    return [{key: narrowed(plans[end], may_assume=end == 0) for key, plans in found.items()} for end in (0, -1)]


def _refuse(problems: Iterable[Problem]) -> None:
    """Signatures tend to share a problem, so the first at each place will do."""
    if found := {problem.place: problem for problem in reversed(list(problems))}:
        raise SpecProblems(found.values())


def _only(items: Mapping[Signature, Item], signatures: Mapping[Signature, object]) -> dict[Signature, Item]:
    return {signature: item for signature, item in items.items() if signature in signatures}


def _emitter(
    arguments: Arguments, label: str, slot: Mapping[Signature, Any], remaining: Mapping[Signature, Iterator[Program]]
) -> StageEmitter[Any]:
    """Takes the stage's programs from those that remain."""
    programs = {key: tuple(next(remaining[key]) for _ in schedule.works) for key, schedule in slot.items()}
    spec = arguments.operator.spec
    first: Schedule = next(iter(slot.values()))
    if isinstance(first, Box | Foreach | OuterReduction) and first.works:
        _refuse(problem for key, each in slot.items() for problem in room.tile_problems(spec, each, programs[key]))
    match first:
        case Streaming():
            scratch = [(slot[key].stage, each.scratch.slots * each.lane_bytes) for key, (each,) in programs.items()]
            _refuse(streaming.problems(spec, scratch))
            return StreamingEmitter(arguments, label, slot, programs)
        case Box():
            return BoxEmitter(arguments, label, slot, programs)
        case Foreach():
            return ForeachEmitter(arguments, label, slot, programs)
        case OuterReduction():
            return OuterEmitter(arguments, label, slot, programs)
        case Loop():
            _refuse(problem for key, rows in slot.items() for problem in room.rows_problems(spec, rows, programs[key]))
            return _within_stack(LoopEmitter(arguments, label, slot, programs))
        case Head():
            return _within_stack(HeadEmitter(arguments, label, slot, programs))
        case Phases():
            _refuse(each for key, own in slot.items() for each in room.resident_problems(spec, own, programs[key]))
            return _within_stack(ResidentEmitter(arguments, label, slot, programs))
        case Rows():
            _refuse(problem for key, rows in slot.items() for problem in room.rows_problems(spec, rows, programs[key]))
            kind = WindowRowsEmitter if suits_windows(arguments.operator, slot) else RowsEmitter
            return kind(arguments, label, slot, programs)
        case Sort() if first.stage.is_looped:
            return _within_stack(SortLoopEmitter(arguments, label, slot, programs))
        case Sort():
            return SortEmitter(arguments, label, slot, programs)
        case Scattering():
            _refuse(
                problem for key, each in slot.items() for problem in room.scatter_problems(spec, each, programs[key])
            )
            if not first.stage.is_looped:
                return ScatterEmitter(arguments, label, slot, programs)
            return _within_stack(LoopedScatterEmitter(arguments, label, slot, programs))
        case _:
            assert_never(first)


def _within_stack(loop: Looped[Any]) -> Looped[Any]:
    struct = Struct("", "", tuple(loop.members()))
    _refuse(problem for each in loop.schedules.values() for problem in room.loop_problems(each, struct, loop.evaluated))
    return loop
