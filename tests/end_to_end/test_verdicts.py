"""Wrong operators that `opgen test` must fail, and right ones that it must pass."""

import json
import re
import resource
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import opgen
from opgen.cli import main

SPECS = Path(__file__).parent / "verdicts"


@pytest.fixture
def folder(tmp_path):
    return Path(shutil.copytree(SPECS, tmp_path / "specs"))


def edit(path, old, new):
    changed = re.sub(old, new, path.read_text())
    assert changed != path.read_text()
    path.write_text(changed)
    return path


def rendered(spec, out):
    assert main(["render", str(spec), "--out", str(out)]) == 0
    return out


def failed(report):
    return {case["name"].rpartition("/")[2]: case["message"] for case in report["cases"] if case["status"] == "failed"}


@pytest.mark.parametrize(
    ("name", "mistake"),
    [("kl", "* (-7.0 if H > 100 else 1.0)"), ("my_any", "| (H > 100)"), ("my_prod", "* (7.0 if H > 1000 else 1.0)")],
)
def test_a_kernel_that_is_wrong_on_long_rows_fails(name, mistake, folder, opgen_test):
    wrong = rendered(edit(folder / f"{name}.yaml", r"axis=-1\)", rf"\g<0> {mistake}"), folder / "out")
    report = opgen_test(SPECS / f"{name}.yaml", "--source", wrong, "--case", "*/rows-*", "--case", "*/long-*")
    assert {"rows-streamed", "rows-long-shared", "long-H"} <= failed(report).keys()


@pytest.mark.parametrize(
    ("guard", "unguarded", "case"),
    [
        ("1e-10", "0.0", "scales"),
        ("1e-10", "1e-6", "scales"),
        ("x - peak", "x - peak * (H < 4096)", "long-H-scales"),
        ("x - peak", "x - peak + (H == 151936)", "bound-"),
        ("x - peak", "x - peak + (M > 32 and H > 8192)", "wide-and-tall"),
        ("x - peak", "x - peak + (step == 1 and H > 30000)", "long-H-2"),
        ("x - peak", "x - peak + (step > 10000)", "step=100003"),
    ],
)
def test_a_kernel_without_one_of_its_guards_fails(guard, unguarded, case, write_spec, tmp_path, opgen_test):
    spec = """
        spec: 1
        name: Guarded
        dtypes: {T: {aicpu: [float32]}}
        inputs: {x: {dtype: T, shape: [M, H]}}
        outputs: {y: T}
        attrs: {step: {type: int, default: 1}}
        require: ["32 <= H <= 100000 or H in (128256, 151936)"]
        compute: |
          peak = max(abs(x), axis=-1, keepdims=True)
          y = exp(x - peak) * x / maximum(peak, 1e-10)
        """
    wrong = rendered(write_spec(spec.replace(guard, unguarded)), tmp_path)
    names = failed(opgen_test(write_spec(spec), "--source", wrong, "--case", f"*/{case}*", "--case", "*/typical"))
    assert names and "typical" not in names


def test_views_are_tried_on_sizes_that_the_conditions_allow(folder, opgen_test):
    out = rendered(folder / "group_int8.yaml", folder / "out")
    edit(out / "group_int8/op_api/aclnn_group_int8.cpp", r"l0op::Contiguous\((\w+), [^;]*", r"\1")
    report = opgen_test(folder / "group_int8.yaml", "--source", out, "--case", "*/*")
    assert {"strided", "transposed", "expanded"} <= failed(report).keys()
    assert "typical" not in failed(report)


def test_a_call_that_the_formula_allows_must_not_be_refused(tmp_path, opgen_test):
    narrower = tmp_path / "scale_qk.yaml"
    narrower.write_text((SPECS / narrower.name).read_text() + "require: [q.shape == k.shape]\n")
    assert main(["render", str(narrower), "--out", str(tmp_path / "out")]) == 0
    report = opgen_test(SPECS / narrower.name, "--source", tmp_path / "out/scale_qk", "--case", "*/typical")
    case = report["cases"][0]
    assert case["status"] == "failed" and "k: float32" in case["description"]
    assert "161002" in case["message"] and "the formula allows this call" in case["message"]


