spec: 1
name: UnsortedSegmentSum
summary: The sum of each segment's rows. A row whose id names no segment is dropped.
socs: [ascend910b, ascend910_93, ascend950]
dtypes:
  T: [float16, bfloat16, float32, int32, int64]
  I: [int32, int64]
inputs:
  data: {dtype: T, shape: [N, ...]}
  segment_ids: {dtype: I, shape: [N]}
outputs:
  y: {dtype: T, shape: [num_segments, ...]}
attrs:
  num_segments: {type: int, input: 2}
require:
  - num_segments >= 0
compute: add.at(y, where(segment_ids < 0, num_segments, segment_ids), data)
tests:
  cases:
    - {name: rows, shapes: {data: [300, 70]}, attrs: {num_segments: 40}}
  case_files:
    - ignore: impl_mode
