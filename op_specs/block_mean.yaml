spec: 1
name: BlockMean
summary: The mean key of each block of a KV cache, by which sparse attention ranks the blocks.
socs: [ascend910b, ascend910_93, ascend950]
dtypes:
  T: [float16, bfloat16, float32]
inputs:
  keys: {dtype: T, shape: [..., S, D]}
outputs:
  means: T
attrs:
  block_size: {type: int}
require:
  - block_size > 0 and S % block_size == 0
compute: |
  blocks = reshape(keys, (*keys.shape[:-2], S // block_size, block_size, D))
  means = mean(blocks, axis=-2)
