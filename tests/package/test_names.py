"""Names that CANN has, and the prefix that keeps a package from taking them over."""

import json
import re
import shutil
from pathlib import Path

import pytest

from opgen import pipeline
from opgen.cli import main
from opgen.emit.builtin_names import builtin_clash
from opgen.errors import UsageError
from opgen.sim.npu import packaged_functions

HERE = Path(__file__).parent


@pytest.fixture
def spec(tmp_path):
    def write(name, aclnn="{}"):
        path = tmp_path / f"{name}.yaml"
        path.write_text(
            f"spec: 1\nname: {name}\ninputs: {{x: float32}}\noutputs: {{y: float32}}\ncompute: y = -x\naclnn: {aclnn}\n"
        )
        return str(path)

    return write


def defined(out):
    """The op types, kernel entries and aclnn functions in a package's sources."""
    text = "".join(path.read_text() for path in out.glob("**/op_*/*.cpp"))
    registered = r"(?:OP_ADD|OP_TYPE_REGISTER|IMPL_OP_\w+)\((\w+)\)|__global__ __aicore__ void (\w+)"
    names = {"".join(groups) for groups in re.findall(rf"{registered}|(aclnn\w+)GetWorkspaceSize\(", text)}
    return names.union(*(json.loads(path.read_text()) for path in out.glob("aicpu/*/*.json")))


@pytest.mark.parametrize(
    ("name", "aclnn", "clash"),
    [
        ("Add", "{name: Plus}", "the op type Add"),
        ("Betainc", "{}", "the op type Betainc"),  # only on the AI CPU
        ("Plus", "{name: Add}", "the function aclnnAdd"),
        ("Plus", "{name: Zero, inplace: true}", "the function aclnnInplaceZero"),
        ("Plus", "{name: Zero}", None),
        ("RMSNorm", "{name: Plus}", "the kernel file rms_norm"),
        ("BatchMatmul", "{name: Plus}", "the kernel file batch_matmul"),  # that of BatchMatMul
        ("GeLU", "{}", None),
    ],
)
def test_each_kind_of_name_can_clash(spec, name, aclnn, clash):
    assert builtin_clash(pipeline.compile_spec(spec(name, aclnn)).operator) == clash


def test_only_operators_that_clash_get_the_vendors_prefix(spec, tmp_path, capsys):
    out = tmp_path / "out"
    assert main(["package", "log", "pack", spec("Plus"), "--vendor", "my_ops", "--torch", "--out", str(out)]) == 0
    assert defined(out) == {
        *("MyOpsLog", "my_ops_log", "aclnnMyOpsLog", "aclnnInplaceMyOpsLog"),
        *("MyOpsPack", "MyOpsPackBundler", "MyOpsPackOfBundles", "my_ops_pack", "aclnnMyOpsStack"),
        *("Plus", "plus", "aclnnPlus"),
    }
    printed = capsys.readouterr().out
    assert "Log is packaged as MyOpsLog, with aclnnMyOpsLog and aclnnInplaceMyOpsLog" in printed
    assert "Plus" not in printed
    assert re.findall(r'Define\(library, "(\w+)"', (out / "torch_extension/operators/my_ops_log.cpp").read_text()) == [
        "log",
        "log_",
    ]
    assert sorted(path.name for path in out.glob("specs/*")) == ["log", "pack", "plus"]
    assert "`opgen package` avoids" not in (out / "operators/my_ops_log/README.md").read_text()


@pytest.mark.parametrize(
    ("flags", "types", "said"),
    [
        (["--prefix", "ACME_2"], {"Acme2Neg", "Acme2Plus"}, "Plus is packaged as Acme2Plus"),
        (["--replace-builtin"], {"Neg", "Plus"}, "Neg will replace CANN's own operator"),
        (["--layout", "ops-math"], {"Neg", "Plus"}, "Neg will replace CANN's own operator"),
        (["--layout", "ops-math", "--prefix", "my"], {"MyNeg", "MyPlus"}, "Neg is packaged as MyNeg"),
    ],
)
def test_flags_choose_the_names(spec, flags, types, said, tmp_path, capsys):
    assert main(["package", spec("Neg"), spec("Plus"), *flags, "--out", str(tmp_path / "out")]) == 0
    assert {name for name in defined(tmp_path / "out") if name[0].isupper()} == types
    assert said in capsys.readouterr().out


