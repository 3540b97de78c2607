spec: 1
name: LogSigmoid
summary: The logarithm of the sigmoid.
socs: [ascend910b, ascend910_93, ascend950, ascend310p]
dtypes:
  T: [float16, bfloat16, float32]
inputs:
  x: T
outputs:
  y: T
compute: y = minimum(x, 0) - log1p(exp(-abs(x)))
