spec: 1
name: Sign
summary: -1, 0 or 1, by the sign of x. NaN stays NaN.
socs: [ascend910b, ascend910_93, ascend950, ascend310p]
dtypes:
  T: [float16, bfloat16, float32, int32]
inputs:
  x: T
outputs:
  y: T
compute: y = sign(x)
