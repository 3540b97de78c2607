# Signatures that differ only in the dtypes of optional inputs. The 310P lacks the first.
spec: 1
name: OptionalBias
socs: [ascend910b, ascend310p]
dtypes:
  T: [float16, float32]
  B: [bfloat16, float16, float32]
signatures:
  - {T: float16}
  - {T: float32, B: float32}
inputs:
  x: T
  bias: {dtype: B, optional: true}
  gain: {dtype: B, optional: true}
outputs: {y: T}
compute: |
  rounded = cast(cast(x, B), float32)
  shifted = rounded if bias is None else rounded + cast(bias, float32)
  y = cast(shifted if gain is None else shifted * cast(gain, float32), T)
