spec: 1
name: Gcd
summary: The greatest common divisor.
socs: [ascend910b, ascend910_93, ascend950]
dtypes:
  T: [int16, int32, int64]
inputs:
  x1: T
  x2: T
outputs:
  y: T
compute: |
  # Euclid's algorithm with the nearest multiple. Any multiple keeps the divisors, so a float quotient will do.
  # Pell's numbers take longest: 2.5 bits a round.
  Wide = int64 if T == int64 else int32
  a, b = cast(x1, Wide) + 0 * x2, cast(x2, Wide) + 0 * x1
  for turn in range(7 if T == int16 else 14 if T == int32 else 26):
    a = a - b * cast(round(a / b), Wide)
    b = b - a * cast(round(b / a), Wide)
  y = abs(a + b)
tests:
  tolerance: {atol: 0}
  cases:
    - {name: broadcast, shapes: {x1: [37, 300], x2: [300]}}
