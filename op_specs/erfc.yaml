spec: 1
name: Erfc
summary: The complementary error function, 1 - erf(x).
socs: [ascend910b, ascend910_93, ascend950, ascend310p]
dtypes:
  T: [float16, bfloat16, float32]
inputs:
  x: T
outputs:
  y: T
compute: y = erfc(x)
