"""`opgen test` on every spec of the catalogue."""

import pytest

from opgen.resources import CATALOGUE
from opgen.spec.finding import specs_in

# Between them: special values, comparisons, integers, broadcasting, several outputs and state.
ON_EVERY_SOC = ("log", "add", "not_equal", "apply_adam_w_state")
# The second is for an offset past 2^32, which is tried on the last core alone.
EXCUSES = ("found no call", "its cores wait for one another")


@pytest.mark.parametrize("spec", specs_in(CATALOGUE), ids=lambda path: path.stem)
def test_operator(spec, opgen_test):
    # Linking an example program takes as long as all other cases together, and one template writes them all.
    chosen = ["--soc", "all"] if spec.stem in ON_EVERY_SOC else ["--case", "*/*"]
    report = opgen_test(spec, *chosen)
    assert report["ok"], report["failures"]
    for suite in report["suites"]:
        assert all(reason.startswith(EXCUSES) for reason in suite["skip_reasons"]), suite["skip_reasons"]
        assert suite["coverage"]["covered"]["engines"]
        assert not suite["coverage"]["dull"].keys() & {"engines", "tiling keys", "strategies", "outputs"}
