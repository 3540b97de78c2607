spec: 1
name: EmbeddingDenseGrad
summary: The gradient of Embedding's table.
socs: [ascend910b, ascend910_93, ascend950]
dtypes:
  T: [float16, bfloat16, float32]
  I: [int32, int64]
inputs:
  grad: {dtype: T, shape: [..., D]}
  indices: {dtype: I, shape: [...]}
outputs:
  y: {dtype: T, shape: [num_weights, D]}
attrs:
  num_weights: {type: int}
  padding_idx: {type: int, default: -1, doc: This row gets no gradient. A negative value names no row.}
  scale_grad_by_freq: {type: bool, default: false, doc: Divides each row by how often its index occurs.}
require:
  - num_weights > 0
compute: |
  rows = indices if padding_idx < 0 else where(indices == padding_idx, num_weights, indices)
  counts = zeros((num_weights,), int32)
  add.at(counts, rows, 1)
  add.at(y, rows, grad / counts[rows][..., None] if scale_grad_by_freq else grad)
tests:
  cases:
    - {name: prompt, shapes: {grad: [2, 37, 1024]}, attrs: {num_weights: 100, padding_idx: 0}}
