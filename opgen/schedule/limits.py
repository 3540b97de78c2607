"""What no engine does with reductions, views or lists."""

from opgen.formula.analysis import Analysis
from opgen.formula.graph import walk
from opgen.formula.shapes import STRUCTURAL
from opgen.hardware.socs import FAMILIES
from opgen.spec.model import Spec
from opgen.spec.problems import Place, Problem


def structure_problems(spec: Spec, analysis: Analysis) -> list[Problem]:
    found = [
        Problem(
            Place(("socs", index)), f"{soc} runs same-shape elementwise operators only, not reductions, views or lists"
        )
        for index, soc in enumerate(spec.socs)
        if not FAMILIES[soc].has_copy_pad
    ]
    for formula in analysis.formulas.values():
        for value in walk(formula.outputs.values()):
            if value.op in STRUCTURAL and value.dtype.category == "complex":
                ops = {part.op for part in walk([value]) if part.level is value.level}
                if not ops <= STRUCTURAL - {"reduce"} | {"input"}:
                    where = formula.places.get(value, Place(("compute",)))
                    message = "complex numbers cannot be reduced, and views take them only straight from an input"
                    return [*found, Problem(where, message)]
    in_place = [("aclnn", "inplace")] * spec.aclnn.inplace + [
        ("outputs", name) for name in spec.outputs if name in spec.inputs
    ]
    if analysis.has_views:
        message = "a formula with views cannot work in place: one core could overwrite what another reads"
        found += [Problem(Place(path, on_key=True), message) for path in in_place]
    return found
