spec: 1
name: GeluGrad
summary: The gradient of Gelu.
socs: [ascend910b, ascend910_93, ascend950, ascend310p]
dtypes:
  T: [float16, bfloat16, float32]
inputs:
  dy: T
  x: T
outputs:
  dx: T
attrs:
  approximate: {type: str, choices: [none, tanh], default: none}
compute: |
  # Both slopes have settled by 30, and beyond it the cube could overflow.
  z = clip(x, -30, 30)
  square = z * z
  exact = 0.5 * erfc(z * -sqrt(0.5)) + z * exp(square * -0.5) * (1 / sqrt(2 * pi))
  inner = sqrt(8 / pi) * z * (1 + 0.044715 * square)
  growth = sqrt(8 / pi) * z * (1 + 3 * 0.044715 * square)
  approximation = sigmoid(inner) * (1 + growth * sigmoid(-inner))
  dx = dy * (exact if approximate == "none" else approximation)
tests:
  case_files:
    - inputs: [dy, x, y]
      attrs: {approximate: '"tanh"'}
      ignore: y
