spec: 1
name: LeakyReluGrad
summary: The gradient of LeakyRelu.
socs: [ascend910b, ascend910_93, ascend950, ascend310p]
dtypes:
  T: [float16, bfloat16, float32]
inputs:
  dy: T
  x: T
outputs:
  dx: T
attrs:
  negative_slope: {type: float, default: 0.01}
compute: dx = where(x > 0, dy, dy * negative_slope)
