"""`opgen test` and `opgen explain`, on the catalogue's Log so that it is compiled once."""

import json
import shlex
from xml.etree import ElementTree

import pytest

from opgen.cli import main

CASES = """\
testcase_name,op_name,input_shapes,input_dtypes,output_dtypes,attributes,input_data_ranges,is_enabled,soc_series
plain,log,"((3, 50),)","('fp16',)","('fp16',)",,"((0.1, 9),)",,
attrs,log,"((70,),)","('double',)",,"{'base': 2, 'scale': '1e-3'}","((-1, 1, nan),)",TRUE,
large,log,"((1000, 1000),)","('float32',)",,,,,
huge,log,"((1000000, 1000000, 1000),)","('float32',)",,,,,
complex,log,"((4,),)","('complex32',)",,,,,
integer,log,"((4,),)","('int8',)",,,,,
disabled,log,"((4,),)","('float32',)",,,,FALSE,
excluded,log,"((4,),)","('float32',)",,,,,"('-Ascend910B',)"
forbidden,log,"((4,),)","('float32',)",,{'base': 1},,,
"""


@pytest.fixture
def cases(tmp_path):
    path = tmp_path / "cases.csv"
    path.write_text(CASES)
    return path


@pytest.fixture(scope="module")
def wrong_log(tmp_path_factory):
    """Log's sources, with a product in place of the shift on the AI Core."""
    folder = tmp_path_factory.mktemp("wrong")
    assert main(["render", "log", "--out", str(folder)]) == 0
    kernel = folder / "log" / "op_kernel" / "log.h"
    kernel.write_text(kernel.read_text().replace("Adds(", "Muls("))
    return folder


def test_the_generated_cases_cover_what_they_promise(opgen_test):
    report = opgen_test("log")
    assert (report["status"], report["skipped"]) == (0, 0), report["failures"]
    names = {case["name"] for case in report["cases"]}
    wanted = "size-0 size-1 size-15 size-17 rank-0 rank-8 rank-9 strided offset in-place null-x null-y require-1"
    assert {f"float16/{name}" for name in f"{wanted} far-offset all-cores cores-and-tiles".split()} <= names
    for dtype in ("float16", "bfloat16", "float32", "float64"):
        assert {f"{dtype}/{name}" for name in ("typical", "special", "magnitudes", "ties")} <= names
    assert "example" in names
    assert len(names) == len(report["cases"])


def test_a_quick_run_has_few_cases_and_still_finds_a_wrong_kernel(opgen_test, wrong_log):
    report = opgen_test("log", "--quick")
    names = {case["name"] for case in report["cases"]}
    assert report["status"] == 0 and len(names) < 30
    assert {"float16/large", "float64/large", "float32/special", "bfloat16/ties"} <= names
    wrong = opgen_test("log", "--quick", "-x", "--source", wrong_log / "log")
    assert wrong["status"] == 1 and "--quick" in wrong["cases"][-1]["repeat"]


def test_rows_pass_or_are_skipped_with_a_reason(opgen_test, cases):
    report = opgen_test("log", "--cases", cases)
    assert (report["status"], report["passed"]) == (0, 3), report["failures"]
    assert [case["engine"] for case in report["cases"][:2]] == ["aicore", "aicpu"]
    reasons = ["memory", "no dtype complex32", "T=int8", "disabled", "soc_series", "base != 1"]
    for case, reason in zip(report["cases"][3:], reasons, strict=True):
        assert case["status"] == "skipped" and reason in case["message"]


def test_rows_find_their_spec_and_share_processes(opgen_test, cases):
    cases.write_text(CASES + 'other,no_such_op,"((4,),)",float32\n')
    alone, shared = (opgen_test("--cases", cases, "--max-elements", 999, "-j", count) for count in (1, 2))
    assert [(case["name"], case["status"]) for case in alone["cases"]] == [
        (c["name"], c["status"]) for c in shared["cases"]
    ]
    reasons = {reason for suite in alone["suites"] for reason in suite["skip_reasons"]}
    assert {"there is no spec named no_such_op", "a tensor has more than 999 elements (--max-elements)"} <= reasons
    assert alone["passed"] == 2


def test_one_spec_takes_rows_of_another_name(cases, capsys):
    cases.write_text(CASES.replace(",log,", ",my_log,"))
    assert main(["test", "log", "--cases", str(cases), "--line", "2"]) == 0
    printed = capsys.readouterr()
    assert "my_log" in printed.err and printed.out.endswith("OK: 1 passed\n")


def test_a_run_in_which_no_case_ran_fails(cases, capsys):
    assert main(["test", "log", "--cases", str(cases), "--line", "8"]) == 1
    assert capsys.readouterr().out.endswith("1 skipped: the row is disabled\nFAILED: no case ran\n")


