spec: 1
name: Example
dtypes:
  T: [float16, float32]
  Q: [int8, int16]
  Unused: [bool]
signatures:
  - {T: [float16, float64]}
  - {S: int8, T: float32}
inputs: {x: T}
outputs: {y: Q}
compute: y = x
