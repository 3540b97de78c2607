import csv
import io
import math

import numpy as np
import pytest

from opgen.dtypes import DType
from opgen.errors import UsageError
from opgen.verify.casefiles import read_rows
from opgen.verify.casefiles.binding import case_name
from opgen.verify.casefiles.cann_bench import CannBenchValues
from opgen.verify.casefiles.row import RowTensor
from opgen.verify.casefiles.ttk import TtkValues

TTK = [
    [
        "testcase_name",
        "op_name",
        "input_shapes",
        "input_dtypes",
        "attributes",
        "input_data_ranges",
        "absolute_precision",
    ],
    ["a", "add", "((2, 3), (3,))", "('fp16',)", "{'alpha': 0.5}", "((-1, 1, inf), (None, None))", "1.5E-08"],
    ["b", "add", "((), (4,))", "('int32', 'int8')", "", "(10, 1000)", ""],
]


def saved(rows, delimiter=",", line_end="\n"):
    text = io.StringIO()
    csv.writer(text, delimiter=delimiter, lineterminator=line_end).writerows(rows)
    return text.getvalue()


@pytest.fixture
def read(tmp_path):
    def read(content):
        path = tmp_path / "cases.csv"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_rows(path)

    return read


def ttk_row(read, **cells):
    cells = {"input_shapes": "((4,),)", "input_dtypes": "('float32',)"} | cells
    (row,) = read(saved([cells.keys(), cells.values()]))
    return row


@pytest.mark.parametrize(
    ("content", "first_line"),
    [
        (saved(TTK), 2),
        ("\ufeff" + saved(TTK, line_end="\r\n"), 2),
        (saved(TTK, line_end="\r"), 2),
        (saved(TTK, ";").replace("1.5E-08", "1,5E-08"), 2),
        ("sep=;\n" + saved(TTK, ";"), 3),
        (saved(TTK, "\t"), 2),
        (saved([row[::-1] for row in TTK]), 2),
        (saved([["Cases for Add, March"], [], TTK[0], [""] * 7, *TTK[1:], []]), 5),
        (saved([["", *row, ""] for row in TTK]), 2),
        (saved([[name.upper().replace("_", " ") for name in TTK[0]], *TTK[1:]]), 2),
        (saved([TTK[0], TTK[1], TTK[0], TTK[2]]), 2),
        (saved([[*row, "备注"] for row in TTK]).encode("gbk"), 2),
        (saved(TTK).replace("'", "\u2019"), 2),
    ],
)
def test_a_ttk_file_reads_alike_however_it_was_saved(read, content, first_line):
    first, second = read(content)
    assert (first.record.line, first.name, first.operator, first.attrs) == (first_line, "a", "add", {"alpha": 0.5})
    assert first.inputs == (
        RowTensor((2, 3), "fp16", TtkValues(-1, 1, (math.inf,))),
        RowTensor((3,), "fp16", TtkValues(-2, 2)),
    )
    assert first.absolute_tolerance == 1.5e-8
    assert second.inputs == (RowTensor((), "int32", TtkValues(10, 1000)), RowTensor((4,), "int8", TtkValues(10, 1000)))


@pytest.mark.parametrize(
    ("cell", "shapes"),
    [
        ("((2,3,4,5))", [(2, 3, 4, 5)]),
        ("((8))", [(8,)]),
        ("((8), (4, 8))", [(8,), (4, 8)]),
        ("((),)", [()]),
        ("[[2, 3], None, [1]]", [(2, 3), None, (1,)]),
        ("(((2,), (3,)), (5,))", [[(2,), (3,)], (5,)]),
        ("(((2,),),)", [[(2,)]]),
    ],
)
def test_shapes_with_lists_absent_inputs_and_missing_commas(read, cell, shapes):
    def shape(tensor):
        return [member.shape for member in tensor] if isinstance(tensor, tuple) else tensor and tensor.shape

    assert [shape(tensor) for tensor in ttk_row(read, input_shapes=cell, input_dtypes="('fp16')").inputs] == shapes


