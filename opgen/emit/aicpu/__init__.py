"""The AI CPU kernel, its helper headers and its description.

`kernel.py` chooses among signatures and is the same for every family of operators. A family's loop, such as
`elementwise.py`, gives the body of the function that it calls, and prints the formula through `statements.py`.
"""

from opgen.emit.aicpu.kernel import files

__all__ = ["files"]
