spec: 1
name: Relu
summary: x where it is positive, and 0 elsewhere. NaN stays NaN.
socs: [ascend910b, ascend910_93, ascend950, ascend310p]
dtypes:
  T: [float16, bfloat16, float32]
inputs:
  x: T
outputs:
  y: T
compute: y = maximum(x, 0)
aclnn:
  inplace: true
