spec: 1
name: BitwiseXor
summary: Exclusive or, bit by bit.
socs: [ascend910b, ascend910_93, ascend950, ascend310p]
dtypes:
  T:
    aicore: [int16, uint16, int32, int64]
    aicpu: [int64]
inputs:
  x1: T
  x2: T
outputs:
  y: T
compute: y = x1 ^ x2
