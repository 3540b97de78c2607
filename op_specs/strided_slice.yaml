spec: 1
name: StridedSlice
summary: A slice as TensorFlow writes it. Bit i of each mask speaks of item i of begin, end and strides.
socs: [ascend910b, ascend910_93, ascend950]
dtypes:
  T: [float16, bfloat16, float32, int32, int64]
inputs:
  x: T
outputs:
  y: T
attrs:
  begin: {type: ints, input: 1}
  end: {type: ints, input: 2}
  strides: {type: ints, input: 3}
  begin_mask: {type: int, default: 0, doc: The item has no start.}
  end_mask: {type: int, default: 0, doc: The item has no end.}
  ellipsis_mask: {type: int, default: 0, doc: The item stands for all the axes that no other takes.}
  new_axis_mask: {type: int, default: 0, doc: The item is a new axis of size 1.}
  shrink_axis_mask: {type: int, default: 0, doc: "The item is the one index in begin, and its axis is dropped."}
require:
  - len(begin) == len(end) == len(strides) <= 16
  - 0 <= ellipsis_mask < 1 << len(begin) and ellipsis_mask & (ellipsis_mask - 1) == 0
compute: |
  n, far = len(begin), 2 ** 63 - 1
  axes = [i - n if 0 < ellipsis_mask < 1 << i else i for i in range(n)]  # after the ellipsis, from the end
  wide = expand_dims(x, [axes[i] for i in range(n) if (new_axis_mask & ~ellipsis_mask) >> i & 1 == 1])
  cuts = [i for i in range(n) if (new_axis_mask | ellipsis_mask) >> i & 1 == 0]
  starts = [begin[i] if (begin_mask & ~shrink_axis_mask) >> i & 1 == 0 else 0 if strides[i] > 0 else far for i in cuts]
  steps = [strides[i] if shrink_axis_mask >> i & 1 == 0 else 1 for i in cuts]
  stops = [
    (far if begin[i] == -1 else begin[i] + 1) if shrink_axis_mask >> i & 1 == 1
    else end[i] if end_mask >> i & 1 == 0 else far if strides[i] > 0 else -far
    for i in cuts
  ]
  part = strided_slice(wide, starts, stops, steps, axes=[axes[i] for i in cuts])
  y = squeeze(part, [axes[i] for i in cuts if shrink_axis_mask >> i & 1 == 1])
tests:
  cases:
    - {name: steps, shapes: {x: [9, 70]}, attrs: {begin: [1, -1], end: [8, 3], strides: [2, -3]}}
    - name: masks
      shapes: {x: [3, 4, 5, 70]}
      attrs: {begin: [-1, 0, 0, 9], end: [0, 0, 0, 9], strides: [1, 1, 1, 2], shrink_axis_mask: 1, ellipsis_mask: 2, new_axis_mask: 4, end_mask: 8}
