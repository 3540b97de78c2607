"""A plan as the body of a function: its stages in order, the loops around them, and the lives of its temporaries."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import reduce

from opgen.emit.aicpu.sorts import sort_code
from opgen.emit.aicpu.stages import OWN_NAMES, Surroundings, layout_values, stage_code
from opgen.emit.aicpu.statements import needed_by
from opgen.emit.aicpu.types import Types
from opgen.emit.host_expression import Local, host_code, host_locals
from opgen.emit.names import Scope, identifiers
from opgen.emit.templating import render_template
from opgen.formula import host, shapes
from opgen.formula.functions import FUNCTIONS
from opgen.formula.graph import Host, Node, node, walk
from opgen.formula.groups import GROUP, HI, LO, Groups, for_some_group, is_of_group
from opgen.formula.scope import updates_of
from opgen.plan.model import Buffer, Members, Plan, Repeat, Role, Segments, Stage
from opgen.plan.sizes import Sizes
from opgen.spec.model import Spec, Tensor
from opgen.spec.signatures import Signature

_ITERATIONS = {host.MEMBER: "member", GROUP: "group", LO: "groups.lo", HI: "groups.hi"}


@dataclass(frozen=True)
class Temporary:
    name: str
    type: str
    is_for_each: bool  # iteration of an outer loop


@dataclass(frozen=True)
class Step:
    """A stage."""

    number: int
    allocations: Mapping[str, str]  # the shape of each temporary that it stores into
    code: str
    releases: Sequence[str]


@dataclass(frozen=True)
class Block:
    """Stages under one condition, and in one loop if they have an outer axis."""

    condition: str
    index: str  # of the loop
    count: str  # of its iterations
    groups: str  # the declaration of their reader, if it needs the groups' bounds
    skips: str  # the condition under which an iteration does not run
    totals: Mapping[str, str]  # each running total, with what it is after an iteration
    locals: Sequence[Local]
    steps: Sequence[Step]
    releases: Sequence[str]
    opens: Sequence["Loop"] = ()  # the loops over ranges that begin before it
    closes: int = 0  # how many end after it


@dataclass(frozen=True)
class Loop:
    index: str
    count: str  # a variable
    counting: Block  # has no steps. It goes through the members or groups, if the count differs by them
    own_count: str  # of one of those


@dataclass(frozen=True)
class PlanView:
    condition: str  # under which the plan serves a call
    updates: Sequence[tuple[int, int]] | None  # see `Operands::CopyOverwrittenInputs`; None if it need not be called
    locals: Sequence[Local]
    temporaries: Sequence[Temporary]
    blocks: Sequence[Block]

    @property
    def has_stages(self) -> bool:
        return len(self.blocks) > 1 or bool(self.blocks[0].opens) or len(self.blocks[0].steps) > 1


def plan_code(
    spec: Spec, signature: Signature, plan: Plan, types: Types, leaves: Mapping[Node, str], sizes: Sizes
) -> str:
    """`leaves` has the C++ for what the host knows of a call."""
    return render_template("op_kernel_aicpu/plan.cpp", _PlanPrinter(spec, signature, plan, types, leaves, sizes).view())


def may_read_what_it_stored(plan: Plan) -> bool:
    """If an output has an input's memory. One loop does not: a call may do that only if the formula has no views."""
    return len(plan.stages) > 1 or plan.stages[0].domain.axes is not None or bool(plan.stages[0].repeats)


