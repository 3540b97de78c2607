spec: 1
name: Hardtanh
summary: x held between min_val and max_val.
socs: [ascend910b, ascend910_93, ascend950, ascend310p]
dtypes:
  T: [float16, bfloat16, float32]
inputs:
  x: T
outputs:
  y: T
attrs:
  min_val: {type: float, default: -1.0}
  max_val: {type: float, default: 1.0}
require:
  - min_val <= max_val
compute: y = clip(x, min_val, max_val)
