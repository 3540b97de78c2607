spec: 1
name: GroupTotals
dtypes: {T: [float16]}
inputs:
  x: {dtype: T, shape: [M, N]}
  ends: {dtype: int64, shape: [G], ends: M}
outputs:
  y: {dtype: T, shape: [M, N]}
  total: {dtype: float32, shape: [G, N]}
compute: |
  for g, lo, hi in groups(ends):
    y[lo:hi] = x[lo:hi] / max(x[lo:hi], axis=1, keepdims=True)
    total[g] = sum(x[lo:hi], axis=0)
