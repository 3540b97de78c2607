"""The reference: the formula as written, evaluated with numpy. It shares no code with the generator's front end.

`plan_call` traces the formula for one call into typed steps, without data. `points` evaluates those steps in float64
or exact integers, and `intervals` bounds what a correct kernel may give for them. `staging` works
out reductions and views first, so that those two see only elementwise steps.
"""

from opgen.verify.golden.binding import check_scalars
from opgen.verify.golden.call import Call, plan_call
from opgen.verify.golden.casts import convert, describe, numpy_dtype
from opgen.verify.golden.groups import elements_for, ends_from, group_limit, groups_input
from opgen.verify.golden.names import as_members, by_owner, member_name, members_of, owner, owners
from opgen.verify.golden.staging import evaluate
from opgen.verify.golden.steps import InvalidCall, TensorInfo

__all__ = [
    "Call",
    "InvalidCall",
    "TensorInfo",
    "as_members",
    "by_owner",
    "check_scalars",
    "convert",
    "describe",
    "elements_for",
    "ends_from",
    "evaluate",
    "group_limit",
    "groups_input",
    "member_name",
    "members_of",
    "numpy_dtype",
    "owner",
    "owners",
    "plan_call",
]
