spec: 1
name: MoeFinalizeRouting
summary: Adds up each token's rows from its experts, each with its bias and its scale, and up to two residuals.
socs: [ascend910b, ascend910_93, ascend950]
dtypes:
  T: [float16, bfloat16, float32]
  S: [float16, bfloat16, float32]
signatures:
  - {T: float16, S: float16}
  - {T: bfloat16, S: [bfloat16, float32]}
  - {T: float32, S: float32}
inputs:
  expanded_permuted_rows: {dtype: T, shape: [..., H]}
  expanded_src_to_dst_row: {dtype: int32, shape: [Copies], doc: The row of each copy of a token. A negative one was dropped.}
  skip1: {dtype: T, shape: [M, H], optional: true}
  skip2: {dtype: T, shape: [M, H], optional: true}
  bias: {dtype: T, shape: [E, H], optional: true}
  scales: {dtype: S, shape: [M, K], optional: true, doc: "Without it, each token has one copy."}
  expert_for_source_row: {dtype: int32, shape: [M, K], optional: true, doc: An expert that does not exist has no bias.}
outputs:
  out: T
attrs:
  drop_pad_mode: {type: int, default: 0, doc: "The copies are listed as [K, M] for 0 and 1, and as [M, K] for 2 and 3."}
require:
  - 0 <= drop_pad_mode <= 3 and H > 0
  - scales is None or (K > 0 and Copies == M * K)
  - scales is not None or expert_for_source_row is None or (K == 1 and Copies == M)
  - scales is not None or (skip1 is None and skip2 is None) or Copies == M
  - bias is None or expert_for_source_row is not None
compute: |
  k = 1 if scales is None else K
  listed = expanded_src_to_dst_row
  places = reshape(listed, (Copies // k, k)) if drop_pad_mode >= 2 else reshape(listed, (k, Copies // k)).T
  rows = reshape(expanded_permuted_rows, (-1, H))[places]
  biased = rows if bias is None else rows + bias[where(expert_for_source_row < 0, E, expert_for_source_row)]
  scaled = biased if scales is None else biased * scales[..., None]
  total = sum(where(places[..., None] < 0, 0, scaled), axis=1)
  total = total if skip1 is None else total + skip1
  out = total if skip2 is None else total + skip2
tests:
  cases:
    - {name: qwen3, shapes: {expanded_permuted_rows: [296, 2048], scales: [37, 8]}, attrs: {drop_pad_mode: 2}}
