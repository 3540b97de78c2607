"""A few of the specs of `python -m benchmarks.random_specs`, compiled and compared with the golden."""

import pytest

from benchmarks.random_specs.generator import FEATURES, random_spec
from benchmarks.random_specs.trial import spec_text, try_spec

# Between them they have every feature but ranks and fp8.
SEEDS = [
    *((seed, "ascend910b") for seed in (200, 148, 198)),
    *((seed, "ascend950") for seed in (129, 21)),
    (33, "ascend310p"),
]
THOROUGH = (21, 33)  # these also run every case that `opgen test` derives


@pytest.mark.parametrize(("seed", "soc"), SEEDS)
def test_random_spec(seed, soc):
    spec = random_spec(seed, [soc])
    report = try_spec(spec.document, spec.doubtful, thoroughly=seed in THOROUGH)
    assert not report.failures, f"{spec_text(spec.document)}\n{report.failures[0]}"
    assert report.passed[soc] and report.is_telling


def test_specs_have_every_feature():
    socs = ["ascend910b", "ascend950"]
    assert {each for seed in range(150) for each in random_spec(seed, socs).features} >= set(FEATURES)
