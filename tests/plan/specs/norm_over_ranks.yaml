spec: 1
name: NormOverRanks
socs: [ascend950]
ranks: [2, 8]
dtypes: {T: [bfloat16]}
inputs:
  x: {dtype: T, shape: [B, H]}
  residual: {dtype: T, shape: [B, H]}
outputs:
  residual: T
  y: T
compute: |
  total = all_reduce(x) + residual
  residual = total
  y = total * rsqrt(mean(total * total, axis=-1, keepdims=True) + 1e-6)
