spec: 1
name: GeGlu
summary: The first half of an axis, times gelu of the second half.
socs: [ascend910b, ascend910_93, ascend950]
dtypes:
  T: [float16, bfloat16, float32]
inputs:
  x: T
outputs:
  y: T
attrs:
  dim: {type: int, default: -1}
  approximate: {type: str, choices: [none, tanh], default: none}
compute: |
  value, gate = split(x, 2, axis=dim)
  inner = gate * (2 * sqrt(2 / pi) + gate * gate * (2 * sqrt(2 / pi) * 0.044715))
  share = sigmoid(inner) if approximate == "tanh" else 0.5 * erfc(gate * -sqrt(0.5))
  y = value * (gate * share)
tests:
  case_files:
    - operator: ge_glu_v2
      attrs: {approximate: '"tanh" if approximate == 1 else "none"'}
      when: not activate_left
