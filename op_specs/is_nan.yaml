spec: 1
name: IsNan
summary: Whether x is NaN.
socs: [ascend910b, ascend910_93, ascend950, ascend310p]
dtypes:
  T: [float16, bfloat16, float32]
inputs:
  x: T
outputs:
  y: bool
compute: y = isnan(x)
