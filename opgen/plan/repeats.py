"""Plans a formula that has loops over a range: a region before each loop, its body, and a region after the last.

Each state has one place in GM, which a round updates as an operator updates an input. So a round that assigns a part of
a state stores only that part.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import reduce
from graphlib import TopologicalSorter

from opgen.formula import host, shapes
from opgen.formula.analysis import Analysis, Formula
from opgen.formula.graph import Level, Node, walk
from opgen.formula.groups import for_some_group
from opgen.formula.needs import planned_conditions
from opgen.formula.ops import Kind, kind_of
from opgen.formula.rounds import Rounds, following_of, for_some_round, free_rounds, rounds_of
from opgen.formula.scope import updates_of
from opgen.plan.homes import Home, covers, homes_of, is_assigned_by_parts
from opgen.plan.inlining import CHEAP
from opgen.plan.lines import Lines, Namer
from opgen.plan.model import Access, Assumption, Buffer, Outer, Plan, Repeat, Role, Stage, varying
from opgen.plan.proofs import Proofs
from opgen.plan.regions import Region, Target, operands_of, viewed
from opgen.plan.segments import doubted
from opgen.plan.sizes import Sizes
from opgen.spec.model import Spec

_FREE = (Kind.INPUT, Kind.VIEW, Kind.COUNTER)
_CHEAP = (*CHEAP, "view", "isnan", "invert")
_MOST_REPEATED_NODES = 4

Known = dict[Node, Access]


def has_rounds(formula: Formula) -> bool:
    return any(value.op == "after_rounds" for value in walk(formula.outputs.values()))


@dataclass
class _Loop:
    rounds: Rounds
    results: list[Node] = field(default_factory=list)
    following: dict[Node, Node] = field(default_factory=dict)  # what a round makes of each state
    when: dict[Node, Node] = field(default_factory=dict)  # each state is needed


@dataclass
class _Steps:
    """Their conditions are given that the loops around them run."""

    stages: list[Stage] = field(default_factory=list)
    assumptions: list[Assumption] = field(default_factory=list)

    def extend(self, stages: Sequence[Stage], assumptions: Iterable[Assumption]) -> None:
        self.stages += [replace(each, waits=True) if self.stages else each for each in stages[:1]] + list(stages[1:])
        self.assumptions += assumptions


class Sequencer:
    def __init__(
        self,
        spec: Spec,
        analysis: Analysis,
        formula: Formula,
        planned: Callable[[Region], Plan],
        outer_of: Callable[[Node], Outer | None],
    ) -> None:
        self._spec, self._formula, self._planned, self._outer_of = spec, formula, planned, outer_of
        self._proofs, self._lines = Proofs(Sizes(spec, analysis), may_assume=False), Lines(formula.statements)
        self._taken = [*spec.inputs, *spec.outputs]
        self._buffers: dict[str, Buffer] = {}  # that regions pass to one another

    def plan(self) -> Plan:
        outputs = [self._output(name, value) for name, value in self._formula.outputs.items()]
        steps = self._level(outputs, {}, ())
        return Plan(tuple(steps.stages), tuple(steps.assumptions))

    def _output(self, name: str, value: Node) -> Target:
        return Target(
            Access(Buffer(Role.OUTPUT, name, value.dtype, shapes.shape_of(value), self._outer_of(value))), value
        )

    def _level(self, targets: Sequence[Target], outer_known: Known, around: tuple[Rounds, ...]) -> _Steps:
        """The whole formula, or the body of a loop."""
        known, steps, roots = dict(outer_known), _Steps(), Region({}, targets).roots
        needed = planned_conditions(roots, known, lambda stored: doubted(self._proofs, stored))
        homes = homes_of([each for each in targets if around or self._can_be_home(each)], known, self._proofs)
        for loop in _loops(roots, known, around, needed):
            invariants = [self._new_target(each, needed[each]) for each in _invariants(loop, known, around)]
            first, states, left = list(invariants), Known(), Known()
            for state, when in loop.when.items():
                result = next((each for each in loop.results if each.args[1] is state), None)
                home = homes.get(result) if result and is_assigned_by_parts(state, loop.following[state]) else None
                if home and self._is_free(home, loop, roots, [*known, *(each.value for each in invariants)], known):
                    self._buffers.setdefault(home.whole.buffer.name, home.whole.buffer)
                    first += home.begin(state, when, is_covered=covers(state, loop.following, self._proofs.sizes))
                    states[state] = home.access
                    left |= home.left
                else:
                    first.append(replace(self._new_target(state, when), value=state.args[0]))
                    states[state] = first[-1].access
            steps.extend(*self._region({}, first, known, unset=states))
            known |= {each.value: each.access for each in invariants}
            steps.extend(*self._repeated(loop, known | states, around))
            known |= left | {result: states[result.args[1]] for result in loop.results}
        outputs = {each.access.buffer.name: each.value for each in targets if not _is_in_place(each, known)}
        steps.extend(*(self._region({}, targets, known) if around else self._region(outputs, [], known)))
        return steps

    def _repeated(self, loop: _Loop, known: Known, around: tuple[Rounds, ...]) -> tuple[list[Stage], list[Assumption]]:
        rounds, when = loop.rounds, reduce(host.disjunction, dict.fromkeys(loop.when.values()))
        targets = [
            Target(known[state], value, host.TRUE if loop.when[state] is when else loop.when[state])
            for state, value in loop.following.items()
        ]
        body = self._level(targets, known, (*around, rounds))
        outer = self._outer_of(rounds.count)
        differs = outer is not None and bool(varying([rounds.count], outer.variables))
        repeat = Repeat(rounds, when, outer) if differs else Repeat(rounds, for_some_group(when))
        has_rounds = host.TRUE if differs else rounds.has_rounds

        def guarded(stage: Stage, runs: Node) -> Stage:
            needs = host.conjunction(when, runs) if stage.domain.outer else for_some_group(when)
            return replace(stage, when=reduce(host.conjunction, (needs, has_rounds, stage.when)))

        steady = _steady(body.stages, rounds, {each.access.buffer.name for each in targets})
        before = [guarded(replace(each, when=for_some_round(each.when, around)), rounds.has_rounds) for each in steady]
        inside = [
            replace(guarded(each, repeat.is_due), repeats=(repeat, *each.repeats))
            for each in body.stages
            if each not in steady
        ]
        stages = [replace(each, waits=each.waits or bool(steady) or not at) for at, each in enumerate(before + inside)]
        is_idle = host.negation(host.conjunction(for_some_group(when), has_rounds))
        return stages, [replace(each, condition=host.disjunction(is_idle, each.condition)) for each in body.assumptions]

    def _region(
        self, outputs: Mapping[str, Node], targets: Sequence[Target], known: Known, unset: Iterable[Node] = ()
    ) -> tuple[list[Stage], tuple[Assumption, ...]]:
        changed = [each for each in targets if not _is_in_place(each, known)]
        if not (outputs or changed):
            return [], ()
        stored = [replace(each, access=_in_role(each.access, Role.OUTPUT)) for each in changed]
        loaded = dict.fromkeys(unset) | {value: _in_role(access, Role.INPUT) for value, access in known.items()}
        plan = self._planned(Region(outputs, stored, loaded, self._taken))
        self._taken += [each.buffer.name for stage in plan.stages for each in stage.accesses]
        passed = {(access.buffer.name, Role.INPUT) for access in known.values()}
        passed |= {(each.access.buffer.name, Role.OUTPUT) for each in changed}

        def real(access: Access) -> Access:
            is_passed = (access.buffer.name, access.buffer.role) in passed
            return replace(access, buffer=self._buffers[access.buffer.name]) if is_passed else access

        return [stage.with_accesses(real) for stage in plan.stages], plan.assumptions

    def _new_target(self, value: Node, when: Node) -> Target:
        hint = value.value if value.op == "state" else self._lines.name_of([value])
        name = Namer(self._taken).new(hint or f"{self._lines.first_needing(value).name}_operand")
        self._taken.append(name)
        self._buffers[name] = Buffer(Role.TEMPORARY, name, value.dtype, shapes.shape_of(value), self._outer_of(value))
        return Target(Access(self._buffers[name]), value, when, value)

    def _can_be_home(self, output: Target) -> bool:
        """Not if its value is still to be broadcast."""
        name = output.access.buffer.name
        is_stated = self._spec.outputs[name].shape is not None
        return not is_stated or self._proofs.identical(output.access.shape, shapes.input_shape(name))

    def _is_free(self, home: Home, loop: _Loop, roots: Iterable[Node], ready: Sequence[Node], known: Known) -> bool:
        """Whether nothing needs what a place holds now, once the loop has begun."""
        name, stored = home.whole.buffer.name, {*ready, *loop.following, *loop.results, *home.left}
        inputs = [each for each, output in updates_of(self._spec) if output == name]

        def is_lost(value: Node) -> bool:
            return known[value].buffer.name == name if value in known else value.op == "input" and value.value in inputs

        later = walk([*roots, *loop.following.values()], stop=stored.__contains__)
        return home.is_ready(known) and not any(map(is_lost, later))


def _is_in_place(target: Target, known: Known) -> bool:
    is_own_input = target.value.op == "input" and target.access.buffer.key == (Role.OUTPUT, target.value.value)
    return is_own_input or known.get(target.value) == target.access


def _in_role(access: Access, role: Role) -> Access:
    return replace(access, buffer=replace(access.buffer, role=role))


def _loops(roots: Iterable[Node], known: Known, around: Sequence[Rounds], needed: Mapping[Node, Node]) -> list[_Loop]:
    """Those that depend on no other rounds than the ones around, each after those that it reads."""

    def results_under(values: Iterable[Node]) -> list[Node]:
        reached = walk(values, stop=lambda value: value in known or value.level < Level.TENSOR)
        return [each for each in reached if each.op == "after_rounds" and each not in known and _lies_in(each, around)]

    loops: dict[Rounds, _Loop] = {}
    for result in results_under(roots):
        loop = loops.setdefault(rounds_of(result), _Loop(rounds_of(result)))
        loop.results.append(result)
        loop.following |= following_of(result)
        for state in following_of(result):
            loop.when[state] = host.disjunction(loop.when.get(state, host.FALSE), needed[result])
    reads = {
        rounds: [rounds_of(each) for each in results_under(loop.results) if each not in loop.results]
        for rounds, loop in loops.items()
    }
    return [loops[rounds] for rounds in TopologicalSorter(reads).static_order()]


def _lies_in(value: Node, around: Sequence[Rounds]) -> bool:
    return all(each in around for each in free_rounds(value))


def _invariants(loop: _Loop, known: Known, around: Sequence[Rounds]) -> list[Node]:
    """What no round changes, and is worth computing once."""
    found: dict[Node, None] = {}
    seen, pending = set(loop.following), [(value, host.NONE) for value in reversed(loop.following.values())]
    while pending:
        value, user = pending.pop()
        if value.level < Level.TENSOR or value in known:
            continue
        if _lies_in(value, around):
            source = viewed(value)[0]
            found |= {source: None} if source not in known and _is_dear(source, value, user, known) else {}
        elif value not in seen:
            seen.add(value)
            operands = value.args[:1] if value.op == "state" else operands_of(value)
            pending += [(each, value) for each in reversed(operands)]
    return list(found)


def _is_dear(source: Node, view: Node, user: Node, known: Known) -> bool:
    reached = walk([source], stop=lambda value: value in known or value.level < Level.TENSOR)
    work = [each for each in reached if each.level is Level.TENSOR and each not in known and kind_of(each) not in _FREE]
    if any(kind_of(each) not in (Kind.ELEMENTWISE, Kind.CHOICE) for each in work):
        return True
    if user.op == "gather" and user.args[0] is view:
        return bool(work)
    is_cut = user.op == "slice"  # each round computes only its own part
    return not is_cut and (len(work) > _MOST_REPEATED_NODES or any(each.op not in _CHEAP for each in work))


def _steady(stages: Sequence[Stage], rounds: Rounds, states: set[str]) -> list[Stage]:
    """The stages of a body that would do the same in each round. They fill temporaries that the planner has added."""

    def differs(stage: Stage) -> bool:
        return bool(stage.repeats) or any(rounds in free_rounds(each) for each in replace(stage, when=host.TRUE).values)

    steady, changing = [stage for stage in stages if not differs(stage)], set(states)
    while True:
        changing |= {each.access.buffer.name for stage in stages if stage not in steady for each in stage.stores}
        kept = [stage for stage in steady if changing.isdisjoint(each.buffer.name for each in stage.accesses)]
        if len(kept) == len(steady):
            return kept
        steady = kept
