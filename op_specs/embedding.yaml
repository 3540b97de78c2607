spec: 1
name: Embedding
summary: The row of a table for each index.
socs: [ascend910b, ascend910_93, ascend950]
dtypes:
  T: [float16, bfloat16, float32]
  I: [int32, int64]
inputs:
  weight: {dtype: T, shape: [V, D]}
  indices: {dtype: I, shape: [...]}
outputs:
  y: {dtype: T, shape: [..., D]}
compute: y = weight[indices]
tests:
  cases:
    - {name: prompt, shapes: {weight: [100, 1024], indices: [2, 37]}}
