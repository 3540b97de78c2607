spec: 1
name: DropoutDoMask
summary: Dropout by a given mask. Kept elements are scaled by 1 / (1 - p), and the others are 0.
socs: [ascend910b, ascend910_93, ascend950, ascend310p]
dtypes:
  T: [float16, bfloat16, float32]
inputs:
  x: T
  keep: bool
outputs:
  y: T
attrs:
  p: {type: float, default: 0.5}
require:
  - 0 <= p <= 1
compute: |
  scale = 0.0 if p == 1 else 1 / (1 - p)
  # A product with the mask would make NaN of a dropped element that overflows.
  y = where(keep, x * scale, 0.0)
