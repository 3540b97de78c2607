spec: 1
name: MaskedScale
summary: x * mask * scale.
socs: [ascend910b, ascend910_93, ascend950, ascend310p]
dtypes:
  T: [float16, bfloat16, float32]
  M: [float16, bfloat16, float32, int8, uint8]
inputs:
  x: T
  mask: M
outputs:
  y: T
attrs:
  scale: {type: float, default: 1.0}
compute: y = x * mask * scale
tests:
  ranges: {mask: [0, 1]}
  case_files:
    - attrs: {scale: value}
