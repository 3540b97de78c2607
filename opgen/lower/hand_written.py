"""Where each signature of an operator with a hand-written body runs. There is nothing to lower."""

from opgen.hardware.socs import FAMILIES
from opgen.spec.model import Spec
from opgen.spec.problems import Place, Problem, SpecProblems
from opgen.spec.signatures import Support, body_engine, signatures


def place_body(spec: Spec) -> Support:
    tensors = (*spec.inputs.values(), *spec.outputs.values())
    needs = {each: {*map(each.dtype_of, tensors), *dict(each.bindings).values()} for each in signatures(spec)}
    support = {
        soc: {each: body_engine(spec, each) for each, dtypes in needs.items() if dtypes <= FAMILIES[soc].dtypes}
        for soc in spec.socs
    }
    if problems := [
        Problem(Place(("socs", index)), f"{soc} has none of this operator's dtypes")
        for index, soc in enumerate(spec.socs)
        if not support[soc]
    ]:
        raise SpecProblems(problems)
    return support
