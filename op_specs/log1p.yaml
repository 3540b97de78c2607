spec: 1
name: Log1p
summary: log(1 + x), accurate near zero.
socs: [ascend910b, ascend910_93, ascend950, ascend310p]
dtypes:
  T: [float16, bfloat16, float32]
inputs:
  x: T
outputs:
  y: T
compute: y = log1p(x)
tests:
  ranges: {x: [-0.999, 10]}
