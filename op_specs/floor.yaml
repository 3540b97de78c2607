spec: 1
name: Floor
summary: The greatest integer that is not above x.
socs: [ascend910b, ascend910_93, ascend950]
dtypes:
  T: [float16, bfloat16, float32]
inputs:
  x: T
outputs:
  y: T
compute: y = floor(x)
