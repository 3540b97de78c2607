spec: 1
name: Mul
summary: Product. For bool it is and.
socs: [ascend910b, ascend910_93, ascend950, ascend310p]
dtypes:
  T:
    aicore: [float16, bfloat16, float32, bool, int8, uint8, int16, int32, int64]
    aicpu: [int64, float64, complex64, complex128]
inputs:
  x1: T
  x2: T
outputs:
  y: T
compute: y = x1 * x2
aclnn:
  inplace: true
  promote: true
