spec: 1
name: SlicedOnCpu
dtypes: {T: {aicpu: [int16]}}
inputs: {x: T}
outputs:
  y: {dtype: T, list: true}
attrs:
  begin: {type: ints}
  end: {type: ints}
  steps: {type: ints}
compute: y = unstack(strided_slice(x, begin, end, steps))
