spec: 1
name: DepthwiseConv2D
summary: Convolves each channel of an image with its own filter.
socs: [ascend910b, ascend910_93, ascend950]
dtypes:
  T: [float16, bfloat16, float32]
inputs:
  x: {dtype: T, shape: [N, C, H, W]}
  weight: {dtype: T, shape: [C, Kh, Kw]}
  bias: {dtype: T, shape: [C]}
outputs:
  y: T
attrs:
  stride: {type: ints, default: [1, 1]}
  padding: {type: ints, default: [0, 0]}
  dilation: {type: ints, default: [1, 1]}
require:
  - len(stride) == len(padding) == len(dilation) == 2
  - Kh > 0 and stride[0] > 0 and dilation[0] > 0
  - Kw > 0 and stride[1] > 0 and dilation[1] > 0
compute: |
  sh, sw = stride
  ph, pw = padding
  dh, dw = dilation
  padded = pad(x, ((0, 0), (0, 0), (ph, ph), (pw, pw)))
  windows = sliding_window_view(padded, ((Kh - 1) * dh + 1, (Kw - 1) * dw + 1), axis=(2, 3))
  y = sum(windows[:, :, ::sh, ::sw, ::dh, ::dw] * weight[:, None, None], axis=(-2, -1)) + bias[:, None, None]
tests:
  cases:
    - {name: mobilenet, shapes: {x: [2, 8, 56, 56], weight: [8, 3, 3]}, attrs: {stride: [2, 2], padding: [1, 1]}}
  case_files:
    - when: ["kernelSize == weight.shape[1:]", "groups == x.shape[1]"]
