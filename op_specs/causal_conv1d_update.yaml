spec: 1
name: CausalConv1dUpdate
summary: A causal convolution of each channel, which goes on from each sequence's state in a cache and updates it.
socs: [ascend910b, ascend910_93, ascend950]
dtypes:
  T: [float16, bfloat16]
inputs:
  x: {dtype: T, shape: [B, L, C]}
  weight: {dtype: T, shape: [W, C]}
  conv_state: {dtype: T, shape: [Slots, W - 1, C], doc: "The latest tokens of each sequence, the oldest first."}
  state_indices: {dtype: int32, shape: [B], doc: "Each sequence's slot. With a negative one, it starts from zeros and saves nothing."}
  bias: {dtype: T, shape: [C], optional: true}
outputs:
  y: {dtype: T, shape: [B, L, C]}
  conv_state: T
attrs:
  activation: {type: str, choices: [silu, none], default: silu}
require:
  - L > 0 and W > 0
compute: |
  slots = where(state_indices < 0, Slots, state_indices)
  history = concatenate((conv_state[slots], x), axis=1)
  total = sum(sliding_window_view(history, W, axis=1) * weight.T, axis=-1)
  biased = total if bias is None else total + bias
  y = silu(biased) if activation == "silu" else biased
  conv_state[slots] = history[:, L:]
tests:
  cases:
    - {name: decode, shapes: {x: [5, 1, 4096], weight: [4, 4096], conv_state: [9, 3, 4096]}}
