import math
from pathlib import Path

import jsonschema
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from opgen.dtypes import DType
from opgen.errors import SpecError
from opgen.resources import CATALOGUE
from opgen.spec import limits
from opgen.spec.checks import check
from opgen.spec.loader import load_spec, parse_spec, read_spec
from opgen.spec.naming import snake_case
from opgen.spec.parsing import parse
from opgen.spec.problems import Place, Problem
from opgen.spec.scalars import resolve
from opgen.spec.schema import json_schema
from opgen.spec.starter import families

EVERYTHING = Path(__file__).with_name("everything.yaml")
TEXT = EVERYTHING.read_text()
START = "spec: 1\nname: Example\ninputs: {x: float32}\noutputs: {y: float32}\n"


def test_short_forms_are_expanded():
    spec = load_spec(EVERYTHING)
    assert spec.socs == ("ascend910b", "ascend950")
    assert spec.dtypes["T"].choices == (DType.FLOAT16, DType.BFLOAT16, DType.FLOAT32, DType.FLOAT64)
    assert spec.dtypes["Q"].aicore == (DType.INT8, DType.FLOAT8_E8M0)
    assert spec.signatures[0] == {"T": (DType.FLOAT16,)}
    assert list(spec.inputs) == ["x", "on", "no", "xs", "alpha", "groups"]
    assert spec.inputs["on"] == spec.inputs["x"]
    assert (spec.inputs["no"].shape, spec.inputs["no"].optional) == (("...", "H"), True)
    assert spec.inputs["xs"].shape == ("...D", "2", "H // 64")
    assert spec.inputs["groups"].dtype is DType.INT32
    assert spec.require == ("H % 128 == 0", "1024 <= H <= 8192")


def test_attr_values_take_the_type_of_their_attr():
    spec = load_spec(EVERYTHING)
    defaults = [attr.default for attr in spec.attrs.values()]
    assert repr(defaults) == repr([1e-6, 2.0, (16, -1), (1.0, math.inf), "off", DType.INT8, None, None])
    assert repr(spec.tests.cases[0].attrs) == repr({"flag": True, "scale": 3.0, "axes": (1,), "dst": DType.INT8})


@pytest.mark.parametrize(
    ("text", "value"),
    [("1e-6", 1e-6), ("010", 10), ("0o17", 15), ("-.inf", -math.inf), ("True", True), ("~", None), ("5.", 5.0)]
    + [(text, text) for text in ("no", "on", "y", "1_000", "1:30", "2024-01-02", "...", "=", "inf")],
)
def test_scalars_follow_yaml_1_2(text, value):
    assert repr(resolve(text)) == repr(value)


def test_a_written_key_wins_over_merged_ones_and_an_earlier_merge_over_a_later():
    attrs = "attrs:\n  a: &a {type: int, default: 1}\n  b: &b {type: float, doc: B}\n  c: {default: 3, <<: [*a, *b]}\n"
    attr = parse_spec(f"{START}{attrs}compute: y = x").spec.attrs["c"]
    assert (attr.type, attr.default, attr.doc) == ("int", 3, "B")


def test_a_section_with_nothing_in_it_is_absent():
    file = parse_spec(f"{START}attrs:\n  # none yet\ntiling:\ncompute: y = x\n---\n")
    assert (file.problems, file.spec) == ((), parse_spec(f"{START}compute: y = x").spec)


@pytest.mark.parametrize(
    "saved",
    [
        "\ufeff" + TEXT,
        TEXT.replace("\n", "\r\n"),
        TEXT.replace("\n", "\r"),
        TEXT.rstrip(),
        TEXT.replace("name: Everything", "name:\tEverything\t"),
        f"%YAML 1.2\n---\n{TEXT}...\n",
    ],
    ids=["bom", "crlf", "cr", "no final newline", "tabs between words", "markers"],
)
def test_a_file_reads_the_same_however_it_was_saved(saved, tmp_path):
    (tmp_path / "spec.yaml").write_bytes(saved.encode())
    assert load_spec(tmp_path / "spec.yaml") == load_spec(EVERYTHING)


@pytest.mark.parametrize(("encoding", "place"), [("gbk", "2:10"), ("utf-16", "1:1")])
def test_another_encoding_is_named_as_the_cause(encoding, place, tmp_path):
    (tmp_path / "spec.yaml").write_bytes("spec: 1\nsummary: 对数\n".encode(encoding))
    with pytest.raises(SpecError, match=f"spec.yaml:{place}: the file is not UTF-8"):
        read_spec(tmp_path / "spec.yaml")


@pytest.mark.parametrize(
    "written",
    [
        "y = lgo(x)  # YAML's comment",
        "a = x +\n   1 +\n\n   lgo(x)",
        "|\n  a = x  # 注释 😀\n\n    y = lgo(a)\n\n# after\n",
        "|2+  # a comment in the header\n    y = lgo(x)\n\n",
        ">-\n  a = x;\n  y = lgo(a)\n",
        "'a = ''one''; y = lgo(x); b = ''two'''",
        '"a = \\"\\u00e9\\x20\\\\\\"\\n\\\n   y =\\tlgo(x)\\n\\"\\""',
        "&formula !!str y = lgo(x)",
    ],
)
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_an_offset_inside_a_text_is_a_place_in_the_file(written, newline):
    text = f"{START}summary: 对数 😀\ncompute: {written}\n"
    file = parse_spec(text.replace("\n", newline), "op.yaml")
    before = text[: text.index("lgo")].split("\n")
    report = file.error([Problem(Place(("compute",), file.spec.compute.index("lgo")), "unknown function")])
    heading, line, caret = str(report).split("\n")
    assert heading == f"op.yaml:{len(before)}:{len(before[-1]) + 1}: unknown function"
    assert line[caret.index("^") :].startswith("lgo")


