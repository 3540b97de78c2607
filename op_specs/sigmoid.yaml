spec: 1
name: Sigmoid
summary: The logistic function, 1 / (1 + exp(-x)).
socs: [ascend910b, ascend910_93, ascend950, ascend310p]
dtypes:
  T:
    aicore: [float16, bfloat16, float32]
    aicpu: [float64]
inputs:
  x: T
outputs:
  y: T
compute: y = sigmoid(x)
aclnn:
  inplace: true
