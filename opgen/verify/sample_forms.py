"""Valid calls of an operator, found without compiling it."""

import math
from collections.abc import Iterator
from contextlib import suppress
from functools import partial

from opgen.formula.operator import Operator
from opgen.hardware.socs import Family
from opgen.spec.signatures import Signature
from opgen.verify.cases.settings import Explorer
from opgen.verify.forms import Form, Shape, predict
from opgen.verify.golden import Call, InvalidCall
from opgen.verify.sizes import Setting, Solver, Wish, at_least


def sample_forms(operator: Operator, family: Family, signature: Signature, large: Shape) -> Iterator[tuple[Form, Call]]:
    """A small call and then one of about this shape, with the default attrs where they are valid."""
    expected, solver = partial(predict, operator, family), Solver(operator.spec)
    small, _ = Explorer(solver, signature, expected).start()
    if small is not None:
        yield small, expected(small)
        # The solver counts a loop's rounds as work, and so allows such a call fewer elements.
        wishes = (Wish(large, size=at_least(math.prod(large) // share)) for share in (2, 64))
        found = (solver.solve(signature, Setting.of(operator.spec, small), wish) for wish in wishes)
        if form := next(filter(None, found), None):
            with suppress(InvalidCall):
                yield form, expected(form)
