import pytest

from opgen.emit.names import Scope, lower_camel, name_problems, names_of
from opgen.spec.arguments import aclnn_functions
from opgen.spec.loader import parse_spec


def spec_of(name="Scale", inputs="{x: float32}", outputs="{y: float32}", more=""):
    file = parse_spec(f"spec: 1\nname: {name}\ninputs: {inputs}\noutputs: {outputs}\ncompute: y = x\n{more}")
    assert not file.problems
    return file.spec


@pytest.mark.parametrize(
    ("name", "spelled"),
    [("weight_decay", "weightDecay"), ("NULL", "null"), ("I", "i"), ("_", "value"), ("_1", "value1"), ("aB_", "aB")],
)
def test_lower_camel(name, spelled):
    assert lower_camel(name) == spelled


def test_a_scope_never_repeats_itself_or_gives_a_reserved_word():
    scope = Scope(["x"])
    hints = ["x", "x", "x2", "errno", "errno_value", "half", "new"]
    assert [scope.new(hint) for hint in hints] == [
        *("x2", "x3", "x2V2"),
        *("errnoValue", "errnoValue2", "halfValue", "newValue"),
    ]


def test_a_name_that_is_already_camel_case_keeps_its_spelling():
    names = names_of(spec_of(inputs="{x: float32, a_b: float32, aB: float32}"))
    assert (names["aB"], names["a_b"]) == ("aB", "aB2")


@pytest.mark.parametrize("name", ["Log", "Cast", "Add", "Contiguous", "Abs", "Shape"])
def test_an_operator_may_share_a_name_with_a_built_in(name):
    assert name_problems(spec_of(name)) == []


@pytest.mark.parametrize(
    ("name", "reason"),
    [("And", "kernel would be called 'and'"), ("Input", "its class"), ("Math", "math.h"), ("Init", "aclnnInit")],
)
def test_an_operator_name_that_cann_cannot_take_is_refused(name, reason):
    (problem,) = name_problems(spec_of(name))
    assert reason in problem.message
    assert problem.place.path == ("name",)


def test_tensors_with_one_dtype_macro_are_refused():
    (problem,) = name_problems(spec_of(inputs="{x: float32, X: float32}"))
    assert "DTYPE_X" in problem.message
    assert (problem.place.path, problem.other.path) == (("inputs", "X"), ("inputs", "x"))


def test_arguments_leave_out_derived_attrs_and_list_a_ref_once():
    attrs = "attrs: {a: {type: int}, n: {type: int, value: x.ndim}}\n"
    spec = spec_of(inputs="{x: float32, m: float32}", outputs="{y: float32, m: float32}", more=attrs)
    (function,) = aclnn_functions(spec)
    assert [(each.name, each.role) for each in function.arguments] == [
        *(("x", "input"), ("m", "ref")),
        *(("a", "attr"), ("y", "output")),
    ]


def test_the_in_place_pair_follows_the_stated_order():
    spec = spec_of(more="attrs: {a: {type: int}}\naclnn: {name: Other, args: [y, a, x], inplace: true}")
    ordinary, in_place = aclnn_functions(spec)
    assert (ordinary.name, [each.name for each in ordinary.arguments]) == ("aclnnOther", ["y", "a", "x"])
    assert in_place.name == "aclnnInplaceOther"
    assert [(each.name, each.role) for each in in_place.arguments] == [("a", "attr"), ("x", "ref")]
