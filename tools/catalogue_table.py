"""Writes docs/catalogue.md from the specs in op_specs/."""

from collections import Counter
from pathlib import Path

from opgen import pipeline
from opgen.emit.escaping import markdown
from opgen.emit.kernel.planned import PlannedKernel
from opgen.resources import CATALOGUE
from opgen.spec.finding import specs_in

PAGE = Path(__file__).parents[1] / "docs/catalogue.md"
HEAD = """\
# The catalogue

These operators ship with opgen. Any command takes one by name, and `opgen new-op NAME --like` starts from one.
The dtypes are those of the first tensor; each README has the rest. The stages are those of
[the fused plan](running.md), each by its strategy; a call runs only those of its own branches.
`python tools/catalogue_table.py` writes this page.

GroupedDynamicMxQuant has both fp8 types of the vendor's operator, with its default scale algorithm, but not fp4 or the
other algorithms. Where the vendor's golden fills unassigned rows of scales with 1.0, it has zeros.

Some operators do less than the kernels that they follow:

| operator | leaves out |
|---|---|
| CausalConv1dUpdate, RecurrentGatedDeltaRule | Unequal lengths in one call; rolling back after speculation. |
| ComputeSlotMapping | Context parallelism. |
| CrossEntropyLoss | Targets that are probabilities. |
| Dilation2D | NCHW, and padding other than SAME or VALID. |
| ResizeBilinear | A scale factor in place of the size. |
| Scatter | Indices that are shorter than the data along the other axes. |
| ScatterNdUpdate | More than two coordinates. |

| operator | computes | stages | AI Core | AI CPU | SoCs |
|---|---|---|---|---|---|
"""


def strategies(compiled: pipeline.Compiled) -> str:
    if not isinstance(compiled.kernel, PlannedKernel):
        return ""
    counts = Counter(stage.strategy for stage in compiled.kernel.plans[0].stages)
    return ", ".join(f"{count} × {name}" if count > 1 else name for name, count in counts.items())


def row(path: Path) -> str:
    compiled = pipeline.compile_spec(path)
    operator, spec = compiled.operator, compiled.operator.spec
    first = next(iter(spec.inputs.values()))
    dtypes = (
        ", ".join(dict.fromkeys(each.dtype_of(first) for each in operator.signatures_on(engine)))
        for engine in ("aicore", "aicpu")
    )
    cells = [
        f"[{spec.name}](../generated/{path.stem}/README.md)",
        markdown(spec.summary),
        "a body" if spec.body else strategies(compiled),
        *dtypes,
        ", ".join(soc.removeprefix("ascend") for soc in spec.socs),
    ]
    return f"| {' | '.join(cells)} |\n"


def page() -> str:
    return HEAD + "".join(map(row, specs_in(CATALOGUE)))


if __name__ == "__main__":
    PAGE.write_text(page(), "utf-8")
