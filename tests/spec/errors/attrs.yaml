spec: 1
name: Example
dtypes: {T: [float16, float32]}
inputs: {x: T}
outputs: {y: T}
attrs:
  a: {type: int, default: 1.5}
  b: {type: float, default: 1e39}
  c: {type: float, default: -inf}
  d: {type: ints, default: [1, true]}
  e: {type: str, choices: [floor, round], default: rund}
  f: {type: str}
  g: {type: int, choices: [one], input: 7}
  h: {type: dtype, of: T, default: int8}
  i: {type: dtype, of: T}
  j: {type: int, value: x.ndim, default: 0}
  k: {type: int, default: 9223372036854775808}
compute: y = x
