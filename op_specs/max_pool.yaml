spec: 1
name: MaxPool
summary: The greatest element of each window of an image.
socs: [ascend910b, ascend910_93, ascend950]
dtypes:
  T: [float16, bfloat16, float32]
inputs:
  x: {dtype: T, shape: "[N, C, H, W] if data_format == 'NCHW' else [N, H, W, C]"}
outputs:
  y: T
attrs:
  kernel_size: {type: ints}
  stride: {type: ints, default: [1, 1]}
  pads: {type: ints, default: [0, 0, 0, 0], doc: "Top, bottom, left and right."}
  ceil_mode: {type: bool, default: false, doc: "Keeps a last window that overhangs, unless it starts after the image."}
  data_format: {type: str, choices: [NCHW, NHWC], default: NCHW}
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
  images = reshape(x, (N * C, H, W, 1) if data_format == "NCHW" else (N, H, W, C))
  padded = pad(images, ((0, 0), (top, below), (left, beyond), (0, 0)), constant_values=-inf)
  peaks = max(sliding_window_view(padded, (kh, kw), axis=(1, 2))[:, ::sh, ::sw], axis=(-2, -1))
  y = reshape(peaks, (N, C, *peaks.shape[1:3]) if data_format == "NCHW" else peaks.shape)
tests:
  cases:
    - {name: resnet, shapes: {x: [2, 8, 112, 112]}, attrs: {kernel_size: [3, 3], stride: [2, 2], pads: [1, 1, 1, 1]}}
  case_files:
    - operator: max_pool_v3
      attrs:
        kernel_size: "(x.shape if global_pooling else ksize)[2 if data_format == 'NCHW' else 1:][:2]"
        stride: "strides[2 if data_format == 'NCHW' else 1:][:2]"
        pads: "pads if padding_mode == 'CALCULATED' and not global_pooling else [0, 0, 0, 0]"
        ceil_mode: ceil_mode and padding_mode == "CALCULATED"
      when: global_pooling or padding_mode != "SAME"
