spec: 1
name: Muls
summary: x times a number. Integers are multiplied in float32 and truncated.
socs: [ascend910b, ascend910_93, ascend950, ascend310p]
dtypes:
  T:
    aicore: [float16, bfloat16, float32, int16, int32, int64]
    aicpu: [int16, int64, complex64]
inputs:
  x: T
outputs:
  y: T
attrs:
  value: {type: float}
compute: y = x * value
