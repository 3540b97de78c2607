"""Goes through a formula once, and finds the stores that it takes: those of its outputs, and of temporaries."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from typing import assert_never

from opgen.formula import host, shapes
from opgen.formula.analysis import Analysis, Formula
from opgen.formula.graph import Level, Node, walk
from opgen.formula.groups import is_of_group
from opgen.formula.lists import Lists
from opgen.formula.needs import planned_conditions
from opgen.formula.ops import Kind, kind_of
from opgen.formula.rounds import is_of_round
from opgen.formula.scope import updates_of
from opgen.plan.caches import read_in_place
from opgen.plan.indexing import Indexer
from opgen.plan.inlining import Inliner
from opgen.plan.layouts import only_indexed, with_strides
from opgen.plan.lines import Lines
from opgen.plan.model import Access, Buffer, IndexStep, Members, Outer, Plan, Resident, Role, Segments, Span, varying
from opgen.plan.outer_reductions import OuterReductions
from opgen.plan.parts import Joiner, step_of
from opgen.plan.proofs import Proofs
from opgen.plan.regions import Region, Target, just_assigned, operands_of
from opgen.plan.repeats import Sequencer, has_rounds
from opgen.plan.residence import with_residents
from opgen.plan.row_pieces import RowPieces
from opgen.plan.segments import GroupStores
from opgen.plan.sizes import MINUS_ONE, ONE, Sizes, is_interleaved
from opgen.plan.sorting import Sorts
from opgen.plan.staging import Stager
from opgen.plan.temporaries import Temporaries
from opgen.plan.values import Inline, Lanes, Parts, Value, Write, broadcast_to, reshape_to
from opgen.plan.verifier import verified
from opgen.spec.model import Spec


def plans_of(spec: Spec, analysis: Analysis, formula: Formula) -> tuple[Plan, ...]:
    """The fused plan and, if that assumes anything, the general one."""
    if has_rounds(formula):
        return _plans_with_loops(spec, analysis, formula)
    if analysis.groups:
        return (general_plan(spec, analysis, formula),)  # tiling could check nothing that is assumed of a group
    # With no views or reductions, outputs are assumed to have one shape even where the spec sets them apart.
    fused = _Planner(spec, analysis, formula, may_assume=True).plan(is_one_loop=not analysis.is_structural)
    fused = with_strides(fused, analysis.strided)
    if any(stage.domain.outer and not stage.is_sure for stage in fused.stages):
        return (general_plan(spec, analysis, formula),)  # a kernel that tiles for itself cannot fall back
    return (fused, general_plan(spec, analysis, formula)) if fused.assumptions else (fused,)


def general_plan(spec: Spec, analysis: Analysis, formula: Formula) -> Plan:
    """One that serves every call."""
    return with_strides(_in_regions(spec, analysis, formula, may_assume=False), analysis.strided)


def with_strided_inputs(spec: Spec, analysis: Analysis) -> Analysis:
    if not analysis.has_indices:
        return analysis
    plans = (plan for formula in analysis.formulas.values() for plan in plans_of(spec, analysis, formula))
    return replace(analysis, strided=only_indexed(spec, plans, Proofs(Sizes(spec, analysis), may_assume=False)))


def _plans_with_loops(spec: Spec, analysis: Analysis, formula: Formula) -> tuple[Plan, ...]:
    """In the general plan every state is in GM."""
    general = general_plan(spec, analysis, formula)
    fused = (
        general
        if analysis.groups
        else with_strides(_in_regions(spec, analysis, formula, may_assume=True), analysis.strided)
    )
    fused = with_residents(spec, analysis, fused)
    looped = [stage for stage in fused.stages if stage.is_looped and not isinstance(stage, Resident)]
    has_totals = any(store.span is Span.TOTAL for stage in looped for store in stage.stores)
    is_checked = not any(is_of_round(each.condition) for each in fused.assumptions)
    if has_totals or not is_checked or not all(stage.is_sure for stage in looped):
        fused = with_residents(spec, analysis, general)
    return (fused, general) if fused.assumptions else (fused,)


def _in_regions(spec: Spec, analysis: Analysis, formula: Formula, *, may_assume: bool) -> Plan:
    def planned(region: Region | None) -> Plan:
        return _Planner(spec, analysis, formula, region, may_assume=may_assume).plan(is_one_loop=False)

    if not has_rounds(formula):
        return planned(None)
    outer_of = _Planner(spec, analysis, formula, may_assume=False).outer_of
    return Sequencer(spec, analysis, formula, planned, outer_of).plan()


class _Planner:
    def __init__(
        self, spec: Spec, analysis: Analysis, formula: Formula, region: Region | None = None, *, may_assume: bool
    ) -> None:
        self._spec, self._formula, self._lists = spec, formula, Lists(spec)
        self._groups = analysis.groups
        self._region = region = region or Region(formula.outputs)
        self._updates = list(dict.fromkeys([*updates_of(spec), *region.updates]))
        self._needed = planned_conditions(region.roots, region.known)
        self._proofs = Proofs(Sizes(spec, analysis), may_assume=may_assume)
        self._lanes, self._lines = Lanes(), Lines(formula.statements)
        self._temporaries = Temporaries(self._lanes, self._lines, [*spec.inputs, *spec.outputs, *region.taken])
        self._inliner = Inliner(self._proofs, self._lanes, self._temporaries, self._needed)
        self._joiner = Joiner(self._proofs, self._lanes, self._lines, self._temporaries, self._inliner, self._needed)
        self._outer_reductions = OuterReductions(
            spec, self._proofs, self._lanes, self._inliner, self._joiner, self._needed
        )
        updated = [name for name, _ in self._updates]
        self._indexer = Indexer(
            self._proofs, self._lanes, self._temporaries, self._inliner, self._joiner, self._needed, updated
        )
        self._pieces = RowPieces(self._proofs, self._lanes, self._inliner)
        self._sorts = Sorts(self._proofs, self._lanes, self._lines, self._temporaries, self._inliner, spec)
        self._caches = read_in_place(spec, formula)
        self._values: dict[Node, Value] = {}

    def plan(self, *, is_one_loop: bool) -> Plan:
        region, known = self._region, self._region.known
        order = list(walk(region.roots, stop=lambda value: value.level < Level.TENSOR or value in known))
        self._note_facts(order)
        read = set(region.roots)
        for value in reversed(order):
            if value in read and value not in known:
                read.update(operands_of(value))
        for value in (value for value in order if value in read):
            planned = self._values[value] = replace(self._planned(value), outer=self.outer_of(value))
            if isinstance(planned, Inline) and value.level is Level.TENSOR:
                self._lanes.note(planned.lanes, [value])
        outputs = [write for name, value in region.outputs.items() for write in self._output(name, value)]
        outputs += [write for target in region.targets for write in self._target(target)]
        if not outputs:
            return Plan(())
        stager = Stager(self._updates, self._formula, self._proofs, self._lanes, self._lines, self._temporaries)
        stages = stager.stages(list(self._sorts.fused(outputs)), is_one_loop=is_one_loop)
        assumptions = (replace(each, outer=self.outer_of(each.condition)) for each in self._proofs.assumptions)
        return verified(Plan(stages, tuple(assumptions)))

    def _note_facts(self, order: list[Node]) -> None:
        """What the call's checks have found."""
        sizes = self._proofs.sizes
        for value in (value for value in order if value.level is Level.TENSOR and self._needed[value] is host.TRUE):
            if is_of_group(value):
                continue
            self._inliner.note_certain(shapes.shape_of(value))
            if value.op == "piece":
                sizes.note_multiple(host.item(shapes.shape_of(value.args[0]), value.args[1]), value.args[2])
        for target in self._region.targets:
            if target.when is host.TRUE and not is_of_group(target.value):
                sizes.equate(shapes.shape_of(target.value), target.access.shape)
        for name, value in self._region.outputs.items():
            own, result, updated = shapes.input_shape(name), shapes.shape_of(value), self._spec.inputs.get(name)
            if self._spec.outputs[name].shape is None and updated is None:
                sizes.equate(own, result)
            elif self._spec.outputs[name].shape is None:
                sizes.equate(result, own)

    def outer_of(self, value: Node) -> Outer | None:
        if self._groups and is_of_group(value):
            return Segments(self._groups)
        counts = self._lists.counts(value)
        return Members(counts[0], self._member_variables) if counts else None

    @cached_property
    def _member_variables(self) -> frozenset[Node]:
        """The members of a list have one shape if it is seen to follow from what all share."""
        every = {host.MEMBER, *map(shapes.input_shape, (*self._lists.inputs, *self._lists.outputs))}
        return frozenset(each for each in every if varying([self._proofs.sizes.normal(each)], every))

    def _planned(self, value: Node) -> Value:
        shape, kind = shapes.shape_of(value), kind_of(value)
        if value.level < Level.TENSOR:
            return Inline(value, shape, shape)
        outer = self.outer_of(value)
        if value in self._region.known:
            access = self._region.known[value]
            return Inline(self._lanes.load(access), shape, shape) if access else Parts((), shape)
        args = [self._operand(arg, outer) for arg in operands_of(value) if arg in self._values]
        match kind:
            case Kind.INPUT:
                buffer = Buffer(Role.INPUT, value.value, value.dtype, shape, outer)
                return Inline(self._lanes.load(Access(buffer)), shape, shape)
            case Kind.ELEMENTWISE:
                return self._elementwise(value, args, outer)
            case Kind.CHOICE:
                return self._choice(value, args[1], args[2], outer)
            case Kind.VIEW if assigned := just_assigned(value):
                return self._inliner.viewed(self._joiner.whole(args[0], assigned), broadcast_to(shape), value)
            case Kind.VIEW:
                return self._view(value, args[0])
            case Kind.REDUCTION:
                stacked = self._outer_reductions.over_members(value, args[0], self._users(value))
                return stacked or self._inliner.reduced(value, self._joiner.whole(args[0], value.args[0]), outer)
            case Kind.COLLECTIVE:
                return self._outer_reductions.over_ranks(value, self._joiner.whole(args[0], value.args[0]))
            case Kind.CONCATENATION:
                return self._joiner.concatenated(value, args[1:])
            case Kind.JOIN:
                return self._joiner.joined(value, args[0], self._lists)
            case Kind.ASSIGNMENT if value.op == "assign_groups":
                assert self._groups
                return GroupStores(self._groups, self._proofs, self._joiner).assigned(value, args[0], args[1])
            case Kind.ASSIGNMENT:
                return self._joiner.assigned(value, args[0], args[1])
            case Kind.COUNTER:
                return self._indexer.counted(value)
            case Kind.GATHER:
                source, _, *indices = map(self._joiner.whole, args, value.args)
                return self._indexer.gathered(value, source, indices, outer)
            case Kind.SCATTER:
                indices = list(map(self._joiner.whole, args[2:], operands_of(value)[2:]))
                return self._indexer.scattered(value, args[0], args[1], indices)
            case Kind.SCAN:
                return self._inliner.reduced(value, self._joiner.whole(args[0], value.args[0]), outer)
            case Kind.SORT:
                return self._sorts.sorted(value, self._joiner.whole(args[0], value.args[0]), outer)
            case Kind.HOST | Kind.STATE | Kind.LOOP:
                raise AssertionError(f"{value} is no tensor of this region")
            case _:
                assert_never(kind)

    def _users(self, value: Node) -> Iterator[Node]:
        """An output stands for its own store."""
        yield from (each for each in self._region.roots if each is value)
        yield from (each for each in self._needed if value in each.args)

    def _operand(self, arg: Node, outer: Outer | None) -> Value:
        """Each member of a list needs the whole of a join, not the part that it gave itself."""
        value = self._values[arg]
        if arg in self._caches:
            buffer = Buffer(Role.OUTPUT, self._caches[arg], arg.dtype, shapes.input_shape(self._caches[arg]))
            return Inline(self._lanes.load(Access(buffer)), value.shape, value.shape)
        if isinstance(outer, Segments) and not value.outer:  # what no group changes is computed once
            is_dear = isinstance(value, Parts) or value.space
            return self._inliner.detached(self._joiner.whole(value, arg), arg) if is_dear else value
        if outer and isinstance(value, Inline):
            value = self._inliner.without_outer_reductions(value, arg)
        elif outer and isinstance(value, Parts) and any(part.value.reduces_outer for part in value.parts):
            value = self._joiner.whole(value, arg)
        is_join = isinstance(value, Parts) and not value.outer and any(part.value.outer for part in value.parts)
        return self._joiner.whole(value, arg) if outer and is_join else value

    def _elementwise(self, value: Node, args: list[Value], outer: Outer | None) -> Value:
        if any(isinstance(arg, Parts) for arg in args) and (mapped := self._joiner.mapped(value, args, outer)):
            return mapped
        operands = [self._joiner.whole(*pair) for pair in zip(args, value.args, strict=True)]
        return self._inliner.combined(value, operands, shapes.shape_of(value), outer)

    def _choice(self, value: Node, a: Value, b: Value, outer: Outer | None) -> Value:
        chosen = None
        if isinstance(a, Inline) and isinstance(b, Inline):
            chosen = self._inliner.chosen(value, a, b, shapes.shape_of(value), outer)
        return chosen or self._joiner.branches(value, a, b)

    def _view(self, value: Node, operand: Value) -> Value:
        if self._takes_all(value) and not is_of_group(value):
            return operand
        if isinstance(operand, Parts) and value.op == "broadcast_to" and is_of_group(value):
            if self._proofs.identical(operand.shape, value.args[1]):
                return replace(operand, shape=value.args[1])
        elif isinstance(operand, Parts) and value.op == "reshape" and not _is_padded_group(operand):
            return self._joiner.reshaped(operand, step_of(value), value)
        result = self._joiner.whole(operand, value.args[0])
        steps = self._steps(value)
        for step in steps:
            result = self._pieces.of(result, step, value) or self._inliner.viewed(result, step, value)
        # After `x[i]`, so that the work on it has one shape in all rounds.
        steadies = is_of_round(result.base) and not is_of_round(result.shape) and self._inliner.settles_for_sure(result)
        return self._inliner.settled(result, value) if steps[1:] or steadies else result

    def _takes_all(self, view: Node) -> bool:
        """As `[:, 0]` does of an axis of size 1."""
        is_forward = view.op == "slice" and view.args[-1].op == "const" and view.args[-1].value > 0
        return is_forward and self._proofs.identical(*map(shapes.shape_of, (view, view.args[0])))

    def _steps(self, view: Node) -> list[IndexStep]:
        """`x[..., 0::2]` and `x[..., 1::2]` become pieces of an axis of pairs, so that one copy can bring both."""
        if view.op != "slice" or not is_interleaved(*view.args[2:]) or not self._is_last_axis(view):
            return [step_of(view)]
        whole, (start, _, count) = shapes.shape_of(view.args[0]), view.args[2:]
        size = host.item(whole, MINUS_ONE)
        if not self._proofs.is_or_assume_multiple(size, count, self._needed[view]):
            return [step_of(view)]
        piece = shapes.operation("divided", whole, MINUS_ONE, count)
        pairs, single = (host.chain([piece, host.sequence([last])]) for last in (count, ONE))
        return [reshape_to(pairs), IndexStep("piece", (MINUS_ONE, count, start), single), reshape_to(piece)]

    def _is_last_axis(self, view: Node) -> bool:
        last = host.offset(shapes.rank_of(view.args[0]), -1)
        return view.args[1] is MINUS_ONE or self._proofs.identical(
            *(host.sequence([at]) for at in (view.args[1], last))
        )

    def _output(self, name: str, value: Node) -> list[Write]:
        planned, shape = self._values[value], shapes.input_shape(name)
        outer = (self.outer_of(value) or self.outer_of(shape)) if name in self._lists else None
        is_update = any(output == name for _, output in updates_of(self._spec))
        if is_update and isinstance(planned, Inline) and planned.space and planned.space.is_stored:
            # It waits for the stages that read the input, and must not reduce again there.
            planned = self._inliner.detached(planned, value)
        if not self._proofs.identical(planned.shape, shape):
            planned = self._inliner.viewed(self._joiner.whole(planned, value), broadcast_to(shape), value)
        return self._joiner.writes(Buffer(Role.OUTPUT, name, value.dtype, shape, outer), planned, value)

    def _target(self, target: Target) -> list[Write]:
        value, access, origin = target.value, target.access, target.origin or target.value
        planned = self._operand(value, access.buffer.outer or self.outer_of(access.shape))
        if isinstance(planned, Inline) and self._inliner.settles_for_sure(planned):
            planned = self._inliner.settled(planned, origin)  # so that its stage is over the shape that the loop sees
        if not self._proofs.identical(planned.shape, access.shape):
            planned = self._inliner.viewed(self._joiner.whole(planned, value), broadcast_to(access.shape), origin)
        if access.steps:
            parts = self._joiner.inside(access.steps, planned, value, access.buffer.shape)
            planned = Parts(tuple(parts), access.buffer.shape)
        writes = self._joiner.writes(access.buffer, planned, origin)
        return [replace(write, when=host.conjunction(target.when, write.when)) for write in writes]


def _is_padded_group(value: Parts) -> bool:
    """As `blocks` makes it. It is stored as it is, so that the blocks strategy finds one value to keep in UB."""
    return isinstance(value.outer, Segments) and value.parts[-1].value.lanes.level is Level.CONST
