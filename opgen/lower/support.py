"""Decides, for each SoC and signature, whether the AI Core or the AI CPU runs it."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Protocol

from opgen.dtypes import DType
from opgen.formula.analysis import Analysis, Statement
from opgen.formula.graph import Node
from opgen.formula.intrinsics import Intrinsic
from opgen.hardware.socs import FAMILIES
from opgen.lower.legality import obstacle, runs_on
from opgen.lower.lowering import Lowered, lower
from opgen.lower.machine import Unsupported
from opgen.lower.program import Program, for_targets
from opgen.lower.target import Target
from opgen.spec.model import Spec
from opgen.spec.problems import Place, Problem, SpecProblems
from opgen.spec.signatures import Engine, Signature, Support, allows_aicore, allows_aicpu


@dataclass(frozen=True)
class Placement:
    support: Support
    programs: Mapping[Signature, tuple[Program, ...]]  # of the signatures that some SoC runs on the AI Core


class Stage(Protocol):
    """Lane-by-lane work that a schedule has taken from a formula."""

    @property
    def statements(self) -> Sequence[Statement]: ...

    @property
    def outputs(self) -> Mapping[str, Node]: ...

    @property
    def places(self) -> Mapping[Node, Place]: ...


def place(
    spec: Spec, analysis: Analysis, stages: Mapping[Signature, Sequence[Stage]], on_cpu: Collection[str] = ()
) -> Placement:
    """Raises `SpecProblems` for a signature that may only run on an AI Core that cannot compute it.

    The SoCs `on_cpu` run all signatures there.
    """
    support: dict[str, dict[Signature, Engine]] = {soc: {} for soc in spec.socs}
    programs: dict[Signature, tuple[Program, ...]] = {}
    problems: dict[tuple[Place, object], Problem] = {}
    targets = {soc: Target.of(soc) for soc in spec.socs}
    for signature in analysis.formulas:
        dtypes = {signature.dtype_of(tensor) for tensor in (*spec.inputs.values(), *spec.outputs.values())}
        work = stages[signature] if allows_aicore(spec, signature) else None
        lowered = [_lowered(stage, targets.values()) for stage in work or ()]
        running: dict[Target, list[Program]] = {}
        for soc, target in targets.items():
            if not dtypes | {dtype for _, dtype in signature.bindings} <= FAMILIES[soc].dtypes:
                continue
            fit = {
                at: each[target].program
                for at, each in enumerate(lowered)
                if not isinstance(each, Node) and runs_on(each[target].program, target)
            }
            if work is not None and soc not in on_cpu and len(fit) == len(lowered):
                support[soc][signature] = "aicore"
                running[target] = list(fit.values())
            elif work is None or allows_aicpu(spec, signature):
                support[soc][signature] = "aicpu"
            else:
                failed = lowered[at := min(range(len(lowered)) - fit.keys())]
                value, lack = (failed, "") if isinstance(failed, Node) else obstacle(failed[target], target)
                where = work[at].places.get(value) or Place(("compute",))
                problems.setdefault((where, value.type), Problem(where, _refusal(value, lack, soc, signature)))
        if running:
            programs[signature] = tuple(
                for_targets({target: each[at] for target, each in running.items()}) for at in range(len(lowered))
            )
    if not problems:
        for index, soc in enumerate(spec.socs):
            if not support[soc]:
                where = Place(("socs", index))
                problems[where, soc] = Problem(where, f"{soc} has none of this operator's dtypes")
    if problems:
        raise SpecProblems(problems.values())
    return Placement(support, programs)


def _lowered(stage: Stage, targets: Iterable[Target]) -> Mapping[Target, Lowered] | Node:
    """The program for each target, or the node that none can compute."""
    try:
        return lower(stage.statements, stage.outputs, targets)
    except Unsupported as refusal:
        return refusal.value


def _refusal(value: Node, lack: str, soc: str, signature: Signature) -> str:
    if value.op == Intrinsic.REDUCE_ROWS:
        operation = f"a reduction in {value.type}"
    elif value.op == Intrinsic.SCAN_ROWS:
        operation = f"a scan in {value.type}"
    elif value.op in ("input", "const") or not isinstance(value.args[-1].type, DType):
        operation = f"anything in {value.type}"
    elif value.op == "cast":
        operation = f"a cast from {value.args[0].type} to {value.type}"
    else:
        operation = f"{value.op} of {value.args[-1].type}"
    reason = f": it has no {lack}" if lack else ""
    if not signature.bindings:
        return (
            f"the AI Core of {soc} cannot compute {operation} exactly{reason}; give the dtype a variable with 'aicpu'"
        )
    return (
        f"the AI Core of {soc} cannot compute {operation} exactly{reason}; list the dtype under 'aicpu' ({signature})"
    )
