spec: 1
name: Softplus
summary: log(1 + exp(beta * x)) / beta, or x itself where beta * x is above the threshold.
socs: [ascend910b, ascend910_93, ascend950, ascend310p]
dtypes:
  T: [float16, bfloat16, float32]
inputs:
  x: T
outputs:
  y: T
attrs:
  beta: {type: float, default: 1.0}
  threshold: {type: float, default: 20.0}
require:
  - beta != 0
compute: |
  z = x * beta
  # log1p keeps the small results, and the exponent is never positive.
  y = where(z > threshold, x, (maximum(z, 0) + log1p(exp(-abs(z)))) / beta)
