spec: 1
name: HardSigmoid
summary: A ramp from 0 at -3 to 1 at 3.
socs: [ascend910b, ascend910_93, ascend950, ascend310p]
dtypes:
  T: [float16, bfloat16, float32]
inputs:
  x: T
outputs:
  y: T
compute: y = clip(x + 3, 0, 6) / 6
tests:
  case_files:
    - when: [alpha == 1 / 6, beta == 0.5]
