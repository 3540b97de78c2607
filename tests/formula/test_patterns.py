"""Shape patterns either say where each name stands, or are a located error. The golden binds them as the host does."""

import pytest

from opgen import pipeline
from opgen.dtypes import DType
from opgen.errors import SpecError
from opgen.spec.loader import parse_spec
from opgen.verify.golden import InvalidCall, TensorInfo, plan_call


def text_of(a, b, optional=False):
    return f"""\
spec: 1
name: Subject
inputs:
  a: {{dtype: float32, shape: "{a}", optional: {str(optional).lower()}}}
  b: {{dtype: float32, shape: "{b}"}}
outputs: {{y: float32}}
attrs: {{rank: {{type: int, value: b.ndim}}}}
compute: y = b * 2
"""


@pytest.mark.parametrize(
    ("a", "b", "shapes", "dims"),
    [
        ("[]", "[...D, ...D]", [(), (4, 4)], {"D": (4,)}),
        ("[]", "[...D, ...D]", [(), ()], {"D": ()}),
        ("[]", "[...D, ...D]", [(), (4, 5)], None),
        ("[]", "[...D, ...D]", [(), (4, 4, 4)], None),
        ("[...A]", "[...D, N, ...A, ...D]", [(7,), (2, 3, 5, 7, 2, 3)], {"A": (7,), "D": (2, 3), "N": 5}),
        ("[*D[1:]]", "[...D]", [(3,), (2, 3)], {"D": (2, 3)}),
        ("[rank]", "[...D]", [(2,), (2, 3)], {"D": (2, 3)}),
        ("[rank]", "[...D]", [(3,), (2, 3)], None),
    ],
)
def test_the_golden_binds_the_names(a, b, shapes, dims):
    spec = parse_spec(text_of(a, b)).spec
    inputs = {name: TensorInfo(shape, DType.FLOAT32) for name, shape in zip("ab", shapes, strict=True)}
    if dims is None:
        with pytest.raises(InvalidCall, match="which is not"):
            plan_call(spec, inputs)
    else:
        assert plan_call(spec, inputs).dims == dims


@pytest.mark.parametrize(
    ("a", "b", "optional", "line", "message"),
    [
        ("[...A, ...B]", "[...A]", False, 4, "two runs"),
        ("[*A, *B]", "[...A, 1, ...B]", False, 4, "two runs"),
        ("[...A]", "[...A, ...B]", True, 5, "two runs"),
        ("[...A] if b.ndim > 1 else []", "[...A, ...B]", False, 5, "two runs"),
        ("[*D[1:], N]", "[...D]", False, 4, "rank depends on 'D'"),
        ("[N] if N > 2 else [N, 1]", "[]", False, 4, "rank depends on 'N'"),
    ],
)
def test_a_pattern_that_cannot_place_its_names_is_an_error(write_spec, a, b, optional, line, message):
    with pytest.raises(SpecError, match=rf"op.yaml:{line}:\d+: .*{message}"):
        pipeline.compile_spec(write_spec(text_of(a, b, optional)))
