spec: 1
name: Lists
summary: Moves each member of x a step towards the matching member of target.

# Any of ascend910b, ascend910_93 and ascend950.
socs: [ascend910b]

# Type variables. Tensors that share one have the same dtype in a call.
dtypes:
  T: [float16, bfloat16, float32]

# A list is an aclTensorList. Its members may differ in shape, unless it states one.
inputs:
  x: {dtype: T, list: true}
  target: {dtype: T, list: true}
outputs:
  y: {dtype: T, list: true}

attrs:
  step: {type: float, default: 0.1}

require:
  - x.shape == target.shape

# Lists are mapped member by member, in one launch. stack, concatenate and len take a whole list.
compute: |
  y = x + step * (target - x)
