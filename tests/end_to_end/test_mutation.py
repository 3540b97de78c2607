"""A few of the random specs of `python -m benchmarks.mutation`, each with mutants of its formula and of its C++."""

import pytest

from benchmarks.mutation.trial import try_spec


@pytest.mark.parametrize("seed", range(3))
def test_no_mutant_that_changes_behaviour_survives(seed):
    findings = try_spec(seed)
    assert not [each for each in findings if each.verdict in ("survived", "broken")]
    assert any(each.verdict == "killed" for each in findings)
