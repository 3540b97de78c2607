# A dtype that only an attr tells.
spec: 1
name: RoundVia
socs: [ascend910b]
dtypes: {B: [float16, bfloat16]}
inputs: {x: float32}
outputs: {y: float32}
attrs: {via: {type: dtype, of: B}}
compute: y = cast(cast(x, B), float32)
