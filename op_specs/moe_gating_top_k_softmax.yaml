spec: 1
name: MoeGatingTopKSoftmax
summary: The k largest values of each row's softmax, and their experts.
socs: [ascend910b, ascend910_93, ascend950]
dtypes:
  T: [float16, bfloat16, float32]
inputs:
  x: {dtype: T, shape: [..., E]}
  finished: {dtype: bool, shape: [...], optional: true, doc: A finished row gets E for each of its experts.}
outputs:
  y: {dtype: T, shape: [..., k]}
  expert_idx: {dtype: int32, shape: [..., k]}
  row_idx: {dtype: int32, shape: [..., k], doc: "Numbers the choices: the first of every row, then the second, and so on."}
attrs:
  k: {type: int, default: 1}
require:
  - 0 < k <= E
compute: |
  best, experts = topk(x, k)  # softmax keeps the order
  peak = max(x, axis=-1, keepdims=True)
  y = exp(best - peak) / sum(exp(x - peak), axis=-1, keepdims=True)
  expert_idx = experts if finished is None else where(finished[..., None], E, experts)
  rows = x.size // E
  row_idx = reshape(arange(rows, dtype=int32), (*x.shape[:-1], 1)) + arange(k, dtype=int32) * rows
tests:
  cases:
    - {name: qwen3, shapes: {x: [37, 128]}, attrs: {k: 8}}
