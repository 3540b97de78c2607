spec: 1
name: ComputeSlotMapping
summary: Each token's slot in a paged cache, from its position and its request's blocks. A token after the last request gets -1.
socs: [ascend910b, ascend910_93, ascend950]
inputs:
  block_table: {dtype: int32, shape: [Requests, Blocks]}
  cu_seqlens: {dtype: int32, shape: [Requests + 1], doc: "The first token of each request, and then the number of tokens."}
  positions: {dtype: int64, shape: [M]}
outputs:
  slot_mapping: {dtype: int32, shape: [M]}
attrs:
  block_size: {type: int, default: 128}
require:
  - block_size > 0
compute: |
  request = searchsorted(cu_seqlens[1:], arange(M, dtype=int32), side="right")
  position = cast(positions, int32)
  slot = block_table[request, position // block_size] * block_size + position % block_size
  slot_mapping = where(request < Requests, slot, -1)
tests:
  cases:
    - name: mixed-batch
      shapes: {block_table: [4, 8], cu_seqlens: [5], positions: [320]}
      values: {cu_seqlens: [0, 1, 2, 2, 300], positions: [700, 5, 127, 128, 1023]}