class _PlanPrinter:
    def __init__(
        self, spec: Spec, signature: Signature, plan: Plan, types: Types, leaves: Mapping[Node, str], sizes: Sizes
    ) -> None:
        self._spec, self._signature, self._plan, self._types = spec, signature, plan, types
        self._variables, self._scope = {**leaves, **_ITERATIONS}, Scope([*OWN_NAMES, "group", "groups"])
        self._arrays = {buffer: self._scope.new(f"{buffer.name}_array") for buffer in plan.temporaries}
        self._last_reads = {load.access.buffer: at for at, stage in enumerate(plan.stages) for load in stage.loads}
        first = plan.stages[0]
        self._is_alone = (
            len(plan.stages) == 1 and first.when is host.TRUE and first.domain.outer is None and not first.repeats
        )
        layouts = list(dict.fromkeys(value for stage in plan.stages for value in _layout_values(stage)))
        plain = sizes.written_out(shapes.checked(node("tuple", tuple(layouts), Host.NONE)))
        self._plain = dict(zip(layouts, plain.args, strict=True))

    def view(self) -> PlanView:
        plan, condition = self._plan, host.TRUE
        for assumption in plan.assumptions:
            condition = host.conjunction(condition, assumption.condition)
        test = self._condition(condition)
        roots = self._host_values(plan.stages)
        joins = {value: "joined" for value in walk(roots) if value.op == "joined_members"}
        shared = host_locals(roots, self._variables, self._scope, joins)
        temporaries = [
            Temporary(name, self._types.name(self._types.column(buffer.dtype)), buffer.outer is not None)
            for buffer, name in self._arrays.items()
        ]
        blocks = list(self._blocks(list(_runs(plan.stages))))
        inputs, outputs = list(self._spec.inputs), list(self._spec.outputs)
        updates = [(inputs.index(name), outputs.index(output)) for name, output in updates_of(self._spec)]
        used = needed_by([text for block in blocks for text in _texts(block)], shared)
        protected = updates if may_read_what_it_stored(plan) else None
        return PlanView(test, protected, used, temporaries, blocks)

    def _blocks(self, runs: Sequence[Mapping[int, Stage]]) -> Iterator[Block]:
        nests = [(), *(next(iter(run.values())).repeats for run in runs), ()]
        for before, nest, after, run in zip(nests, nests[1:], nests[2:], runs, strict=False):
            opens = [self._loop(nest[: at + 1]) for at in range(len(nest)) if before[: at + 1] != nest[: at + 1]]
            ending = [repeat for at, repeat in enumerate(nest) if after[: at + 1] != nest[: at + 1]]
            yield replace(self._block(run), opens=opens, closes=len(ending))
            for repeat in ending:
                del self._variables[repeat.rounds.index]

    def _loop(self, repeats: Sequence[Repeat]) -> Loop:
        *around, own = repeats
        when = reduce(host.conjunction, (each.is_due for each in around if own.outer), own.when)
        count = self._host(host.choice(when, own.rounds.count, host.ZERO))
        index, name = (self._scope.new(f"{own.rounds.name}_{noun}") for noun in ("round", "rounds"))
        self._variables[own.rounds.index] = index
        outer = own.outer
        groups = self._group_reader(outer.groups) if isinstance(outer, Segments) else ""
        counting = Block(
            "", outer.noun if outer else "", self._host(outer.count) if outer else "", groups, "", {}, (), (), ()
        )
        return Loop(index, name, counting, count)

    def _block(self, run: Mapping[int, Stage]) -> Block:
        first, scope = next(iter(run.values())), self._scope.child()
        variables, roots = dict(self._variables), self._host_values(run.values())
        totals = [value for value in walk(roots, stop=variables.__contains__) if value.op == "total_before"]
        variables |= {total: scope.new("filled") for total in totals}
        afterwards = {variables[total]: host.apply(FUNCTIONS["add"], [total, total.args[0]]) for total in totals}
        outer = first.domain.outer
        differs = (
            is_of_group(first.when) if not isinstance(outer, Members) else any(each.outer for each in first.repeats)
        )
        differs = differs and outer is not None
        shared = (
            host_locals([first.when, *roots, *afterwards.values()], variables, scope, in_member_loop=True)
            if outer
            else []
        )

        def print_host(value: Node, named: Mapping[Node, str]) -> str:
            return host_code(self._plain.get(value, value), {**variables, **named} if named else variables)

        inputs = {name: self._argument("Input", self._spec.inputs, name) for name in self._spec.inputs}
        around = Surroundings(self._types, print_host, self._tensor, inputs, scope, self._is_alone)
        block = Block(
            condition="" if differs and isinstance(outer, Members) else self._condition(for_some_group(first.when)),
            index=outer.noun if outer else "",
            groups="",
            skips=host_code(host.negation(first.when), variables) if differs else "",
            count=self._host(outer.count) if outer else "",
            totals={name: host_code(value, variables) for name, value in afterwards.items()},
            locals=(),
            steps=[self._step(at, stage, around) for at, stage in run.items()],
            releases=[name for at in run for name in self._released(at, is_for_each=False)],
        )
        block = replace(block, locals=needed_by(list(_texts(block)), shared))
        if isinstance(outer, Segments) and "groups" in identifiers("\n".join(_texts(block))):
            return replace(block, groups=self._group_reader(outer.groups))
        return block

    def _group_reader(self, groups: Groups) -> str:
        source = self._argument("Input", self._spec.inputs, groups.source)
        element = self._types.name(self._types.column(self._signature.dtype_of(self._spec.inputs[groups.source])))
        kind = "COUNTS" if groups.has_counts else "ENDS"
        return f"GroupReader<{element}, GroupsBy::{kind}> groups({source}, {self._host(groups.limit)});"

    def _step(self, at: int, stage: Stage, around: Surroundings) -> Step:
        allocations = {self._array(each): around.print_host(each.shape, {}) for each in _stored_temporaries(stage)}
        code = sort_code(stage, around) if stage.domain.order else stage_code(stage, around)
        return Step(at + 1, allocations, code, self._released(at, is_for_each=True))

    def _released(self, at: int, *, is_for_each: bool) -> list[str]:
        """The temporaries that no later stage reads."""
        stage = self._plan.stages[at]
        read = dict.fromkeys(load.access.buffer for load in stage.loads if not stage.repeats)  # or a later round may
        dead = (buffer for buffer in read if buffer in self._arrays and self._last_reads[buffer] == at)
        return [self._array(buffer) for buffer in dead if (buffer.outer is not None) is is_for_each]

    def _host_values(self, stages: Iterable[Stage]) -> list[Node]:
        """Those whose parts may be worth a variable. A stage that is alone names the ones in its lanes by itself."""
        found = []
        for stage in stages:
            found += [self._plain[value] for value in _layout_values(stage)]
            lanes = walk(stage.outputs.values(), stop=_is_host) if len(self._plan.stages) > 1 else ()
            found += filter(_is_host, lanes)
        return found

    def _tensor(self, buffer: Buffer) -> str:
        if buffer.role is Role.TEMPORARY:
            return f"&{self._array(buffer)}"
        if buffer.role is Role.INPUT:
            return self._argument("Input", self._spec.inputs, buffer.name)
        return self._argument("Output", self._spec.outputs, buffer.name)

    def _argument(self, getter: str, side: Mapping[str, Tensor], name: str) -> str:
        return f"ctx.{getter}({list(side).index(name)}{', member' if side[name].list else ''})"

    def _array(self, buffer: Buffer) -> str:
        return f"{self._arrays[buffer]}[{buffer.outer.noun}]" if buffer.outer else self._arrays[buffer]

    def _condition(self, when: Node) -> str:
        return "" if when is host.TRUE else self._host(when)

    def _host(self, value: Node) -> str:
        return host_code(value, self._variables)


