"""The rows schedule, for formulas with reductions or views.

Every value is laid over one space: the shape that the reductions see, or else the outputs' shape. Views move down to
the loads, where tiling turns them into strides. What remains is elementwise, in as many passes over a row as the
reductions are deep.
"""

from opgen.formula.analysis import Analysis
from opgen.formula.graph import walk
from opgen.formula.shapes import STRUCTURAL
from opgen.hardware.socs import FAMILIES
from opgen.schedule.rows.chains import Misfit
from opgen.schedule.rows.passes import Passes, passes_of
from opgen.spec.model import Spec
from opgen.spec.problems import Place, Problem, SpecProblems
from opgen.spec.signatures import Signature


def schedule(spec: Spec, analysis: Analysis) -> dict[Signature, Passes | Problem]:
    """Each signature's passes, or why only the AI CPU can run it. Raises `SpecProblems` for what neither can."""
    if problems := _problems(spec, analysis):
        raise SpecProblems(problems)
    cuts: dict[Signature, Passes | Problem] = {}
    for signature, formula in analysis.formulas.items():
        try:
            cuts[signature] = passes_of(formula, analysis.output_shapes)
        except Misfit as misfit:
            message = (
                f"no schedule of the AI Core fits: {misfit.reason}; the AI CPU can run it, for the dtypes under 'aicpu'"
            )
            cuts[signature] = Problem(formula.places.get(misfit.value, Place(("compute",))), message)
    return cuts


def _problems(spec: Spec, analysis: Analysis) -> list[Problem]:
    found = [
        Problem(Place(("socs", index)), f"{soc} runs same-shape elementwise operators only, not reductions or views")
        for index, soc in enumerate(spec.socs)
        if not FAMILIES[soc].has_copy_pad
    ]
    for formula in analysis.formulas.values():
        for value in walk(formula.outputs.values()):
            if value.op in STRUCTURAL and value.dtype.category == "complex":
                where = formula.places.get(value, Place(("compute",)))
                return [*found, Problem(where, "reductions and views do not take complex numbers")]
    in_place = [("aclnn", "inplace")] * spec.aclnn.inplace + [
        ("outputs", name) for name in spec.outputs if name in spec.inputs
    ]
    if analysis.has_views:
        message = "a formula with views cannot work in place: one core could overwrite what another reads"
        found += [Problem(Place(path, on_key=True), message) for path in in_place]
    return found
