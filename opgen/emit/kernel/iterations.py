"""What a loop on the device needs to know of its outer axis. Each kind of axis has a class here."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Generic, TypeVar, assert_never

from opgen.dtypes import DType
from opgen.emit.kernel.arguments import Argument, Arguments
from opgen.emit.kernel.literals import element_type
from opgen.emit.kernel.tiling import StageTiling
from opgen.emit.names import Scope, identifiers
from opgen.formula import host, ops, shapes
from opgen.formula.graph import Node, substituted
from opgen.formula.groups import GROUP, HI, LO, Groups, is_of_group
from opgen.formula.rounds import for_some_round, greatest, is_in_range
from opgen.plan.bounds import most_elements
from opgen.plan.model import Members, Outer, Segments, varying
from opgen.plan.sizes import Sizes
from opgen.schedule.loop import Once
from opgen.schedule.tiling_data import Member

Axis = TypeVar("Axis", bound=Outer | Once)
_SCALAR_MARK_WORDS = 64  # a bit for each of the most members
_ALIKE_FOR_ONE_ELEMENT = ("broadcast", "product", "cast")  # whether its shape is [] or [1]


@dataclass(frozen=True)
class Walk:
    """How the kernel goes from one iteration to the next. The class keeps each argument `x` as `GM_ADDR x_`."""

    variables: Mapping[Node, str]  # the C++ for those of the axis's variables that the stage reads
    before: Sequence[str]  # statements ahead of the loop
    begin: Sequence[str]  # at the top of each iteration, on every core
    arguments: Sequence[Argument] = ()  # that these read
    addresses: Mapping[Argument, str] = field(default_factory=dict)  # of the tensors that move with the iteration
    headers: Sequence[str] = ()
    members: Sequence[Member] = ()  # of the stage's struct
    fill: Callable[[StageTiling], Sequence[str]] = lambda _: ()  # tiling's statements for those


class Iterations(ABC, Generic[Axis]):
    def __init__(self, outer: Axis, arguments: Arguments) -> None:
        self.outer, self.arguments = outer, arguments

    @property
    def passed(self) -> Sequence[Node]:
        """Host values, the same for all iterations, that `walk` prints."""
        return ()

    @abstractmethod
    def walk(
        self, moved: Sequence[Argument], evaluated: Collection[Node], scope: Scope, code: Callable[[Node], str]
    ) -> Walk:
        """For a stage that moves these tensors and evaluates these values. The index is named as the axis's noun."""

    @abstractmethod
    def total(self, tiling: StageTiling, size: Node) -> str:
        """In tiling, the sum of a size over all iterations, or a bound on it, in any one round."""

    def array_size(self, shape: Node) -> Node:
        """The elements that an iteration takes of a temporary. One that has had its rounds takes none."""
        return host.choice(is_in_range(shape), shapes.size_of(shape), host.ZERO)

    def room(self, shape: Node) -> Node | None:
        """The elements that tiling sets aside for a temporary, if that is not their exact sum."""
        return None

    @abstractmethod
    def holds(self, tiling: StageTiling, condition: Node) -> str:
        """In tiling, whether a condition is sure to hold for every iteration and round."""


class OneIteration(Iterations[Once]):
    def walk(
        self, moved: Sequence[Argument], evaluated: Collection[Node], scope: Scope, code: Callable[[Node], str]
    ) -> Walk:
        return Walk({}, (), ())

    def total(self, tiling: StageTiling, size: Node) -> str:
        return tiling.code(greatest(size))

    def holds(self, tiling: StageTiling, condition: Node) -> str:
        return tiling.code(_in_all_rounds(condition))


