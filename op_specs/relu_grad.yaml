spec: 1
name: ReluGrad
summary: The gradient of Relu.
socs: [ascend910b, ascend910_93, ascend950, ascend310p]
dtypes:
  T: [float16, bfloat16, float32]
inputs:
  dy: T
  x: T
outputs:
  dx: T
compute: dx = where(x <= 0, 0.0, dy)