def test_the_other_ttk_columns(read):
    row = ttk_row(
        read,
        output_dtypes="('bool')",
        precision_tolerances="((0.01, 0.001),)",
        is_enabled="FALSE",
        soc_series="('-Ascend310P',)",
        attributes="{'dynamic_shape': '[[-2]]', 'axes': [1], 'x': -inf}",
    )
    assert (row.output_dtypes, row.tolerances, row.enabled) == (("bool",), ((0.01, 0.001),), False)
    assert (row.socs, row.attrs) == (("-Ascend310P",), {"axes": (1,), "x": -math.inf})


def test_a_cann_bench_row(read):
    header = ["operator", "case_id", "input_shape", "dtype", "attrs", "value_range"]
    cells = ["Op", "7", "[[2, 3], null, [3]]", '["float16", null, "int8"]', '{"on": true}', '[["-inf", "inf"], [0, 1]]']
    (row,) = read(saved([header, cells]))
    assert (row.tool, row.name, row.attrs) == ("cann-bench", "7", {"on": True})
    assert row.inputs == (
        RowTensor((2, 3), "float16", CannBenchValues(-math.inf, math.inf)),
        None,
        RowTensor((3,), "int8", CannBenchValues(0, 1)),
    )


@pytest.mark.parametrize(
    ("column", "cell"),
    [
        ("input_shapes", "((2, 3),"),
        ("input_shapes", "((-1, 3),)"),
        ("input_shapes", ""),
        ("input_shapes", f"(({10**23}, 0),)"),
        ("input_shapes", f"(({2**40}, {2**40}, 0),)"),
        ("input_data_ranges", f"((0, {10**400}),)"),
        ("input_shapes", "(" * 500),
        ("input_dtypes", "(16,)"),
        ("input_dtypes", "('fp16', 'fp16')"),
        ("attributes", "print('run')"),
        ("attributes", "[1]"),
        ("input_data_ranges", "(('low', 1),)"),
        ("precision_tolerances", "0.1"),
        ("precision_tolerances", "((nan, 0.1),)"),
        ("absolute_precision", "tight"),
        ("absolute_precision", "NaN"),
        ("absolute_precision", "-1"),
        ("is_enabled", "perhaps"),
    ],
)
def test_a_bad_cell_is_named_by_file_line_and_column(read, column, cell):
    with pytest.raises(UsageError, match=rf"cases\.csv:2: {column}"):
        ttk_row(read, **{column: cell})


def test_every_bad_row_is_named_at_once(read):
    with pytest.raises(UsageError, match=r"(?s)csv:2: .*csv:4: "):
        read("input_shapes,input_dtypes\n?,fp16\n4,fp16\n4,\n")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("input_shapes,input_dtypes\n((2, 3),),fp16\n", "csv:2: the row has 4 cells"),
        ("input_shapes,input_dtypes,input_dtypes\n", "csv:1: two columns"),
        (saved(TTK).encode("utf-16"), "saved as CSV in UTF-8"),
        ("", "no header row"),
        ("ranksize,bs\n2,4.000\n", "csv:2: bs: 4.000 could be 4 or 4000"),
    ],
)
def test_a_bad_table_is_refused(read, content, message):
    with pytest.raises(UsageError, match=message):
        read(content)


def draw(values, dtype=DType.FLOAT32, size=1000):
    return values.make(np.random.default_rng(0), (size,), dtype)


def test_ttk_forces_bounds_and_extras_into_the_data():
    data = draw(TtkValues(-1, 1, (math.nan, -0.0, math.inf)))
    counts = [(data == -1), (data == 1), np.isnan(data), (data == 0) & np.signbit(data), np.isinf(data)]
    assert [int(each.sum()) for each in counts] == [50] * 5
    assert np.abs(data[np.isfinite(data)]).max() == 1


