spec: 1
name: Pow
summary: x1 to the power of x2.
socs: [ascend910b, ascend910_93, ascend950, ascend310p]
dtypes:
  T:
    aicore: [float16, bfloat16, float32, int8, uint8, int16, int32]
    aicpu: [int8, uint8, int16, int32]
inputs:
  x1: T
  x2: T
outputs:
  y: T
compute: y = x1 ** x2
tests:
  ranges: {x1: [0, 5], x2: [0, 4]}
