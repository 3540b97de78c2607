"""Refuses a call whose shapes suit no group, whatever its rows. A kernel could only skip every one of them."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import takewhile

from opgen.formula import host, shapes
from opgen.formula.analysis import Analysis, Check, Formula
from opgen.formula.graph import Host, Level, Node, node, walk
from opgen.formula.groups import GROUP, HI, LO, is_of_group
from opgen.formula.needs import conditions
from opgen.formula.rounds import for_some_round
from opgen.plan.sizes import ONE, ZERO, Sizes, is_size, spelled
from opgen.spec.model import Spec

_MESSAGE = "in the loop over groups, shapes do not broadcast along an axis that is the same for all groups"
_FIRST_ROW = {GROUP: ZERO, LO: ZERO, HI: ONE}
_KEEP_SIZES = ("broadcast", "reduced", "transposed", "expanded", "if")


def with_group_checks(spec: Spec, analysis: Analysis) -> Analysis:
    if not analysis.groups:
        return analysis
    sizes, groups = Sizes(spec, analysis), analysis.groups
    has_rows = host.conjunction(*(host.call("greater", each, 0) for each in (groups.count, groups.limit)))

    def checked(formula: Formula) -> Formula:
        own = (
            Check(host.conjunction(has_rows, for_some_round(fails)), _MESSAGE)
            for fails in dict.fromkeys(_faults(formula, sizes))
        )
        return replace(formula, checks=(*formula.checks, *own))

    return replace(analysis, formulas={key: checked(formula) for key, formula in analysis.formulas.items()})


def _faults(formula: Formula, sizes: Sizes) -> Iterator[Node]:
    for value, when in conditions(formula.outputs.values()).items():
        if value.level is Level.TENSOR and is_of_group(value) and not is_of_group(when):
            yield from (host.conjunction(when, fails) for fails in _conflicts(value, sizes))
            if value.op in ("broadcast_to", "assign") and (fails := _conflict_in_one_row(value)):
                yield host.conjunction(when, fails)


def _conflict_in_one_row(store: Node) -> Node | None:
    """This needs no stated shapes. One row broadcasts with any number, so what fails for it fails for every group."""
    operands = (store.args[0], store) if store.op == "broadcast_to" else store.args[1:]
    shape = shapes.broadcast([shapes.shape_of(each) for each in operands])
    probes = dict(_FIRST_ROW)
    for part in (part for part in walk([shape]) if is_of_group(part) and part not in probes):
        own = tuple(arg for arg in part.args if is_of_group(arg))
        is_cut = (part.op, own) in (("sliced", (LO, HI)), ("indexed", (GROUP,))) and own == part.args[2:4]
        if not is_cut and (part.op not in _KEEP_SIZES or any(arg.type is not Host.INTS for arg in own)):
            return None
        probes[part] = node(
            part.op, tuple(probes.get(arg, arg) for arg in part.args), part.type, part.value, part.level
        )
    return host.negation(node("is_shape", (probes.get(shape, shape),), Host.BOOL))


def _conflicts(value: Node, sizes: Sizes) -> Iterator[Node]:
    """A size that results from a conflict is negative."""
    for size in filter(is_size, sizes.dims(shapes.shape_of(value))):
        if not is_of_group(size) and any(part.op == "mixed" for part in walk([size])):
            yield host.call("less", spelled(size), 0)
    if value.op in ("broadcast_to", "assign"):
        source, target = (value.args[0], value) if value.op == "broadcast_to" else value.args[1:]
        own, whole = (takewhile(is_size, reversed(sizes.dims(shapes.shape_of(each)))) for each in (source, target))
        for size, wanted in zip(own, whole, strict=False):
            if size not in (ONE, wanted) and not is_of_group(size) and not is_of_group(wanted):
                yield host.conjunction(
                    *(host.call("not_equal", spelled(size), spelled(each)) for each in (ONE, wanted))
                )
