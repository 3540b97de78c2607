"""The operator compiler reads a kernel's type from its text, whether or not that text ever runs."""

import re
from pathlib import Path

import pytest

from opgen.sim.compiler import reachable, read_sources

KERNELS = sorted((Path(__file__).parents[2] / "generated").glob("*/op_kernel/*.cpp"))


@pytest.mark.parametrize("entry", KERNELS, ids=lambda entry: entry.stem)
def test_a_kernel_names_its_type_and_only_a_mix_kernel_mentions_sync_all(entry):
    files = reachable(read_sources(entry.parents[1]), [f"op_kernel/{entry.name}"])
    code = re.sub(r"//.*", "", "".join(files.values()))
    expected = "KERNEL_TYPE_MIX_AIV_1_0" if "SyncAll" in code else "KERNEL_TYPE_AIV_ONLY"
    assert re.findall(r"KERNEL_TASK_TYPE_DEFAULT\((\w+)\)", code) == [expected]