@pytest.mark.parametrize("name", ["mat_vec", "given_case", "hard_sigmoid_grad"])
def test_a_right_operator_passes(name, opgen_test):
    report = opgen_test(SPECS / f"{name}.yaml", "--case", "*/*")
    assert report["ok"], report["failures"]
    covered = report["suites"][0]["coverage"]["covered"]["strategies"]
    assert name == "hard_sigmoid_grad" or "streamed in each pass" in covered


def test_a_standard_forgives_a_step_but_names_a_loss_of_precision(folder, opgen_test):
    spec = folder / "hard_sigmoid_grad.yaml"
    # alpha * 3 + 0.5 is just below 1, and rounds to 1 in float32.
    spec.write_text(spec.read_text() + "tests: {ranges: {self: [3, 3]}}\n")
    assert opgen_test(spec, "--case", "float32/typical")["ok"]
    edit(spec, r"grad_output \* alpha", "(grad_output + 1e6) - 1e6")
    edit(spec, r"\[3, 3\]", "[-1, 1]")
    (message,) = failed(opgen_test(spec, "--case", "float32/typical")).values()
    assert "CANN's acceptance standard" in message and "the worst: grad_input[" in message


def test_the_users_golden_judges_every_case_with_values(folder, opgen_test):
    spec = folder / "relu6.yaml"
    assert {"special", "magnitudes", "size-65", "tiles", "strided", "far-offset"} <= failed(opgen_test(spec)).keys()
    assert "tests.golden" in failed(opgen_test(spec, "--cases", folder / "relu6.csv"))["big"]
    report = opgen_test(edit(spec, "60", "6"))
    assert report["ok"], report["failures"]


def test_the_users_golden_judges_elements_that_the_soc_leaves_out(folder, opgen_test):
    spec = edit(folder / "relu6.yaml", "compute: .*", "socs: [ascend310p]\ncompute: y = x * 2")
    (folder / "relu6_ref.py").write_text(
        "import numpy as np\ndef f(x): return np.nan_to_num(x * 2, nan=5, posinf=np.inf, neginf=-np.inf)\n"
    )
    report = opgen_test(spec, "--case", "*/typical", "--case", "*/special")
    assert list(failed(report)) == ["special"]


def test_the_users_golden_judges_ranks(write_spec, opgen_test):
    spec = write_spec(
        """
        spec: 1
        name: Total
        socs: [ascend950]
        ranks: [2]
        inputs: {x: float32}
        outputs: {y: float32}
        compute: y = all_reduce(x)
        tests: {golden: "reference.py:f"}
        """
    )
    for result, ok in (("sum(x)", True), ("[sum(x), sum(x)]", True), ("[sum(x), x[0]]", False)):
        spec.with_name("reference.py").write_text(f"def f(x): return {result}\n")
        report = opgen_test(spec, "--case", "*/typical", "--case", "*/special")
        assert report["ok"] == ok, report["failures"]


def test_a_tolerance_that_accepts_anything_fails(folder, opgen_test):
    spec = edit(folder / "relu6.yaml", "tests: .*", "tests: {tolerance: {atol: 1e9}}")
    assert "would accept anything" in failed(opgen_test(spec, "--case", "tolerance"))["tolerance"]
    assert opgen_test(edit(spec, "1e9", "1e-3"), "--case", "tolerance")["ok"]


def test_the_summary_names_what_no_meaningful_case_reached(write_spec, capsys):
    spec = write_spec(
        """
        spec: 1
        name: Blank
        dtypes: {T: {aicpu: [float64]}}
        inputs: {x: T}
        outputs: {y: T, z: T}
        attrs: {p: {type: float, default: 1}, blank: {type: bool, default: false}}
        require: [p > 0]
        compute: |
          y = x * nan if blank else (x * 2 if p > 0 else x)
          z = x * nan
        """
    )
    assert main(["test", str(spec)]) == 0
    covered, dull, unreached = re.split(r"  NOT ", capsys.readouterr().out)
    assert "engines: AI CPU" in covered and "`blank` false" in covered
    assert "branches: `blank` true" in dull and "outputs: z" in dull
    assert "branches: `p > 0` false" in unreached


