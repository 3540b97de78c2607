"""A stage that is cut from a whole formula with lists, groups or ranks."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

from opgen.emit.kernel.arguments import Arguments
from opgen.emit.kernel.stage import Programs, StageEmitter
from opgen.emit.templating import render_template
from opgen.formula import host
from opgen.formula.graph import Node
from opgen.spec.signatures import Signature

Cut = TypeVar("Cut")


@dataclass(frozen=True)
class _View:
    tiler: str
    target: str
    cases: list[tuple[str, tuple[str, ...]]]


class WholeEmitter(StageEmitter[Any], Generic[Cut]):
    def __init__(self, arguments: Arguments, cuts: Mapping[Signature, Cut], programs: Programs) -> None:
        super().__init__(arguments, "", {}, programs)
        self.cuts, self.inputs, self.outputs = cuts, arguments.inputs, arguments.outputs

    @property
    def conditions(self) -> dict[Signature, Node]:
        return dict.fromkeys(self.arguments.signatures, host.TRUE)


def described(tiler: str, target: str, cases: list[tuple[str, tuple[str, ...]]]) -> str:
    return render_template("op_host/described_tiler.cpp", _View(tiler, target, cases))
