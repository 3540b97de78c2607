spec: 1
name: GroupedDynamicMxQuant
summary: MX quantisation to fp8, in blocks of 32 rows that start again with each group.
socs: [ascend950]
dtypes:
  T: [float16, bfloat16]
  Q: [float8_e5m2, float8_e4m3fn]
  I: [int32, int64]
inputs:
  x: {dtype: T, shape: [M, N]}
  group_index: {dtype: I, shape: [G], ends: M}
outputs:
  y: {dtype: Q, shape: [M, N]}
  mxscale: {dtype: float8_e8m0, shape: [M // 64 + G, N, 2]}
attrs:
  round_mode: {type: str, choices: [rint], default: rint}
  dst_type: {type: dtype, of: Q, default: float8_e5m2}
  blocksize: {type: int, default: 32}
require: [blocksize == 32, G >= 1]
compute: |
  emax = 15 if Q == float8_e5m2 else 8
  for g, lo, hi in groups(group_index):
    b = blocks(x[lo:hi], 32)
    amax = max(abs(b), axis=1)
    code = where(isfinite(amax), maximum((view(amax, int32) >> 23) - emax, 0), 255)
    q = b * where(code == 0, 0.0, 2.0 ** (127 - code))[:, None]
    y[lo:hi] = reshape(where(code[:, None] == 255, 0.0, q), (-1, N))[:hi - lo]
    s = transpose(blocks(cast(code, uint8), 2), (0, 2, 1))
    at = lo // 64 + g
    mxscale[at:at + len(s)] = view(s, float8_e8m0)
