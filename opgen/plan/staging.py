"""Gathers stores into stages, and puts those in an order in which each finds what it reads."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import dropwhile

from opgen.formula import host
from opgen.formula.analysis import Formula
from opgen.formula.graph import Level, Node, node, walk
from opgen.formula.groups import for_some_group
from opgen.formula.needs import can_hold, conditions
from opgen.plan import periodic
from opgen.plan.caches import after_caches
from opgen.plan.inlining import span_of
from opgen.plan.lines import Lines
from opgen.plan.model import Access, Buffer, Domain, Outer, Role, Span, Stage, is_tile, scatter_of
from opgen.plan.proofs import Proofs, StepForm, implies
from opgen.plan.stages import StageWriter, specialised
from opgen.plan.temporaries import Temporaries
from opgen.plan.totals import Totals
from opgen.plan.values import Inline, Lanes, Space, Write

MOST_OPERANDS = 64  # of a stage
MOST_LOOP_OPERANDS = 24  # of one with an outer axis, whose tiler is on the kernel's stack


@dataclass
class _Draft:
    """A stage. Those of one level need nothing of one another."""

    shape: Node
    space: Space | None
    outer: Outer | None
    when: Node
    level: int
    writes: list[Write] = field(default_factory=list)
    reads: dict[Access, None] = field(default_factory=dict)

    def reads_of(self, name: str) -> list[Access]:
        return [each for each in self.reads if each.buffer.key == (Role.INPUT, name)]


class Stager:
    def __init__(
        self,
        updates: Sequence[tuple[str, str]],
        formula: Formula,
        proofs: Proofs,
        lanes: Lanes,
        lines: Lines,
        temporaries: Temporaries,
    ) -> None:
        self._proofs, self._lanes, self._temporaries = proofs, lanes, temporaries
        self._writer = StageWriter(formula, proofs, lanes, lines)
        self._updated: defaultdict[str, list[str]] = defaultdict(list)  # the inputs under each output
        for name, output in updates:
            self._updated[output].append(name)
        self._drafts: list[_Draft] = []
        self._merges: list[tuple[Node, Node, Node]] = []  # shapes that are assumed to be equal, and when
        self._is_one_loop = False

    def stages(self, outputs: Sequence[Write], *, is_one_loop: bool) -> tuple[Stage, ...]:
        self._is_one_loop = is_one_loop
        changes = [write for write in outputs if not self._changes_nothing(write)]
        writes = self._needed([*self._temporaries.writes, *(changes or outputs)])
        writes = list(Totals(self._proofs, self._lanes, self._temporaries).fused(writes))
        writes.sort(key=lambda write: (write.access.buffer.role is Role.OUTPUT) + bool(self._overwrites(write)))
        updates = {write.access.buffer for write in writes if self._overwrites(write)}
        while unsafe := self._place(writes := after_caches(writes, self._lanes, updates)):
            writes = list(self._by_way_of_temporaries(writes, unsafe))
        for a, b, when in self._merges:
            self._proofs.assume_equal(a, b, when, "the results have one shape")
        drafts = sorted(self._drafts, key=lambda draft: draft.level)
        return tuple(
            self._writer.stage(_domain(draft), draft.writes, draft.when, waits=draft.level > before.level)
            for before, draft in zip([drafts[0], *drafts], drafts, strict=False)
        )

    def _changes_nothing(self, write: Write) -> bool:
        """Whether it is the part of an updated input that keeps its elements."""
        load, target = self._lanes.accesses.get(write.value.lanes), write.access.buffer
        is_own = load is not None and load.buffer.key == (Role.INPUT, target.name)
        return load is not None and is_own and write.turn == 0 and self._is_same_view(load, write.access)

    def _needed(self, writes: Sequence[Write]) -> list[Write]:
        """Each under the condition that a call reads what it stores."""
        wanted: defaultdict[Buffer, Node] = defaultdict(lambda: host.FALSE)
        found = []
        for write in reversed(writes):
            is_output = write.access.buffer.role is Role.OUTPUT
            target = write.access.buffer
            is_read = wanted[target] if target.outer else for_some_group(wanted[target])
            when = write.when if is_output else _plain(host.conjunction(is_read, write.when))
            if when is not host.FALSE:
                lanes = specialised(write.value.lanes, when, self._lanes)
                found.append(replace(write, when=when, value=replace(write.value, lanes=lanes)))
                for value, condition in conditions([lanes]).items() if self._temporaries.writes else ():
                    if is_tile(value):
                        buffer = self._lanes.accesses[value].buffer
                        wanted[buffer] = _either(wanted[buffer], host.conjunction(when, condition))
        return found[::-1]

    def _overwrites(self, write: Write) -> list[str]:
        return self._updated.get(write.access.buffer.name, []) if write.access.buffer.role is Role.OUTPUT else []

    def _reads(self, write: Write) -> Iterator[Access]:
        for value in walk([write.value.lanes], stop=lambda value: value.level < Level.UNIFORM):
            if is_tile(value):
                yield self._lanes.accesses[value]
            elif value.op == "input":
                yield Access(Buffer(Role.INPUT, value.value, value.dtype, host.sequence([])))

    def _place(self, writes: Sequence[Write]) -> set[Buffer]:
        """Returns the outputs that would overwrite an input too soon."""
        self._drafts, self._merges = [], []
        stored: defaultdict[Buffer, list[tuple[int, int]]] = defaultdict(list)  # the turn and level of each write
        for write in writes:
            reads, target = list(self._reads(write)), write.access.buffer
            before = [level for each in reads for _, level in stored[each.buffer]]
            before += [level for turn, level in stored[target] if turn < write.turn]
            draft = self._draft_for(write, reads, max(before, default=-1) + 1)
            draft.writes.append(write)
            draft.reads.update(dict.fromkeys(reads))
            stored[target].append((write.turn, draft.level))
        return {each.access.buffer for draft in self._drafts for each in draft.writes if not self._is_safe(each, draft)}

    def _draft_for(self, write: Write, reads: Sequence[Access], level: int) -> _Draft:
        value, readers = write.value, self._readers(write)
        shape = value.space.shape if value.space else value.base
        is_output = write.access.buffer.role is Role.OUTPUT
        fitting = [
            draft
            for draft in self._drafts
            if (draft.level == level or (draft.level > level and is_output))
            and draft.outer == value.outer
            and (draft.space is value.space or None in (draft.space, value.space))
            and not (_stands_alone(write) or _stands_alone(draft.writes[0]))
            and _sorts(write) == _sorts(draft.writes[0])
            and _has_room_beside_outer_reductions(draft, write, reads)
            and implies(draft.when, write.when)
            and implies(write.when, draft.when)
            and len({*draft.reads, *reads}) + len(draft.writes) < (MOST_LOOP_OPERANDS if value.outer else MOST_OPERANDS)
            and all(other is draft or other.level < draft.level for other in readers)
            and (draft not in readers or self._is_safe(write, draft))
        ]
        buffers = {each.buffer for each in reads}
        fitting.sort(key=lambda draft: draft.reads.keys().isdisjoint(reads))
        found = next((draft for draft in fitting if self._proofs.same(shape, draft.shape)), None)
        for draft in fitting if self._proofs.may_assume and not found else ():
            shares = any(each.buffer in buffers for each in draft.reads)
            # Work on a load that both have is done once, as on the angles of a query and a key with as many heads.
            saves = not draft.reads.keys().isdisjoint(reads) and self._proofs.differ_by_one_name(shape, draft.shape)
            if self._is_one_loop or saves or (shares and self._proofs.look_alike(shape, draft.shape)):
                self._merges.append((shape, draft.shape, write.when))
                found = draft
                break
        if found is None:
            level = max([level, *(other.level + 1 for other in readers)])
            self._drafts.append(found := _Draft(shape, None, value.outer, write.when, level))
        found.space = found.space or value.space
        return found

    def _readers(self, write: Write) -> list[_Draft]:
        """The stages that read what it overwrites."""
        reading = (draft for draft in self._drafts if any(map(draft.reads_of, self._overwrites(write))))
        return [draft for draft in reading if can_hold(host.conjunction(draft.when, write.when))]

    def _is_safe(self, write: Write, draft: _Draft) -> bool:
        """Earlier stages may read an input as they like. The one that updates it must read each element where it
        stores it."""
        if not self._overwrites(write):
            return True
        if any(other is not draft and other.level >= draft.level for other in self._readers(write)):
            return False
        reads = [each for name in self._overwrites(write) for each in draft.reads_of(name)]
        is_placed = span_of(write.value, self._proofs) is not Span.UNKNOWN
        return all(is_placed and self._is_own_or_apart(each, write.access) for each in reads)

    def _is_own_or_apart(self, load: Access, store: Access) -> bool:
        own, other = (self._proofs.form_of(each)[1] for each in (load, store))
        first = next((pair for pair in zip(own, other, strict=False) if pair[0] != pair[1]), None)
        return self._is_same_view(load, store) or (first is not None and _are_siblings(*first))

    def _is_same_view(self, load: Access, store: Access) -> bool:
        """The last reshapes may differ, as long as the shapes that they lead to do not."""
        own, other = (
            list(dropwhile(lambda step: step[0] == "reshape", self._proofs.form_of(each)[1][::-1]))
            for each in (load, store)
        )
        if load.is_indirect:  # two indices may be equal
            return False
        return own == other and (not (load.steps or store.steps) or self._proofs.same(load.shape, store.shape))

    def _by_way_of_temporaries(self, writes: Sequence[Write], outputs: set[Buffer]) -> Iterator[Write]:
        """Each store into these outputs goes to a temporary, and is copied from there when all else is done."""
        copies = []
        for write in writes:
            if write.access.buffer not in outputs:
                yield write
                continue
            value, target = write.value, write.access.buffer
            if value.outer and value.lanes.level < Level.UNIFORM:
                copies.append(write)  # it reads nothing
                continue
            scatter = scatter_of(value.lanes)
            stored, *indices = value.lanes.args if scatter else [value.lanes]
            buffer = self._temporaries.new(f"new_{target.name}", stored.dtype, value.base, value.outer)
            yield replace(write, access=Access(buffer), value=replace(value, lanes=stored), turn=0)
            loaded = self._lanes.load(Access(buffer))
            loaded = node("scatter", (loaded, *indices), target.dtype, scatter) if scatter else loaded
            copies.append(replace(write, value=Inline(loaded, value.base, value.base, None, value.outer)))
        yield from copies


def _stands_alone(write: Write) -> bool:
    scatter = scatter_of(write.value.lanes)
    return scatter is not None and not scatter.is_fused


def _sorts(write: Write) -> bool:
    return write.value.lanes.op == "sort"


def _has_room_beside_outer_reductions(draft: _Draft, write: Write, reads: Sequence[Access]) -> bool:
    """Their stage takes only what has been seen to suit it."""
    if not (write.value.reduces_outer or draft.writes[0].value.reduces_outer):
        return True
    operands = max(len({*draft.reads, *reads}), len(draft.writes) + 1)
    return draft.space is write.value.space and operands <= periodic.MOST_OPERANDS


def _are_siblings(a: StepForm, b: StepForm) -> bool:
    return a[0] == b[0] == "piece" and a[1][:-1] == b[1][:-1] and a[1][-1].op == b[1][-1].op == "const"


def _domain(draft: _Draft) -> Domain:
    if draft.space and draft.space.reduced_outer:
        return Domain(draft.space.shape, reduced_outer=draft.space.reduced_outer)
    if draft.space:
        return Domain(draft.space.shape, draft.space.axes, draft.outer, order=draft.space.order)
    return Domain(draft.shape, None, draft.outer)


def _plain(condition: Node) -> Node:
    return host.FALSE if not can_hold(condition) else condition if can_hold(host.negation(condition)) else host.TRUE


def _either(a: Node, b: Node) -> Node:
    return a if implies(b, a) else b if implies(a, b) else host.disjunction(a, b)
