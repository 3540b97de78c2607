spec: 1
name: Gelu
summary: x times the normal distribution function at x, exact or in its tanh approximation.
socs: [ascend910b, ascend910_93, ascend950, ascend310p]
dtypes:
  T: [float16, bfloat16, float32]
inputs:
  x: T
outputs:
  y: T
attrs:
  approximate: {type: str, choices: [none, tanh], default: none}
compute: |
  # erfc and sigmoid stand for 1 + erf and 1 + tanh, which cancel for negative x.
  exact = 0.5 * erfc(x * -sqrt(0.5))
  approximation = sigmoid(sqrt(8 / pi) * x * (1 + 0.044715 * x * x))
  y = x * (exact if approximate == "none" else approximation)
