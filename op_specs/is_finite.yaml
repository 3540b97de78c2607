spec: 1
name: IsFinite
summary: Whether x is neither infinite nor NaN.
socs: [ascend910b, ascend910_93, ascend950, ascend310p]
dtypes:
  T: [float16, bfloat16, float32]
inputs:
  x: T
outputs:
  y: bool
compute: y = isfinite(x)
