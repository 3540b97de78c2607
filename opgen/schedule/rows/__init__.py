"""The rows strategy, which can run any stage.

Tiling turns each view into strides. What remains is elementwise, in as many passes over a row as the reductions are
deep. A stage without reductions is one pass, in which any of the axes may stand for the rows.
"""
