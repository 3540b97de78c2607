spec: 1
name: FloorDiv
summary: The floor of the exact quotient. Integers give 0 for a zero divisor.
socs: [ascend910b, ascend910_93, ascend950, ascend310p]
dtypes:
  T:
    aicore: [float16, bfloat16, float32, int8, uint8, int32, int64]
    aicpu: [int64]
inputs:
  x1: T
  x2: T
outputs:
  y: T
compute: y = x1 // x2
