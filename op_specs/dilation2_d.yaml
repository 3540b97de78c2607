spec: 1
name: Dilation2D
summary: Grey-scale dilation, the greatest sum of a window's element and the filter's.
socs: [ascend910b, ascend910_93, ascend950]
dtypes:
  T: [float16, float32]
inputs:
  x: {dtype: T, shape: [N, H, W, C]}
  filter: {dtype: T, shape: [Kh, Kw, C]}
outputs:
  y: T
attrs:
  strides: {type: ints, default: [1, 1, 1, 1], doc: For each axis of x.}
  rates: {type: ints, default: [1, 1, 1, 1], doc: "The steps within a window, for each axis of x."}
  padding_mode: {type: str, choices: [SAME, VALID], default: SAME}
require:
  - len(strides) == len(rates) == 4 and strides[0] == strides[3] == rates[0] == rates[3] == 1
  - H > 0 and Kh > 0 and strides[1] > 0 and rates[1] > 0
  - W > 0 and Kw > 0 and strides[2] > 0 and rates[2] > 0
compute: |
  sh, sw = strides[1:3]
  rh, rw = rates[1:3]
  tall, wide = (Kh - 1) * rh + 1, (Kw - 1) * rw + 1
  ph = maximum(tall - 1 - (H - 1) % sh, 0) if padding_mode == "SAME" else 0
  pw = maximum(wide - 1 - (W - 1) % sw, 0) if padding_mode == "SAME" else 0
  padded = pad(x, ((0, 0), (ph // 2, ph - ph // 2), (pw // 2, pw - pw // 2), (0, 0)), constant_values=-inf)
  windows = sliding_window_view(padded, (tall, wide), axis=(1, 2))[:, ::sh, ::sw, :, ::rh, ::rw]
  y = max(windows + transpose(filter, (2, 0, 1)), axis=(-2, -1))
tests:
  cases:
    - {name: strided, shapes: {x: [2, 17, 20, 40], filter: [3, 3, 40]}, attrs: {strides: [1, 2, 3, 1], rates: [1, 3, 2, 1]}}
  case_files:
    - when: ["data_format == 'NHWC'", "padding_mode == 'SAME' or pads == (0, 0, 0, 0)"]
      ignore: ceil_mode
