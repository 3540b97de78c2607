spec: 1
name: Tril
summary: Each matrix with zeros above a diagonal.
socs: [ascend910b, ascend910_93, ascend950]
dtypes:
  T: {aicore: [float16, bfloat16, float32, bool, int8, int32], aicpu: [float64]}
inputs:
  x: {dtype: T, shape: [..., M, N]}
outputs:
  y: T
attrs:
  diagonal: {type: int, default: 0, doc: "0 is the main diagonal, and 1 the one above it."}
compute: y = tril(x, diagonal)
tests:
  cases:
    - {name: causal-mask, shapes: {x: [2, 130, 130]}}