@pytest.mark.parametrize(
    ("names", "flags", "message"),
    [
        (["Add"], ["--vendor", "assign"], "with the prefix Assign it has the op type AssignAdd, and so has CANN"),
        (["Neg", "CustomizeNeg"], [], "both define the op type CustomizeNeg; one of them has it from its prefix"),
        (["PlusAB", "PlusAb"], [], "both define the name plus_ab; rename one"),
        (["Neg"], ["--prefix", "2x"], "expected letters"),
    ],
)
def test_names_that_still_clash_write_nothing(spec, names, flags, message, tmp_path, capsys):
    assert main(["package", *map(spec, names), *flags, "--out", str(tmp_path / "out")]) == 2
    assert message in capsys.readouterr().err
    assert not (tmp_path / "out").exists()


def test_a_body_that_spells_generated_names_works_under_a_prefix(tmp_path, opgen_test):
    shutil.copytree(HERE.parent / "end_to_end/bodies", specs := tmp_path / "specs")
    text = "// GatherRowsCall\n"
    for engine, header, call in (
        ("aicore", "gather_rows_tiling_data.h", "opgen::GatherRowsTilingData"),
        ("aicpu", "../op_host/gather_rows_call.h", "opcall::GatherRowsCall"),
    ):
        body = specs / f"gather_rows_{engine}.h"
        body.write_text(f'#include "{header}"\n{text}' + body.read_text().replace("const Call&", f"const {call}&"))
    assert main(["package", str(specs / "gather_rows.yaml"), "--prefix", "my", "--out", str(tmp_path / "out")]) == 0
    assert text in (tmp_path / "out/operators/my_gather_rows/op_kernel/my_gather_rows_body.h").read_text()
    report = opgen_test(specs / "gather_rows.yaml", "--source", tmp_path / "out/operators", "--case", "*/typical")
    assert (report["ok"], {case["engine"] for case in report["cases"]}) == (True, {"aicore", "aicpu"}), report


@pytest.fixture
def earlier(tmp_path, monkeypatch):
    """The record and some files of `opgen package abs`, as written before there were prefixes."""
    (tmp_path / "elsewhere").mkdir()
    monkeypatch.chdir(tmp_path / "elsewhere")
    return shutil.copytree(HERE / "last_release", tmp_path / "out")


def test_an_earlier_package_gains_its_prefix_and_keeps_the_users_files(earlier):
    (earlier / "notes.txt").write_text("mine")
    for flags, folder in (([], "customize_abs"), (["--prefix", "my"], "my_abs"), (["--replace-builtin"], "abs")):
        assert main(["package", "abs", *flags, "--out", str(earlier)]) == 0
        assert [path.name for path in (*earlier.glob("operators/*"), *earlier.glob("sim/units/*"))] == [folder] * 2
    assert (earlier / "notes.txt").read_text() == "mine"


@pytest.mark.parametrize("name", ["op_kernel/abs.cpp", "op_host/more_tiling.cpp"])
def test_work_in_a_folder_that_moves_is_not_dropped_silently(earlier, name, capsys):
    (mine := earlier / "operators/abs" / name).write_text("mine")
    assert main(["package", "abs", "--out", str(earlier)]) == 2
    assert re.search(f"{name} .* operators/abs is now operators/customize_abs", capsys.readouterr().err)
    assert not (earlier / "operators/customize_abs").exists()
    assert main(["package", "abs", "--force", "--out", str(earlier)]) == 0
    assert main(["package", "abs", "--out", str(earlier)]) == 0
    assert mine.read_text() == "mine"


@pytest.mark.parametrize("text", ["{", "[]", '{"aclnnAbs": 1}', '{"aclnnAbs": {"name": "aclnnAbs"}}'])
def test_a_damaged_record_of_function_names_is_named(text, tmp_path):
    (tmp_path / "aclnn_names.json").write_text(text)
    with pytest.raises(UsageError, match=r"aclnn_names\.json is damaged"):
        packaged_functions(tmp_path / "libcust_opapi.so")
