# State that is updated in place, under shape patterns.
spec: 1
name: Update
dtypes: {T: [float16, float32]}
inputs:
  var: {dtype: T, shape: [..., H]}
  m: {dtype: T, shape: [..., H]}
  gain: {dtype: T, shape: [H // 2 * 2]}
  lr: {dtype: T, shape: [1]}
  limit: {dtype: T, shape: [..., H], optional: true}
outputs: {var: T, m: T}
attrs:
  capped: {type: bool, default: false}
require: [not capped or limit is not None]
compute: |
  m = m + gain
  var = var - lr * (minimum(m, limit) if capped else m)
