spec: 1
name: GatherRows
summary: The rows of a table that indices name.
dtypes:
  T: {aicore: [float16, float32], aicpu: [float64]}
inputs:
  table: {dtype: T, shape: [N, D]}
  rows: {dtype: int32, shape: [N]}
outputs:
  y: {dtype: T, shape: [N, D]}
attrs:
  negate: {type: bool, default: false}
require:
  - N >= 2
body:
  aicore: gather_rows_aicore.h
  aicpu: gather_rows_aicpu.h
  golden: goldens.py:gather_rows
  cores: N
tests:
  ranges: {rows: [0, 1]}
  cases:
    - {shapes: {table: [4, 9]}, values: {rows: [3, 0, 2, 2]}}
