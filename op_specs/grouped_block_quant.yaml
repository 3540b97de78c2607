spec: 1
name: GroupedBlockQuant
summary: Each group as int8, with a float32 scale for each column of each block of 64 rows.
socs: [ascend910b, ascend910_93, ascend950]
dtypes:
  T: [float16, bfloat16, float32]
  I: [int32, int64]
inputs:
  x: {dtype: T, shape: [M, N]}
  group_index: {dtype: I, shape: [G], ends: M}
outputs:
  y: {dtype: int8, shape: [M, N]}
  scale: {dtype: float32, shape: [M // 64 + G, N]}
compute: |
  for g, lo, hi in groups(group_index):
    b = blocks(x[lo:hi], 64)
    step = maximum(max(abs(b), axis=1), 1e-12) / 127
    y[lo:hi] = reshape(round(b / step[:, None]), (-1, N))[:hi - lo]
    at = lo // 64 + g
    scale[at:at + len(step)] = step
