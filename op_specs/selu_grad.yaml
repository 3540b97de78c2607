spec: 1
name: SeluGrad
summary: The gradient of Selu, from its output y.
socs: [ascend910b, ascend910_93, ascend950, ascend310p]
dtypes:
  T: [float16, bfloat16, float32]
inputs:
  dy: T
  y: T
outputs:
  dx: T
compute: |
  scale = 1.0507009873554805
  alpha = 1.6732632423543772
  dx = dy * where(y <= 0, y + scale * alpha, scale)
tests:
  ranges: {y: [-1.75, 5]}
