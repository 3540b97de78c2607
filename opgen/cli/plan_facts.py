"""What `explain --plan` says of one signature."""

from collections.abc import Iterator, Mapping
from typing import Any

from opgen import pipeline
from opgen.emit.kernel.planned import PlannedKernel
from opgen.errors import UsageError
from opgen.hardware.socs import Family
from opgen.plan import general_plan
from opgen.plan.printer import PlanPrinter
from opgen.plan.sizes import Sizes
from opgen.spec.signatures import Signature


def plan_facts(compiled: pipeline.Compiled, family: Family, signature: Signature) -> dict[str, Any]:
    spec, analysis = compiled.operator.spec, compiled.operator.analysis
    if spec.body:
        raise UsageError(f"{spec.name} has a hand-written body, and only a formula has a plan")
    if isinstance(compiled.kernel, PlannedKernel) and compiled.operator.support[family.name][signature] == "aicore":
        plans = [(each.plans[signature], each.strategies(signature)) for each in compiled.kernel.plans]
    else:
        plan = general_plan(spec, analysis, analysis.formulas[signature])
        plans = [(plan, ["AI CPU"] * len(plan.stages))]
    printer = PlanPrinter(Sizes(spec, analysis))
    return {"signature": str(signature), "plans": [list(printer.lines(*each)) for each in plans]}


def plan_lines(facts: Mapping[str, Any]) -> Iterator[str]:
    signature = f" for {facts['signature']}" if facts["signature"] else ""
    for title, lines in zip((f"Plan{signature}", "General plan, for any other call"), facts["plans"], strict=False):
        yield from (f"\n{title}", *(f"  {line}" for line in lines))
