spec: 1
name: EngramGateFusion
summary: Gates a value by how well normed keys match the hidden states, and adds a short causal convolution of the result.
socs: [ascend910b, ascend910_93, ascend950]
inputs:
  keys: {dtype: bfloat16, shape: [B, L, S, D]}
  hidden_states: {dtype: bfloat16, shape: [B, L, S, D]}
  value: {dtype: bfloat16, shape: [B, L, D]}
  norm1_weight: {dtype: float32, shape: [S, D]}
  norm2_weight: {dtype: float32, shape: [S, D]}
  conv_norm_weight: {dtype: float32, shape: [S, D]}
  conv_weight: {dtype: float32, shape: [S * D, 1, K]}
  conv_state: {dtype: bfloat16, shape: [B, S * D, (K - 1) * dilation], optional: true}
outputs:
  output: {dtype: bfloat16, shape: [B, L, S, D]}
  conv_state_out: {dtype: bfloat16, shape: [B, S * D, (K - 1) * dilation]}
attrs:
  dilation: {type: int, default: 3}
  norm_eps: {type: float, default: 1.0e-5}
require:
  - L > 0 and D > 0 and K > 0 and dilation > 0
compute: |
  k, q, v = reshape(keys, (B * L, S, D)), reshape(hidden_states, (B * L, S, D)), reshape(value, (B * L, 1, D))
  k_scale = rsqrt(mean(k * k, axis=-1, keepdims=True) + norm_eps)
  q_scale = rsqrt(mean(q * q, axis=-1, keepdims=True) + norm_eps)
  match = sum(k * norm1_weight * q * norm2_weight, axis=-1, keepdims=True) * k_scale * q_scale / sqrt(D)
  gate = sigmoid(sqrt(maximum(abs(match), 1e-6)) * sign(match))
  gated = gate * v
  normed = gated * rsqrt(mean(gated * gated, axis=-1, keepdims=True) + norm_eps) * conv_norm_weight
  reach = (K - 1) * dilation
  past = zeros((B, reach, S, D)) if conv_state is None else reshape(conv_state.mT, (B, reach, S, D))
  history = concatenate((past, reshape(normed, (B, L, S, D))), axis=1)
  taps = reshape(sliding_window_view(history, reach + 1, axis=1)[..., ::dilation], (B, L, S, D, K))
  mixed = silu(sum(taps * reshape(conv_weight, (S, D, K)), axis=-1))
  output = mixed + reshape(gate, (B, L, S, 1)) * value[:, :, None]
  conv_state_out = reshape(history[:, L:], (B, reach, S * D)).mT
tests:
  cases:
    - {name: decode, shapes: {keys: [2, 1, 4, 1024], conv_weight: [4096, 1, 4]}}
  case_files:
    - when: ["(hc_mult, hidden_size) == keys.shape[2:]", "kernel_size == conv_weight.shape[2]"]
