spec: 1
name: Ceil
summary: The least integer that is not below x.
socs: [ascend910b, ascend910_93, ascend950]
dtypes:
  T: [float16, bfloat16, float32]
inputs:
  x: T
outputs:
  y: T
compute: y = ceil(x)
