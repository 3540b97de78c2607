import pytest

from opgen import pipeline
from opgen.errors import SpecError

SPEC = """\
spec: 1
name: Subject
inputs: {{x: {{dtype: float32, shape: [M, N]}}, free: float32}}
outputs: {{y: float32}}
attrs: {{flag: {{type: bool}}}}
compute: |
  y = {}
"""


@pytest.mark.parametrize(
    ("value", "message"),
    [
        ("x + sum(x, axis=2)", ":7:11: .*no axis 2, since its rank is 2"),
        ("x[:, :, 0]", ":7:7: .*no axis 2"),
        ("concatenate((x, sum(x, axis=0)))", ":7:7: .*1 and 2 axes"),
        ("x + sum(zeros((3,)) + zeros((4,)))", ":7:\\d+: .*sizes 3 and 4"),
        ("x @ x.T", "no '@'"),
        ("sum(x, dim=1)", "did you mean 'axis'"),
        ("x[x > 0]", "write where"),
    ],
)
def test_what_no_call_could_run_is_a_located_error(value, message, write_spec):
    with pytest.raises(SpecError, match=message):
        pipeline.compile_spec(write_spec(SPEC.format(value)))


@pytest.mark.parametrize("value", ["sum(x + free, axis=2)", "sum(x, axis=2) if flag else x", "sum(sum(x), axis=-1)"])
def test_what_some_call_can_run_is_not(value, write_spec):
    assert pipeline.compile_spec(write_spec(SPEC.format(value))).kernel
