spec: 1
name: Elu
summary: x where it is positive, and alpha * (exp(x) - 1) elsewhere.
socs: [ascend910b, ascend910_93, ascend950, ascend310p]
dtypes:
  T: [float16, bfloat16, float32]
inputs:
  x: T
outputs:
  y: T
attrs:
  alpha: {type: float, default: 1.0}
compute: y = where(x > 0, x, alpha * expm1(x))