def _runs(stages: Sequence[Stage]) -> Iterator[dict[int, Stage]]:
    """Stages share a loop while each iteration stores only into buffers of its own. Their temporaries are then
    needed for one iteration at a time."""
    run: dict[int, Stage] = {}
    for at, stage in enumerate(stages):
        if run and not _share_a_loop(stages[at - 1], stage):
            yield run
            run = {}
        run[at] = stage
    yield run


def _share_a_loop(before: Stage, stage: Stage) -> bool:
    if stage.domain.outer is None or (stage.domain.outer, stage.when) != (before.domain.outer, before.when):
        return False
    if stage.repeats != before.repeats:
        return False
    is_apart = all(store.access.buffer.outer for store in before.stores)
    return is_apart and all(
        each.access.buffer.outer or each.access.buffer.role is Role.TEMPORARY for each in stage.stores
    )


def _stored_temporaries(stage: Stage) -> list[Buffer]:
    return [store.access.buffer for store in stage.stores if store.access.buffer.role is Role.TEMPORARY]


def _layout_values(stage: Stage) -> list[Node]:
    return [*layout_values(stage), *(buffer.shape for buffer in _stored_temporaries(stage))]


def _texts(block: Block) -> Iterator[str]:
    yield from (
        block.condition,
        block.count,
        block.groups,
        block.skips,
        *block.totals.values(),
        *(local.code for local in block.locals),
    )
    for loop in block.opens:
        yield from (loop.own_count, *_texts(loop.counting))
    for step in block.steps:
        yield from (step.code, *step.allocations.values())


def _is_host(value: Node) -> bool:
    return isinstance(value.type, Host)
