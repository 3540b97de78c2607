"""Takes a spec's formula through its plans and strategies to programs, and so decides where each signature runs."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, TypeVar, assert_never

from opgen import room
from opgen.emit.kernel.across import AcrossKernel
from opgen.emit.kernel.arguments import Arguments, arguments_of
from opgen.emit.kernel.blocks import BlocksEmitter
from opgen.emit.kernel.box import BoxEmitter
from opgen.emit.kernel.emitter import KernelEmitter
from opgen.emit.kernel.foreach import ForeachKernel
from opgen.emit.kernel.hand_written import HandWrittenKernel
from opgen.emit.kernel.loop import LoopEmitter
from opgen.emit.kernel.movement import MovementKernel
from opgen.emit.kernel.planned import PlannedKernel
from opgen.emit.kernel.rows import RowsEmitter
from opgen.emit.kernel.stage import Programs, StageEmitter
from opgen.emit.kernel.streaming import StreamingEmitter
from opgen.emit.kernel.tiling_function import PlanEmitter
from opgen.emit.kernel.whole import WholeEmitter
from opgen.formula import analyse
from opgen.formula.analysis import Analysis, Formula
from opgen.formula.hand_written import analyse_body
from opgen.formula.lists import Lists
from opgen.formula.operator import Operator
from opgen.formula.scope import updates_of
from opgen.lower.hand_written import place_body
from opgen.lower.program import Program
from opgen.lower.support import place
from opgen.plan import plans_of
from opgen.plan.group_checks import with_group_checks
from opgen.plan.model import Plan, Segments
from opgen.plan.sizes import Sizes
from opgen.plan.windows import window_problems
from opgen.schedule import streaming
from opgen.schedule.across import across_of
from opgen.schedule.angles import with_guarded_angles
from opgen.schedule.blocks.steps import blocks_of
from opgen.schedule.box import Box
from opgen.schedule.choice import Schedule, schedules_of
from opgen.schedule.foreach import foreach_of
from opgen.schedule.limits import collective_problems, structure_problems
from opgen.schedule.loop import Loop
from opgen.schedule.misfit import Misfit
from opgen.schedule.movement.route import Movement, movement_of
from opgen.schedule.rows.passes import Rows
from opgen.schedule.streaming import Streaming
from opgen.schedule.tiling_data import Struct
from opgen.schedule.work import Work
from opgen.spec.model import Spec
from opgen.spec.problems import Place, Problem, SpecProblems
from opgen.spec.signatures import Signature, allows_aicore

Cut = TypeVar("Cut")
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
    if not problems and (analysis.is_structural or Lists(spec) or spec.ranks):
        problems = structure_problems(spec, analysis)
    if problems:
        raise SpecProblems(problems)
    _refuse(window_problems(spec, analysis))
    may_use_cores = any(allows_aicore(spec, signature) for signature in analysis.formulas)
    if may_use_cores and not analysis.groups and (Lists(spec) or spec.ranks):
        try:
            return _Whole(path, spec, analysis).choose()
        except SpecProblems:
            if spec.ranks:
                raise
    return _planned(path, spec, analysis)


def _planned(path: Path, spec: Spec, analysis: Analysis) -> Scheduled:
    plans = _plans(spec, analysis)
    if analysis.groups and plans[0]:
        sizes = Sizes(spec, analysis)
        if found := _in_blocks(path, spec, analysis, plans[0], sizes):
            return found
        _refuse(problem for plan in plans[0].values() for problem in room.temporary_problems(plan, sizes))
    _refuse(problem for each in plans for plan in each.values() for problem in room.plan_problems(plan))
    schedules = [schedules_of(each, is_first=each is plans[0]) for each in plans]
    slots = [slot for own in schedules for slot in own]
    works = {key: [work for slot in slots if key in slot for work in slot[key].works] for key in plans[0]}
    placement = place(spec, analysis, works)
    operator = Operator(path, spec, analysis, placement.support)
    if not placement.programs:
        return operator, None
    arguments, programs = arguments_of(operator), {key: iter(own) for key, own in placement.programs.items()}
    running = [[kept for slot in own if (kept := _only(slot, programs))] for own in schedules]
    emitters: list[PlanEmitter] = []
    for own, stages, prefix in zip(plans, running, ("Stage", "GeneralStage"), strict=False):
        labels = [f"{prefix}{at}" if sum(map(len, running)) > 1 else "" for at in range(1, len(stages) + 1)]
        made = [_emitter(arguments, label, slot, programs) for label, slot in zip(labels, stages, strict=True)]
        emitters.append(PlanEmitter(_only(own, programs), made, emitters[-1].keys.stop if emitters else 0))
    return operator, PlannedKernel(arguments, emitters)


def _in_blocks(
    path: Path, spec: Spec, analysis: Analysis, plans: Mapping[Signature, Plan], sizes: Sizes
) -> Scheduled | None:
    """The blocks strategy takes whole plans. Only its programs tell whether a tile fits UB."""
    assert analysis.groups
    schedules = None if updates_of(spec) else blocks_of(plans, sizes, Segments(analysis.groups))
    if not schedules:
        return None
    placement = place(spec, analysis, {signature: blocks.works for signature, blocks in schedules.items()})
    programs = placement.programs
    if not programs or not all(room.blocks_fit(spec, schedules[key], own) for key, own in programs.items()):
        return None
    arguments = arguments_of(operator := Operator(path, spec, analysis, placement.support))
    stage = BlocksEmitter(arguments, "", _only(schedules, programs), programs)
    return operator, PlannedKernel(arguments, [PlanEmitter(_only(plans, programs), [stage], 0, keeps_temporaries=True)])


def _plans(spec: Spec, analysis: Analysis) -> list[dict[Signature, Plan]]:
    """The fused plan of each signature and, if any assumes something, the general one of each."""
    found = {
        signature: plans_of(spec, analysis, formula)
        for signature, formula in analysis.formulas.items()
        if allows_aicore(spec, signature)
    }
    ends = (0, -1) if any(len(plans) > 1 for plans in found.values()) else (0,)
    return [{signature: plans[end] for signature, plans in found.items()} for end in ends]


def _refuse(problems: Iterable[Problem]) -> None:
    """Signatures tend to share a problem, so the first at each place will do."""
    if found := {problem.place: problem for problem in reversed(list(problems))}:
        raise SpecProblems(found.values())


def _only(items: Mapping[Signature, Cut], signatures: Mapping[Signature, object]) -> dict[Signature, Cut]:
    return {signature: item for signature, item in items.items() if signature in signatures}


def _emitter(
    arguments: Arguments, label: str, slot: Mapping[Signature, Any], remaining: Mapping[Signature, Iterator[Program]]
) -> StageEmitter[Any]:
    """Takes the stage's programs from those that remain."""
    programs = {key: tuple(next(remaining[key]) for _ in schedule.works) for key, schedule in slot.items()}
    spec = arguments.operator.spec
    first: Schedule = next(iter(slot.values()))
    match first:
        case Streaming():
            scratch = [(slot[key].stage, each.scratch.slots * each.lane_bytes) for key, (each,) in programs.items()]
            _refuse(streaming.problems(spec, scratch))
            return StreamingEmitter(arguments, label, slot, programs)
        case Box():
            return BoxEmitter(arguments, label, slot, programs)
        case Loop():
            loop = LoopEmitter(arguments, label, slot, programs)
            struct = Struct("", "", tuple(loop.members()))
            for key, each in slot.items():
                _refuse(
                    [*room.rows_problems(spec, each, programs[key]), *room.loop_problems(each, struct, loop.evaluated)]
                )
            return loop
        case Rows():
            _refuse(problem for key, rows in slot.items() for problem in room.rows_problems(spec, rows, programs[key]))
            return RowsEmitter(arguments, label, slot, programs)
        case _:
            assert_never(first)


