"""`opgen diff`."""

import re
import shutil
import subprocess
from pathlib import Path

import pytest

from opgen.cli import main
from opgen.resources import CATALOGUE

SPEC = """\
spec: 1
name: Scale
dtypes: {T: [float16, float32]}
inputs: {x: T}
outputs: {y: T}
attrs:
  gain: {type: float, default: 2.0}
  bias: {type: float, default: 1.0}
compute: y = x * gain + bias
"""
PATH = Path("op_specs/scale.yaml")


def commit():
    subprocess.run(["git", "add", "."], check=True)
    subprocess.run(["git", "-c", "user.name=test", "-c", "user.email=", "commit", "-qm", "base"], check=True)


@pytest.fixture(autouse=True)
def repository(tmp_path, monkeypatch):
    """The project is a folder within it."""
    subprocess.run(["git", "init", "-q", tmp_path], check=True)
    (tmp_path / "ops/op_specs").mkdir(parents=True)
    monkeypatch.chdir(tmp_path / "ops")
    PATH.write_text(SPEC)
    commit()


@pytest.fixture
def diff(capsys):
    def run(*options):
        capsys.readouterr()
        status = main(["diff", "--base", "HEAD", "--fail-on-breaking", *options])
        return status, capsys.readouterr().out

    return run


def test_a_comment_changes_no_operator(diff):
    PATH.write_text(f"# a comment\n{SPEC}")
    assert diff() == (0, "## Operators since `HEAD`\n\nNo operator changed.\n")


def test_a_slower_formula_shows_in_the_estimate(diff):
    PATH.write_text(SPEC.replace("x * gain", "erf(x) * gain"))
    status, text = diff()
    assert (status, "The C signature is the same" in text, "The dtypes are the same" in text) == (0, True, True)
    times = re.findall(r"\| [\d,]+ → [\d,]+.*\| ([\d.]+) → ([\d.]+) \(\+", text)
    assert [float(new) > 1.5 * float(old) for old, new in times] == [True, True]


@pytest.mark.parametrize(
    ("old", "new", "breaks", "shown"),
    [
        ("gain", "factor", False, "+ aclnnScale(const aclTensor* x, double factor, double bias, aclTensor* y)"),
        ("compute", "aclnn: {inplace: true}\ncompute", False, "+ aclnnInplaceScale(aclTensor* x,"),
        ("compute", "aclnn: {args: [x, bias, gain, y]}\ncompute", True, "C signature (**breaking**)"),
        ("float, default: 1.0", "int, default: 1", True, "double gain, int64_t bias"),
        ("float16, ", "", True, "| T=float16 | ascend910b | AI Core | not served (**breaking**) |"),
        ("float16, ", "float16, bfloat16, ", False, "| T=bfloat16 | ascend910b | not served | AI Core |"),
        ("name: Scale", "name: Other", True, "| `scale` | removed |"),
    ],
)
def test_what_breaks_a_caller_is_flagged(old, new, breaks, shown, diff):
    PATH.write_text(SPEC.replace(old, new))
    status, text = diff("--no-estimates")
    assert shown in text
    assert (status, "**BREAKING**" in text) == (breaks, breaks)


RICH = """\
spec: 1
name: Scale
dtypes: {T: {aicore: [float32], aicpu: [float32]}}
inputs: {x: {dtype: T, shape: [..., H]}, z: {dtype: T, optional: true}}
outputs: {y: T}
attrs:
  gain: {type: float, default: 2.0}
  mode: {type: str, choices: [up, down], default: up}
  share: {type: float, value: 1 / H}
require: [gain > 0 and H > 1]
fallback: {when: H > 99}
aclnn: {promote: true}
compute: |
  t = x * gain
  y = t * share if mode == "up" else t
"""


