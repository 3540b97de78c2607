spec: 1
name: GridSampler3D
summary: Samples a volume at the points of a grid, as PyTorch's grid_sample does.
socs: [ascend910b, ascend910_93, ascend950]
dtypes:
  T: [float16, float32]
inputs:
  x: {dtype: T, shape: [N, C, D, H, W]}
  grid: {dtype: T, shape: [N, Do, Ho, Wo, 3], doc: "Coordinates along W, H and D, from -1 to 1."}
outputs:
  y: {dtype: T, shape: [N, C, Do, Ho, Wo]}
attrs:
  interpolation_mode: {type: str, choices: [bilinear, nearest], default: bilinear}
  padding_mode: {type: str, choices: [zeros, border, reflection], default: zeros}
  align_corners: {type: bool, default: false}
require:
  - 0 < D * H * W < 2 ** 29
compute: |
  # The axes are batch, corner, coordinate and point.
  points = reshape(grid, (N, 1, Do * Ho * Wo, 3)).mT
  axis = arange(3, dtype=int32)[:, None]
  size = where(axis == 0, W, where(axis == 1, H, D))
  step = where(axis == 0, 1, where(axis == 1, W, H * W))
  edge = 0.0 if align_corners else 0.5
  span = size - 1 + 2 * edge
  along = (points + 1) / 2 * span
  mirrored = span - abs(span - abs(along) % maximum(2 * span, 1))
  at = (mirrored if padding_mode == "reflection" else along) - edge
  at = at if padding_mode == "zeros" else clip(at, 0, size - 1)
  nearest = interpolation_mode == "nearest"
  corner = round(at) if nearest else floor(at) + (arange(8, dtype=int32)[:, None, None] >> axis & 1)
  inside = (corner >= 0) & (corner < size)
  place = cast(sum(where(inside, cast(corner, int32) * step, D * H * W), axis=2), int32)
  weight = prod(where(inside, 1 - abs(at - corner), 0), axis=2)
  values = take_along_axis(reshape(x, (N, C, 1, D * H * W)), place[:, None], axis=-1)
  y = reshape(values if nearest else sum(values * weight[:, None], axis=2), (N, C, Do, Ho, Wo))
tests:
  ranges: {grid: [-1.2, 1.2]}
  cases:
    - {name: warp, shapes: {x: [2, 4, 6, 7, 20], grid: [2, 5, 6, 21, 3]}}
