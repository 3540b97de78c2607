spec: 1
name: SquaredDifference
summary: The square of x1 - x2.
socs: [ascend910b, ascend910_93, ascend950, ascend310p]
dtypes:
  T: [float16, bfloat16, float32, int32]
inputs:
  x1: T
  x2: T
outputs:
  y: T
compute: |
  difference = x1 - x2
  y = difference * difference
