"""Contribution folders for ops-math."""

import csv
import io
from pathlib import Path

import numpy as np
import pytest

from opgen import pipeline
from opgen.cli import main
from opgen.hardware.socs import FAMILIES
from opgen.package.case_file import case_file
from opgen.package.golden_source import golden_source
from opgen.package.members import Member
from opgen.resources import CATALOGUE
from opgen.spec.finding import specs_in
from opgen.spec.loader import load_spec
from opgen.verify.casefiles import read_rows
from opgen.verify.casefiles.binding import row_form
from opgen.verify.casefiles.table import literal
from opgen.verify.data.ranges import typical_values
from opgen.verify.forms import predict
from opgen.verify.golden import (
    as_members,
    by_owner,
    elements_for,
    evaluate,
    groups_input,
    owner,
)

TESTS = Path(__file__).parents[1]
SPECS = [*specs_in(CATALOGUE), *specs_in(TESTS / "emit/specs/lists"), *specs_in(TESTS / "package/specs")]


@pytest.mark.parametrize("path", [path for path in SPECS if not load_spec(path).ranks], ids=lambda path: path.stem)
def test_golden_py_agrees_with_opgens_own_on_the_small_rows(path, tmp_path):
    """It is called as ttk calls it, with what the case file says."""
    operator = pipeline.compile_spec(path).operator
    spec, names = operator.spec, {}
    exec(golden_source(operator), names)
    (golden,) = (names[name] for name in names["__golden__"]["kernel"].values())
    (tmp_path / "cases.csv").write_text(text := case_file(Member(operator, path.stem, {}), ["aicore", "aicpu"]))
    family = FAMILIES[max(spec.socs, key=lambda soc: len(operator.support[soc]))]
    rows = list(zip(read_rows(tmp_path / "cases.csv"), csv.DictReader(io.StringIO(text)), strict=True))
    assert len(rows) == 2 * len({each for served in operator.support.values() for each in served})
    random = np.random.default_rng(0)
    for row, cells in rows[::2]:
        call = predict(operator, family, form := row_form(row, operator, family))
        values = typical_values(spec)
        inputs = {name: values[owner(name)].make(random, each.shape, each.dtype) for name, each in form.inputs.items()}
        if ends := groups_input(spec):
            inputs[ends] = np.array(elements_for(spec, call.ends), form.inputs[ends].dtype.value)
        keywords = {name: literal(cells[name]) for name in ("input_dtypes", "output_dtypes", "output_ori_shapes")}
        attrs = {name: value for name, value in row.attrs.items() if name in spec.attrs}
        results = golden(*map(by_owner(inputs).get, spec.inputs), **attrs, **keywords)
        outputs = {}
        for name, result in zip(spec.outputs, results if len(spec.outputs) > 1 else [results], strict=True):
            outputs |= as_members(name, result) if spec.outputs[name].list else {name: result}
        for name, wanted in evaluate(call, inputs).items():
            assert (outputs[name].shape, outputs[name].dtype) == (wanted.shape, wanted.dtype)
            if wanted.dtype.kind in "biu" or wanted.itemsize == 1:
                assert outputs[name].tobytes() == wanted.tobytes(), form
            else:  # opgen rounds a formula's constants to the type that they meet
                rtol = 1e-2 if wanted.itemsize == 2 else 1e-4
                np.testing.assert_allclose(
                    *(x.astype(complex) for x in (outputs[name], wanted)), rtol, 1e-5, err_msg=form
                )


def test_a_folder_has_all_that_a_contribution_needs(tmp_path, monkeypatch, opgen_test):
    monkeypatch.chdir(tmp_path)
    Path("pyproject.toml").write_text('[tool.opgen]\nlicense-header = "Copyright Acme"\nreadme-language = "zh"\n')
    for name in ("log", "abs"):  # the second leaves the first in place
        assert main(["package", name, "--layout", "ops-math", "--out", "math"]) == 0
    folder = Path("math/log")
    assert "add_all_modules_sources(OPTYPE log ACLNNTYPE aclnn_exclude)" in (folder / "CMakeLists.txt").read_text()
    assert "## 函数原型" in (folder / "docs/aclnnLog.md").read_text()
    for name in ("docs/aclnnLog.md", "examples/test_aclnn_log.cpp", "op_graph/log_proto.h", "tests/assets/golden.py"):
        assert "Copyright Acme" in (folder / name).read_text()[:40]
    report = opgen_test("log", "--source", folder, "--cases", folder / "tests/st/ttk_kernel_log_st.csv")
    assert (report["passed"], {case["engine"] for case in report["cases"]}) == (6, {"aicore"})


def test_an_operator_that_the_tree_has_is_never_written_over(tmp_path, capsys):
    (tmp_path / "log").mkdir()
    (tmp_path / "log/CMakeLists.txt").write_text("theirs")
    command = ["package", "log", "--layout", "ops-math", "--force", "--out", str(tmp_path)]
    assert main(command) == 2
    assert "opgen did not write the operator in" in capsys.readouterr().err
    assert main([*command, "--prefix", "my"]) == 0
    (tmp_path / ".opgen-package.json").unlink()  # as in another clone of the tree
    assert main([*command, "--prefix", "my"]) == 0
    assert [path.read_text() for path in (tmp_path / "log").iterdir()] == ["theirs"]
    assert "OPTYPE my_log " in (tmp_path / "my_log/CMakeLists.txt").read_text()
    assert ",my_log," in (tmp_path / "my_log/tests/st/ttk_kernel_my_log_st.csv").read_text()