def test_a_failure_says_how_to_repeat_it(wrong_log, tmp_path, capsys):
    junit = tmp_path / "reports" / "junit.xml"
    assert main(["test", "log", "--source", str(wrong_log), "--seed", "7", "-x", "--junit", str(junit)]) == 1
    failure = capsys.readouterr().out.partition("\nLog on")[0]
    assert "x: float16[37, 67]" in failure and "expected" in failure and "the worst: y[" in failure
    assert main(shlex.split(failure.partition("repeat with: opgen ")[2])) == 1
    assert capsys.readouterr().out.startswith(failure)
    assert main(["test", "log", "--source", str(wrong_log), "-x"]) == 1
    assert failure.splitlines()[2] not in capsys.readouterr().out  # another seed, other data
    root = ElementTree.parse(junit).getroot()
    assert root.get("failures") == "1" and "the worst" in root.find(".//failure").text


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("test log --soc ascend310p", "does not list ascend310p"),
        ("test log --soc z80", "Unknown SoC"),
        ("test log --line 2", "--cases"),
        ("test log --cases {cases} --line 99", "cases.csv:99: no row starts"),
        ("test log --cases nowhere.csv", "cannot read the case file"),
        ("test log --source nowhere", "no sources of Log"),
        ("test log --case nothing", "no case is named nothing"),
        ("explain log", "--shape x=8,1000"),
        ("explain log --shape z=3", "a name from [x]"),
        ("explain log --shape x=-3", "integers of 0 or more"),
        ("explain log --shape x=3 --dtype T=int8", "does not take T=int8"),
        ("explain log --shape x=3 --attr base=one", "type float"),
        ("explain log --shape x=3 --attr base=1", "base != 1"),
    ],
)
def test_bad_usage(command, message, cases, capsys):
    assert main(command.format(cases=cases).split()) == 2
    assert message in capsys.readouterr().err


def test_a_bad_attr_in_a_row_is_named_by_line(cases, capsys):
    cases.write_text(CASES.replace("'1e-3'", "'small'"))
    assert main(["test", "log", "--cases", str(cases)]) == 2
    assert "cases.csv:3: the attr 'scale' must be of type float" in capsys.readouterr().err


def test_the_vendors_log_cases(opgen_test, case_files):
    report = opgen_test("log", "--cases", case_files / "ttk" / "log.csv")
    assert (report["status"], report["skipped"]) == (0, 0), report["failures"]


def test_explain_accounts_for_every_element_and_buffer(capsys):
    assert main(["explain", "log", "--shape", "x=3001,1000", "--dtype", "T=fp16", "--json"]) == 0
    facts = json.loads(capsys.readouterr().out)
    split = facts["core_split"]
    assert sum((each["last_core"] - each["first_core"] + 1) * each["elements"] for each in split) == 3001000
    assert (facts["engine"], facts["block_dim"]) == ("aicore", split[-1]["last_core"] + 1)
    assert all(each["tiles"] * each["tile_elements"] >= each["elements"] for each in split)
    assert sum(each["bytes"] * each["count"] for each in facts["ub_map"]) == facts["ub_bytes"]
    assert facts["ub_bytes"] <= facts["available_ub_bytes"]
    assert all(each["name"] for each in facts["ub_map"])


@pytest.mark.parametrize(
    ("options", "parts"),
    [
        ("--shape x=8,1000", ["AI Core", "Tiling key", "Core split", "UB map"]),
        ("--shape x=8,1000 --tiling-data --plan", ["UB map", "Tiling data", "stage 1 (streaming)"]),
        ("--plan --dtype T=float64", ["Plan for T=float64", "stage 1 (AI CPU)"]),
        ("--shape x=8 --dtype T=float64", ["AI CPU"]),
        ("--shape x=0", ["launches nothing"]),
    ],
)
def test_explain_as_text(options, parts, capsys):
    assert main(["explain", "log", *options.split()]) == 0
    printed = capsys.readouterr().out
    assert all(part in printed for part in parts)
    assert ("Tiling data" in printed) == ("--tiling-data" in options)


def test_a_row_with_huge_windows_is_skipped(opgen_test, tmp_path):
    (tmp_path / "rows.csv").write_text(
        "op_name,input_shapes,input_dtypes,attributes\n"
        + "".join(
            f'max_pool,"((1, 1, {2 * side}, {2 * side}),)",float16,"{{\'kernel_size\': [{side}, {side}]}}"\n'
            for side in (3, 512)
        )
    )
    small, huge = opgen_test("max_pool", "--cases", tmp_path / "rows.csv")["cases"]
    assert (small["status"], huge["status"]) == ("passed", "skipped") and "2^34" in huge["message"]
