spec: 1
name: Selu
summary: The self-normalising Elu.
socs: [ascend910b, ascend910_93, ascend950, ascend310p]
dtypes:
  T: [float16, bfloat16, float32]
inputs:
  x: T
outputs:
  y: T
compute: |
  scale = 1.0507009873554805
  alpha = 1.6732632423543772
  y = where(x > 0, scale * x, scale * alpha * expm1(x))
