spec: 1
name: Crc32
summary: The CRC-32 of each row's bytes, as zlib computes it. It can name a block of tokens in a prefix cache, or check a copy.
socs: [ascend910b, ascend910_93, ascend950, ascend310p]
dtypes:
  T: {aicpu: [uint8, int32, int64, float32]}
inputs:
  x: {dtype: T, shape: [..., N]}
outputs:
  y: {dtype: int64, shape: [...]}
attrs:
  start: {type: int, default: 0, doc: The CRC-32 of the bytes that come before each row.}
require:
  - 0 <= start < 2 ** 32
body:
  aicpu: crc32_aicpu.h
  golden: crc32_golden.py:crc32
