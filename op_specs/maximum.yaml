spec: 1
name: Maximum
summary: The greater of x1 and x2, or NaN if either is.
socs: [ascend910b, ascend910_93, ascend950, ascend310p]
dtypes:
  T:
    aicore: [float16, bfloat16, float32, int8, uint8, int32, int64]
    aicpu: [int64]
inputs:
  x1: T
  x2: T
outputs:
  y: T
compute: y = maximum(x1, x2)
