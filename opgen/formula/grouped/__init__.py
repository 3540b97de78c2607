"""Formulas with a loop over groups of rows.

Their graphs have these ops beside the elementwise ones, and none of the other views or reductions:

| op | args | value | gives |
|---|---|---|---|
| `loop` | | `g`, `lo` or `hi` | that variable of the loop, a host int that only subscripts may use |
| `taken` | an input | an `Access` | a group's slice of it |
| `arranged` | a tensor | a `Layout` | the same elements under other axes, less any that are cut off its end |
| `padded` | a tensor | a `Layout` | the same, with zeros after its end |
| `block_reduce` | a tensor | (`sum`, `max`, ...; a `Layout`) | one element for each block |
| `assigned` | a tensor | an `Access` | an output, of which each group fills that slice |
"""

from opgen.formula.grouped.loop import GroupedFormula, LoopReader, is_grouped

__all__ = ["GroupedFormula", "LoopReader", "is_grouped"]