@pytest.mark.parametrize(
    ("old", "new", "verdict", "shown"),
    [
        ("2.0", "3.0", "**BREAKING**: default of gain", "- default: 2.0\n+ default: 3.0"),
        (", default: 2.0", "", "**BREAKING**: default of gain", "- default: 2.0"),
        ("x * gain", "x / gain", "**behaviour changes**: formula", "```diff\n- t = x * gain\n+ t = x / gain\n```"),
        ("gain > 0", "gain > 1", "**behaviour changes**: require", "+ gain > 1 and H > 1"),
        ("require: [gain > 0 and H > 1]", "", "**behaviour changes**: require", "- gain > 0 and H > 1"),
        ("[..., H]", "[..., H, 2]", "**behaviour changes**: shape of input x", "+ shape: [..., H, 2]"),
        ("H > 99", "H > 9", "**behaviour changes**: fallback", "+ when: H > 9"),
        ("1 / H", "2 / H", "**behaviour changes**: value of share", "+ value: 2 / H"),
        ("promote: true", "promote: false", "**BREAKING**: aclnn.promote", "+ promote: false"),
        ("promote: true", "promote: float", "**behaviour changes**: aclnn.promote", "+ promote: float"),
        ("[up, down]", "[up]", "**BREAKING**: choices of mode", "+ choices: [up]"),
        (", optional: true", "", "**BREAKING**: presence of input z", "- optional: true"),
        ("gain > 0 and H > 1", "H > 1, gain > 0", "compatible", ""),
        ("t = x * gain", "u = x  # again\n  t = u * gain", "compatible", ""),
        ("H", "K", "compatible", ""),
        ("gain", "factor", "compatible", ""),
    ],
)
def test_a_change_of_behaviour_is_named(old, new, verdict, shown, diff):
    PATH.write_text(RICH)
    commit()
    PATH.write_text(RICH.replace(old, new))
    status, text = diff("--no-estimates")
    assert f"| {verdict} |" in text
    assert shown in text
    assert status == ("BREAKING" in verdict)


def test_a_changed_body_is_named(diff):
    for path in CATALOGUE.glob("crc32*"):
        shutil.copy(path, PATH.parent)
    commit()
    body = PATH.with_name("crc32_aicpu.h")
    body.write_text(body.read_text().replace("return nullptr;", 'return "no";'))
    assert "| **behaviour changes**: body.aicpu |" in diff("--no-estimates")[1]


def test_a_new_input_is_compared_on_the_nearest_old_call(diff):
    PATH.write_text(SPEC.replace("{x: T}", "{x: T, z: T}").replace("+ bias", "+ bias * z"))
    status, text = diff()
    assert (status, "The dtypes are the same" in text, "none" in text) == (1, True, False)


def test_committed_sources_are_the_base_so_that_an_upgrade_shows(diff):
    assert main(["render"]) == 0
    Path("generated/scale/NOTES.md").write_text("not opgen's")
    commit()
    assert "No operator changed" in diff()[1]
    header = Path("generated/scale/op_api/aclnn_scale.h")
    header.write_text(header.read_text().replace("double gain", "float gain"))
    commit()
    assert "- aclnnScale(const aclTensor* x, float gain" in diff()[1]


def test_a_change_in_the_shared_folder_is_named_once_and_priced(diff):
    assert main(["render"]) == 0
    header = Path("generated/opgen_common/op_kernel/opgen_tiling_basics.h")
    header.write_text(header.read_text() + "// an older library\n")
    commit()
    assert diff()[1].splitlines()[2:] == [
        "Shared headers that changed: `opgen_common/op_kernel/opgen_tiling_basics.h`.",
        "",
        "Nothing else differs in `scale`.",
    ]
    header.write_text(header.read_text() + "#error\n")
    commit()
    assert "| `scale` | changed | 0 | compatible |" in (text := diff()[1])
    assert "does not compile →" in text


def test_an_old_spec_that_does_not_load_is_said_so(diff):
    PATH.write_text("spec: [")
    commit()
    PATH.write_text(SPEC)
    assert "The old spec does not load" in diff("--no-estimates")[1]


def test_an_unknown_revision_is_named(capsys):
    assert main(["diff", "--base=--nothing"]) == 2
    assert "--base --nothing: no such commit" in capsys.readouterr().err
