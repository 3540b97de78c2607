spec: 1
name: TruncDivs
summary: x divided by a scalar, rounded towards zero.
socs: [ascend910b, ascend910_93, ascend950]
dtypes:
  T: [float16, bfloat16, float32]
inputs:
  x: T
  divisor: {dtype: T, scalar: true}
outputs:
  y: T
compute: y = trunc(x / divisor)
tests:
  ranges: {divisor: [0.5, 4]}
