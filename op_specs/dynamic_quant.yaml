spec: 1
name: DynamicQuant
summary: Each row as int8, with the scale that takes its greatest magnitude to 127.
socs: [ascend910b, ascend910_93, ascend950]
dtypes:
  T: [float16, bfloat16]
inputs:
  x: {dtype: T, shape: [..., H]}
outputs:
  y: int8
  scale: float32
compute: |
  step = maximum(max(abs(x), axis=-1, keepdims=True), 1e-12) / 127
  y = round(x / step)
  scale = reshape(step, x.shape[:-1])
tests:
  case_files:
    - inputs: [x, smooth_scales, group_index]
      when: [dst_type == 2, is_symmetrical, quant_mode == "pertoken"]
