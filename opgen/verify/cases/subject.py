"""One signature on one engine, with what the generators of cases need to build calls to it."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from opgen.spec.model import Spec
from opgen.spec.signatures import Engine, Signature
from opgen.verify.cases.case import Case, Computation, Settled, refusal_of
from opgen.verify.cases.settings import Setting, similar_shapes
from opgen.verify.forms import Form, Shape
from opgen.verify.golden import InvalidCall
from opgen.verify.harness import Harness
from opgen.verify.outcomes import Outcome
from opgen.verify.values import Typical, Values

_MOST_BODY_ELEMENTS = 1 << 22  # the output of a gather grows as the product of its inputs


def typical_values(spec: Spec) -> dict[str, Values]:
    return {name: Typical(spec.tests.ranges.get(name)) for name in spec.inputs}


def signature_label(signature: Signature) -> str:
    return "-".join(dtype for _, dtype in signature.bindings) or "fixed"


def case_word(name: str) -> str:
    """A tensor in a case's name, where brackets would be taken for a pattern."""
    return name.replace("[", ".").removesuffix("]")


@dataclass(frozen=True)
class Subject:
    harness: Harness
    signature: Signature
    engine: Engine
    setting: Setting
    label: str  # how the names of its cases start

    @property
    def spec(self) -> Spec:
        return self.harness.spec

    @property
    def element_sizes(self) -> tuple[int, ...]:
        """Signatures that agree in these move their data in the same way."""
        tensors = self.spec.inputs | self.spec.outputs
        return tuple(self.signature.dtype_of(tensor).size for tensor in tensors.values())

    def form(self, shape: Shape | None = None) -> Form:
        """A call of this shape or, if the spec's conditions forbid that, a valid one of about its size."""
        exact = self.setting.form(self.spec, self.signature, shape)
        if shape is None or self.harness.accepts(exact):
            return exact
        for similar in similar_shapes(self.setting.shape, math.prod(shape)):
            if self.harness.accepts(form := self.setting.form(self.spec, self.signature, similar)):
                return form
        return exact

    def case(self, name: str, form: Form, values: Mapping[str, Values] | None = None, **options: Any) -> Case:
        """A computation or, if the spec forbids the call, the check that aclnn refuses it."""
        try:
            call = self.harness.predict(form)
        except InvalidCall as reason:
            return refusal_of(self.harness, f"{self.label}/{name}", form, reason)
        if self.spec.body:
            if any(math.prod(info.shape) > _MOST_BODY_ELEMENTS for info in call.outputs.values()):
                return Settled(f"{self.label}/{name}", str(form), Outcome("skipped", "its outputs are too large"))
            # A body may rely on an input's range, as on that of an index.
            values = {key: each for key, each in (values or {}).items() if key not in self.spec.tests.ranges}
        return Computation(f"{self.label}/{name}", form, typical_values(self.spec) | dict(values or {}), **options)
