spec: 1
name: AvgPool
summary: The mean of each window of an image.
socs: [ascend910b, ascend910_93, ascend950]
dtypes:
  T: [float16, bfloat16, float32]
inputs:
  x: {dtype: T, shape: [N, C, H, W]}
outputs:
  y: T
attrs:
  kernel_size: {type: ints}
  stride: {type: ints, default: [1, 1]}
  pads: {type: ints, default: [0, 0, 0, 0], doc: "Top, bottom, left and right."}
  ceil_mode: {type: bool, default: false, doc: "Keeps a last window that overhangs, unless it starts after the image."}
  count_include_pad: {type: bool, default: true, doc: The padding counts as zeros. What overhangs it never counts.}
require:
  - len(kernel_size) == len(stride) == 2 and len(pads) == 4
  - stride[0] > 0 and stride[1] > 0 and H > 0 and W > 0
  - 0 <= pads[0] < kernel_size[0] and 0 <= pads[1] < kernel_size[0]
  - 0 <= pads[2] < kernel_size[1] and 0 <= pads[3] < kernel_size[1]
compute: |
  kh, kw = kernel_size
  sh, sw = stride
  top, bottom, left, right = pads
  below = minimum(bottom + sh, kh) - 1 if ceil_mode else bottom
  beyond = minimum(right + sw, kw) - 1 if ceil_mode else right
  padded = pad(x, ((0, 0), (0, 0), (top, below), (left, beyond)))
  sums = sum(sliding_window_view(padded, (kh, kw), axis=(2, 3))[:, :, ::sh, ::sw], axis=(-2, -1))
  i = arange(sums.shape[2], dtype=int32) * sh - top
  j = arange(sums.shape[3], dtype=int32) * sw - left
  rows = minimum(H + bottom - i, kh) if count_include_pad else minimum(i + kh, H) - maximum(i, 0)
  columns = minimum(W + right - j, kw) if count_include_pad else minimum(j + kw, W) - maximum(j, 0)
  y = sums / (cast(rows, float32)[:, None] * columns)
tests:
  cases:
    - {name: inception, shapes: {x: [2, 8, 35, 35]}, attrs: {kernel_size: [3, 3], pads: [1, 1, 1, 1]}}
  case_files:
    - attrs:
        kernel_size: ksize[2:]
        stride: strides[2:]
        pads: >-
          [(total + end) // 2 if padding == "SAME" and total > 0 else 0
           for total in [k - 1 - (n - 1) % s for n, k, s in zip(x.shape[2:], ksize[2:], strides[2:])] for end in (0, 1)]
        count_include_pad: padding == "VALID"
      when: data_format == "NCHW"
