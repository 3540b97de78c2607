spec: 1
name: Slice
summary: Takes begin:end:step along each of the axes, as Python does.
socs: [ascend910b, ascend910_93, ascend950]
dtypes:
  T:
    aicore: [int8, int16, int32, int64, uint8, uint16, uint32, uint64, float16, bfloat16, float32, float64, bool, complex64]
    aicpu: [complex128]
inputs:
  x: T
outputs:
  y: T
attrs:
  begin: {type: ints}
  end: {type: ints}
  axes: {type: ints}
  steps: {type: ints}
compute: y = strided_slice(x, begin, end, steps, axes=axes)
tests:
  cases:
    - attrs: {begin: [0, -1], end: [2, 0], axes: [0, 1], steps: [1, -2]}
  case_files:
    - inputs: [x, offsets, size]
      attrs:
        begin: offsets
        end: "[dim if count == -1 else at + count for at, count, dim in zip(offsets, size, x.shape)]"
        axes: range(x.ndim)
        steps: "[1] * x.ndim"
