spec: 1
name: SoftplusGrad
summary: The gradient of Softplus.
socs: [ascend910b, ascend910_93, ascend950, ascend310p]
dtypes:
  T: [float16, bfloat16, float32]
inputs:
  dy: T
  x: T
outputs:
  dx: T
attrs:
  beta: {type: float, default: 1.0}
  threshold: {type: float, default: 20.0}
compute: |
  z = x * beta
  dx = where(z > threshold, dy, dy * sigmoid(z))
