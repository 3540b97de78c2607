spec: 1
name: Rows
summary: Each row over its length, and that length.

# Any of ascend910b, ascend910_93 and ascend950.
socs: [ascend910b]

# Type variables. Tensors that share one have the same dtype in a call.
dtypes:
  T:
    aicore: [float16, bfloat16, float32]
    aicpu: [float64]

# In a shape, one name is one size, and ... is any run of dims.
inputs:
  x: {dtype: T, shape: [..., H]}
outputs:
  y: T
  length: {dtype: T, optional: true}

attrs:
  epsilon: {type: float, default: 1.0e-12, doc: The least length that a row counts as having.}

# Reductions are numpy's. All must be over the same axes, which an attr may give.
compute: |
  length = sqrt(sum(x * x, axis=-1, keepdims=True))
  y = x / maximum(length, epsilon)
