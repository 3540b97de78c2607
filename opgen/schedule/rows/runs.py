"""Takes the indices that choose runs out of a stage's lanes. What is left loads and stores tiles as any stage does."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from opgen.formula.graph import Level, Node, node, walk
from opgen.plan.lines import Namer
from opgen.plan.model import Access, IndexStep, Load, Stage, is_tile, tile
from opgen.plan.runs import chooses_runs
from opgen.schedule.work import with_values


@dataclass(frozen=True)
class ChosenStep(IndexStep):
    """An `indirect` step that says whose indices it has, in a way that is the same for every signature."""

    number: int = 0


@dataclass(frozen=True)
class Runs:
    indices: tuple[tuple[Node, ...], ...] = ()  # by the number of a step
    reads: Mapping[Node, Load] = field(default_factory=dict)  # the loads under those, by their tiles

    def indices_of(self, access: Access) -> tuple[Node, ...]:
        """An access that no runs are chosen for has none."""
        return () if (number := number_of(access)) is None else self.indices[number]

    def reads_of(self, access: Access) -> list[Load]:
        return [self.reads[value] for value in walk(self.indices_of(access)) if is_tile(value)]


def number_of(access: Access) -> int | None:
    return next((step.number for step in access.steps if isinstance(step, ChosenStep)), None)


def without_runs(stage: Stage) -> tuple[Stage, Runs]:
    reached = list(walk(stage.outputs.values(), stop=lambda value: value.level < Level.TENSOR))
    if not any(map(chooses_runs, reached)):
        return stage, Runs()
    lanes = _lanes(stage)
    loads = {load.tile: load for load in stage.loads}
    kept = [load for load in stage.loads if load.tile in lanes]
    names = Namer([*(load.name for load in kept), *stage.uniforms])
    numbers: dict[tuple[Node, ...], int] = {}
    new: dict[Node, Node] = {}

    def chosen(access: Access, value: Node) -> Access:
        number = numbers.setdefault(value.args[1:], len(numbers))
        steps = (ChosenStep(**vars(step), number=number) if step.op == "indirect" else step for step in access.steps)
        return replace(access, steps=tuple(steps))

    for value in (value for value in reached if value in lanes):
        if chooses_runs(value) and value.op == "gather":
            source = loads[value.args[0]]
            new[value] = tile(names.new(source.name), value.dtype)
            kept.append(replace(source, tile=new[value], access=chosen(source.access, value)))
        elif chooses_runs(value):
            new[value] = new.get(value.args[0], value.args[0])
        elif any(arg in new for arg in value.args):
            args = tuple(new.get(arg, arg) for arg in value.args)
            new[value] = node(value.op, args, value.type, value.value, value.level)
    stores = [replace(each, access=chosen(each.access, each.value)) if each.scatter else each for each in stage.stores]
    plain = with_values(replace(stage, loads=tuple(kept), stores=tuple(stores)), new)
    under = walk(index for indices in numbers for index in indices)
    return plain, Runs(tuple(numbers), {value: loads[value] for value in under if is_tile(value)})


def _lanes(stage: Stage) -> set[Node]:
    """The values that remain vector work, and the gathers and scatters themselves."""
    stored = [each.value.args[0] if each.scatter else each.value for each in stage.stores]
    return {
        *stage.outputs.values(),
        *walk(stored, stop=lambda value: value.level < Level.TENSOR or chooses_runs(value)),
    }
