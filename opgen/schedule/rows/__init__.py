"""The rows schedule, for formulas with reductions or views.

Every value is laid over one space: the shape that the reductions see, or else the outputs' shape. Views move down to
the loads, where tiling turns them into strides. What remains is elementwise, in as many passes over a row as the
reductions are deep.
"""
