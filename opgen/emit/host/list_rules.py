"""What tensor lists add to the host code: their lengths, and where their members stand in a context."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from opgen.dtypes import DType
from opgen.emit.host.rules import Refusal
from opgen.formula import host, shapes
from opgen.formula.functions import FUNCTIONS
from opgen.formula.graph import Host, Level, Node, node, walk
from opgen.formula.lists import Lists
from opgen.formula.operator import Operator
from opgen.spec.model import Tensor

MOST_MEMBERS = 4096  # as in host_lists.h: the bundles of any likely number of lists then fit one AI CPU launch


@dataclass(frozen=True)
class Bundling:
    """The two more op types with which the AI CPU takes lists that are too long for one launch."""

    bundler: str  # copies members into a bundle
    of_bundles: str  # is the operator, with bundles for its input lists


def bundling(operator: Operator) -> Bundling | None:
    name = operator.spec.name
    is_needed = Lists(operator.spec).inputs and operator.signatures_on("aicpu")
    return Bundling(f"{name}Bundler", f"{name}OfBundles") if is_needed else None


def member_dtypes(operator: Operator) -> list[DType]:
    """Those that a bundle can have."""
    lists = [tensor for tensor in operator.spec.inputs.values() if tensor.list]
    return list({each.dtype_of(tensor): None for each in operator.signatures_on("aicpu") for tensor in lists})


@dataclass(frozen=True)
class Resize:
    """Gives an output list its length."""

    name: str
    length: Node


def input_checks(lists: Lists) -> Iterator[Refusal]:
    """These come before all else, which may then index any input list."""
    for name in lists.inputs:
        length = node("count", (), Host.INT, name, Level.HOST)
        if name == lists.inputs[0]:
            yield _bad_length(length, name)
        else:
            yield _unequal(length, lists.count(name), f"{name} and {lists.inputs[0]} must have the same length")


def output_lengths(operator: Operator) -> Iterator[Refusal | Resize]:
    lists = Lists(operator.spec)
    met: dict[Node, None] = {}  # the lengths of the lists that are joined
    lengths: dict[Node, None] = {}  # of the output lists
    pairs: dict[tuple[Node, Node], None] = {}
    for formula in operator.analysis.formulas.values():
        updated = [lists.count(name) for name in lists.outputs if name in lists.inputs]
        own = list(dict.fromkeys([*updated, *lists.counts(*(formula.outputs[name] for name in lists.outputs))]))
        lengths |= dict.fromkeys(own)
        joined = [lists.counts(value.args[0]) for value in walk(formula.outputs.values()) if value.op == "join"]
        met |= {counts[0]: None for counts in joined}
        pairs |= {(counts[0], other): None for counts in (own, *joined) for other in counts[1:]}
    for length in lengths | met:
        if length.op == "item":  # the size of the axis that is unstacked
            parts = shapes.operation("divided", *length.args, host.literal(1))
            yield Refusal(node("has_bad_axis", (parts,), Host.BOOL), "an axis is out of range")
        if length.op != "count":
            yield _bad_length(length, "a list that a split fills")
    yield from (_unequal(*pair, "lists that are mapped together must have the same length") for pair in pairs)
    yield from (Resize(name, next(iter(lengths))) for name in lists.outputs if name not in lists.inputs)


def flat_index(tensors: Mapping[str, Tensor], name: str, members: str) -> str:
    """Of a tensor, or of a list's first member, where each member counts. `members` is the C++ for a list's length."""
    before = list(tensors.values())[: list(tensors).index(name)]
    lists = sum(tensor.list for tensor in before)
    terms = [members if lists == 1 else f"{lists} * {members}"] * bool(lists)
    return " + ".join(terms + [str(len(before) - lists)] * (len(before) > lists or not lists))


def output_members(outputs: Mapping[str, Tensor]) -> str:
    """The C++ for the length of the output lists of `context`."""
    lists = sum(tensor.list for tensor in outputs.values())
    return f"opcall::MembersAmong(context->GetComputeNodeOutputNum(), {len(outputs) - lists}, {lists})"


def _bad_length(length: Node, subject: str) -> Refusal:
    fits = node("is_list_length", (length,), Host.BOOL, level=Level.HOST)
    return Refusal(host.negation(fits), f"{subject} must have 1 to {MOST_MEMBERS} members")


def _unequal(a: Node, b: Node, message: str) -> Refusal:
    return Refusal(host.apply(FUNCTIONS["not_equal"], [a, b]), message)
