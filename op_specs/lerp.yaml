spec: 1
name: Lerp
summary: Linear interpolation from start, at weight 0, to end, at weight 1.
socs: [ascend910b, ascend910_93, ascend950, ascend310p]
dtypes:
  T: [float16, bfloat16, float32]
  W: [float16, bfloat16, float32]
signatures:
  - {T: float16, W: float16}
  - {T: bfloat16, W: bfloat16}
  - {W: float32}
inputs:
  start: T
  end: T
  weight: W
outputs:
  y: T
compute: |
  distance = end - start
  # Measuring from the nearer end makes both ends exact.
  y = where(abs(weight) < 0.5, start + distance * weight, end - distance * (1 - weight))
tests:
  ranges: {weight: [0, 1]}
