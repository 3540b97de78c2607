spec: 1
name: SwiGlu
summary: Silu of the first half of an axis, times the second half.
socs: [ascend910b, ascend910_93, ascend950]
dtypes:
  T: [float16, bfloat16, float32]
inputs:
  x: T
outputs:
  y: T
attrs:
  dim: {type: int, default: -1}
compute: |
  gate, value = split(x, 2, axis=dim)
  y = gate * sigmoid(gate) * value