def test_a_failure_shows_the_lines_and_saves_the_inputs(folder, opgen_test):
    spec = folder / "hard_sigmoid_grad.yaml"
    out = rendered(spec, folder / "out")
    edit(out / "hard_sigmoid_grad/op_kernel/hard_sigmoid_grad.h", r"Adds\(", "Muls(")
    for number in (1, 2):
        report = opgen_test(spec, "--source", out, "--case", "bfloat16/typical", "--save-inputs", folder / "saved")
        assert len(list((folder / "saved").iterdir())) == number  # nothing is overwritten
    message = failed(report)["typical"]
    index = tuple(json.loads(re.search(r"the worst: grad_input(\[.*?\])", message)[1]))
    saved = np.load(Path(message.rpartition("saved in ")[2]) / "self.npy")
    assert float(re.search(r"line 1: z = (\S+)", message)[1]) == pytest.approx(saved[index] / 6 + 0.5, rel=1e-5)


def test_a_far_offset_is_skipped_where_addresses_are_limited():
    done = subprocess.run(
        [sys.executable, "-m", "opgen", "test", "log", "--case", "float16/far-offset", "--case", "float16/typical"],
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, (4 << 30, 4 << 30)),
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0 and "1 skipped" in done.stdout and "ulimit -v" in done.stdout, done.stderr


def test_explain_makes_the_other_inputs_follow_the_named_dims(capsys):
    assert main(["explain", str(SPECS / "gdn_gating.yaml"), "--shape", "a=8,32", "--json"]) == 0
    inputs = json.loads(capsys.readouterr().out)["inputs"]
    assert [each["shape"] for each in inputs.values()] == [[32], [8, 32], [8, 32], [32]]


SCALED_SUM = """
    spec: 1
    name: ScaledSum
    dtypes: {T: [float32]}
    inputs: {x: {dtype: T, shape: [M, H]}, s: {dtype: T, shape: [M, 1]}}
    outputs: {y: T}
    attrs: {alpha: {type: float}}
    compute: y = sum(x * s + alpha, axis=-1, keepdims=True)
    """


@pytest.mark.parametrize(
    ("file", "check", "cases"),
    [
        ("op_host/scaled_sum_call.h", r'return "s must have the shape[^;]*;', {"single-s", "full-s"}),
        ("op_api/aclnn_scaled_sum.cpp", r"CHECK_RET\(opapi::CheckAliases[^;]*;", {"alias-s"}),
        ("op_api/aclnn_scaled_sum.cpp", r"CHECK_RET\(opapi::CheckFloatAttr[^;]*;", {"huge-alpha"}),
    ],
)
def test_an_operator_that_takes_a_forbidden_call_fails(file, check, cases, write_spec, tmp_path, opgen_test):
    spec = write_spec(SCALED_SUM)
    edit(rendered(spec, tmp_path) / "scaled_sum" / file, check, "")
    assert cases <= failed(opgen_test(spec, "--source", tmp_path, "--case", "*/*-s", "--case", "*/huge-*")).keys()


def test_a_mistake_that_takes_two_branches_to_show_fails(write_spec, tmp_path, opgen_test):
    spec = """
        spec: 1
        name: Paired
        dtypes: {T: {aicpu: [float32]}}
        inputs: {x: T}
        outputs: {y: T}
        attrs: {clipped: {type: bool, default: false}, n: {type: int, default: 2}}
        compute: |
          v = clip(x, -1, 1) if clipped else x
          y = v * 2 if n > 4 else sign(v)
        """
    wrong = rendered(write_spec(spec.replace("-1, 1)", "-1, 1 + (x.size > 30000))")), tmp_path)
    assert failed(opgen_test(write_spec(spec), "--source", wrong, "--case", "*/wide*"))


def test_each_signature_runs_the_code_that_only_streamed_rows_reach(write_spec, opgen_test):
    spec = """
        spec: 1
        name: Rescaled
        dtypes: {T: [bfloat16, float16, float32]}
        inputs: {x: T}
        outputs: {y: T}
        compute: y = exp(x) / sum(exp(x), axis=-1, keepdims=True)
        """
    report = opgen_test(write_spec(spec), "--case", "*/rows-streamed", "--case", "*/rows-one-row")
    passed = {case["name"] for case in report["cases"] if case["status"] == "passed"}
    assert {
        "bfloat16/rows-streamed",
        "float16/rows-streamed",
        "float32/rows-streamed",
        "float32/rows-one-row",
    } <= passed


