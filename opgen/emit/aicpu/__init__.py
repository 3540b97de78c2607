"""The AI CPU kernel and its description.

`kernel.py` chooses among signatures. Each runs a plan: `plans.py` puts its stages in order, `stages.py` gives one of
them its loops, and `statements.py` prints the formula inside those.
"""

from opgen.emit.aicpu.kernel import files

__all__ = ["files"]
