spec: 1
name: AdaptiveAvgPool3D
summary: Shrinks or grows volumes to a given size. Each new cell is the mean of the old ones that it touches.
socs: [ascend910b, ascend910_93, ascend950]
dtypes:
  T: [float16, bfloat16, float32]
inputs:
  x: {dtype: T, shape: [N, C, D, H, W]}
outputs:
  y: T
attrs:
  output_size: {type: ints}
require:
  - len(output_size) == 3
  - D > 0 and 0 < output_size[0] < 2 ** 29 // D
  - H > 0 and 0 < output_size[1] < 2 ** 29 // H
  - W > 0 and 0 < output_size[2] < 2 ** 29 // W
compute: |
  d, h, w = output_size
  i, j, k = arange(d, dtype=int32), arange(h, dtype=int32), arange(w, dtype=int32)
  front, back = i * D // d, ((i + 1) * D - 1) // d + 1
  top, bottom = j * H // h, ((j + 1) * H - 1) // h + 1
  left, right = k * W // w, ((k + 1) * W - 1) // w + 1
  # One axis at a time. Past a cell's end the index is out of range, and reads 0.
  at = front + arange(D // d + 2 * (D % d > 0), dtype=int32)[:, None]
  planes = sum(x[:, :, where(at < back, at, D)], axis=2)
  at = top + arange(H // h + 2 * (H % h > 0), dtype=int32)[:, None]
  rows = sum(planes[:, :, :, where(at < bottom, at, H)], axis=3)
  at = left + arange(W // w + 2 * (W % w > 0), dtype=int32)[:, None]
  cells = sum(rows[..., where(at < right, at, W)], axis=4)
  y = cells / (cast(back - front, float32)[:, None, None] * (bottom - top)[:, None] * (right - left))
tests:
  cases:
    - {name: uneven, shapes: {x: [2, 3, 9, 4, 70]}, attrs: {output_size: [4, 7, 11]}}
