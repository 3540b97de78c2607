spec: 1
name: Expm1
summary: exp(x) - 1, accurate near zero.
socs: [ascend910b, ascend910_93, ascend950, ascend310p]
dtypes:
  T: [float16, bfloat16, float32]
inputs:
  x: T
outputs:
  y: T
compute: y = expm1(x)
