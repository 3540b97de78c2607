spec: 1
name: HardSwishGrad
summary: The gradient of HardSwish.
socs: [ascend910b, ascend910_93, ascend950, ascend310p]
dtypes:
  T: [float16, bfloat16, float32]
inputs:
  dy: T
  x: T
outputs:
  dx: T
compute: dx = where(x <= -3, 0.0, where(x >= 3, dy, dy * ((x + 1.5) / 3)))
