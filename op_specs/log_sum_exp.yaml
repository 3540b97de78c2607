spec: 1
name: LogSumExp
summary: The logarithm of the sum of exponentials over the listed axes, without overflow.
socs: [ascend910b, ascend910_93, ascend950]
dtypes:
  T: [float16, bfloat16, float32]
inputs:
  x: T
outputs:
  y: T
attrs:
  axes: {type: ints}
  keep_dims: {type: bool, default: false}
require:
  - len(axes) > 0
compute: |
  peak = max(x, axis=axes, keepdims=True)
  shift = where(isfinite(peak), peak, 0.0)
  total = sum(exp(x - shift), axis=axes, keepdims=keep_dims)
  y = log(total) + reshape(shift, total.shape)