class MemberIterations(Iterations[Members]):
    def walk(
        self, moved: Sequence[Argument], evaluated: Collection[Node], scope: Scope, code: Callable[[Node], str]
    ) -> Walk:
        shaped = {value.value for value in evaluated if value.op == "shape"}
        # An updated list has one shape under its name.
        named = {name: self.arguments.inputs.get(name) or self.arguments.outputs[name] for name in sorted(shaped)}
        lists = [each for each in self.arguments.all if each.tensor.list and each in (*moved, *named.values())]
        sees_ranks = any(value.args and value.op not in _ALIKE_FOR_ONE_ELEMENT for value in evaluated)
        marked = [each for each in named.values() if sees_ranks and not each.is_output]
        marks = {each: scope.new(f"{each.name}_scalars") for each in marked}

        def fill(tiling: StageTiling) -> list[str]:
            members = tiling.function.members.shapes
            return [f"opgen::MarkScalars({tiling.owner}{marks[each]}, call.{members[each.name]});" for each in marks]

        return Walk(
            {host.MEMBER: "member"} | {shapes.input_shape(name): f"{named[name].variable}.shape" for name in named},
            [f"MemberReader {each.variable}({each.variable}_);" for each in lists],
            [f"{each.variable}.Next({f'tiling_->{marks[each]}' if each in marks else ''});" for each in lists],
            lists,
            {each: f"{each.variable}.Address()" for each in lists},
            ["opgen_member_reader.h"],
            [Member(name, DType.UINT64, "a bit for each 0-d member", _SCALAR_MARK_WORDS) for name in marks.values()],
            fill,
        )

    def total(self, tiling: StageTiling, size: Node) -> str:
        size = greatest(size)
        if not varying([size], self.outer.variables):
            return tiling.code(host.call("multiply", self.outer.count, size))
        return self._over_members(tiling, "SumOverMembers", size)

    def holds(self, tiling: StageTiling, condition: Node) -> str:
        condition = _in_all_rounds(condition)
        if not varying([condition], self.outer.variables):
            return tiling.code(condition)
        return self._over_members(tiling, "HoldsForMembers", condition)

    def _over_members(self, tiling: StageTiling, function: str, value: Node) -> str:
        each = tiling.code_for_member(value)
        index = "int64_t member" if "member" in identifiers(each) else "int64_t"
        return f"opcall::{function}({tiling.code(self.outer.count)}, [&]({index}) {{ return {each}; }})"


class GroupIterations(Iterations[Segments]):
    @property
    def passed(self) -> Sequence[Node]:
        return self.outer.groups.count, self.outer.groups.limit

    def walk(
        self, moved: Sequence[Argument], evaluated: Collection[Node], scope: Scope, code: Callable[[Node], str]
    ) -> Walk:
        groups = self.outer.groups
        if not {LO, HI} & set(evaluated):
            return Walk({GROUP: "group"}, (), ())
        source, sizes = self.arguments.inputs[groups.source], ", ".join(map(code, self.passed))
        reader = f"GroupReader<{group_arguments(self.arguments, groups)}> groups({source.variable}_, {sizes});"
        variables = {GROUP: "group", LO: "groups.lo", HI: "groups.hi"}
        return Walk(variables, [reader], ["groups.Next();"], [source], headers=["opgen_group_reader.h"])

    def total(self, tiling: StageTiling, size: Node) -> str:
        """Where no bound is known it is a guess, which will do to choose the cores. No temporary has such a size."""
        return tiling.code(greatest(self._most(size) or self._of_one_group(greatest(size))))

    def array_size(self, shape: Node) -> Node:
        """A group may not suit the formula."""
        return host.choice(ops.make("any_negative", shape), host.ZERO, super().array_size(shape))

    def room(self, shape: Node) -> Node | None:
        return self._most(shapes.size_of(shape))

    def holds(self, tiling: StageTiling, condition: Node) -> str:
        """For a limit on sizes, which the largest group comes nearest to."""
        return tiling.code(self._of_one_group(_in_all_rounds(condition)))

    def _most(self, size: Node) -> Node | None:
        if size.op == "if" and not is_of_group(size.args[0]) and size.args[2] is host.ZERO:
            return (most := self._most(size.args[1])) and host.choice(size.args[0], most, host.ZERO)
        operator = self.arguments.operator
        return most_elements(Sizes(operator.spec, operator.analysis), size.args[0], self.outer.count)

    def _of_one_group(self, value: Node) -> Node:
        """That has all the rows."""
        return substituted(value, {GROUP: host.ZERO, LO: host.ZERO, HI: self.outer.groups.limit})


def _in_all_rounds(condition: Node) -> Node:
    return host.negation(for_some_round(host.negation(condition)))


def group_arguments(arguments: Arguments, groups: Groups) -> str:
    """Of a template that reads the groups."""
    source = arguments.inputs[groups.source]
    parameter = arguments.parameter_of(source)
    element = parameter.name if parameter else element_type(DType(source.tensor.dtype))
    return f"{element}, GroupsBy::{'COUNTS' if groups.has_counts else 'ENDS'}"


def iterations_of(outer: Outer | Once, arguments: Arguments) -> Iterations[Any]:
    match outer:
        case Once():
            return OneIteration(outer, arguments)
        case Members():
            return MemberIterations(outer, arguments)
        case Segments():
            return GroupIterations(outer, arguments)
        case _:
            assert_never(outer)
