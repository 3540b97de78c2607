spec: 1
name: RealDiv
summary: Quotient. That of int32 is truncated, and that of bools is float32.
socs: [ascend910b, ascend910_93, ascend950, ascend310p]
dtypes:
  T: [float16, bfloat16, float32, int32, bool]
  Y: [float16, bfloat16, float32, int32]
signatures:
  - {T: float16, Y: float16}
  - {T: bfloat16, Y: bfloat16}
  - {T: [float32, bool], Y: float32}
  - {T: int32, Y: int32}
inputs:
  x1: T
  x2: T
outputs:
  y: Y
compute: y = (x1 - fmod(x1, x2)) // x2 if T == int32 else x1 / x2
