spec: 1
name: Less
summary: Whether x1 is less than x2.
socs: [ascend910b, ascend910_93, ascend950, ascend310p]
dtypes:
  T:
    aicore: [float16, bfloat16, float32, bool, int8, uint8, int32, int64, uint64]
    aicpu: [int32, int64, uint64]
inputs:
  x1: T
  x2: T
outputs:
  y: bool
compute: y = x1 < x2
