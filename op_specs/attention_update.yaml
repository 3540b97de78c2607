spec: 1
name: AttentionUpdate
summary: Merges attention over several parts of the keys, weighting each part by the log-sum-exp of its scores.
socs: [ascend910b, ascend910_93, ascend950]
dtypes:
  T: [float16, bfloat16, float32]
inputs:
  lse: {dtype: float32, list: true, shape: [M]}
  local_out: {dtype: T, list: true, shape: [M, D]}
outputs:
  out: T
  lse_out: {dtype: float32, optional: true}
require:
  - len(lse) == len(local_out)
compute: |
  lse_out = logsumexp(stack(lse), axis=0)
  out = sum(stack(local_out * exp(lse - lse_out)[:, None]), axis=0)
