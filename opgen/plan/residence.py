"""Keeps a loop's state in UB. The stages of its body, and their neighbours, become the phases of one stage.

They must share one domain, which falls into tiles that need nothing of one another. Then each tile goes through all
phases and all rounds alone, and no core waits.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import reduce
from itertools import accumulate, dropwhile, takewhile

from opgen.dtypes import DType
from opgen.formula import host, shapes
from opgen.formula.analysis import Analysis, Statement
from opgen.formula.graph import Node
from opgen.formula.groups import for_some_group
from opgen.formula.ops import Kind, kind_of
from opgen.formula.rounds import for_some_round
from opgen.formula.scope import updates_of
from opgen.plan.model import (
    BY_ROWS,
    Access,
    Assumption,
    Buffer,
    Domain,
    Indexing,
    IndexStep,
    Load,
    Plan,
    Repeat,
    Resident,
    Role,
    Span,
    Stage,
    Store,
    tile,
)
from opgen.plan.positions import Changes, Positions
from opgen.plan.proofs import Proofs, StepForm, implies
from opgen.plan.sizes import Sizes
from opgen.plan.values import reshape_to, tensors
from opgen.spec.model import Spec

_MOST_OPERANDS = 32
_FITS = "a loop's state fits in UB"
_LANE_KINDS = (Kind.INPUT, Kind.ELEMENTWISE, Kind.CHOICE, Kind.REDUCTION, Kind.GATHER)
_LEFT_TO_ROWS = ("argmax", "argmin", Indexing.RUNS)
_BY_WHOLE_TILE = ("sin", "cos", "tan")  # these branch on all lanes, and a partial reduction's results have gaps


def with_residents(spec: Spec, analysis: Analysis, plan: Plan) -> Plan:
    """Each outermost loop that can be resident is."""
    fuser, stages, assumptions = _Fuser(spec, Sizes(spec, analysis)), list(plan.stages), list(plan.assumptions)
    for loop in dict.fromkeys(each.repeats[: at + 1] for each in plan.stages for at in range(len(each.repeats))):
        body = [stage for stage in stages if stage.repeats[: len(loop)] == loop]
        if body and (found := fuser.fused(stages, body, loop[:-1])):
            stages = found[0]
            assumptions += found[1]
    return Plan(tuple(stages), tuple(assumptions))


class _Fuser:
    def __init__(self, spec: Spec, sizes: Sizes) -> None:
        self._sizes, self._updated = sizes, dict(updates_of(spec))

    def fused(
        self, stages: list[Stage], body: list[Stage], around: tuple[Repeat, ...]
    ) -> tuple[list[Stage], tuple[Assumption, ...]] | None:
        first = stages.index(body[0])
        before, after = stages[:first], stages[first + len(body) :]
        if not (run := self._run(body, body, around)):
            return None
        for others, is_ahead in ((before[::-1], True), (after, False)):
            passed: list[Stage] = []
            for stage in takewhile(lambda stage: stage.repeats[: len(around)] == around, others):
                is_free = stage.repeats == around and not any(self._clash(stage, other) for other in passed)
                phases = [stage, *run.phases] if is_ahead else [*run.phases, stage]
                if is_free and (longer := self._run(phases, body, around)) and longer.shares_state(stage):
                    run = longer
                else:
                    passed.append(stage)
        before, after = ([each for each in side if each not in run.phases] for side in (before, after))
        resident = run.stage([*before, *after])
        return self._with_waits([*before, resident, *after], stages), run.assumptions

    def _run(self, phases: Sequence[Stage], body: Sequence[Stage], around: tuple[Repeat, ...]) -> "_Run | None":
        try:
            return _Run(self._sizes, phases, body, around, self._updated)
        except Changes:
            return None

    def _with_waits(self, stages: Sequence[Stage], old: Sequence[Stage]) -> list[Stage]:
        """A stage waits where a loop begins or ends, and for what it clashes with, unless it did not before."""
        levels = dict(zip(map(id, old), accumulate(int(stage.waits) for stage in old), strict=True))
        found, since = list[Stage](), list[Stage]()
        for stage in stages:
            is_border = stage.repeats != (found[-1].repeats if found else ())
            earlier = (other for other in since if levels.get(id(other)) != levels.get(id(stage)))
            found.append(replace(stage, waits=is_border or any(self._clash(stage, other) for other in earlier)))
            since = [stage] if found[-1].waits else [*since, stage]
        return found

    def _clash(self, a: Stage, b: Stage) -> bool:
        def stored_by(stage: Stage) -> set[str]:
            return {store.access.buffer.name for store in stage.stores}

        def touched_by(stage: Stage) -> set[str]:
            return {self._updated.get(each.buffer.name, each.buffer.name) for each in stage.accesses}

        return bool(stored_by(a) & touched_by(b) or stored_by(b) & touched_by(a))


class _Run:
    """Stages that can be phases of one. Making it raises `Changes` if they cannot."""

    def __init__(
        self,
        sizes: Sizes,
        phases: Sequence[Stage],
        body: Sequence[Stage],
        around: tuple[Repeat, ...],
        updated: dict[str, str],
    ) -> None:
        self.phases, self._around, self._updated = list(phases), around, updated
        self._proofs, self._outer = Proofs(sizes, may_assume=True), body[0].domain.outer
        self._positions = Positions(sizes, self._outer.variables if self._outer else ())
        _require(all(map(self._is_plain, phases)))
        self._layouts = self._held()
        self._moved = {
            access: self._positions.moving(access)
            for phase in phases
            for access in phase.accesses
            if access.buffer not in self._layouts
        }
        _require(len(self._moved) + len(self._layouts) <= _MOST_OPERANDS)
        self._axes = {sizes.dims(each): self._positions.steady(each) for phase in body if (each := phase.domain.axes)}
        self._shape = self._domain(body)
        for phase in phases:
            self._fit(phase, is_in_body=phase in body)
        self._check_stores()
        self._check_fixed()

    @property
    def assumptions(self) -> tuple[Assumption, ...]:
        return self._proofs.assumptions

    def shares_state(self, phase: Stage) -> bool:
        others = {each.buffer for other in self.phases if other is not phase for each in other.accesses}
        return any(each.buffer in self._layouts and each.buffer in others for each in phase.accesses)

    def stage(self, others: Sequence[Stage]) -> Resident:
        """`others` are the rest of the plan."""
        stored = {store.access.buffer for stage in others for store in stage.stores}
        loaded = {load.access.buffer for stage in others for load in stage.loads}
        entering = [each for each in self._layouts if each in stored]
        leaving = [each for each in self._layouts if each in loaded or (self._around and each in stored)]
        phases = (
            *(self._copy(each, is_entering=True) for each in entering),
            *map(self._phase, self.phases),
            *(self._copy(each, is_entering=False) for each in leaving),
        )
        when = self._for_any(phases)
        return Resident(
            Domain(self._shape, None, self._outer),
            tuple(load for phase in phases for load in phase.loads if load.access.buffer.role is not Role.HELD),
            tuple(store for phase in phases for store in phase.stores if store.access.buffer.role is not Role.HELD),
            tuple(each for phase in phases for each in phase.statements),
            {value: place for phase in phases for value, place in phase.places.items()},
            for_some_group(when),
            phases=phases,
            axes=tuple(self._axes.values()),
            repeats=self._around,
        )

    def _is_plain(self, stage: Stage) -> bool:
        lanes = tensors(stage.outputs.values())
        return (
            type(stage) is Stage
            and stage.domain == Domain(stage.domain.shape, stage.domain.axes, self._outer)
            and all(kind_of(value) in _LANE_KINDS and value.value not in _LEFT_TO_ROWS for value in lanes)
            and all(store.span is not Span.TOTAL for store in stage.stores)
        )

    def _held(self) -> dict[Buffer, Node]:
        """The temporaries that stay in UB, each with the shape in which it lies over the domain."""
        loaded = {load.access.buffer for phase in self.phases for load in phase.loads}
        found = {}
        for phase in self.phases:
            for buffer in (store.access.buffer for store in phase.stores):
                own = [_layout(each) for other in self.phases for each in other.accesses if each.buffer == buffer]
                is_whole = all(each and own[0] and self._proofs.same(each, own[0]) for each in own)
                is_reused = buffer in loaded or phase.repeats != self._around
                if buffer.role is Role.TEMPORARY and own[0] and is_whole and is_reused:
                    found[buffer] = own[0]
        return found

    def _domain(self, body: Sequence[Stage]) -> Node:
        """A state's shape exists even in a call that has no rounds, so it is the better spelling."""
        proofs, every = self._proofs, [phase.domain.shape for phase in body]
        reducing = (phase.domain.shape for phase in body if phase.domain.axes)
        widest = (shape for shape in every if all(proofs.within(other, shape) for other in every))
        shape = next(reducing, None) or next(widest, every[0])
        firsts = [each.buffer for phase in self.phases for each in phase.accesses if phase.repeats == self._around]
        firsts += (load.access.buffer for load in body[0].loads)
        own = next(
            (each.shape for each in firsts if each in self._layouts and proofs.identical(each.shape, shape)), None
        )
        if own is None or self._axes:
            proofs.assume(_FITS)
        return self._positions.steady(own or shape)

    def _fit(self, phase: Stage, *, is_in_body: bool) -> None:
        """A phase with no reductions is right over any domain to which its views broadcast, and tiling tests that."""
        proofs, shape, text = self._proofs, phase.domain.shape, "the values of a loop have one shape"
        if not phase.is_sure or phase.own_condition is not host.TRUE:
            proofs.assume("strides describe each view in a loop")
        if not phase.domain.axes:
            if not proofs.within(shape, self._shape):
                _require(
                    proofs.may_lie_within(shape, self._shape) if is_in_body else proofs.look_alike(shape, self._shape)
                )
                proofs.assume(text)
            return
        _require(proofs.sizes.dims(phase.domain.axes) in self._axes)
        if len(self._axes) > 1:
            lanes = tensors(phase.outputs.values())
            _require(all(value.dtype.size <= 4 and value.op not in _BY_WHOLE_TILE for value in lanes))
            _require(all(value.type is not DType.UINT32 for value in lanes if value.op == "reduce"))
        if not proofs.identical(shape, self._shape):
            _require(not self._outer and not proofs.same(shape, self._shape) and proofs.look_alike(shape, self._shape))
            proofs.assume_equal(self._positions.steady(shape), self._shape, for_some_round(phase.when), text)

    def _check_stores(self) -> None:
        """No tile may touch in GM what another stores."""
        for at, phase in enumerate(self.phases):
            for store in (store.access for store in phase.stores if store.access in self._moved):
                for other, access, is_store in self._sharing(store.buffer.name):
                    own, theirs, is_once = self._moved[store], self._moved[access], phase.repeats == self._around
                    if is_store:
                        _require(other == at and (is_once or own.positions == theirs.positions))
                    else:
                        is_before = is_once and other <= at and self.phases[other].repeats == self._around
                        fills = all(self._proofs.same(each.shape, self._shape) for each in (store, access))
                        is_same = own.positions == theirs.positions and self._form(store) == self._form(access)
                        _require(is_before and fills and is_same)

    def _check_fixed(self) -> None:
        """A counter has no address to move, and a gather's window of its source lasts from round to round."""
        stored = {store.access.buffer.name for phase in self.phases for store in phase.stores}
        for access, moved in self._moved.items():
            _require(not moved.positions or access.buffer.role is not Role.COUNTER)
            if access.is_indirect:
                name = access.buffer.name
                _require(not (moved.positions or self._outer or self._updated.get(name, name) in stored))
                self._proofs.assume(_FITS)

    def _sharing(self, name: str) -> Iterator[tuple[int, Access, bool]]:
        """Each access to some memory, with its phase and whether it stores."""
        for at, phase in enumerate(self.phases):
            for number, access in enumerate(phase.accesses):
                if self._updated.get(access.buffer.name, access.buffer.name) == name:
                    yield at, access, number >= len(phase.loads)

    def _form(self, access: Access) -> list[StepForm]:
        steps = self._proofs.form_of(self._moved[access].access)[1]
        return list(dropwhile(lambda step: step[0] == "reshape", steps[::-1]))

    def _phase(self, stage: Stage) -> Stage:
        axes = stage.domain.axes and self._axes[self._proofs.sizes.dims(stage.domain.axes)]
        stage = stage.with_accesses(lambda each: _in_ub(each.buffer) if each.buffer in self._layouts else each)
        if axes and len(self._axes) == 1 and not stage.is_indexed:
            rows = shapes.operation("reduced", self._shape, axes, host.TRUE)
            stage = stage.with_accesses(lambda each: self._by_rows(each, rows))
        return replace(
            stage,
            domain=Domain(self._shape, axes, self._outer),
            stores=tuple(
                replace(each, span=Span.ROWS if each.access.is_by_rows else Span.DOMAIN) for each in stage.stores
            ),
            waits=False,
            repeats=stage.repeats[len(self._around) :],
        )

    def _by_rows(self, access: Access, rows: Node) -> Access:
        """Work on what has one element for each row, such as a gate, is then done once for each row."""
        if (
            access.buffer.role is Role.HELD
            or access.buffer.dtype.size > 4
            or not self._proofs.within(access.shape, rows)
        ):
            return access
        return Access(access.buffer, (*access.steps, IndexStep(BY_ROWS, (), access.shape)))

    def _copy(self, buffer: Buffer, *, is_entering: bool) -> Stage:
        name, value, layout = buffer.name, tile(buffer.name, buffer.dtype), self._layouts[buffer]
        in_gm = self._proofs.extended(Access(buffer), reshape_to(layout))
        source, target = (in_gm, _in_ub(buffer)) if is_entering else (_in_ub(buffer), in_gm)
        users = [phase for phase in self.phases if any(each.buffer == buffer for each in phase.accesses)]
        return Stage(
            Domain(self._shape, None, self._outer),
            (Load(value, source, host.TRUE, fills=False),),
            (Store(name, target, value),),
            (Statement(f"{name} {'enters' if is_entering else 'leaves'} UB", name, value),),
            {},
            self._for_any(users),
        )

    def _for_any(self, phases: Iterable[Stage]) -> Node:
        around = [each.rounds for each in self._around]
        found = dict.fromkeys(for_some_round(phase.when, but=around) for phase in phases)
        return next((each for each in found if all(implies(other, each) for other in found)), None) or reduce(
            host.disjunction, found
        )


def _layout(access: Access) -> Node | None:
    """The shape in which an access takes the whole of its buffer, before it broadcasts that."""
    reshapes = list(takewhile(lambda step: step.op == "reshape", access.steps))
    is_whole = all(step.op == "broadcast_to" for step in access.steps[len(reshapes) :])
    return Access(access.buffer, tuple(reshapes)).shape if is_whole else None


def _in_ub(buffer: Buffer) -> Access:
    return Access(replace(buffer, role=Role.HELD, outer=None))


def _require(condition: bool) -> None:
    if not condition:
        raise Changes
