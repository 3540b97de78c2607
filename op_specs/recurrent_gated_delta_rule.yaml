spec: 1
name: RecurrentGatedDeltaRule
summary: The gated delta rule of linear attention, token by token. It goes on from each sequence's state in a cache, and updates it.
socs: [ascend910b, ascend910_93, ascend950]
dtypes:
  S: [bfloat16, float32]
inputs:
  query: {dtype: bfloat16, shape: [B, L, N, D]}
  key: {dtype: bfloat16, shape: [B, L, N, D]}
  value: {dtype: bfloat16, shape: [B, L, H, V]}
  g: {dtype: float32, shape: [B, L, H], doc: The logarithm of the state's decay.}
  beta: {dtype: bfloat16, shape: [B, L, H]}
  state: {dtype: S, shape: [Slots, H, V, D]}
  state_indices: {dtype: int32, shape: [B], doc: "Each sequence's slot. With a negative one, it starts from zeros and saves nothing."}
outputs:
  out: {dtype: bfloat16, shape: [B, L, H, V]}
  state: S
attrs:
  scale: {type: float, default: 1.0}
require:
  - N > 0 and H % N == 0
compute: |
  q, k = repeat(query, H // N, axis=2), repeat(key, H // N, axis=2)
  slots = where(state_indices < 0, Slots, state_indices)
  s = cast(state[slots], float32)
  for t in range(L):
    s = s * exp(g[:, t, :, None, None])
    error = value[:, t] - sum(s * k[:, t, :, None], axis=-1)
    s = s + (error * beta[:, t, :, None])[..., None] * k[:, t, :, None]
    out[:, t] = sum(s * q[:, t, :, None], axis=-1) * scale
  state[slots] = s
tests:
  ranges: {key: [-0.1, 0.1], g: [-1, 0], beta: [0, 1]}
  cases:
    - {name: qwen3-next, shapes: {query: [2, 3, 2, 128], value: [2, 3, 4, 128], state: [5, 4, 128, 128]}}