def test_places_stay_right_after_bad_parts_are_set_aside():
    file = parse_spec(f"{START}require: [[1], x.ndmi > 0]\ncomput: y = lgo(x)\n", "op.yaml")
    assert (file.spec.require, file.spec.compute) == (("x.ndmi > 0",), "y = lgo(x)")
    report = file.error([Problem(Place(("compute",), 4), "second"), Problem(Place(("require", 0), 2), "first")])
    assert str(report).split("\n")[::3] == [
        "op.yaml:5:11: expected text, not a list",
        "op.yaml:5:18: first",
        "op.yaml:6:1: unknown key 'comput'; did you mean 'compute'?",
        "op.yaml:6:13: second",
    ]


def test_a_long_line_is_shown_around_the_place():
    file = parse_spec(f"{START}compute: y = {'x + ' * 2000}lgo(x){' + x' * 2000}")
    _, line, caret = file.message(Place(("compute",), file.spec.compute.index("lgo")), "here").split("\n")
    assert len(line) < 200
    assert line[caret.index("^") :].startswith("lgo")


def _doubling_aliases():
    return "a0: &a0 [x, x]\n" + "".join(f"a{n}: &a{n} [{f'*a{n - 1}, ' * 9}]\n" for n in range(1, 20))


def _variables(count):
    dtypes = ", ".join(f"T{number}: [int8, int16, int32]" for number in range(count))
    return f"{START}dtypes: {{{dtypes}}}\ncompute: y = x"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("#" * (limits.MAX_FILE_BYTES + 1), "over the limit of 128 KiB"),
        ("spec: " + "[" * 50_000, "nest more than 32 deep"),
        ("a0: &a0 x\n" + "".join(f"a{n}: &a{n} [*a{n - 1}]\n" for n in range(1, 99)), "nest more than 32 deep"),
        (_doubling_aliases(), "aliases expand the spec past the limit"),
        (_variables(60), f"combine in {3**60} ways; the limit is 1024"),
        (_variables(65), "'dtypes' has 65 entries; the limit is 64"),
        ("spec: 1\x00", "control character U\\+0000"),
    ],
    ids=["size", "nesting", "nesting by aliases", "expansion", "signatures", "declarations", "binary"],
)
def test_limits(text, message, tmp_path):
    (tmp_path / "spec.yaml").write_text(text)
    with pytest.raises(SpecError, match=rf"spec.yaml:\d+:\d+: .*{message}"):
        load_spec(tmp_path / "spec.yaml")


_SLIPS = ["", "[]", "{}", "[[1]]", "{a: b}", "null", "-1", "1.5", "true", "x", "T", "str", "dtype", "'", "*rows", "\n"]


@st.composite
def damaged_specs(draw):
    """`everything.yaml` with a few keys, values or whole sections replaced."""
    text = TEXT
    for _ in range(draw(st.integers(1, 3))):
        nodes = [parse_spec(text).root]
        for node in nodes:
            nodes += node.children
        node = draw(st.sampled_from(nodes))
        slip = draw(st.sampled_from(_SLIPS))
        if node.key_start is not None and draw(st.booleans()):
            text = f"{text[: node.key_start]}{slip}{text[node.key_start + 1 :]}"
        elif node.children and node.key_start is not None:
            text = f"{text[: node.key_start]}{text[node.key_start :].replace(':', f': {slip} #', 1)}"
        else:
            text = text[: node.start] + slip + text[node.end :]
    return text


@settings(max_examples=200, derandomize=True, deadline=None, database=None)
@given(damaged_specs())
def test_a_damaged_spec_gives_located_problems_and_a_sound_remainder(text):
    file = parse_spec(text, "op.yaml")
    assert file.spec is not None or file.problems
    assert not file.problems or str(file.error()).startswith("op.yaml:")
    assert file.spec is None or check(file.spec) == []


def test_the_schema_accepts_every_good_spec():
    jsonschema.Draft202012Validator.check_schema(json_schema())
    validator = jsonschema.Draft202012Validator(json_schema())
    for path in (EVERYTHING, *families().values(), *CATALOGUE.glob("*.yaml")):
        validator.validate(read_spec(path).root.data())


@pytest.mark.parametrize(
    "mistake",
    ["sumary: text", "dtypes: {T: [flaot]}", "tiling: {buffers: 3}", "attrs: {a: {default: 1}}", "ranks: [1]"],
)
def test_the_schema_refuses_what_the_loader_refuses(mistake):
    file = parse_spec(f"{START}compute: y = x\n{mistake}")
    assert file.problems
    written = {**parse_spec(f"{START}compute: y = x").root.data(), **parse(mistake)[0].data()}
    assert not jsonschema.Draft202012Validator(json_schema()).is_valid(written)


@pytest.mark.parametrize(
    ("name", "snake"),
    [
        ("Log", "log"),
        ("Log1p", "log1p"),
        ("ApplyAdamW", "apply_adam_w"),
        ("RMSNorm", "rms_norm"),
        ("Abc2DEF", "abc2_def"),
    ],
)
def test_snake_case(name, snake):
    assert snake_case(name) == snake
