spec: 1
name: Round
summary: The nearest integer, and the even one at a tie.
socs: [ascend910b, ascend910_93, ascend950]
dtypes:
  T: [float16, bfloat16, float32]
inputs:
  x: T
outputs:
  y: T
compute: y = round(x)
