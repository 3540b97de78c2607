spec: 1
name: Mish
summary: x * tanh(softplus(x)).
socs: [ascend910b, ascend910_93, ascend950, ascend310p]
dtypes:
  T: [float16, bfloat16, float32]
inputs:
  x: T
outputs:
  y: T
compute: |
  # With w = exp(x), tanh(log(1 + w)) is n / (n + 2) for n = w * (w + 2). From 20 on, it rounds to 1.
  w = exp(minimum(x, 20))
  n = w * (w + 2)
  y = x * (n / (n + 2))
