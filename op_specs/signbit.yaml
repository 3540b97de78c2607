spec: 1
name: Signbit
summary: Whether the sign bit of x is set, as it is for -0.
socs: [ascend910b, ascend910_93, ascend950, ascend310p]
dtypes:
  T:
    aicore: [float16, bfloat16, float32, bool, int8, uint8, int32, int64]
    aicpu: [bool, int32, int64, float64]
inputs:
  x: T
outputs:
  y: bool
compute: y = signbit(x)
