spec: 1
name: SigmoidGrad
summary: The gradient of Sigmoid, from its output y.
socs: [ascend910b, ascend910_93, ascend950, ascend310p]
dtypes:
  T: [float16, bfloat16, float32]
inputs:
  y: T
  dy: T
outputs:
  z: T
compute: z = dy * (y * (1 - y))
tests:
  ranges: {y: [0, 1]}
