spec: 1
name: DequantSwigluQuant
summary: Scales each row to floats, applies SwiGlu to its halves, and quantises the result to int8.
socs: [ascend910b, ascend910_93, ascend950]
dtypes:
  T: [float16, bfloat16, int32]
inputs:
  x: {dtype: T, shape: [R, W]}
  weight_scale: {dtype: float32, shape: [1, W], optional: true}
  activation_scale: {dtype: float32, shape: [R], optional: true}
  quant_scale: {dtype: float32, shape: [1, W // 2], optional: true}
outputs:
  y: int8
  scale: float32
attrs:
  activate_left: {type: bool, default: false}
compute: |
  weighted = cast(x, float32) if weight_scale is None else x * weight_scale
  real = weighted if activation_scale is None else weighted * activation_scale[:, None]
  left, right = split(real, 2, axis=-1)
  gate = left if activate_left else right
  glu = gate * sigmoid(gate) * (right if activate_left else left)
  smooth = glu if quant_scale is None else glu * quant_scale
  scale = maximum(max(abs(smooth), axis=-1) / 127, 1e-12)
  y = round(smooth / scale[:, None])
tests:
  case_files:
    - inputs: [x, weight_scale, activation_scale, bias, quant_scale, quant_offset, group_index]
      when: [quant_mode == "dynamic", dst_type == 2, round_mode == "rint", activate_dim % x.ndim == x.ndim - 1]
