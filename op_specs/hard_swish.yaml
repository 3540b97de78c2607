spec: 1
name: HardSwish
summary: x times its HardSigmoid.
socs: [ascend910b, ascend910_93, ascend950, ascend310p]
dtypes:
  T: [float16, bfloat16, float32]
inputs:
  x: T
outputs:
  y: T
compute: y = x * (clip(x + 3, 0, 6) / 6)
