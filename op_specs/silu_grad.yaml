spec: 1
name: SiluGrad
summary: The gradient of Silu.
socs: [ascend910b, ascend910_93, ascend950, ascend310p]
dtypes:
  T: [float16, bfloat16, float32]
inputs:
  dy: T
  x: T
outputs:
  dx: T
compute: |
  # sigmoid(-x) stands for 1 - sigmoid(x), which cancels for positive x.
  dx = dy * (sigmoid(x) * (1 + x * sigmoid(-x)))
