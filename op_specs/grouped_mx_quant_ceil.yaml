spec: 1
name: GroupedMxQuantCeil
summary: GroupedDynamicMxQuant with blocks of 16 rows, and scales that are rounded up so that nothing saturates.
socs: [ascend950]
dtypes:
  T: [float16, bfloat16]
inputs:
  x: {dtype: T, shape: [M, N]}
  group_index: {dtype: int32, shape: [G], ends: M}
outputs:
  y: {dtype: float8_e4m3fn, shape: [M, N]}
  mxscale: {dtype: float8_e8m0, shape: [M // 32 + G, N, 2]}
compute: |
  for g, lo, hi in groups(group_index):
    b = blocks(x[lo:hi], 16)
    amax = max(abs(b), axis=1)
    # The least power of two that brings amax to 448, which is 1.75 * 2^8, or below.
    code = where(isfinite(amax), maximum(((view(amax, int32) + 0x1FFFFF) >> 23) - 8, 1), 255)
    q = b * (2.0 ** (127 - code))[:, None]
    y[lo:hi] = reshape(where(code[:, None] == 255, 0.0, q), (-1, N))[:hi - lo]
    s = transpose(blocks(cast(code, uint8), 2), (0, 2, 1))
    at = lo // 32 + g
    mxscale[at:at + len(s)] = view(s, float8_e8m0)
