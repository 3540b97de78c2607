"""Rows that were written for another signature, or for an aclnn function, become the right call."""

import csv

import pytest

from opgen import pipeline
from opgen.cli import main
from opgen.errors import SpecError, UsageError
from opgen.hardware.socs import FAMILIES
from opgen.spec.finding import find_spec
from opgen.spec.loader import load_spec
from opgen.verify.casefiles import read_rows
from opgen.verify.casefiles.binding import row_form

SPEC = """
    spec: 1
    name: Shift
    dtypes: {T: [float16, float32]}
    inputs: {x: T, bias: {dtype: T, optional: true}, alpha: {dtype: T, scalar: true}}
    outputs: {y: T, flag: bool}
    attrs: {out_scale: {type: float, default: 1.0}}
    compute: |
      y = (x * alpha if bias is None else x * alpha + bias) * out_scale
      flag = y > 0
    aclnn: {inplace: true}
    tests:
      case_files:
        - operator: shift_v2
          inputs: [bias, gain, x, spare]
          outputs: [flag, extra, y]
          attrs: {out_scale: float(gain), alpha: "factors[-1]"}
          when: mode == "plain"
          ignore: training
"""
ROW = {
    "op_name": "shift_v2",
    "input_shapes": "((3,), (1,), (2, 3), None)",
    "input_dtypes": "('float16', 'float32', 'float16', None)",
    "input_data_ranges": "((-1, 1), (2.5, 2.5), (-1, 1))",
    "output_dtypes": "('bool', 'int8', 'float16')",
    "attributes": "{'factors': [1.5, 0.5], 'mode': 'plain', 'training': True}",
}


@pytest.fixture
def saved(tmp_path):
    def save(*rows):
        with (tmp_path / "rows.csv").open("w") as file:
            writer = csv.DictWriter(file, dict.fromkeys(column for row in rows for column in row))
            writer.writeheader()
            writer.writerows(rows)
        return tmp_path / "rows.csv"

    return save


def form_of(spec, path):
    return row_form(read_rows(path)[0], pipeline.compile_spec(find_spec(spec)).operator, FAMILIES["ascend910b"])


def test_a_mapping_moves_tensors_and_derives_attrs(write_spec, saved):
    form = form_of(write_spec(SPEC), saved(ROW))
    assert str(form) == "x: float16[2, 3], bias: float16[3], alpha: float32[], out_scale=2.5"
    assert form.output_dtypes == {"y": "float16", "flag": "bool"}


@pytest.mark.parametrize(
    ("cells", "reason"),
    [
        ({"attributes": "{'factors': [1], 'mode': 'fancy'}"}, 'covers only rows with `mode == "plain"`'),
        ({"attributes": "{'factors': [1], 'other': 1}"}, "has no attr 'other'"),
        ({"attributes": "{'factors': []}"}, r"`factors\[-1\]` in tests.case_files does not suit the row"),
        ({"input_shapes": "((3,), (1,), (2, 3), (3,))", "input_dtypes": "fp16"}, "has no input 'spare'"),
    ],
)
def test_what_a_mapping_does_not_account_for_keeps_the_row_from_running(write_spec, saved, cells, reason):
    with pytest.raises(UsageError, match=reason):
        form_of(write_spec(SPEC), saved(ROW | cells))


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("{out_scale: float", "{out_scal: float", "unknown attr 'out_scal'; did you mean 'out_scale'"),
        ("float(gain)", "open(gain)", "'open' is not one of the functions"),
        ("float(gain)", "gain.__class__", "but no '__class__'"),
        ("float(gain)", "gain +", "expected a Python expression"),
        ("x, spare]", "x, x]", "'x' is listed twice"),
    ],
)
def test_a_bad_mapping_is_a_spec_error(write_spec, old, new, message):
    with pytest.raises(SpecError, match=rf"op.yaml:\d+:\d+: .*{message}"):
        load_spec(write_spec(SPEC.replace(old, new)))


