"""Cuts a formula into stages. What does not fuse into one stage passes through a temporary."""

from opgen.plan.planner import general_plan, plans_of, with_strided_inputs

__all__ = ["general_plan", "plans_of", "with_strided_inputs"]
