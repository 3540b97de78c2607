spec: 1
name: ClipByNorm
dtypes: {T: [float16]}
inputs:
  g: {dtype: T, list: true}
outputs:
  g: {dtype: T, list: true}
  norm: float32
compute: |
  norm = sqrt(sum(stack(sum(g * g))))
  g = g * minimum(1.0, 1 / (norm + 1e-6))
