spec: 1
name: Silu
summary: x times its sigmoid, also called Swish.
socs: [ascend910b, ascend910_93, ascend950, ascend310p]
dtypes:
  T:
    aicore: [float16, bfloat16, float32]
    aicpu: [float64]
inputs:
  x: T
outputs:
  y: T
compute: y = x * sigmoid(x)
