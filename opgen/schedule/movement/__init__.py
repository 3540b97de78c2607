"""The movement schedule, for an output that is a chain of views of one input, or of one list.

Tiling turns the chain into strides. The kernel then copies boxes of elements through UB, whatever their dtype, and
rearranges a box there if its runs are too short to copy one by one. Elementwise work on the way is done on each box.
"""
