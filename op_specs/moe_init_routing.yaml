spec: 1
name: MoeInitRouting
summary: Copies each token once for each of its experts, in the experts' order. MoeFinalizeRouting with drop_pad_mode 2 is its inverse.
socs: [ascend910b, ascend910_93, ascend950]
dtypes:
  T: [float16, bfloat16]
inputs:
  x: {dtype: T, shape: [M, H]}
  expert_idx: {dtype: int32, shape: [M, K], doc: "A copy for an expert that does not exist comes last, and is not counted."}
outputs:
  expanded_x: {dtype: T, shape: [M * K, H]}
  expanded_row_idx: {dtype: int32, shape: [M * K], doc: "For each element of expert_idx, its row of expanded_x."}
  expert_tokens_count: {dtype: int32, shape: [expert_num]}
attrs:
  expert_num: {type: int}
require:
  - expert_num > 0 and K > 0
compute: |
  experts = reshape(where(expert_idx < 0, expert_num, expert_idx), (M * K,))
  order = argsort(experts)
  expanded_x = x[order // K]
  expanded_row_idx[order] = arange(M * K)
  add.at(expert_tokens_count, experts, 1)
tests:
  cases:
    - {name: qwen3, shapes: {x: [37, 2048], expert_idx: [37, 8]}, attrs: {expert_num: 128}}
