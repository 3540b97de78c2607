"""What an operator with ranks must state, and what the 310P cannot run."""

from collections.abc import Iterator

from opgen.formula.analysis import Analysis
from opgen.formula.graph import walk
from opgen.hardware.socs import FAMILIES
from opgen.spec.arguments import GROUP, HCCL_CONTEXT
from opgen.spec.model import Spec
from opgen.spec.problems import Place, Problem
from opgen.spec.signatures import allows_aicpu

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


def lacking_socs(spec: Spec) -> list[str]:
    """Those whose AI Core runs only elementwise operators."""
    return [soc for soc in spec.socs if not FAMILIES[soc].has_copy_pad]


def structure_problems(spec: Spec, analysis: Analysis) -> list[Problem]:
    """Of any other operator. Such a SoC can still run it on the AI CPU."""
    message = (
        "runs same-shape elementwise operators only, not reductions, views or lists, "
        "unless every dtype is also listed under 'aicpu'"
    )
    if all(allows_aicpu(spec, signature) for signature in analysis.formulas):
        return []
    return [Problem(Place(("socs", spec.socs.index(soc))), f"{soc} {message}") for soc in lacking_socs(spec)]
