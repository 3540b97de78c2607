spec: 1
name: DivNoNan
summary: x1 / x2, but 0 where x2 is 0. The quotient of integers is truncated.
socs: [ascend910b, ascend910_93, ascend950, ascend310p]
dtypes:
  T: [float16, bfloat16, float32, int8, uint8, int32]
inputs:
  x1: T
  x2: T
outputs:
  y: T
compute: y = (x1 - fmod(x1, x2)) // x2 if T in (int8, uint8, int32) else where(x2 == 0, 0.0, x1 / x2)
