spec: 1
name: CosineSimilarity
summary: The cosine of the angle between vectors along an axis. Each norm counts as eps at least.
socs: [ascend910b, ascend910_93, ascend950]
dtypes:
  T: [float16, bfloat16, float32]
inputs:
  x1: {dtype: T, shape: [...]}
  x2: {dtype: T, shape: [...]}
outputs:
  y: T
attrs:
  dim: {type: int, default: 1}
  eps: {type: float, default: 1.0e-8}
require:
  - eps > 0
compute: |
  # Scaled to at most 1 first, so that no square overflows.
  scale1 = maximum(max(abs(x1), axis=dim, keepdims=True), eps)
  scale2 = maximum(max(abs(x2), axis=dim, keepdims=True), eps)
  a = x1 / scale1
  b = x2 / scale2
  dot = sum(a * b, axis=dim)
  norm1 = maximum(sqrt(sum(a * a, axis=dim, keepdims=True)), eps / scale1)
  norm2 = maximum(sqrt(sum(b * b, axis=dim, keepdims=True)), eps / scale2)
  y = dot / reshape(norm1 * norm2, dot.shape)
