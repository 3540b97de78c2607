spec: 1
name: EmbeddingGrad
socs: [ascend910b]
inputs:
  grad: {dtype: bfloat16, shape: [N, D]}
  ids: {dtype: int64, shape: [N]}
outputs:
  y: {dtype: bfloat16, shape: [rows, D]}
attrs:
  rows: {type: int}
compute: |
  counts = zeros((rows,), int32)
  add.at(counts, ids, 1)
  add.at(y, ids, grad / counts[ids][:, None])
