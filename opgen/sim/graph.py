"""A model of what CANN's graph compiler does with one node: it infers the outputs, and chooses an engine."""

import json
import struct
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

from opgen.dtypes import DType
from opgen.errors import UsageError
from opgen.hardware.socs import Chip
from opgen.sim.build import build_operator, with_part
from opgen.sim.compiler import Sources, reachable
from opgen.sim.parts import Part, include_all, register_cpu_types
from opgen.sim.process import WorkerProcess
from opgen.sim.results import SimulatorFault

_CPU_SECONDS = 10
_DTYPES = {dtype.code: dtype for dtype in DType}


@dataclass(frozen=True)
class Edge:
    """A tensor of a graph. A dim of -1 is unknown, and so is the rank of the shape (-2,)."""

    dtype: DType
    shape: tuple[int, ...]
    ranges: tuple[tuple[int, int], ...] = ()  # the least and the greatest size of each dim, which is -1 if unbounded


@dataclass(frozen=True)
class Placement:
    engine: str
    outputs: tuple[Edge, ...]  # with one for each member of a list


class NodeRefusedError(Exception):
    """The graph does not compile. The message is what was logged."""


class GraphCompiler:
    """It builds no kernel, and runs none."""

    def __init__(self, sources: Sources, chip: Chip) -> None:
        prototypes = [path for path in sources if path.startswith("op_graph/") and path.endswith("_proto.h")]
        unit = include_all(prototypes) + register_cpu_types(sources)
        host = build_operator(sources, chip, (), with_api=False)
        self.built = with_part(host, Part("host", (unit,), reachable(sources, prototypes), ("-O0",)))
        self._worker = WorkerProcess(chip, self.built.runtime, self.built.libraries)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        self._worker.close()

    def place(
        self, inputs: Sequence[Edge | Sequence[Edge] | None], attrs: Mapping[str, Any] | None = None, members: int = 0
    ) -> Placement:
        """`members` is the length of the output lists. An attr that is left out has the prototype's default."""
        definition, attrs = self._worker.definition, attrs or {}
        if unknown := attrs.keys() - {attr.name for attr in definition.attrs}:
            raise UsageError(f"{definition.op_type} has no attr {', '.join(sorted(unknown))}.")
        lists = [[each] if isinstance(each, Edge) else each or [] for each in inputs]
        edges = [edge for each in lists for edge in each]
        words = [*map(len, lists), members]
        for attr in definition.attrs:
            words += [1, *_counted(_integers(attr.kind, attrs[attr.name]))] if attr.name in attrs else [0]
        unsettled = [edge for edge in edges if min(edge.shape, default=0) < 0]
        words.append(int(bool(unsettled) and all(edge.ranges for edge in unsettled)))
        for edge in edges:
            least, most = zip(*edge.ranges, strict=True) if edge.ranges else (edge.shape, edge.shape)
            words += [edge.dtype.code, *_counted(edge.shape), *_counted(least), *_counted(most)]
        reply = self._worker.ask({"node": " ".join(map(str, [definition.op_type, *words])).encode()}, _CPU_SECONDS)
        if fault := json.loads(reply["report"])["fault"]:
            raise SimulatorFault(*fault)
        if (answer := json.loads(reply["answer"])) is None:
            raise NodeRefusedError((reply["output"] + reply["log"].decode(errors="replace")).strip())
        outputs = (
            Edge(_DTYPES[code], tuple(shape), tuple(zip(least, most, strict=True)))
            for code, shape, least, most in answer["outputs"]
        )
        return Placement(answer["engine"], tuple(outputs))


def _counted(items: Sequence[int]) -> list[int]:
    return [len(items), *items]


def _integers(kind: str, value: Any) -> Sequence[int]:
    if kind == "string":
        return list(value.encode())
    items = value if kind in ("ints", "floats") else [value]
    if kind in ("float", "floats"):
        return struct.unpack(f"{len(items)}I", struct.pack(f"{len(items)}f", *items))
    return [item.code if isinstance(item, DType) else int(item) for item in items]
