spec: 1
name: TanhGrad
summary: The gradient of Tanh, from its output y.
socs: [ascend910b, ascend910_93, ascend950, ascend310p]
dtypes:
  T: [float16, bfloat16, float32]
inputs:
  y: T
  dy: T
outputs:
  z: T
compute: |
  # 1 - y * y would cancel as y nears 1.
  z = dy * ((1 - y) * (1 + y))
aclnn:
  promote: true
tests:
  ranges: {y: [-1, 1]}
