"""Specs with a hand-written body in place of a formula."""

import re
import shutil
from pathlib import Path

import ml_dtypes
import numpy as np
import pytest

import opgen
from opgen.cli import main
from opgen.errors import OpgenError, UsageError

BODIES = Path(__file__).parent / "bodies"


@pytest.fixture
def folder(tmp_path):
    return Path(shutil.copytree(BODIES, tmp_path / "op_specs"))


def edit(path, old, new):
    """Returns the place of the change, as `file:line`."""
    text = path.read_text()
    path.write_text(text.replace(old, new, 1))
    return f"{path.name}:{text.count(chr(10), 0, text.index(old)) + 1}"


def gather(folder, dtype, rows=(2, 0, 1)):
    with opgen.load(folder / "gather_rows.yaml") as operator:
        return operator(np.arange(15, dtype=dtype).reshape(3, 5), np.array(rows, np.int32))


@pytest.mark.parametrize(
    ("spec", "engines"), [("gather_rows", {"aicore", "aicpu"}), ("echo", {"aicore"}), ("store_kv", {"aicore", "aicpu"})]
)
def test_a_body_passes_the_generated_cases(spec, engines, opgen_test):
    report = opgen_test(BODIES / f"{spec}.yaml")
    assert report["ok"], report["failures"]
    assert {case["engine"] for case in report["cases"]} - {None} == engines


def test_a_wrong_body_fails_them(folder, opgen_test):
    edit(folder / "gather_rows_aicpu.h", "-value : value", "-value : value * 1.0000001")
    report = opgen_test(folder / "gather_rows.yaml", "--case", "*/typical")
    assert [case["name"] for case in report["cases"] if case["status"] == "failed"] == ["float64/typical"]
    edit(folder / "gather_rows.yaml", "tests:", "tests:\n  tolerance: {rtol: 1e-6, atol: 0}")
    assert opgen_test(folder / "gather_rows.yaml", "--case", "*/typical")["ok"]


@pytest.mark.parametrize(
    ("file", "dtype", "old", "new", "message"),
    [
        ("gather_rows_aicpu.h", np.float64, "call.negate", "call.negated", "no member named"),
        (
            "gather_rows_aicpu.h",
            np.float64,
            "* call.dimD + column];",
            "* call.dimD + column + 1];",
            "index 15 is outside",
        ),
        ("gather_rows_aicore.h", np.float32, "y[row * call.dimD + done]", "y[row * call.dimD + done + 1]", "bounds"),
    ],
)
def test_a_mistake_is_reported_at_its_line(folder, file, dtype, old, new, message):
    place = edit(folder / file, old, new)
    with pytest.raises(OpgenError) as raised:
        gather(folder, dtype)
    assert place in str(raised.value)
    assert message in str(raised.value)


def test_a_body_can_refuse_its_data():
    with pytest.raises(OpgenError, match="a row is outside the table"):
        gather(BODIES, np.float64, rows=(0, 3, 1))


@pytest.mark.parametrize(
    ("new", "message"),
    [
        ("table[row]", r"goldens.py:5: NameError"),
        ("table[rows][1:]", r"gives \[2, 5\] for 'y', whose shape is \[3, 5\]"),
    ],
)
def test_a_bad_golden_is_named(folder, new, message):
    edit(folder / "goldens.py", "else table[rows]", f"else {new}")
    with opgen.load(folder / "gather_rows.yaml") as operator, pytest.raises(UsageError, match=message):
        operator.golden(np.ones((3, 5)), np.zeros(3, np.int32))


