"""The views that lead from a formula's one tensor to its output."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Literal

from opgen.formula import host, ops, shapes
from opgen.formula.analysis import Formula
from opgen.formula.graph import Level, Node, walk
from opgen.formula.lists import Lists
from opgen.schedule.misfit import Misfit
from opgen.schedule.work import Work, rebuilt, tile, work_of
from opgen.spec.model import Spec


@dataclass(frozen=True)
class Step:
    """A call of a method of the tiling's `StridedView`."""

    method: Literal["Reshape", "Transpose", "Slice", "Piece", "Pieces", "Join"]
    args: tuple[Node, ...]


@dataclass(frozen=True)
class Route:
    source: str
    shape: Node  # that the source, or each member of it, is first given
    steps: tuple[Step, ...] = ()
    is_final: bool = False  # its axes have been merged, so that no strides describe them
    last_shape: Node | None = None  # from a reshape that only a later view would need
    may_be_ragged: bool = False  # members of different sizes are concatenated


@dataclass(frozen=True)
class Movement:
    route: Route
    work: Work | None  # None if the output's elements are the input's


def movement_of(spec: Spec, formula: Formula, *, always_computes: bool = False) -> Movement:
    """Raises `Misfit`."""
    (name, result), *others = formula.outputs.items()
    if others or result.level is not Level.TENSOR or spec.outputs[name].shape is not None:
        raise Misfit(others[0][1] if others else result, "it moves a list into one output, which states no shape")
    lists, routes, lanes = Lists(spec), dict[Node, Route](), dict[Node, Node]()
    for value in walk([result], stop=lambda value: value.level < Level.TENSOR):
        if value.level < Level.TENSOR:
            continue
        if value.op == "input":
            routes[value], lanes[value] = Route(value.value, shapes.shape_of(value)), tile(value.value, value)
        elif value.op in ops.STRUCTURAL:
            if value.op in ("reduce", "concatenate") or value.args[0] not in routes:
                raise Misfit(value, "beside the views of a list, there can be only elementwise work on that list")
            routes[value], lanes[value] = _through(value, routes[value.args[0]], spec), lanes[value.args[0]]
        else:
            routes[value], lanes[value] = _beside(value, routes, spec), rebuilt(value, lanes)
            if lists.counts(*(arg for arg in value.args if arg.level < Level.TENSOR)):
                raise Misfit(value, "the shape of a member cannot take part in arithmetic on its elements")
    route, moved = routes[result], lanes[result]
    if route.source in lists and spec.inputs[route.source].shape is None and not _joins_at_once(route):
        raise Misfit(result, f"to take views of each member, '{route.source}' needs a shape, such as [...]")
    if moved.op == "input" and not always_computes:
        return Movement(route, None)
    work = work_of(formula, lanes, {name: moved})
    if max(work.inputs[0].dtype.size, moved.dtype.size) > 4:
        raise Misfit(result, "beside views, it computes on elements of up to 32 bits")
    return Movement(route, work)


def _joins_at_once(route: Route) -> bool:
    return bool(route.steps) and route.steps[0].method == "Join"


def _beside(value: Node, routes: Mapping[Node, Route], spec: Spec) -> Route:
    """The route of an elementwise operation."""
    operand, *others = (arg for arg in value.args if arg in routes)
    if any(routes[other] != routes[operand] for other in others):
        raise Misfit(value, "beside the views of a list, all operands must be one view of one input")
    # An input of one element may still add leading axes.
    uniform = (part for part in walk(arg for arg in value.args if arg not in routes) if part.op == "input")
    if all(spec.inputs[part.value].scalar for part in uniform):
        return routes[operand]
    return _reshaped(routes[operand], shapes.shape_of(value), only_ones=True)


def _through(view: Node, route: Route, spec: Spec) -> Route:
    operand, *args = view.args
    if view.op == "reshape":
        shape = args[0]
        while shape.op == "expanded":
            shape = shape.args[0]
        return _reshaped(route, args[0], only_ones=shape.op == "indexed" or shape is shapes.shape_of(operand))
    if route.is_final:
        raise Misfit(view, "no strides describe this view of axes that a reshape or a concatenation has merged")
    if route.last_shape is not None:
        route = replace(route, steps=(*route.steps, Step("Reshape", (route.last_shape,))), last_shape=None)
    match view.op:
        case "transpose":
            step = Step("Transpose", tuple(args))
        case "strided":
            step = Step("Slice", tuple(args))
        case "slice":
            step = Step("Slice", tuple(host.sequence([each]) for each in args))
        case "piece":
            step = Step("Pieces", tuple(args[:2])) if args[2] is host.MEMBER else Step("Piece", tuple(args))
        case _:
            step, shape = Step("Join", (args[0],)), shapes.shape_of(operand)
            if not (shape.op == "expanded" and shape.args[1] is args[0]):
                source = spec.inputs[route.source]
                route = replace(route, is_final=True, may_be_ragged=source.list and source.shape is None)
    return replace(route, steps=(*route.steps, step))


def _reshaped(route: Route, shape: Node, *, only_ones: bool) -> Route:
    """`only_ones` says that it does no more than add and remove axes of size 1."""
    if not route.steps:
        return replace(route, shape=shape)
    return replace(route, last_shape=shape, is_final=route.is_final or not only_ones)
