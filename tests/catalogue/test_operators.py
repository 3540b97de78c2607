"""`opgen test` on every spec of the catalogue: with --quick, but for a few, or for all with pytest's --all-cases."""

import pytest

from opgen.resources import CATALOGUE
from opgen.spec.finding import specs_in

# Between them: special values, comparisons, integers, broadcasting, several outputs and state.
ON_EVERY_SOC = ("log", "add", "not_equal", "apply_adam_w_state")
# Between them: both engines, the 310P, and every strategy but the sort, whose cases take longest.
IN_FULL = (
    *("log", "rms_norm", "arg_max", "transpose", "foreach_add", "add_n", "grouped_block_quant"),
    *("quant_all_reduce", "crc32", "embedding", "scatter_add", "compute_slot_mapping"),
)
# The second is for an offset past 2^32, which is tried on the last core alone.
EXCUSES = ("found no call", "its cores wait for one another")


@pytest.mark.parametrize("spec", specs_in(CATALOGUE), ids=lambda path: path.stem)
def test_operator(spec, opgen_test, pytestconfig):
    in_full = spec.stem in IN_FULL or pytestconfig.getoption("all_cases")
    socs = ["--soc", "all"] if spec.stem in ON_EVERY_SOC else []
    # Linking an example program takes as long as all other cases together, and one template writes them all.
    cases = ["--quick"] if not in_full else [] if socs else ["--case", "*/*"]
    report = opgen_test(spec, *socs, *cases)
    assert report["ok"], report["failures"]
    for suite in report["suites"]:
        assert all(reason.startswith(EXCUSES) for reason in suite["skip_reasons"]), suite["skip_reasons"]
        assert suite["coverage"]["covered"]["engines"]
        # A quick run has too few cases to take each strategy twice.
        telling = {"engines", "outputs", *(("tiling keys", "strategies") if in_full else ())}
        assert not suite["coverage"]["dull"].keys() & telling
