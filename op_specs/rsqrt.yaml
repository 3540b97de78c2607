spec: 1
name: Rsqrt
summary: Reciprocal of the square root.
socs: [ascend910b, ascend910_93, ascend950, ascend310p]
dtypes:
  T:
    aicore: [float16, bfloat16, float32]
    aicpu: [float64]
inputs:
  x: T
outputs:
  y: T
compute: y = rsqrt(x)
tests:
  ranges: {x: [0.001, 100]}
