spec: 1
name: Addcmul
summary: input_data + value * x1 * x2.
socs: [ascend910b, ascend910_93, ascend950, ascend310p]
dtypes:
  T:
    aicore: [float16, bfloat16, float32]
    aicpu: [float64]
inputs:
  input_data: T
  x1: T
  x2: T
  value: {dtype: T, shape: [1]}
outputs:
  y: T
compute: y = input_data + value * x1 * x2
aclnn:
  inplace: true