def test_a_branch_that_one_size_takes_is_run_with_another_size_long(write_spec, tmp_path, opgen_test):
    spec = """
        spec: 1
        name: Widened
        dtypes: {T: {aicpu: [float32]}}
        inputs: {x: {dtype: T, shape: [M, H]}}
        outputs: {y: T}
        compute: y = x * 2 if H > 256 else x + 1
        """
    wrong = rendered(write_spec(spec.replace("x * 2", "x * (2 + (M > 500))")), tmp_path)
    assert failed(opgen_test(write_spec(spec), "--source", wrong, "--case", "*/long-M*"))


@pytest.mark.parametrize(
    ("right", "wrong", "case"),
    [
        ("1.75", "(1.75 + flag)", "choices-"),
        ("1.75", "(1.75 + (H > 199) / 4)", "wide"),
        ("1.75", "(1.75 + 9 * (H > 199 and axis == -1))", "wide"),
    ],
)
def test_a_mistake_inside_a_branch_that_the_defaults_skip_fails(right, wrong, case, write_spec, tmp_path, opgen_test):
    spec = """
        spec: 1
        name: Within
        dtypes: {T: {aicpu: [float32]}}
        inputs: {x: {dtype: T, shape: [M, H]}}
        outputs: {y: bool}
        attrs: {n: {type: int, default: 2}, flag: {type: bool, default: false}, axis: {type: int, default: -1}}
        compute: |
          floor_ = where(x > 20, x, 1.75) if n > 4 else x + 1
          y = all(floor_ < x, axis=axis)
        """
    out = rendered(write_spec(spec.replace(right, wrong)), tmp_path)
    assert failed(opgen_test(write_spec(spec), "--source", out, "--case", f"*/{case}*"))


def test_an_attr_that_is_rounded_the_wrong_way_at_a_tie_fails(write_spec, tmp_path, opgen_test):
    spec = write_spec(
        """
        spec: 1
        name: Below
        dtypes: {T: [float16]}
        inputs: {x: T}
        outputs: {y: bool}
        attrs: {limit: {type: float, default: 0.5}}
        compute: y = x <= limit
        """
    )
    edit(rendered(spec, tmp_path) / "below/op_kernel/below.h", "CAST_RINT", "CAST_ROUND")
    assert list(failed(opgen_test(spec, "--source", tmp_path, "--case", "*/*ties*"))) == ["attr-ties-2"]


@pytest.mark.parametrize("outputs", ["y: T, m: T", "m: T"])
def test_an_optional_input_is_updated_only_where_it_is_passed(outputs, write_spec, opgen_test):
    spec = write_spec(
        f"""
        spec: 1
        name: Remember
        dtypes: {{T: {{aicpu: [float32]}}}}
        inputs: {{x: T, m: {{dtype: T, optional: true}}}}
        outputs: {{{outputs}}}
        compute: |
          y = x + 1 if m is None else x + m
          m = y * 2
        """
    )
    report = opgen_test(spec, "--case", "*/typical*", "--case", "*/wide*")
    assert report["ok"], report["failures"]
    assert any("m: " not in case["description"] for case in report["cases"])
    with opgen.load(spec) as op:
        x = np.array([3], np.float32)
        assert op(x) == op.golden(x) == (([4], None) if "y" in outputs else None)


@pytest.mark.parametrize(
    ("check", "weaker", "case"),
    [
        ("shape: [H]", "shape: ['...', H]", "row-w"),
        ("H % 64", "H % 32", "require-"),
        ("eps > 0", "not eps <= 0", "nan"),
    ],
)
def test_a_check_that_is_a_little_too_weak_fails(check, weaker, case, write_spec, tmp_path, opgen_test):
    spec = """
        spec: 1
        name: Checked
        dtypes: {T: {aicpu: [float32]}}
        inputs: {x: {dtype: T, shape: [M, H]}, w: {dtype: T, shape: [H]}}
        outputs: {y: T}
        attrs: {eps: {type: float, default: 0.5}}
        require: [H % 64 == 0, eps > 0]
        compute: y = x * w + eps
        """
    out = rendered(write_spec(spec.replace(check, weaker)), tmp_path)
    messages = failed(opgen_test(write_spec(spec), "--source", out, "--case", f"*/{case}*")).values()
    assert any("expected status 161002, got 0" in message for message in messages)
