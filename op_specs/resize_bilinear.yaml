spec: 1
name: ResizeBilinear
summary: Resizes images by bilinear interpolation.
socs: [ascend910b, ascend910_93, ascend950]
dtypes:
  T: [float16, bfloat16, float32]
inputs:
  x: {dtype: T, shape: [N, C, H, W]}
outputs:
  y: T
attrs:
  output_size: {type: ints}
  align_corners: {type: bool, default: false, doc: "Lines up the centres of the corner pixels, and otherwise their outer edges."}
require:
  - len(output_size) == 2
  - H > 0 and 0 < output_size[0] < 2 ** 30 // H
  - W > 0 and 0 < output_size[1] < 2 ** 30 // W
compute: |
  h, w = output_size
  i, j = arange(h, dtype=int32), arange(w, dtype=int32)
  # Each new pixel lies at an exact fraction of the old ones: v / v_unit down, and u / u_unit across.
  v = i * (H - 1) if align_corners else maximum((2 * i + 1) * H - h, 0)
  u = j * (W - 1) if align_corners else maximum((2 * j + 1) * W - w, 0)
  v_unit = maximum(h - 1, 1) if align_corners else 2 * h
  u_unit = maximum(w - 1, 1) if align_corners else 2 * w
  top, down = v // v_unit, (v % v_unit / v_unit)[:, None]
  left, across = u // u_unit, u % u_unit / u_unit
  rows = x[:, :, top] * (1 - down) + x[:, :, minimum(top + 1, H - 1)] * down
  y = rows[..., left] * (1 - across) + rows[..., minimum(left + 1, W - 1)] * across
tests:
  cases:
    - {name: up-and-down, shapes: {x: [2, 3, 17, 90]}, attrs: {output_size: [40, 33]}}
  case_files:
    - attrs: {output_size: "[int(size * factor) for size, factor in zip(x.shape[2:], scale_factor)]"}
      when: "[size * factor % 1 for size, factor in zip(x.shape[2:], scale_factor)] == [0, 0]"
