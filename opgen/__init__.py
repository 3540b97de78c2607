"""opgen turns a short YAML spec into a complete Ascend operator and tests it against numpy."""

from typing import TYPE_CHECKING, Any

from opgen.errors import AclnnError, KernelFault, OpgenError, SpecError

if TYPE_CHECKING:
    from opgen.api import load

__all__ = ["AclnnError", "KernelFault", "OpgenError", "SpecError", "load"]


def __getattr__(name: str) -> Any:
    # `load` brings in numpy and the simulator, which rendering does without.
    if name == "load":
        from opgen.api import load

        return load
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
