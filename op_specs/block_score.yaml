spec: 1
name: BlockScore
summary: The dot product of a query with the mean key of each block.
socs: [ascend910b, ascend910_93, ascend950]
dtypes:
  T: [float16, bfloat16, float32]
inputs:
  means: {dtype: T, shape: [..., B, D]}
  query: {dtype: T, shape: [..., D]}
outputs:
  scores: T
compute: |
  scores = sum(means * query[..., None, :], axis=-1)
