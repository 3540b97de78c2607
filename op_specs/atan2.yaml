spec: 1
name: Atan2
summary: The angle of the point (x2, x1), from -pi to pi.
socs: [ascend910b, ascend910_93, ascend950, ascend310p]
dtypes:
  T: [float16, bfloat16, float32]
inputs:
  x1: T
  x2: T
outputs:
  y: T
compute: y = arctan2(x1, x2)
