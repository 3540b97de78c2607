"""What an operator with ranks must state, and what the 310P cannot run."""

from collections.abc import Iterator

from opgen.formula.analysis import Analysis
from opgen.formula.graph import walk
from opgen.hardware.socs import FAMILIES
from opgen.spec.arguments import GROUP, HCCL_CONTEXT
from opgen.spec.model import Spec
from opgen.spec.problems import Place, Problem

_RANKS_SOC = "ascend950"


def collective_problems(spec: Spec, analysis: Analysis) -> Iterator[Problem]:
    """Of operators with ranks, which have no AI CPU kernel."""
    formulas = analysis.formulas.values()
    sums = [f.places[value] for f in formulas for value in walk(f.outputs.values()) if value.op == "all_reduce"]
    if sums and not spec.ranks:
        yield Problem(sums[0], "all_reduce needs 'ranks', the world sizes, as in ranks: [2, 4, 8]")
    if spec.ranks and not sums:
        yield Problem(Place(("ranks",), on_key=True), "with 'ranks', an output must depend on an all_reduce")
    if not spec.ranks:
        return
    subject = "an operator with ranks"
    on_cpu = [("dtypes", name, "aicpu") for name, variable in spec.dtypes.items() if variable.aicpu]
    for path in [*on_cpu, *[("fallback",)] * bool(spec.fallback)]:
        yield Problem(Place(path, on_key=True), f"{subject} runs on the AI Core only")
    for section in ("inputs", "attrs", "outputs"):
        for name in sorted({GROUP, HCCL_CONTEXT} & getattr(spec, section).keys()):
            yield Problem(Place((section, name), on_key=True), f"{subject} gets '{name}' from opgen; leave it out")
    if spec.socs != (_RANKS_SOC,):
        message = f"ranks exchange data through the HCCL windows of the 950; write socs: [{_RANKS_SOC}]"
        yield Problem(Place(("ranks",), on_key=True), message)


def structure_problems(spec: Spec) -> list[Problem]:
    message = "runs same-shape elementwise operators only, not reductions, views or lists"
    lacking = ((index, soc) for index, soc in enumerate(spec.socs) if not FAMILIES[soc].has_copy_pad)
    return [Problem(Place(("socs", index)), f"{soc} {message}") for index, soc in lacking]
