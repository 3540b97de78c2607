spec: 1
name: Exp
summary: A base to the power of scale * x + shift. A base of -1 means e.
socs: [ascend910b, ascend910_93, ascend950, ascend310p]
dtypes:
  T:
    aicore: [float16, bfloat16, float32]
    aicpu: [float64]
inputs:
  x: T
outputs:
  y: T
attrs:
  base: {type: float, default: -1.0}
  scale: {type: float, default: 1.0}
  shift: {type: float, default: 0.0}
require:
  - base == -1 or base > 0
compute: |
  factor = 1.0 if base == -1 else log(base)
  y = exp((x * scale + shift) * factor)
aclnn:
  inplace: true
