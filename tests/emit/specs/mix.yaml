# Promotion, with a scalar.
spec: 1
name: Mix
socs: [ascend910b, ascend310p]
dtypes:
  T: {aicore: [float16, bfloat16, float32], aicpu: [int8, int16, int32, float64]}
inputs:
  a: T
  b: T
  divisor: {dtype: T, scalar: true}
outputs: {y: T}
compute: y = (a + b) / divisor
aclnn: {promote: true, inplace: true}
