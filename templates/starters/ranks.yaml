spec: 1
name: Ranks
summary: Gives every rank the scaled sum of the tensors of all.

# Only the 950 has the windows through which ranks exchange data.
socs: [ascend950]

# The sizes of group that it runs on. aclnn takes the group's name after the inputs.
ranks: [2, 4, 8]

# Type variables. Tensors that share one have the same dtype in a call.
dtypes:
  T: [float16, bfloat16]

inputs:
  x: T
outputs:
  y: T

attrs:
  scale: {type: float, default: 1.0}

# all_reduce is a float32 sum. Ranks send the inputs under it, in their own dtypes.
compute: |
  y = all_reduce(x) * scale
