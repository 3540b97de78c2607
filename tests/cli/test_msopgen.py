"""`opgen new-op --from-msopgen`"""

import json
from pathlib import Path

import pytest

from opgen import pipeline
from opgen.cli import main
from opgen.dtypes import DType
from opgen.spec.signatures import signatures


@pytest.fixture(autouse=True)
def empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def tensor(name, types=("fp16",), **keys):
    return {"name": name, "param_type": "required", "format": ["ND"], "type": types, **keys}


def attr(name, type, default=None, param_type="optional"):
    return {"name": name, "type": type, "default_value": default, "param_type": param_type}


def operator(inputs=None, outputs=None, attrs=(), op="MyOp", **keys):
    return {
        "op": op,
        "input_desc": inputs or [tensor("x")],
        "output_desc": outputs or [tensor("y")],
        "attr": attrs,
    } | keys


def run(document, *arguments):
    Path("op.json").write_bytes(document if isinstance(document, bytes) else json.dumps(document).encode())
    return main(["new-op", *arguments, "--from-msopgen", "op.json"])


def imported(document, *arguments):
    assert run(document, *arguments) == 0
    (path,) = Path("op_specs").glob("*.yaml")
    return pipeline.compile_spec(path).operator.spec


def rows(spec):
    tensors = [*spec.inputs.values(), *spec.outputs.values()]
    return [" ".join(signature.dtype_of(each) for each in tensors) for signature in signatures(spec)]


def test_types_pair_by_position_and_the_spec_passes_as_it_stands(capsys):
    inputs = [
        tensor("x", ["fp16", "half", "double"]),
        tensor("scale", ["float16", "float", "double"], param_type="optional"),
        tensor("mask", "int8", format=["ND"] * 3),
    ]
    spec = imported(operator(inputs, [tensor("y", ["fp16", "fp16", "double"])], [attr("eps", "float", "1e-5")]))
    assert capsys.readouterr().err == ""
    assert rows(spec) == [
        "float16 float16 int8 float16",
        "float16 float32 int8 float16",
        "float64 float64 int8 float64",
    ]
    assert [each.optional for each in spec.inputs.values()] == [False, True, False]
    assert main(["test", "my_op", "--case", "*/*"]) == 0


def test_a_collection_expands_in_place(capsys):
    inputs = [tensor("x", ["bf16", "IndexNumberType", "qint8"]), tensor("k", ["int8", "int16", "uint8", "int8"])]
    spec = imported(operator(inputs, [tensor("x", ["bf16", "int32", "int64", "qint8"])]))
    assert rows(spec) == ["bfloat16 int8 bfloat16", "int32 int16 int32", "int64 uint8 int64"]
    assert "signature 4 (qint8, int8, qint8) is left out" in capsys.readouterr().err


def test_defaults_keep_their_values():
    text = 'a "b": #c\n\\ é\u2028'
    attrs = [
        attr("dims", "list_int", [1, 2]),
        attr("pads", "list_int", "[3, -4]"),
        attr("scales", "list_float", [1, 0.5]),
        attr("null", "bool", "False"),
        attr("low", "float", "-inf"),
        attr("count", "int", 0),
        attr("mode", "string", "1.0"),
        attr("odd", "string", text),
    ]
    spec = imported(operator(attrs=attrs))
    assert list(spec.attrs) == [each["name"] for each in attrs]
    defaults = [(1, 2), (3, -4), (1.0, 0.5), False, float("-inf"), 0, "1.0", text]
    assert [each.default for each in spec.attrs.values()] == defaults


