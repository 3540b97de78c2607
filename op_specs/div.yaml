spec: 1
name: Div
summary: Quotient. That of integers is floored, and 0 for a zero divisor.
socs: [ascend910b, ascend910_93, ascend950, ascend310p]
dtypes:
  T:
    aicore: [float16, bfloat16, float32, int8, uint8, int32]
    aicpu: [float64, complex64]
inputs:
  x1: T
  x2: T
outputs:
  y: T
compute: y = x1 // x2 if T in (int8, uint8, int32) else x1 / x2
aclnn:
  promote: true