def test_render_copies_a_body_and_leaves_it_alone(folder, tmp_path):
    render = ["render", str(folder / "gather_rows.yaml"), "--out", str(tmp_path / "generated")]
    body = folder / "gather_rows_aicore.h"
    assert main(render) == 0
    assert body.read_text() in (tmp_path / "generated/gather_rows/op_kernel/gather_rows_body.h").read_text()

    from_windows = b"\xef\xbb\xbf" + body.read_bytes().replace(b"\n", b"\r\n")
    body.write_bytes(from_windows)
    assert main([*render, "--check"]) == 0
    assert main(render) == 0
    assert body.read_bytes() == from_windows

    edit(body, "4096", "2048")
    assert main([*render, "--check"]) == 1


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("gather_rows_aicpu.h", "missing.h", r"yaml:\d+:10: cannot read 'missing.h'"),
        ("goldens.py:", "missing.py:", "cannot read 'missing.py'"),
        ("  golden: goldens.py:gather_rows\n", "", "'body' lacks the key 'golden'"),
        ("  aicpu: gather_rows_aicpu.h\n", "", "T=float64 runs on the AI CPU, which has no body"),
        (", aicpu: [float64]", "", "none of the spec's dtypes runs on the AI CPU"),
        ("y: {dtype: T, shape: [N, D]}", "y: T", "the output 'y' needs a 'shape'"),
        ("body:", "compute: y = table\nbody:", "either 'compute' or 'body'"),
        ("cores: N", "cores: N / 2", r"yaml:\d+:10: 'cores' is an integer, but this is a float"),
        ("cores: N", "cores: M", r"yaml:\d+:10: unknown name 'M'"),
        ("cores: N", "cores: 1 if T == float16 else 2", "cannot name a type variable"),
        ("shape: [N]}", "shape: [N], list: true}", "a body cannot have 'list'"),
    ],
)
def test_a_bad_spec_is_refused(folder, old, new, message):
    edit(folder / "gather_rows.yaml", old, new)
    with pytest.raises(opgen.SpecError, match=message):
        opgen.load(folder / "gather_rows.yaml")


def test_crc32_gives_the_standard_check_value_in_one_step_or_two():
    digits = np.frombuffer(b"123456789", np.uint8)
    with opgen.load("crc32") as operator:
        assert operator(digits) == operator(digits[4:], start=int(operator(digits[:4]))) == 0xCBF43926


@pytest.mark.parametrize("dtype", [ml_dtypes.bfloat16, np.float64])
@pytest.mark.parametrize("step", [1, 2], ids=["contiguous", "strided"])
def test_a_body_may_update_only_some_rows_of_an_input(dtype, step):
    key, cache = np.ones((3, 5), dtype), np.arange(20 * step).astype(dtype).reshape(4, -1)[:, ::step]
    expected = cache.copy()
    expected[[2, 0]] = 1
    with opgen.load(BODIES / "store_kv.yaml") as operator:
        np.testing.assert_array_equal(operator(key, cache, np.array([2, -1, 0], np.int32)), expected)


@pytest.mark.parametrize("dtype", [ml_dtypes.bfloat16, np.float64])
def test_any_other_output_must_be_written_whole(folder, dtype):
    edit(folder / "store_kv.yaml", "outputs:\n  cache:", "outputs:\n  fresh:")
    with opgen.load(folder / "store_kv.yaml") as operator, pytest.raises(OpgenError, match="output-unwritten"):
        operator(np.ones((1, 5), dtype), np.ones((4, 5), dtype), np.array([2], np.int32))


def test_the_signatures_in_the_manual_compile_as_printed(tmp_path):
    manual = (BODIES.parents[2] / "docs/bodies.md").read_text()
    on_cpu, on_core = re.findall(r"```cpp\n(.*?)```", manual, re.DOTALL)
    (tmp_path / "cpu.h").write_text(on_cpu + "{ y[0] = x[call.dimN - 1]; return nullptr; }")
    (tmp_path / "core.h").write_text(
        on_core + "{ TBuf<TPosition::VECCALC> buffer; pipe.InitBuffer(buffer, 32);"
        "DataCopy(buffer.Get<T>(), x[call.dimN - 8], 8); PipeBarrier<PIPE_ALL>(); DataCopy(y, buffer.Get<T>(), 8); }"
    )
    (tmp_path / "golden.py").write_text("def golden(x): return x")
    (tmp_path / "op.yaml").write_text(
        "spec: 1\nname: Printed\ndtypes: {T: {aicore: [float32], aicpu: [float64]}}\n"
        "inputs: {x: {dtype: T, shape: [N]}}\noutputs: {y: {dtype: T, shape: [N]}}\n"
        "body: {aicore: core.h, aicpu: cpu.h, golden: golden.py:golden, cores: 1}\n"
    )
    with opgen.load(tmp_path / "op.yaml") as operator:
        for x in (np.arange(8, dtype=np.float32), np.array([3.0])):
            np.testing.assert_array_equal(operator(x), x)


def test_an_edit_to_a_header_that_a_body_includes_is_built(folder):
    header, body = folder / "scale.h", folder / "gather_rows_aicpu.h"
    body.write_text(f'#include "{header}"\n' + body.read_text().replace("-value : value", "-value : value * SCALE"))
    for scale in (2, 3):
        header.write_text(f"#define SCALE {scale}\n")
        assert gather(folder, np.float64)[1, 1] == scale
