spec: 1
name: Movement
summary: Swaps the middle axes of a tensor, as when heads move ahead of the sequence.

# Any of ascend910b, ascend910_93 and ascend950.
socs: [ascend910b]

# Dtypes of one width share a kernel.
dtypes:
  T: [int8, float16, bfloat16, float32]

# In a shape, one name is one size.
inputs:
  x: {dtype: T, shape: [B, S, H, D]}
outputs:
  y: T

# Any chain of reshape, transpose and slices that strides can describe. stack, concatenate and split go with lists.
compute: |
  y = transpose(x, (0, 2, 1, 3))
