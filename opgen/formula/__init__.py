"""Formula text in, a typed expression graph out."""

from opgen.formula.analyser import analyse

__all__ = ["analyse"]
