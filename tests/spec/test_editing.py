"""Writing `tiling` back into a spec."""

import pytest

from opgen.errors import UsageError
from opgen.spec.editing import write_tiling
from opgen.spec.model import Tiling

HEAD = "spec: 1  # é\nname: Op\ninputs: {x: float32}\noutputs: {y: float32}\n"
COMPUTE = "compute: |\n  y = x\n"
WANTED = Tiling(max_cores=8, l2_bypass=True)


@pytest.mark.parametrize(("mark", "end"), [("", "\n"), ("\ufeff", "\r\n")])
@pytest.mark.parametrize(
    ("before", "after"),
    [
        (COMPUTE, COMPUTE + "tiling:\n  max_cores: 8\n  l2_bypass: true\n"),
        ("compute: y = x", "compute: y = x\ntiling:\n  max_cores: 8\n  l2_bypass: true\n"),
        (COMPUTE + "...\n", COMPUTE + "tiling:\n  max_cores: 8\n  l2_bypass: true\n...\n"),
        (
            "tiling:  # why\n    max_cores: 40  # few\n# next\n" + COMPUTE,
            "tiling:  # why\n    max_cores: 8  # few\n    l2_bypass: true\n# next\n" + COMPUTE,
        ),
        ("tiling: {max_cores: 40}  # few\n" + COMPUTE, "tiling: {l2_bypass: true, max_cores: 8}  # few\n" + COMPUTE),
        ("tiling: {}\n" + COMPUTE, "tiling: {max_cores: 8, l2_bypass: true}\n" + COMPUTE),
        (
            COMPUTE + "tiling:\n  buffers: 1",
            COMPUTE + "tiling:\n  buffers: auto\n  max_cores: 8\n  l2_bypass: true",
        ),
    ],
)
def test_only_the_block_changes(tmp_path, before, after, mark, end):
    path = tmp_path / "op.yaml"
    path.write_bytes((mark + HEAD + before).replace("\n", end).encode())
    write_tiling(path, WANTED)
    assert path.read_bytes().decode() == (mark + HEAD + after).replace("\n", end)


def test_a_value_that_something_else_shares_is_left_alone(tmp_path):
    path = tmp_path / "op.yaml"
    text = HEAD + COMPUTE + "attrs: {n: {type: int, default: &n 4}}\ntiling: {max_cores: *n}\n"
    path.write_text(text, "utf-8")
    with pytest.raises(UsageError, match="set max_cores: 8, l2_bypass: true"):
        write_tiling(path, WANTED)
    assert path.read_text("utf-8") == text
