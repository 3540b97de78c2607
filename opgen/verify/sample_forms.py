"""Valid calls of an operator, found without compiling it."""

import math
from collections.abc import Iterator
from contextlib import suppress
from functools import partial

from opgen.formula.operator import Operator
from opgen.hardware.socs import Family
from opgen.spec.signatures import Signature
from opgen.verify.cases.generated import is_structural
from opgen.verify.cases.settings import find_settings, similar_shapes
from opgen.verify.forms import Form, Shape, predict
from opgen.verify.golden import Call, InvalidCall


def sample_forms(operator: Operator, family: Family, signature: Signature, large: Shape) -> Iterator[tuple[Form, Call]]:
    """A small call and then one of about this shape, with the default attrs where they are valid."""
    spec, expected = operator.spec, partial(predict, operator, family)
    for setting in find_settings(spec, signature, expected, is_structural(operator)).accepted[:1]:
        small = setting.form(spec, signature)
        yield small, expected(small)
        for shape in (large, *similar_shapes(setting.shape, math.prod(large))):
            with suppress(InvalidCall):
                form = setting.form(spec, signature, shape)
                yield form, expected(form)
                return
