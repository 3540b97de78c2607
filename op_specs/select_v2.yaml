spec: 1
name: SelectV2
summary: x1 where the condition holds, and x2 elsewhere.
socs: [ascend910b, ascend910_93, ascend950, ascend310p]
dtypes:
  T: [float16, bfloat16, float32, int8, uint8, int32]
inputs:
  condition: bool
  x1: T
  x2: T
outputs:
  y: T
compute: y = where(condition, x1, x2)
