"""Moves a formula's views down to its inputs, which leaves elementwise operations and reductions over one space."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field

from opgen.dtypes import DType
from opgen.formula import host, ops, shapes
from opgen.formula.analysis import Formula
from opgen.formula.graph import Level, Node, node, walk
from opgen.schedule.misfit import Misfit
from opgen.schedule.rows import chains
from opgen.schedule.rows.chains import FIT, Chain, Pieces, Step

MAX_OPERANDS = 24  # whose tiling data is within the 8 KiB that CANN allows by default

Site = tuple[Node, Chain]
"""A value, and the chain that brings it to the space."""


@dataclass(frozen=True)
class Transfer:
    """A tensor that moves between GM and a tile: whole, or as several pieces side by side."""

    tensor: str
    dtype: DType
    chain: Chain
    when: Node
    pieces: tuple[Node, ...]  # the `input` node of each piece of a load, or the value of each piece of a store
    is_store: bool = False

    @property
    def key(self) -> tuple[object, ...]:
        """The same for every signature that moves this view."""
        return self.tensor, self.chain, self.is_store


@dataclass(frozen=True)
class Reduction:
    shape: Node
    axes: Node
    when: Node


@dataclass(frozen=True)
class Agreement:
    """What tiling must confirm: that a value reaches the space in the way that it was taken to."""

    shape: Node
    chain: Chain
    assumed: Node  # a shape that broadcasts to the space
    when: Node


@dataclass
class Placed:
    loads: list[Transfer] = field(default_factory=list)
    stores: list[Transfer] = field(default_factory=list)
    reductions: dict[Reduction, None] = field(default_factory=dict)
    agreements: dict[Agreement, None] = field(default_factory=dict)
    conditions: dict[Node, None] = field(default_factory=dict)  # that the pieces of concatenations are alike
    values: Mapping[Site, Node] = field(default_factory=dict)


def place(formula: Formula) -> Placed:
    return _Placer(formula).place()


class _Placer:
    def __init__(self, formula: Formula) -> None:
        self.formula = formula
        self.order = [value for value in walk(formula.outputs.values()) if value.level is Level.TENSOR]
        self.placed = Placed()
        self.guards: defaultdict[Node, dict[Chain, Node]] = defaultdict(dict)
        self.sources: dict[Site, list[Site]] = {}
        self.reductions = [value for value in self.order if value.op == "reduce"]
        # Values that meet a reduction, or its operand, with no view between: they lie over the space as they are.
        operands = [reduction.args[0] for reduction in self.reductions]
        self.anchored = set(walk(operands, stop=lambda value: value.op in ops.STRUCTURAL))
        self.reduced: set[Node] = set()  # the values that depend on a reduction
        self.row_valued: set[Node] = set()  # those that depend on no other tensor
        self.pieces: dict[Node, Pieces] = {}
        self.named = 0
        for value in self.order:
            self._classify(value)

    def _classify(self, value: Node) -> None:
        tensors = [arg for arg in value.args if arg.level is Level.TENSOR]
        if value.op == "reduce" and (not tensors or tensors[0] in self.row_valued):
            raise Misfit(value, "all reductions must be over one tensor shape; reduce over several axes at once")
        if value.op == "reduce" or not self.reduced.isdisjoint(tensors):
            self.reduced.add(value)
            if value.op == "reduce" or self.row_valued.issuperset(tensors):
                self.row_valued.add(value)
        if value.op not in ops.STRUCTURAL and not self.anchored.isdisjoint(tensors):
            self.anchored.add(value)
        if pieces := chains.pieces_of(value, self.pieces):
            self.pieces[value] = pieces

    def place(self) -> Placed:
        roots = {name: self._roots(name, value) for name, value in self.formula.outputs.items()}
        for name, (_, sites) in roots.items():
            if len(sites) != (1 if self.reductions else len(next(iter(roots.values()))[1])):
                beside = "a reduction" if self.reductions else "an output that is not joined in the same way"
                raise Misfit(self.formula.outputs[name], f"a concatenation cannot stand beside {beside}")
            for site in sites:
                self._reach(site, host.TRUE)
        for value in reversed(self.order):
            for chain in list(self.guards[value]):
                self._descend(value, chain)
        self._check_axes()
        values = dict(self._loads())
        for value in self.order:
            for chain in sorted(self.guards[value], key=len):
                values.setdefault((value, chain), self._rebuilt(value, chain, values))
        for name, (whole, sites) in roots.items():
            pieces = tuple(values.get(site, site[0]) for site in sites)
            self.placed.stores.append(Transfer(name, sites[0][0].dtype, whole, host.TRUE, pieces, is_store=True))
        self.placed.values = values
        return self.placed

    def _roots(self, name: str, value: Node) -> tuple[Chain, list[Site]]:
        """The chain of an output, and the site of each of its pieces."""
        fit = (FIT,) if self.reductions else ()
        stated = (Step("Broadcast", (shapes.input_shape(name),)),) if fit else ()
        if value not in self.pieces:
            return fit, [(value, (*stated, *fit))]
        pieces = self.pieces[value]
        return (pieces.step(None), *fit), [(value, (pieces.step(index), *fit)) for index in range(pieces.count)]

    def _reach(self, site: Site, guard: Node) -> Site:
        value, chain = site
        if value.level is Level.TENSOR:
            if len(self.guards[value]) > MAX_OPERANDS:
                raise Misfit(value, f"this value is seen through more than {MAX_OPERANDS} different views")
            self.guards[value][chain] = host.disjunction(self.guards[value].get(chain, host.FALSE), guard)
        return site

    def _descend(self, value: Node, chain: Chain) -> None:
        """Finds the sites that a site is made from."""
        guard = self.guards[value][chain]
        if chain and value in self.anchored and value not in self.row_valued and chains.keeps_order(chain):
            shape = shapes.shape_of(value)
            self.placed.agreements[Agreement(shape, chain, shape, guard)] = None
            is_new = () not in self.guards[value] or (value, ()) in self.sources
            self.sources[value, chain] = [self._reach((value, ()), guard)]
            if is_new:
                self._descend(value, ())
        elif value.op == "reduce":
            self._reduction(value, chain, guard)
        elif value.op == "concatenate" or chains.interleaved_stack(value):
            self.sources[value, chain] = [self._reach(self._piece(value, chain, guard), guard)]
        elif value.op in ops.STRUCTURAL:
            self.sources[value, chain] = [self._reach((value.args[0], chains.through_view(value, chain)), guard)]
        else:
            guards = [guard] * len(value.args)
            if value.op == "if":
                guards[1:] = (host.conjunction(guard, test) for test in (value.args[0], host.negation(value.args[0])))
            self.sources[value, chain] = [
                self._reach((arg, chains.through_broadcast(arg, value, chain)), use)
                for arg, use in zip(value.args, guards, strict=True)
            ]

    def _reduction(self, value: Node, chain: Chain, guard: Node) -> None:
        if not chains.keeps_order(chain):
            raise Misfit(value, "what follows from this reduction is sliced or transposed; do that to its operand")
        operand, axes, keepdims = value.args
        self.placed.reductions[Reduction(shapes.shape_of(operand), axes, guard)] = None
        if chain or keepdims is not host.TRUE:
            kept = shapes.shape_of(node("reduce", (operand, axes, host.TRUE), value.type, value.value))
            self.placed.agreements[Agreement(shapes.shape_of(value), chain, kept, guard)] = None
        self.sources[value, chain] = [self._reach((operand, ()), guard)]

    def _piece(self, value: Node, chain: Chain, guard: Node) -> Site:
        """The one operand of a concatenation that a chain, which takes a piece of it, leads to."""
        stacked = chains.interleaved_stack(value)
        operands = (stacked or value).args[1:]
        part = shapes.operation("divided", shapes.shape_of(value), chains.LAST_AXIS, host.literal(len(operands)))
        first = shapes.shape_of(operands[0])
        alike = host.equality(part, first.args[0] if stacked else first)
        for operand in () if stacked else operands[1:-1]:
            alike = host.conjunction(alike, host.equality(part, shapes.shape_of(operand)))
        if part is not first and not _is_split_of_own_width(operands):
            self.placed.conditions[host.disjunction(host.negation(guard), alike)] = None
        if chain[0].method == "Broadcast":
            wider = shapes.operation("divided", chain[0].args[0], chains.LAST_AXIS, host.literal(len(operands)))
            chain = (chain[1], Step("Broadcast", (wider,)), *chain[2:]) if chain[2:] else chain[1:]
        operand = operands[chain[0].index or 0]
        return operand, chains.reshaped(operand, shapes.shape_of(operand).args[0], chain[1:]) if stacked else chain[1:]

    def _check_axes(self) -> None:
        """Most disagreements show only in a call, but those of literal axes show here."""
        certain = [value for value in self.reductions if host.TRUE in self.guards[value].values()]
        literal = [value for value in certain if value.args[1].level is Level.CONST]
        for value in literal[1:]:
            ours, theirs = ({axis.value for axis in each.args[1].args} for each in (value, literal[0]))
            if ours != theirs and (len(ours) != len(theirs) or len({axis < 0 for axis in ours | theirs}) == 1):
                raise Misfit(value, "all reductions of one operator must be over the same axes")

    def _loads(self) -> Iterator[tuple[Site, Node]]:
        for value in (value for value in self.order if value.op == "input"):
            guards = self.guards[value]
            families: defaultdict[Chain, dict[int, Chain]] = defaultdict(dict)
            singles = [chain for chain in guards if not (chain and self.sources[value, chain])]
            for chain in singles:
                if found := chains.siblings(chain):
                    families[found[0]][found[1]] = chain
            groups = []
            for whole, family in families.items():
                if len(family) == next(step.args[1].value for step in whole if step.method == "Piece"):
                    groups.append((whole, [family[index] for index in range(len(family))]))
            grouped = {chain for _, members in groups for chain in members}
            for whole, members in [*groups, *((chain, [chain]) for chain in singles if chain not in grouped)]:
                if len(self.placed.loads) + len(self.formula.outputs) >= MAX_OPERANDS:
                    raise Misfit(value, f"it moves at most {MAX_OPERANDS} outputs and views of inputs")
                names = [self._name(value, chain, len(members) > 1) for chain in members]
                pieces = tuple(node("input", (), value.type, name, Level.TENSOR) for name in names)
                when = host.FALSE
                for chain in members:
                    when = host.disjunction(when, guards[chain])
                self.placed.loads.append(Transfer(value.value, value.dtype, whole, when, pieces))
                yield from (((value, chain), piece) for chain, piece in zip(members, pieces, strict=True))

    def _name(self, value: Node, chain: Chain, is_piece: bool) -> str:
        """A name for an input's tile that no other has. Primes make it so, and do not show in C++."""
        name = str(value.value)
        for statement in self.formula.statements if is_piece else ():
            view = statement.value
            if view.op in ops.STRUCTURAL and any(
                (value, chain) in self.sources.get((view, each), ()) for each in self.guards[view]
            ):
                name = statement.name
        self.named += 1
        return name + "'" * self.named

    def _rebuilt(self, value: Node, chain: Chain, values: Mapping[Site, Node]) -> Node:
        args = tuple(values.get(site, site[0]) for site in self.sources[value, chain])
        if value.op == "reduce":
            return node("reduce", args, value.type, value.value, Level.TENSOR)
        if args and (value.op in ops.STRUCTURAL or self.sources[value, chain][0][0] is value):
            return args[0]
        return node(value.op, args, value.type, value.value, Level.TENSOR)


def _is_split_of_own_width(operands: tuple[Node, ...]) -> bool:
    """Whether the operands of a concatenation are seen to have one shape, with no need to ask in each call."""
    return len({shapes.shape_of(operand) for operand in operands}) == 1 and operands[0].op != "reshape"
