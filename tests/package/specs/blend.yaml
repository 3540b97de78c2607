spec: 1
name: Blend
dtypes:
  T: {aicpu: [float32, float64]}
  O: {aicpu: [float32, int32]}
inputs:
  x: T
  shift: {dtype: T, optional: true}
  gain: {dtype: T, scalar: true}
outputs:
  y: O
attrs:
  limit: {type: float, default: .inf}
  mode: {type: str, choices: [plain, 'it''s "odd"?'], default: 'it''s "odd"?'}
  weights: {type: floats}
  out_dtype: {type: dtype, of: O, default: float32}
compute: |
  moved = x if shift is None else x + shift
  y = minimum(moved * gain * weights[0], limit) * (1 if mode == "plain" else -1)
aclnn: {promote: true}
