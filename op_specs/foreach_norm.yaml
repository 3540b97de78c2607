spec: 1
name: ForeachNorm
summary: The p-norm of each member, for p = scalar.
socs: [ascend910b, ascend910_93, ascend950]
dtypes:
  T: [float16, bfloat16, float32]
inputs:
  x: {dtype: T, list: true}
outputs:
  y: {dtype: T, list: true}
attrs:
  scalar: {type: float, default: 2.0}
compute: |
  p = scalar
  a = abs(x)
  total = sum(x * x if p == 2 else a if p == 1 else x != 0 if p == 0 else a ** p)
  finite = sqrt(total) if p == 2 else total if p == 1 or p == 0 else total ** (1 / p)
  y = max(a) if p == inf else min(a) if p == -inf else finite
tests:
  cases:
    - attrs: {scalar: .inf}
    - attrs: {scalar: -.inf}
  case_files:
    - inputs: [x, order]
      attrs: {scalar: float(order)}
