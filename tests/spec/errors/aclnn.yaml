spec: 1
name: Example
inputs: {x: float32}
outputs: {mask: bool}
attrs:
  limit: {type: float}
  rank: {type: int, value: x.ndim}
compute: mask = x > limit
aclnn:
  args: [x, x, rank, maks]
  inplace: true
