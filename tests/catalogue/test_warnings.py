"""An operator of each family compiles without a warning, and passes. CI runs this with clang too."""

from contextlib import closing

import pytest

from opgen import pipeline
from opgen.api import open_harness
from opgen.spec.finding import find_spec
from opgen.verify.harness import choose_chip

ONE_OF_EACH = ("log", "add", "softmax", "transpose", "foreach_add", "grouped_block_quant", "quant_all_reduce", "top_k")


@pytest.mark.parametrize("name", ONE_OF_EACH)
def test_operator(name, opgen_test):
    compiled = pipeline.compile_spec(find_spec(name))
    with closing(open_harness(compiled, choose_chip(compiled.operator, None))) as harness:
        assert harness.simulator.built.warnings == ""
    report = opgen_test(name, "--case", "*/typical")
    assert report["ok"], report["failures"]
