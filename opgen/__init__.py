"""opgen turns a short YAML spec into a complete Ascend operator and tests it against numpy."""

from opgen.errors import AclnnError, KernelFault, SpecError

__all__ = ["AclnnError", "KernelFault", "SpecError"]
