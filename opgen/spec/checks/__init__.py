"""The rules that relate one field of a spec to another. Expressions are for `opgen.formula` to check."""

from opgen.spec.checks import aclnn, attrs, body, case_files, dtypes, names, tensors, tests
from opgen.spec.model import Spec
from opgen.spec.problems import Problem


def check(spec: Spec) -> list[Problem]:
    """Every broken rule. Raises `SpecProblems` at once for a spec that is over a limit."""
    names.refuse_too_many(spec)
    dtypes.refuse_too_many(spec)
    sections = (names, dtypes, tensors, attrs, body, aclnn, tests, case_files)
    return [problem for rules in sections for problem in rules.check(spec)]
