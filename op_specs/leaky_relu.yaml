spec: 1
name: LeakyRelu
summary: x where it is positive, and negative_slope * x elsewhere.
socs: [ascend910b, ascend910_93, ascend950, ascend310p]
dtypes:
  T:
    aicore: [float16, bfloat16, float32]
    aicpu: [float64]
inputs:
  x: T
outputs:
  y: T
attrs:
  negative_slope: {type: float, default: 0.01}
compute: y = where(x > 0, x, x * negative_slope)
aclnn:
  inplace: true
