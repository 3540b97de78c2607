"""The box strategy, for a stage that takes one view of one tensor or list to a contiguous tensor or list.

Tiling turns the view into strides. The kernel then copies boxes of elements through UB, whatever their dtype, and
rearranges a box there if its runs are too short to copy one by one. With a list, it may also compute on each box.
"""
