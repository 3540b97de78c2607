spec: 1
name: MishGrad
summary: The gradient of Mish.
socs: [ascend910b, ascend910_93, ascend950, ascend310p]
dtypes:
  T: [float16, bfloat16, float32]
inputs:
  dy: T
  x: T
outputs:
  dx: T
compute: |
  # As in Mish, the gate is n / (n + 2). Its slope comes from the same terms, since 1 - gate * gate would cancel.
  z = minimum(x, 20)
  w = exp(z)
  n = w * (w + 2)
  total = n + 2
  dx = dy * ((n + 4 * z * w * (w + 1) / total) / total)
tests:
  case_files:
    - inputs: [dy, x, tanhx]
      when: tanhx is None
