spec: 1
name: LogicalAnd
summary: Whether both x1 and x2 are true.
socs: [ascend910b, ascend910_93, ascend950, ascend310p]
inputs:
  x1: bool
  x2: bool
outputs:
  y: bool
compute: y = x1 & x2
