"""The operator compiler reads a kernel's type from its text, whether or not that text ever runs."""

import re
from pathlib import Path

import pytest

KERNELS = sorted((Path(__file__).parents[2] / "generated").glob("*/op_kernel"))


@pytest.mark.parametrize("folder", KERNELS, ids=lambda folder: folder.parent.name)
def test_a_kernel_names_its_type_and_only_a_mix_kernel_mentions_sync_all(folder):
    code = re.sub(r"//.*", "", "".join(path.read_text(encoding="utf-8") for path in folder.iterdir()))
    expected = "KERNEL_TYPE_MIX_AIV_1_0" if "SyncAll" in code else "KERNEL_TYPE_AIV_ONLY"
    assert re.findall(r"KERNEL_TASK_TYPE_DEFAULT\((\w+)\)", code) == [expected]
