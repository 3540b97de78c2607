spec: 1
name: Broadcast
summary: The square of the weighted difference of two tensors.

# Any of ascend910b, ascend910_93 and ascend950.
socs: [ascend910b]

# Type variables. Tensors that share one have the same dtype in a call.
dtypes:
  T:
    aicore: [float16, bfloat16, float32]
    aicpu: [float64]

# Inputs without a shape broadcast against each other, as numpy's do.
# To demand equal shapes, write {dtype: T, shape: [...]} for each.
inputs:
  x1: T
  x2: T
outputs:
  y: T

# Of type float, int, bool, str, ints, floats or dtype. One without a default is required.
attrs:
  weight: {type: float, default: 0.5, doc: What the difference is multiplied by.}

# Python syntax with numpy's names. Narrow floats are computed in float32 and rounded once, when stored.
compute: |
  difference = (x1 - x2) * weight
  y = difference * difference

# Lets x1 and x2 differ in dtype, and promotes them by CANN's table.
# aclnn:
#   promote: true

# Sizes, broadcasts, views, special values and error paths are all tested without being listed here.
tests:
  ranges: {x1: [-10, 10], x2: [-10, 10]}