def test_ttk_constants_full_ranges_and_integers():
    assert np.isnan(draw(TtkValues(math.nan, math.nan))).all()
    assert (draw(TtkValues(2**63 - 1, 2**63 - 1), DType.INT64) == 2**63 - 1).all()
    magnitudes = np.abs(draw(TtkValues(-3.4e38, 3.4e38)))
    assert (magnitudes < 1e-20).any() and (magnitudes > 1e20).any()
    assert set(draw(TtkValues(-1, 2), DType.INT8)) == {-1, 0, 1, 2}
    assert set(draw(TtkValues(-math.inf, math.inf), DType.UINT8, 10000)) == set(range(256))


def test_cann_bench_special_ranges():
    infinite = draw(CannBenchValues(-math.inf, math.inf))
    assert (infinite[:50] == -np.inf).all() and (infinite[-50:] == np.inf).all()
    assert np.abs(infinite[50:-50]).max() <= 1
    assert 400 < np.isnan(draw(CannBenchValues(math.nan, math.nan))).sum() < 600
    assert np.isfinite(draw(CannBenchValues(-1e6, 1e6), DType.FLOAT16)).all()


def test_the_vendors_files_all_read(case_files):
    files = sorted(case_files.rglob("*.csv"))
    assert files
    for path in files:
        lines = [line for line in path.read_text(encoding="utf-8").splitlines() if line.strip(",")]
        assert len(read_rows(path)) == len(lines) - 1, path


def test_a_name_that_starts_with_a_hash_is_a_case_and_a_comment_is_not(read):
    rows = read('testcase_name,input_shapes,input_dtypes\n# small, then large, in fp16\n#2,"((7,),)",fp16\n')
    assert [(row.name, row.inputs[0].shape) for row in rows] == [("#2", (7,))]


@pytest.mark.parametrize(
    ("column", "meant"),
    [
        ("attrs", "attributes"),
        ("atributes", "attributes"),
        ("value_range", "input_data_ranges"),
        ("input_data_range", "input_data_ranges"),
        ("output_dtype", "output_dtypes"),
        ("enabled", "is_enabled"),
    ],
)
def test_a_misnamed_column_is_not_ignored(read, column, meant):
    assert ttk_row(read, **{column: ""}).inputs
    with pytest.raises(UsageError, match=rf"csv:2: .* no column {column},.* did you mean {meant}\?"):
        ttk_row(read, **{column: "1"})


def test_a_cell_that_is_read_must_be_utf8(read):
    text = saved([TTK[0], ["用例一", *TTK[1][1:]]])
    assert read(text)[0].name == "用例一"
    with pytest.raises(UsageError, match="csv:2: testcase_name: the cell is not UTF-8"):
        read(text.encode("gbk"))


def test_the_older_ttk_columns(read):
    cells = {
        "stc_inputs": "((2,), (3,), (4, 5))",
        "dyn_inputs": "((-1,), (-1,), (-1, -1))",
        "stc_input_dtypes": "('fp16', 'fp16', 'int8')",
        "stc_input_as_list_distribution": "(2, 0)",
        "other_compilation_params": "{'keep': True}",
        "other_runtime_params": "{'axis': 1}",
        "precision_tolerances": "((0.01, 0.02, 0.03),)",
    }
    (row,) = read(saved([cells.keys(), cells.values()]))
    members, last = row.inputs
    assert ([each.shape for each in members], last.shape, last.dtype) == ([(2,), (3,)], (4, 5), "int8")
    assert (row.attrs, row.tolerances) == ({"keep": True, "axis": 1}, ((0.01, 0.02),))


@pytest.mark.parametrize("shapes", ["()", "((), ())"])
def test_a_row_may_have_no_input(read, shapes):
    assert ttk_row(read, input_shapes=shapes, input_dtypes="()", attributes="{'num_rows': 3}").inputs == ()


def test_a_cases_name_has_no_control_character(read):
    assert case_name(ttk_row(read, testcase_name="\x1b[32mfirst\nrun")) == "line-2/_[32mfirst_run"
