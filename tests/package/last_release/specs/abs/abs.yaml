spec: 1
name: Abs
summary: Absolute value.
socs: [ascend910b, ascend910_93, ascend950, ascend310p]
dtypes:
  T: [float16, bfloat16, float32, int32]
inputs:
  x: T
outputs:
  y: T
compute: y = abs(x)
