spec: 1
name: ApplyTopKTopP
summary: Keeps each row's k largest logits, and of those the fewest whose probability reaches p. The others become -inf, and equal logits stay together.
socs: [ascend910b, ascend910_93, ascend950]
dtypes:
  T: [bfloat16, float32]
inputs:
  logits: {dtype: T, shape: [B, V]}
  p: {dtype: float32, shape: [B], optional: true}
  k: {dtype: int32, shape: [B], optional: true, doc: It is held between 1 and V.}
outputs:
  y: {dtype: T, shape: [B, V]}
require:
  - V > 0
compute: |
  rising = sort(logits, axis=-1)
  least_of_k = rising[:, :1] if k is None else take_along_axis(rising, V - clip(k, 1, V)[:, None], axis=-1)
  mass = cumsum(softmax(where(rising < least_of_k, -inf, rising), axis=-1), axis=-1)
  least = least_of_k if p is None else min(where(mass > 1 - p[:, None], rising, rising[:, -1:]), axis=-1, keepdims=True)
  y = where(logits < maximum(least, least_of_k), -inf, logits)
tests:
  ranges: {p: [0.5, 1], k: [1, 1000]}
  cases:
    - {name: qwen3, shapes: {logits: [2, 151936]}, dtypes: {T: float32}}