@pytest.mark.parametrize(
    ("attrs", "name", "default"),
    [
        ([attr("axis", "int", 3), attr("to", "type", "DT_INT32")], "to", DType.INT32),
        ([attr("dst_type", "int", 0)], "dst_type", DType.FLOAT32),
        ([], "y_dtype", None),
    ],
)
def test_an_attr_chooses_a_dtype_that_the_inputs_leave_open(attrs, name, default, capsys):
    spec = imported(operator([tensor("x", ["fp16", "fp16"])], [tensor("y", ["float", "int32"])], attrs))
    assert (spec.attrs[name].of, spec.attrs[name].default) == (spec.outputs["y"].dtype, default)
    assert f"'{name}'" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("document", "kept", "note"),
    [
        (operator([tensor("x"), tensor("w", format=None)]), ["x", "w"], "'w' has no format"),
        (operator([tensor("x", format="NCHW")]), ["x"], "'x' was NCHW"),
        (operator([tensor("T"), tensor("in")]), ["T", "in_"], "'in' is a keyword"),
        (operator([tensor("x", param_type="optional", shape=[2])]), ["x"], "the key 'shape' means nothing"),
        (operator(attrs=[attr("n", "int")]), ["x", "n"], "'n' is optional but has no default_value"),
        (operator(attrs=[attr("n", "int", 7, "required")]), ["x", "n"], "its default of 7 is left out"),
        (operator(attrs=[attr("mode", "string", None, "required")]), ["x", "mode"], "values that 'mode' accepts"),
        (operator(attrs=[attr("to", "type", "float16")]), ["x", "to"], "'to' chooses no output's dtype"),
    ],
    ids=range(8),
)
def test_what_differs_from_the_file_is_said_and_stays_in_the_spec(document, kept, note, capsys):
    spec = imported(document)
    assert [*spec.inputs, *spec.attrs] == kept
    assert note in capsys.readouterr().err
    assert note in Path("op_specs/my_op.yaml").read_text()


@pytest.mark.parametrize(
    ("document", "message"),
    [
        (operator(attrs=[attr("n", "listInt")]), "attr[0] 'n': unknown type 'listInt'; did you mean 'list_int'?"),
        (operator(attrs=[attr("n", "list_list_int")]), "attr[0] 'n': a spec has no attr of type list_list_int"),
        (operator(attrs=[attr("n", "int", "1.5")]), "attr[0] 'n': default_value: expected an integer"),
        (operator(attrs=[attr("x", "int", 1)]), "'x' names both an input and an attr"),
        (operator([tensor("x", format=["FOO"])]), "input_desc[0] 'x': unknown format 'FOO'"),
        (operator([tensor("x", format=["FRACTAL_NZ"])]), "opgen has no FRACTAL_NZ"),
        (operator([tensor("x", ["F16_Default"])]), "MindSpore"),
        (operator([tensor("x", ["fp16", "fp32"])]), "'x' has 2, 'y' has 1"),
        (operator([tensor("x", ["fp16", "fp32"], format=["ND"] * 3)]), "2 types and 3 formats"),
        (operator([tensor("x", param_type="optinal")]), "did you mean 'optional'?"),
        (operator([tensor("x"), tensor("x")]), "input_desc has 'x' more than once"),
        (operator([tensor("x"), {"type": ["fp16"]}]), 'input_desc[1]: expected a "name"'),
        ({"op": "A", "attrs": [attr("n", "int")]}, "unknown key 'attrs'; did you mean 'attr'?"),
        ([operator(), operator(op="Other")], "describes 'MyOp', 'Other'; give one of them as NAME"),
        (b'{"op": "A", "attr": [], "attr": []}', "the key 'attr' twice"),
        (b'[\n {"op": "A",}]', "op.json:2:13: not valid JSON"),
        ([], 'expected an object with "op"'),
    ],
    ids=range(17),
)
def test_what_a_spec_cannot_hold_is_refused(document, message, capsys):
    assert run(document) == 2
    assert message in capsys.readouterr().err
    assert not Path("op_specs").exists()


def test_the_name_chooses_among_several_operators(capsys):
    several = [operator(), operator([tensor("a")], op="Other"), operator()]
    assert run(several, "MyOp") == 2
    assert "describes 'MyOp' 2 times" in capsys.readouterr().err
    assert list(imported(json.dumps(several).encode("utf-8-sig"), "other").inputs) == ["a"]


@pytest.mark.parametrize(
    ("kind", "written", "value"),
    [
        ("list_int", "{0}", (0,)),
        ("list_int", "{}", ()),
        ("list_int", {}, ()),
        ("list_int", " { -1, 2L, } ", (-1, 2)),
        ("list_float", "{1.5f, .5, 1e-3}", (1.5, 0.5, 0.001)),
        ("float", "1e-5f", 1e-5),
    ],
)
def test_a_default_may_be_spelt_as_in_cpp(kind, written, value):
    assert imported(operator(attrs=[attr("over", kind, written)])).attrs["over"].default == value
