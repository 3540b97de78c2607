spec: 1
name: Elementwise
summary: Scales x and clamps the result from below.

# Any of ascend910b, ascend910_93, ascend950 and ascend310p.
socs: [ascend910b]

# Type variables. Tensors that share one have the same dtype in a call.
dtypes:
  T:
    aicore: [float16, bfloat16, float32]
    aicpu: [float64]

# In the order of the C signature. The long form is {dtype: T, shape: [..., H], optional: true, doc: ...}.
inputs:
  x: T
outputs:
  y: T

# Of type float, int, bool, str, ints, floats or dtype. One without a default is required.
attrs:
  scale: {type: float, default: 2.0, doc: What x is multiplied by.}

# aclnn returns 161002 for a call that breaks one of these.
require:
  - scale > 0

# Python syntax with numpy's names. Narrow floats are computed in float32 and rounded once, when stored.
compute: |
  scaled = x * scale
  y = maximum(scaled, -1.0)

# The defaults suit most operators. `opgen explain` shows what they choose.
# tiling:
#   core_split: big_small
#   buffers: 2

# Adds the aclnnInplace pair of functions, which write y over x.
aclnn:
  inplace: true

# Sizes, views, special values and error paths are all tested without being listed here.
tests:
  ranges: {x: [-10, 10]}
