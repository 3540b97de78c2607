"""A plan as text, for `opgen explain --plan` and for snapshots."""

from collections.abc import Iterable, Iterator, Sequence

from opgen.formula import host
from opgen.formula.graph import Host, Node, walk
from opgen.plan.model import Access, Indexing, Load, Order, Plan, Repeat, Resident, Role, Span, Stage, Store
from opgen.plan.sizes import Sizes, is_size

_DEEPEST = 6  # of an expression, below which it is left out
_LONGEST_REPEATED = 30  # characters of a stage's shape
_LONGEST_CONDITION = 120
_SYMBOLS = {
    "add": "+",
    "subtract": "-",
    "multiply": "*",
    "divide": "/",
    "floor_divide": "//",
    "remainder": "%",
    "equal": "==",
    "not_equal": "!=",
    "less": "<",
    "less_equal": "<=",
    "greater": ">",
    "greater_equal": ">=",
    "and": "and",
    "or": "or",
}


class PlanPrinter:
    def __init__(self, sizes: Sizes) -> None:
        self._sizes = sizes

    def lines(self, plan: Plan, strategies: Sequence[str]) -> Iterator[str]:
        """With the name of each stage's strategy."""
        yield from (f"assumes that {text}" for text in dict.fromkeys(each.text for each in plan.assumptions))
        for buffer, when in plan.temporaries.items():
            each = f" for each {buffer.outer.noun}" if buffer.outer else ""
            yield f"temporary {buffer.name}: {buffer.dtype} {self._shape(buffer.shape)}{each}{self._when(when)}"
        around: tuple[Repeat, ...] = ()
        for number, (stage, strategy) in enumerate(zip(plan.stages, strategies, strict=True), 1):
            yield from self._loops(around, around := stage.repeats, "its state is in GM")
            lines = ["all cores wait"] if stage.waits else []
            lines += [f"stage {number} ({strategy}){self._when(stage.own_condition)}"]
            lines += _indented(self._phases(stage) if isinstance(stage, Resident) else self._stage(stage))
            yield from _indented(lines, len(around))

    def _phases(self, stage: Resident) -> Iterator[str]:
        outer = f"each {stage.domain.outer.noun}, " if stage.domain.outer else ""
        yield f"over {outer}{self._shape(stage.domain.shape)}, tile by tile"
        yield from (f"in UB {buffer.name}: {buffer.dtype} {self._shape(buffer.shape)}" for buffer in stage.held)
        around: tuple[Repeat, ...] = ()
        for phase in stage.phases:
            yield from self._loops(around, around := phase.repeats, "its state is in UB")
            reduced = f", reducing axes {self._shape(phase.domain.axes)}" if phase.domain.axes else ""
            _, *lines = self._stage(phase)
            yield from _indented([f"phase{reduced}{self._when(phase.own_condition)}", *_indented(lines)], len(around))

    def _loops(self, before: Sequence[Repeat], repeats: Sequence[Repeat], state: str) -> Iterator[str]:
        """Those that begin."""
        for depth, repeat in enumerate(repeats):
            if before[: depth + 1] != repeats[: depth + 1]:
                count = self._argument(repeat.rounds.count)
                yield from _indented([f"loop over {repeat.rounds.name}, of {count} rounds; {state}"], depth)

    def _stage(self, stage: Stage) -> Iterator[str]:
        domain = stage.domain
        reduced = f", reducing axes {self._shape(domain.axes)}" if domain.axes else ""
        if domain.axes and domain.order:
            reduced = self._order(domain.axes.args[0], domain.order)
        reduced += f", reducing over the {domain.reduced_outer.noun}s" if domain.reduced_outer else ""
        shape = self._shape(domain.shape)
        loads = [
            f"load {self._access(load.access)}{_gathers(load, stage)}{self._when(load.when)}" for load in stage.loads
        ]
        stores = [f"store {self._access(store.access)}{_manner(store)}" for store in stage.stores]
        if len(shape) > _LONGEST_REPEATED and any(shape in line for line in (*loads, *stores)):
            loads, stores = ([line.replace(shape, "domain") for line in lines] for lines in (loads, stores))
            shape = f"domain = {shape}"
        yield f"over {f'each {domain.outer.noun}, ' if domain.outer else ''}{shape}{reduced}"
        yield from loads
        yield from (f"read {name}" for name in stage.uniforms)
        yield from (f"| {text}" for text in dict.fromkeys(statement.text for statement in stage.statements))
        yield from stores

    def _order(self, axis: Node, order: Order) -> str:
        ways = {host.TRUE: "downwards", host.FALSE: "upwards"}
        way = ways.get(order.descending) or f"downwards if {_text(order.descending, _DEEPEST)}"
        return f", sorting axis {self._argument(axis)} {way}, keeping {self._argument(order.count)}"

    def _access(self, access: Access) -> str:
        calls = (f".{step.op}({', '.join(map(self._argument, step.args))})" for step in access.steps)
        return access.buffer.name + "".join(calls) + " (UB)" * (access.buffer.role is Role.HELD)

    def _argument(self, value: Node) -> str:
        return self._shape(value) if value.type is Host.INTS else self._shape(host.sequence([value]))[1:-1]

    def _shape(self, shape: Node) -> str:
        return _listed(self._sizes.dims(shape), _DEEPEST)

    def _when(self, condition: Node) -> str:
        text = _text(condition, _DEEPEST)
        if len(text) > _LONGEST_CONDITION:
            parts = walk([condition], stop=lambda part: part.op != "and")
            texts = [_text(part, _DEEPEST) for part in parts if part.op != "and" and part is not host.TRUE]
            short = [f"({each})" if " or " in each else each for each in texts if len(each) <= _LONGEST_CONDITION // 3]
            text = " and ".join(short if len(short) == len(texts) else [*short, "a long condition holds"])
        return "" if condition is host.TRUE else f", if {text}"


def _indented(lines: Iterable[str], depth: int = 1) -> Iterator[str]:
    return ("  " * depth + line for line in lines)


def _gathers(load: Load, stage: Stage) -> str:
    readers = walk(stage.outputs.values() if load.access.is_indirect else ())
    return _ways(value.value for value in readers if value.op == "gather" and value.args[0] is load.tile)


def _manner(store: Store) -> str:
    if store.span is Span.FIRST:
        return f", the {store.value.value}"
    text = "" if store.span is Span.DOMAIN else f", for {store.span.value}"
    if store.scatter is None:
        return text
    return text + _ways([store.scatter.indexing]) + (f", with {store.scatter.combine}" if store.scatter.combine else "")


def _ways(ways: Iterable[Indexing]) -> str:
    return "".join(f", by {each.value}" for each in dict.fromkeys(ways))


def _listed(items: Sequence[Node], depth: int) -> str:
    if len(items) == 1 and items[0].type is Host.INTS and items[0].op != "run":
        return _text(items[0], depth)
    return f"[{', '.join(('' if is_size(each) or each.op == 'run' else '*') + _text(each, depth) for each in items)}]"


def _text(value: Node, depth: int) -> str:
    def term(arg: Node) -> str:
        is_compound = arg.op == "if" or (arg.op in _SYMBOLS and (arg.type is value.type or value.op == "not"))
        return f"({_text(arg, depth - 1)})" if is_compound and depth > 1 else _text(arg, depth - 1)

    if value.op in ("chain", "tuple"):
        return _listed(value.args, depth)
    if value.args and depth <= 0:
        return "?"
    match value.op:
        case "const":
            return "end" if value.type is Host.INT and abs(value.value) == host.FAR else repr(value.value)
        case "round_index":
            return f"round({value.value.name})"
        case "cores":
            return "cores"
        case "run":
            return f"...{value.value}"
        case "shape" | "strides":
            return f"{value.value}.{value.op}"
        case "count" | "absent":
            return {"count": "len({})", "absent": "{} is None"}[value.op].format(value.value)
        case "if":
            return "{1} if {0} else {2}".format(*map(term, value.args))
        case "not":
            return (
                f"{value.args[0].value} is not None" if value.args[0].op == "absent" else f"not {term(value.args[0])}"
            )
        case op if op in _SYMBOLS:
            return f" {_SYMBOLS[op]} ".join(map(term, value.args))
    arguments = ", ".join(_text(arg, depth - 1) for arg in value.args)
    return (
        f"{'broadcast' if value.op == 'mixed' else value.op}({arguments})"
        if value.args
        else str(value.value or value.op)
    )
