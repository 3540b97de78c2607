"""Makes a stage of some stores: it names their tiles, and finds the formula's lines for their lanes."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cached_property

from opgen.formula import host, shapes
from opgen.formula.analysis import Formula, Statement
from opgen.formula.graph import Level, Node, node, walk
from opgen.formula.needs import conditions
from opgen.plan import means
from opgen.plan.inlining import span_of
from opgen.plan.lines import Lines, Namer
from opgen.plan.model import Access, Domain, Load, Span, Stage, Store, is_tile, tile
from opgen.plan.proofs import Proofs, implies
from opgen.plan.runs import as_first_piece, chooses_runs
from opgen.plan.values import Lanes, Write, rebuilt, reshape_to, tensors

_TRIGONOMETRY = ("sin", "cos", "tan")


def specialised(root: Node, when: Node, lanes: Lanes) -> Node:
    """Without the branches that a condition rules out. Of lanes, only the branches between tensors count."""
    new: dict[Node, Node] = {}
    order = walk([root]) if root.level < Level.UNIFORM else tensors([root])
    for value in order if when is not host.TRUE else ():
        new[value] = rebuilt(value, new) if any(new.get(arg, arg) is not arg for arg in value.args) else value
        if value.op == "if" and implies(when, value.args[0]):
            new[value] = new[value].args[1]
        elif value.op == "if" and implies(when, host.negation(value.args[0])):
            new[value] = new[value].args[2]
        lanes.note(new[value], list(lanes.origins.get(value, ())))
    return new.get(root, root)


class StageWriter:
    def __init__(self, formula: Formula, proofs: Proofs, lanes: Lanes, lines: Lines) -> None:
        self._formula, self._proofs, self._lanes, self._lines = formula, proofs, lanes, lines

    @cached_property
    def _cancelled(self) -> set[Node]:
        return means.cancelled_values(self._formula)

    def stage(self, domain: Domain, writes: Sequence[Write], when: Node, *, waits: bool) -> Stage:
        writes = self._with_equal_loads_merged(writes)
        roots = [write.value.lanes for write in writes]
        needed = conditions(roots)
        final = self._final_lanes(roots, needed)
        loads = [self._load(old, new, needed[old], domain) for old, new in final.items() if is_tile(old)]
        names = Namer()
        stores = [self._store(write, names, final, domain) for write in writes]
        is_affine = all(map(self._proofs.is_affine, [load.access for load in loads] + [each.access for each in stores]))
        if not is_affine and not domain.reduced_outer:
            self._proofs.assume("strides describe each reshape of a view")
        if any(store.span is Span.UNKNOWN for store in stores):
            self._proofs.assume("a result with elements has rows to come from")
        origins = {value: self._lanes.origins.get(value, {value: None}) for value in walk(roots)}
        known = self._formula.places
        places = {
            final.get(old, old): known[each] for old in origins for each in reversed(origins[old]) if each in known
        }
        exact = (
            new for old, new in final.items() if old.op == "reduce" and not self._cancelled.isdisjoint(origins[old])
        )
        statements = self._statements(origins, final, writes, stores)
        stage = Stage(domain, tuple(loads), tuple(stores), statements, places, when, waits, frozenset(exact), is_affine)
        return stage if when is host.TRUE else self._with_plain_shapes(stage)

    def _with_plain_shapes(self, stage: Stage) -> Stage:
        """Without the branches that the stage's own condition rules out."""

        def plain(value: Node) -> Node:
            return specialised(value, stage.when, self._lanes)

        def view(access: Access) -> Access:
            return replace(
                access, steps=tuple(replace(step, args=tuple(map(plain, step.args))) for step in access.steps)
            )

        axes = stage.domain.axes
        return replace(
            stage,
            domain=replace(stage.domain, shape=plain(stage.domain.shape), axes=axes and plain(axes)),
            loads=tuple(replace(load, access=view(load.access)) for load in stage.loads),
            stores=tuple(replace(store, access=view(store.access)) for store in stage.stores),
        )

    def _with_equal_loads_merged(self, writes: Sequence[Write]) -> Sequence[Write]:
        """Views that spell one shape in different ways. Each spelling has a meaning only where it is needed."""
        roots, first, merged = [write.value.lanes for write in writes], dict[object, Node](), dict[Node, Node]()
        viewed = [value for value in tensors(roots) if is_tile(value) and self._lanes.accesses[value].steps]
        needed = conditions(roots) if len(viewed) > 1 else {}
        has_runs = any(map(chooses_runs, tensors(roots)))
        for load in viewed if needed else ():
            access = self._lanes.accesses[load]
            key = self._proofs.form_of(as_first_piece(access, self._proofs.sizes) if has_runs else access), needed[load]
            if first.setdefault(key, load) is not load:
                merged[load] = first[key]
        return (
            [
                replace(write, value=replace(write.value, lanes=self._lanes.replaced(root, merged.get, is_tile)))
                for write, root in zip(writes, roots, strict=True)
            ]
            if merged
            else writes
        )

    def _final_lanes(self, roots: Sequence[Node], needed: Mapping[Node, Node]) -> dict[Node, Node]:
        """With tiles by their names, and trigonometry only where its angles are loaded.

        A value that only some calls need is sometimes computed in the others too, from whatever UB holds. That is
        harmless for arithmetic, but trigonometry branches on the largest angle of a tile.
        """
        order, final, doubtful = tensors(roots), dict[Node, Node](), set[Node]()
        views = Counter(self._lanes.accesses[value].buffer for value in order if is_tile(value))
        names = Namer(buffer.name for buffer, count in views.items() if count == 1)
        for value in order:
            if is_tile(value):
                buffer = self._lanes.accesses[value].buffer
                own = self._lines.name_of(list(self._lanes.origins.get(value, ()))[1:])
                final[value] = tile(buffer.name if views[buffer] == 1 else names.new(own or buffer.name), value.dtype)
            elif value.op in ("reduce", "scan", "sort"):
                terms = final.get(value.args[0], value.args[0])
                final[value] = node(value.op, (terms,), value.type, value.value[0], Level.TENSOR)
            else:
                final[value] = rebuilt(value, final)
            is_optional = needed[value] is not host.TRUE
            if is_optional and (is_tile(value) or not doubtful.isdisjoint(value.args)):
                doubtful.add(value)
                if value.op in _TRIGONOMETRY:
                    final[value] = node("if", (needed[value], final[value], final[value].args[0]), value.type)
        return final

    def _load(self, own: Node, named: Node, when: Node, domain: Domain) -> Load:
        access = self._lanes.accesses[own]
        proofs, shape = self._proofs, access.shape
        may_fill = bool(domain.outer) and proofs.look_alike(shape, domain.shape)
        return Load(named, access, when, proofs.same(shape, domain.shape), may_fill, proofs.same(shape, shapes.SCALAR))

    def _store(self, write: Write, names: Namer, final: Mapping[Node, Node], domain: Domain) -> Store:
        access, lanes = write.access, write.value.lanes
        span = Span.TOTAL if write.is_total else span_of(write.value, self._proofs)
        own = domain.shape if domain.axes else write.value.base  # which may be only assumed to be the domain's
        if access.steps and access.steps[-1].op == "reshape" and self._proofs.identical(access.shape, own):
            # So that the pieces of one output differ in nothing but their index.
            access = Access(access.buffer, (*access.steps[:-1], reshape_to(domain.shape)))
        return Store(names.new(access.buffer.name), access, final.get(lanes, lanes), span)

    def _statements(
        self,
        origins: Mapping[Node, Mapping[Node, None]],
        final: Mapping[Node, Node],
        writes: Sequence[Write],
        stores: Sequence[Store],
    ) -> tuple[Statement, ...]:
        written, found = self._lines.statements, dict[Statement, tuple[int, bool]]()
        for value, own in origins.items():
            for number in (number for origin in own for number in self._lines.naming.get(origin, ())):
                found[Statement(written[number].text, written[number].name, final.get(value, value))] = number, False
        for write, store in zip(writes, stores, strict=True):
            rounded = store.value.args[:1] if store.value.op == "cast" else ()
            if not any(each.name == store.name and each.value in (store.value, *rounded) for each in found):
                number = self._lines.number(write.origin)
                found[Statement(written[number].text, store.name, store.value)] = number, True
        return tuple(sorted(found, key=found.__getitem__))
