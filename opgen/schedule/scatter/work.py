"""The work on lanes that a scatter's runtime asks its kernel for."""

import struct
from collections.abc import Mapping
from dataclasses import dataclass, replace
from enum import Enum

from opgen.dtypes import DType
from opgen.formula.graph import Node, node, walk
from opgen.formula.numbers import cast
from opgen.plan.model import Load, Stage, Store, is_tile, tile
from opgen.schedule.loop import with_floats_on_lanes
from opgen.schedule.work import Work
from opgen.spec.problems import Place

UPDATE, HELD, ELEMENTS, COMBINED = "update", "held", "elements", "combined"
"""The names of tiles. The target's elements are held in UB while they are combined with updates."""
_FLOAT_IDENTITIES = {"add": -0.0, "multiply": 1.0, "maximum": float("-inf"), "minimum": float("inf")}


class Job(Enum):
    """Each is a method of the kernel."""

    INDICES = "ComputeIndices"
    VALUE = "ComputeValue"
    FILL = "Fill"
    WIDEN = "Widen"
    COMBINE = "Combine"
    NARROW = "Narrow"


@dataclass(frozen=True)
class Operand:
    load: Load
    is_of_value: bool  # and not of the indices; a load of both is two operands

    @property
    def key(self) -> tuple[object, ...]:
        """The same for every signature that loads this view."""
        return self.load.access.buffer.key, self.load.access.steps, self.is_of_value


@dataclass(frozen=True)
class Scattering:
    stage: Stage
    jobs: Mapping[Job, Work]
    results: Mapping[Job, Mapping[str, Node]]  # the indices and the value; one that is just a load is no work
    held: DType
    combine: str | None
    copied: Load | None  # what the target starts as

    @property
    def works(self) -> tuple[Work, ...]:
        return tuple(self.jobs.values())

    @property
    def store(self) -> Store:
        return self.stage.stores[-1]

    @property
    def operands(self) -> list[Operand]:
        read = {job: set(walk(own.values())) for job, own in self.results.items()}
        return [Operand(load, job is Job.VALUE) for job in read for load in self.stage.loads if load.tile in read[job]]

    @property
    def rounds(self) -> bool:
        """Whether storing a held element may lose something that a later update needs."""
        return self.held.is_float and self.held is not self.store.value.dtype

    @property
    def identity_bits(self) -> int:
        """Of the held update that changes no element."""
        assert self.combine
        if self.held.is_float:
            return int.from_bytes(struct.pack("<f", _FLOAT_IDENTITIES[self.combine]), "little")
        least, most = self.held.limits
        return {"add": 0, "multiply": 1, "maximum": least, "minimum": most}[self.combine] % (1 << 8 * self.held.size)


def is_scattering(stage: Stage) -> bool:
    scatter = stage.stores[-1].scatter
    return scatter is not None and not scatter.is_fused


def scattering_of(stage: Stage) -> Scattering:
    stage = with_floats_on_lanes(stage) if stage.is_looped else stage
    *starts, store = stage.stores
    assert store.scatter
    (value, *indices), dtype, combine = store.value.args, store.value.dtype, store.scatter.combine
    held = dtype if not combine or dtype.size >= DType.INT32.size else DType.FLOAT32 if dtype.is_float else DType.INT32
    numbered = {f"index{at + 1 if indices[1:] else ''}": index for at, index in enumerate(indices)}
    results = {Job.INDICES: numbered, Job.VALUE: {UPDATE: cast(value, held)}}
    computed = {job: {name: each for name, each in own.items() if not is_tile(each)} for job, own in results.items()}
    jobs = {
        **{job: _work(stage, store, own) for job, own in computed.items() if own},
        Job.WIDEN: _plain(stage, HELD, cast(tile(ELEMENTS, dtype), held)),
        Job.NARROW: _plain(stage, ELEMENTS, cast(tile(HELD, held), dtype)),
    }
    if combine:
        jobs[Job.COMBINE] = _plain(stage, COMBINED, node(combine, (tile(HELD, held), tile(UPDATE, held)), held))
    if starts and not is_tile(starts[0].value):
        jobs[Job.FILL] = _work(stage, starts[0], {ELEMENTS: starts[0].value})
    copied = next((load for load in stage.loads if starts and load.tile is starts[0].value), None)
    return Scattering(stage, jobs, results, held, combine, copied)


def _work(stage: Stage, store: Store, outputs: Mapping[str, Node]) -> Work:
    """With the formula's lines for those values. The store's own line finishes them."""
    reached = set(walk(outputs.values()))
    lines = [each for each in stage.statements if each.value in reached and each.value is not store.value]
    last = [each for each in stage.statements if each.value is store.value][-1:]
    lines += [replace(each, name=name, value=value) for each in last for name, value in outputs.items()]
    return Work(tuple(lines), outputs, _places(stage, outputs))


def _plain(stage: Stage, name: str, value: Node) -> Work:
    return Work((), {name: value}, _places(stage, {name: value}))


def _places(stage: Stage, outputs: Mapping[str, Node]) -> dict[Node, Place]:
    """What the formula does not spell out is the scatter's doing."""
    own = stage.places.get(stage.stores[-1].value)
    return {**(dict.fromkeys(walk(outputs.values()), own) if own else {}), **stage.places}
