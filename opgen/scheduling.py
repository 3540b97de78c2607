"""Chooses a spec's schedule from its formula, and lowers the formula for it."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import TypeVar

from opgen.emit.kernel.across import AcrossKernel
from opgen.emit.kernel.elementwise import ElementwiseKernel
from opgen.emit.kernel.foreach import ForeachKernel
from opgen.emit.kernel.grouped import GroupedKernel
from opgen.emit.kernel.hand_written import HandWrittenKernel
from opgen.emit.kernel.interface import Interface
from opgen.emit.kernel.movement import MovementKernel
from opgen.emit.kernel.rows import RowsKernel
from opgen.formula import analyse
from opgen.formula.analysis import Analysis, Formula
from opgen.formula.hand_written import analyse_body
from opgen.formula.lists import Lists
from opgen.formula.operator import Operator
from opgen.lower.hand_written import place_body
from opgen.lower.program import Program
from opgen.lower.support import Stage, place
from opgen.schedule import elementwise
from opgen.schedule.across import across_of
from opgen.schedule.angles import with_guarded_angles
from opgen.schedule.foreach import foreach_of
from opgen.schedule.grouped.steps import grouped_of
from opgen.schedule.limits import collective_problems, structure_problems
from opgen.schedule.misfit import Misfit
from opgen.schedule.movement.route import Movement, movement_of
from opgen.schedule.rows.passes import Passes, passes_of
from opgen.schedule.rows.updates import check_updates
from opgen.spec.model import Spec
from opgen.spec.problems import Place, Problem, SpecProblems
from opgen.spec.signatures import Signature, allows_aicore

Cut = TypeVar("Cut")
Programs = Mapping[Signature, tuple[Program, ...]]
Scheduled = tuple[Operator, Interface | None]
"""With no kernel if everything runs on the AI CPU."""


def scheduled(path: Path, spec: Spec) -> Scheduled:
    """Raises `SpecProblems` with all that is wrong."""
    if spec.body:
        operator = Operator(path, spec, analyse_body(spec), place_body(spec))
        return operator, HandWrittenKernel.of(operator) if spec.body.aicore and operator.signatures_on(
            "aicore"
        ) else None
    return _Scheduler(path, spec, analyse(spec)).choose()


class _Scheduler:
    def __init__(self, path: Path, spec: Spec, analysis: Analysis) -> None:
        self.path, self.spec, self.analysis = path, spec, analysis
        self.is_elementwise = not (analysis.is_structural or Lists(spec) or spec.ranks)

    def choose(self) -> Scheduled:
        spec, analysis, lists = self.spec, self.analysis, Lists(self.spec)
        if problems := list(collective_problems(spec, analysis)):
            raise SpecProblems(problems)
        if self.is_elementwise:
            return self._placed(self._cuts(lambda formula: formula), lambda formula: [formula], _elementwise_kernel)
        if problems := structure_problems(spec, analysis):
            raise SpecProblems(problems)
        if analysis.is_grouped:
            return self._placed(self._cuts(grouped_of), lambda cut: cut.stages, GroupedKernel.of)
        if spec.ranks or (lists and analysis.reduces and analysis.has_views):
            cuts = self._cuts(lambda formula: across_of(spec, formula))
            return self._placed(cuts, lambda cut: cut.stages, AcrossKernel.of)
        if lists and not analysis.has_views:
            each = self._cuts(lambda formula: foreach_of(spec, formula))
            return self._placed(each, lambda cut: cut.stages, ForeachKernel.of)
        moves = self._moves()
        if lists:
            return self._movement(moves)
        if self._all_fit(moves) and not any(isinstance(move, Movement) and move.work for move in moves.values()):
            return self._movement(moves)
        passes = self._cuts(self._passes)
        if self._all_fit(moves) and not self._all_fit(passes):
            return self._movement(moves)
        return self._placed(passes, lambda cut: cut.stages, RowsKernel.of)

    def _cuts(self, cut: Callable[[Formula], Cut]) -> dict[Signature, Cut | Problem]:
        """What a schedule makes of each signature, or why it cannot run it."""
        cuts: dict[Signature, Cut | Problem] = {}
        for signature, formula in self.analysis.formulas.items():
            try:
                cuts[signature] = cut(with_guarded_angles(formula, is_elementwise=self.is_elementwise))
            except Misfit as misfit:
                cuts[signature] = misfit.problem(formula, has_aicpu=not (self.spec.ranks or self.analysis.is_grouped))
        return cuts

    def _passes(self, formula: Formula) -> Passes:
        check_updates(self.spec, formula, self.analysis.input_shapes)
        return passes_of(formula, self.analysis.output_shapes)

    def _all_fit(self, cuts: Mapping[Signature, object]) -> bool:
        return not any(isinstance(cut, Problem) and allows_aicore(self.spec, key) for key, cut in cuts.items())

    def _placed(
        self,
        cuts: Mapping[Signature, Cut | Problem],
        stages: Callable[[Cut], Sequence[Stage]],
        kernel: Callable[[Operator, Mapping[Signature, Cut], Programs], Interface],
    ) -> Scheduled:
        staged = {key: cut if isinstance(cut, Problem) else stages(cut) for key, cut in cuts.items()}
        placement = place(self.spec, self.analysis, staged)
        operator = Operator(self.path, self.spec, self.analysis, placement.support)
        fitting = {key: cut for key, cut in cuts.items() if key in placement.programs and not isinstance(cut, Problem)}
        return operator, kernel(operator, fitting, placement.programs) if fitting else None

    def _moves(self) -> dict[Signature, Movement | Problem]:
        """One kernel has one route, and either computes for every signature or for none."""
        moves = self._cuts(lambda formula: movement_of(self.spec, formula))
        if any(isinstance(move, Movement) and move.work for move in moves.values()):
            moves = self._cuts(lambda formula: movement_of(self.spec, formula, always_computes=True))
        first = next((move.route for move in moves.values() if isinstance(move, Movement)), None)
        differs = Problem(Place(("compute",)), "no schedule of the AI Core fits: the views must not depend on a dtype")
        return {key: differs if isinstance(m, Movement) and m.route != first else m for key, m in moves.items()}

    def _movement(self, moves: Mapping[Signature, Movement | Problem]) -> Scheduled:
        return self._placed(moves, lambda move: [move.work] if move.work else [], MovementKernel.of)


def _elementwise_kernel(operator: Operator, _: object, programs: Programs) -> Interface:
    plan = elementwise.schedule(operator)
    scratch = {key: program.scratch.slots * program.lane_bytes for key, (program,) in programs.items()}
    if problems := elementwise.problems(operator, plan, scratch):
        raise SpecProblems(problems)
    return ElementwiseKernel.of(operator, plan, programs)
