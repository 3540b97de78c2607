"""The UB use and the estimated time of an operator's two versions, for the same calls."""

from contextlib import closing, suppress
from dataclasses import dataclass
from typing import Any, NamedTuple

from opgen.errors import AclnnError, KernelFault, UsageError
from opgen.hardware.socs import FAMILIES, Chip, find_chip
from opgen.perf.estimate import profile
from opgen.perf.machine import machine_of
from opgen.review.versions import Version
from opgen.sim import CompileError
from opgen.verify.forms import USUAL_MEMBERS, Form
from opgen.verify.golden import by_owner, owners
from opgen.verify.harness import Harness
from opgen.verify.sample_forms import sample_forms
from opgen.verify.sizes import form_with_shapes

_LARGE = (4096, 1024)


class Cost(NamedTuple):
    ub_bytes: int
    estimated_us: float


@dataclass(frozen=True)
class Costs:
    chip: str
    call: Form
    old: Cost | str  # or why it has none
    new: Cost | str


def compare_costs(before: Version | None, after: Version) -> list[Costs]:
    """A large call for each AI Core signature, on the first SoC that has a cost model."""
    assert after.compiled
    operator = after.compiled.operator
    for soc, served in operator.support.items():
        with suppress(UsageError):
            chip = machine_of(find_chip(soc)).chip
            on_core = (signature for signature, engine in served.items() if engine == "aicore")
            forms = [
                form for each in on_core for form, _ in list(sample_forms(operator, FAMILIES[soc], each, _LARGE))[-1:]
            ]
            rows = zip(forms, _costs(before, chip, forms), _costs(after, chip, forms), strict=True)
            return [Costs(chip.name, *row) for row in rows]
    return []


def _costs(version: Version | None, chip: Chip, forms: list[Form]) -> list[Cost | str]:
    if not (forms and version and version.compiled and chip.family.name in version.compiled.operator.support):
        return ["none"] * len(forms)
    try:
        harness = Harness(version.compiled.operator, version.files, chip)
    except CompileError:
        return ["does not compile"] * len(forms)
    with closing(harness):
        return [_cost(harness, form) for form in forms]


def _cost(harness: Harness, form: Form) -> Cost | str:
    fits = (
        form.signature in harness.support and owners(form.inputs) == list(harness.spec.inputs) and harness.accepts(form)
    )
    own = form if fits else _adapted(harness, form)
    try:
        result = profile(harness, own, machine_of(harness.chip))
    except UsageError:
        return "none"
    except (AclnnError, KernelFault):
        return "fails"
    return Cost(result.launch.ub_bytes, result.estimated_us)


def _adapted(harness: Harness, form: Form) -> Form:
    """The nearest call for a version with other inputs, attrs or type variables."""
    spec = harness.spec
    given = {name: each for name, each in by_owner(form.inputs).items() if name in spec.inputs}
    first = {name: each[0] if isinstance(each, list) else each for name, each in given.items()}
    fitting = (s for s in harness.support if all(s.dtype_of(spec.inputs[name]) is first[name].dtype for name in first))
    if (signature := next(fitting, None)) is None:
        return Form({})
    shapes: dict[str, Any] = {
        name: [each.shape] * USUAL_MEMBERS if spec.inputs[name].list else each.shape for name, each in first.items()
    }
    return form_with_shapes(
        spec, signature, {name: form.attrs[name] for name in form.attrs.keys() & spec.attrs.keys()}, shapes
    )
