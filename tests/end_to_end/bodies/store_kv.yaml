spec: 1
name: StoreKv
dtypes: {T: {aicore: [bfloat16], aicpu: [float64]}}
inputs:
  key: {dtype: T, shape: [M, D]}
  cache: {dtype: T, shape: [P, D]}
  slots: {dtype: int32, shape: [M]}
outputs:
  cache: {dtype: T, shape: [P, D]}
require: [D <= 16384]
body: {aicore: store_kv_aicore.h, aicpu: store_kv_aicpu.h, golden: goldens.py:store_kv, cores: M}
tests:
  ranges: {slots: [-1, 20]}
  distinct: [slots]
