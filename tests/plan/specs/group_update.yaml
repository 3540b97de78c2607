spec: 1
name: GroupUpdate
dtypes: {T: [float16]}
inputs:
  x: {dtype: T, shape: [M, N]}
  sizes: {dtype: int32, shape: [G], counts: M}
outputs: {x: T, spread: float32}
compute: |
  peaks = zeros((G,), float32)
  for g, lo, hi in groups(sizes):
    peaks[g] = max(abs(x[lo:hi]))
    x[lo:hi] -= mean(x[lo:hi], axis=0)
  spread = std(peaks)