class _Whole:
    """Formulas with lists or ranks, each of which is matched whole."""

    def __init__(self, path: Path, spec: Spec, analysis: Analysis) -> None:
        self.path, self.spec, self.analysis = path, spec, analysis

    def choose(self) -> Scheduled:
        spec, analysis = self.spec, self.analysis
        if spec.ranks or (analysis.reduces and analysis.has_views):
            return self._placed(
                self._cuts(lambda formula: across_of(spec, formula)), lambda cut: cut.stages, AcrossKernel
            )
        if not analysis.has_views:
            return self._placed(
                self._cuts(lambda formula: foreach_of(spec, formula)), lambda cut: cut.stages, ForeachKernel
            )
        return self._placed(self._moves(), lambda move: [move.work] if move.work else [], MovementKernel)

    def _cuts(self, cut: Callable[[Formula], Cut]) -> dict[Signature, Cut | Problem]:
        """What a schedule makes of each signature, or why it cannot run it."""
        cuts: dict[Signature, Cut | Problem] = {}
        for signature, formula in self.analysis.formulas.items():
            try:
                cuts[signature] = cut(with_guarded_angles(formula, is_elementwise=False))
            except Misfit as misfit:
                cuts[signature] = misfit.problem(formula, has_aicpu=not self.spec.ranks)
        return cuts

    def _placed(
        self,
        cuts: Mapping[Signature, Cut | Problem],
        works: Callable[[Cut], Sequence[Work]],
        emitter: Callable[[Arguments, Mapping[Signature, Cut], Programs], WholeEmitter[Cut]],
    ) -> Scheduled:
        staged = {key: cut if isinstance(cut, Problem) else works(cut) for key, cut in cuts.items()}
        placement = place(self.spec, self.analysis, staged)
        operator = Operator(self.path, self.spec, self.analysis, placement.support)
        fitting = {key: cut for key, cut in cuts.items() if key in placement.programs and not isinstance(cut, Problem)}
        if not fitting:
            return operator, None
        stage = emitter(arguments := arguments_of(operator), fitting, placement.programs)
        return operator, PlannedKernel(arguments, [PlanEmitter({}, [stage], 0)])

    def _moves(self) -> dict[Signature, Movement | Problem]:
        """One kernel has one route, and either computes for every signature or for none."""
        moves = self._cuts(lambda formula: movement_of(self.spec, formula))
        if any(isinstance(move, Movement) and move.work for move in moves.values()):
            moves = self._cuts(lambda formula: movement_of(self.spec, formula, always_computes=True))
        first = next((move.route for move in moves.values() if isinstance(move, Movement)), None)
        differs = Problem(Place(("compute",)), "no schedule of the AI Core fits: the views must not depend on a dtype")
        return {key: differs if isinstance(m, Movement) and m.route != first else m for key, m in moves.items()}
