spec: 1
name: Grouped
summary: Scales the rows of each group by that group's weights.

# Any of ascend910b, ascend910_93 and ascend950.
socs: [ascend910b]

# Type variables. Tensors that share one have the same dtype in a call.
dtypes:
  T: [float16, bfloat16, float32]

# group_ends is device data: the row at which each group ends, rising to M.
inputs:
  x: {dtype: T, shape: [M, N]}
  group_ends: {dtype: int64, shape: [G], ends: M}
  weight: {dtype: T, shape: [G, N]}
outputs:
  y: {dtype: T, shape: [M, N]}

# Group g has the rows from lo to just before hi. blocks(x[lo:hi], 32) cuts them into blocks to reduce.
compute: |
  for g, lo, hi in groups(group_ends):
    y[lo:hi] = x[lo:hi] * weight[g]
