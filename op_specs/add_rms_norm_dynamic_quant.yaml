spec: 1
name: AddRmsNormDynamicQuant
summary: AddRmsNorm, with each row of the result quantised to int8.
socs: [ascend910b, ascend910_93, ascend950]
dtypes:
  T: [float16, bfloat16]
inputs:
  x1: {dtype: T, shape: [..., H]}
  x2: {dtype: T, shape: [..., H]}
  gamma: {dtype: T, shape: [H]}
outputs:
  y: int8
  x: T
  scale: float32
attrs:
  epsilon: {type: float, default: 1.0e-6}
compute: |
  x = x1 + x2
  rstd = rsqrt(mean(x * x, axis=-1, keepdims=True) + epsilon)
  weighted = x * gamma
  # rstd is the same along a row, so one pass finds both it and the peak.
  step = maximum(max(abs(weighted), axis=-1, keepdims=True) * rstd, 1e-12) / 127
  y = round(weighted * (rstd / step))
  scale = reshape(step, x1.shape[:-1])
tests:
  case_files:
    - inputs: [x1, x2, gamma, smooth_scale1, smooth_scale2, beta]
      outputs: [y, y2, x, scale, scale2]