@pytest.mark.parametrize(
    ("spec", "operator", "shapes", "attrs", "expected"),
    [
        ("softmax", "softmax_v2", "((4, 5),)", {"axes": [0], "half_to_float": False}, {"dim": 0}),
        ("softmax", "softmax", "((4, 5),)", {"dim": 0}, {"dim": 0}),
        ("unpack", "unpack", "((4, 5),)", {"num": 5, "axis": 1}, {"axis": 1}),
        ("layer_norm", "layer_norm_v4", "((2, 3, 4), (2,), None, None)", {}, {"normalized_shape": (3, 4)}),
        ("layer_norm", "layer_norm", "((2, 3, 4),)", {"normalized_shape": [4]}, {"normalized_shape": (4,)}),
        (
            "group_norm",
            "group_norm",
            "((2, 4, 3), (4,), (4,))",
            {"num_groups": 2, "eps": 0.5, "data_format": "NCHW", "is_training": True},
            {"num_groups": 2, "epsilon": 0.5},
        ),
        (
            "slice",
            "slice",
            "((4, 5), (2,), (2,))",
            {"offsets": [1, 2], "size": [2, -1]},
            {"begin": (1, 2), "end": (3, 5), "axes": (0, 1), "steps": (1, 1)},
        ),
    ],
)
def test_the_catalogue_reads_the_vendors_rows_and_its_own(saved, spec, operator, shapes, attrs, expected):
    row = {"op_name": operator, "input_shapes": shapes, "input_dtypes": "fp32", "attributes": attrs}
    assert form_of(spec, saved(row)).attrs == expected


def test_a_row_finds_its_spec_by_a_mapping_or_an_aclnn_name(saved, opgen_test):
    row = {"op_name": "softmax_v2", "input_shapes": "((4, 5),)", "input_dtypes": "fp32", "attributes": {"axes": [0]}}
    assert [case["status"] for case in opgen_test("--cases", saved(row))["cases"]] == ["passed"]
    row = {"api_name": "aclnnAbs", "tensor_view_shapes": "((5,), (5,))", "tensor_dtypes": "fp32"}
    assert [case["status"] for case in opgen_test("--cases", saved(row))["cases"]] == ["passed"]


def test_aclnn_rows_follow_the_functions_arguments(write_spec, saved, opgen_test):
    ordinary = {
        "api_name": "aclnnShift",
        "tensor_view_shapes": "((2, 3), None, (2, 3), (2, 3))",
        "tensor_dtypes": "('float16', None, 'float16', 'bool')",
        "tensor_view_strides": "((8, 2), None, None, None)",
        "output_tensor_indexes": "(2, -1)",
        "scalar_dtypes": "('float16',)",
        "attributes": "{'outScale': 2.0}",
    }
    in_place = ordinary | {
        "api_name": "aclnnInplaceShift",
        "tensor_view_shapes": "((2, 3), (3,), (2, 3))",
        "tensor_dtypes": "('float32', 'float32', 'bool')",
        "tensor_view_strides": "",
        "output_tensor_indexes": "(0, 2)",
    }
    report = opgen_test(write_spec(SPEC), "--cases", saved(ordinary, in_place, ordinary | {"output_tensor_indexes": 0}))
    first, wrong, second = report["cases"]
    assert (first["status"], second["status"], wrong["status"]) == ("passed", "passed", "skipped")
    assert first["description"] == "x: float16[2, 3], alpha: float16[], out_scale=2.0; x strided"
    assert second["description"].endswith("in place")
    assert "an output where aclnnShift takes the input 'x'" in wrong["message"]


@pytest.mark.parametrize("command", ["profile", "tune"])
@pytest.mark.parametrize("option", [["--ends", "1,2"], ["--ranks", "2"], ["--attr", "base=2"]])
def test_an_option_that_a_case_file_would_override_is_refused(saved, capsys, command, option):
    assert main([command, "log", "--cases", str(saved({"input_shapes": "4", "input_dtypes": "fp32"})), *option]) == 2
    assert option[0] in capsys.readouterr().err
