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
  k_scale = rsqrt(mean(keys * keys, axis=-1, keepdims=True) + norm_eps)
  q_scale = rsqrt(mean(hidden_states * hidden_states, axis=-1, keepdims=True) + norm_eps)
  match = sum(keys * norm1_weight * hidden_states * norm2_weight, axis=-1, keepdims=True) * k_scale * q_scale / sqrt(D)
  gated = sigmoid(sqrt(maximum(abs(match), 1e-6)) * sign(match)) * value[:, :, None]
  normed = gated * rsqrt(mean(gated * gated, axis=-1, keepdims=True) + norm_eps) * conv_norm_weight
  reach = (K - 1) * dilation
  past = zeros((B, reach, S, D)) if conv_state is None else reshape(conv_state.mT, (B, reach, S, D))
  history = concatenate((past, normed), axis=1)
  taps = sliding_window_view(history, reach + 1, axis=1)[..., ::dilation]
  output = gated + silu(sum(taps * reshape(conv_weight, (S, D, K)), axis=-1))
  conv_state_out = reshape(history[:, L:], (B, reach, S * D)).mT
tests:
  cases:
    - {name: decode, shapes: {keys: [2, 1, 4, 1024], conv_weight: [4096, 1, 4]}}
  case_files:
    - when: ["(hc_mult, hidden_size) == keys.shape[2:]", "kernel_size == conv_weight.shape[2]"]
