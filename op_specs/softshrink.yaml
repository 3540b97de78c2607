spec: 1
name: Softshrink
summary: x moved towards zero by lambd, and 0 within lambd of it. NaN stays NaN.
socs: [ascend910b, ascend910_93, ascend950, ascend310p]
dtypes:
  T: [float16, bfloat16, float32]
inputs:
  x: T
outputs:
  y: T
attrs:
  lambd: {type: float, default: 0.5}
require:
  - lambd >= 0
compute: y = x - clip(x, -lambd, lambd)
