"""Holds each catalogue operator with indices, scans, order, windows or loops, as compiled, to PyTorch in float64."""

import ml_dtypes
import numpy as np
import pytest

import opgen
from opgen.resources import CATALOGUE

torch = pytest.importorskip("torch")

from tests.catalogue.references import REFERENCES  # noqa: E402

TOLERANCES = {"float16": 1e-3, "bfloat16": 8e-3, "float32": 1e-5}


def as_array(x):
    if not torch.is_tensor(x):
        return x
    return x.float().numpy().astype(ml_dtypes.bfloat16) if x.dtype == torch.bfloat16 else x.numpy().copy()


def as_exact(x):
    if not torch.is_tensor(x):
        return x
    return x.double() if x.is_floating_point() else x.clone() if x.dtype == torch.bool else x.long().clone()


@pytest.mark.parametrize("name", REFERENCES)
def test_operator_means_what_pytorch_means(name):
    reference, calls = REFERENCES[name]
    with opgen.load(CATALOGUE / f"{name}.yaml") as operator:
        for inputs, attrs in calls:
            wanted = reference(*map(as_exact, inputs), **attrs)
            run = operator.run(*map(as_array, inputs), **attrs)
            assert run.engine == "aicore"
            for found, expected in zip(run.outputs, wanted if isinstance(wanted, tuple) else (wanted,), strict=True):
                assert found.shape == expected.shape, attrs
                if tolerance := TOLERANCES.get(found.dtype.name):
                    np.testing.assert_allclose(found.astype(float), expected, tolerance, 1e-5, err_msg=str(attrs))
                else:
                    np.testing.assert_array_equal(found, expected, str(attrs))


def test_moe_finalize_routing_undoes_moe_init_routing():
    ((inputs, attrs),) = REFERENCES["moe_init_routing"][1]
    x, experts = map(as_array, inputs)
    with opgen.load(CATALOGUE / "moe_init_routing.yaml") as route:
        rows, places, _ = route(x, experts, **attrs)
    with opgen.load(CATALOGUE / "moe_finalize_routing.yaml") as combine:
        y = combine(rows, places, None, None, None, np.ones(experts.shape, np.float16), drop_pad_mode=2)
    np.testing.assert_array_equal(y, x * experts.shape[1])
