"""The functions that are written with other ops, on the AI Core and against the golden's bounds."""

from opgen.cli import main

SPEC = """\
spec: 1
name: Named
inputs: {x: {dtype: float16, shape: [A, B]}}
outputs: {rows: float32, active: float32, moved: float16, found: bool}
attrs: {n: {type: int, default: 2}}
compute: |
  rows = softmax(x, -1) * var(x, -1, True, correction=1) + logsumexp(x, -1, True)
  active = silu(x) + softplus(x) + gelu(x)
  moved = tile(roll(x, n, -1), (n, 1))
  moved[::n] += flip(x)
  found = (relu(x).T == 0.1) & ~(full(x.shape, x).T == 0.1)
tests:
  cases:
    - {shapes: {x: [5, 37]}}
    - {shapes: {x: [2, 3]}, values: {x: [0.1, -3, 60000, 0.5]}}
    - {shapes: {x: [3, 0]}}
"""


def test_they_give_what_the_golden_gives(write_spec, capsys):
    assert main(["test", str(write_spec(SPEC)), "-j", "1", "--case", "*/spec-*"]) == 0
    assert "OK: 3 passed" in capsys.readouterr().out
