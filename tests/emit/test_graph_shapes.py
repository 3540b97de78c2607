"""Shape inference while a graph leaves dims unknown, against the golden's shapes for the calls that may follow."""

import random
from collections import defaultdict

import pytest

from opgen import pipeline
from opgen.dtypes import DType
from opgen.hardware.socs import find_chip
from opgen.sim.graph import Edge, GraphCompiler, NodeRefusedError
from opgen.spec.finding import find_spec
from opgen.verify.golden import InvalidCall, TensorInfo, owner, plan_call

SPECS = {
    "views": """
inputs: {x: {dtype: float32, shape: [A, B, C]}, w: {dtype: float32, shape: [A, D, C]}}
outputs: {flat: float32, joined: float32, picked: float32, cut: float32, total: float32}
compute: |
  flat = reshape(x, [x.shape[0], -1])
  joined = concatenate([x, w], axis=1)
  picked = transpose(x)[None, 1]
  cut = x[::-1, 1:, 3:3]
  total = sum(x[:, None], axis=[0, 1])
""",
    "computed": """
inputs: {x: {dtype: float32, shape: [..., H]}, w: {dtype: float32, shape: "[H] if H > 8 else [H, K]", optional: true}}
outputs: {y: {dtype: float32, shape: "[..., H ** 2, 2 if H * 0.5 > 3.2 else 4, 3 if H % 2 == 0 else 5, 7 - x.ndim]"}}
compute: y = 1
""",
}
# Each letter is a size that is free to change. Inputs are parted by spaces, and the members of a list by bars.
CALLS = [
    ("log", "a,b,c", {}),
    ("add", "a,1,c b,c", {}),
    ("layer_norm", "a,b,4 4 -", {"normalized_shape": (4,)}),
    ("rms_norm", "a,b,c c", {}),
    ("group_norm", "a,4*b,c,d 4*b 4*b", {"num_groups": 2}),
    ("reduce_sum", "a,b,c", {"axes": (1,), "keep_dims": False}),
    ("reduce_sum", "a,b,c", {"axes": (0, -1), "keep_dims": True}),
    ("reduce_sum", "a,b", {"axes": (), "keep_dims": False}),
    ("swi_glu", "a,2*b,c", {"dim": 1}),
    ("transpose", "a,b,c", {"perm": (2, 0, 1)}),
    ("foreach_add", "a,b|c a,b|c ,", {}),
    ("concat_d", "a,b|a,c|a,d", {"concat_dim": 1}),
    ("pack", "a,b|a,b", {"axis": -1}),
    ("split", "a,3*b", {"split_dim": 1, "num_split": 3}),
    ("grouped_block_quant", "64*a,b c", {}),
    ("views", "a,b,c a,d,c", {}),
    ("computed", "a,b -", {}),
]
ROUNDS = 40


class Subject:
    def __init__(self, path):
        compiled = pipeline.compile_spec(path)
        (sources,) = pipeline.render([compiled]).values()
        self.spec, self.signature = compiled.operator.spec, compiled.operator.served_signatures[0]
        self.graph = GraphCompiler(sources, find_chip(self.spec.socs[0]))

    def dims(self, text):
        """The expression for each dim of each tensor that is there."""
        found = {}
        for (name, tensor), members in zip(self.spec.inputs.items(), text.split(), strict=True):
            for index, member in enumerate(members.split("|") if members != "-" else ()):
                found[f"{name}[{index}]" if tensor.list else name] = list(filter(None, member.split(",")))
        return found

    def dtype(self, name):
        return self.signature.dtype_of(self.spec.inputs[owner(name)])

    def outputs(self, shapes, attrs):
        infos = {name: TensorInfo(shape, self.dtype(name)) for name, shape in shapes.items()}
        return plan_call(self.spec, infos, attrs).outputs

    def place(self, shapes, attrs, members=0, ranges=None):
        edges = defaultdict(list)
        for name, shape in shapes.items():
            edges[owner(name)].append(Edge(self.dtype(name), shape, ranges[name] if ranges else ()))
        return self.graph.place([edges[name] for name in self.spec.inputs], attrs, members).outputs


@pytest.fixture(scope="module")
def subject_of(write_spec):
    subjects = {}

    def get(name):
        if name not in subjects:
            own = f"spec: 1\nname: Subject\ndtypes: {{T: {{aicpu: [float32]}}}}{SPECS.get(name, '')}"
            own = own.replace(": float32", ": T")
            subjects[name] = Subject(write_spec(own) if name in SPECS else find_spec(name))
        return subjects[name]

    yield get
    for subject in subjects.values():
        subject.graph.close()


def sized(dims, letters):
    return {name: tuple(eval(dim, {}, letters) for dim in shape) for name, shape in dims.items()}


def drawn(rng, least):
    return {letter: rng.randint(least, 12) for letter in "abcd"}


def hiding(rng, shapes):
    return {name: tuple(rng.choice((dim, -1)) for dim in shape) for name, shape in shapes.items()}


@pytest.mark.parametrize(("name", "text", "attrs"), CALLS)
def test_hidden_dims_and_ranks_never_give_a_wrong_shape_or_range(subject_of, name, text, attrs):
    subject, rng, valid = subject_of(name), random.Random(text), 0
    for _ in range(ROUNDS):
        shapes = sized(subject.dims(text), drawn(rng, 0) | {rng.choice("abcd"): rng.randint(0, 1)})
        try:
            true = subject.outputs(shapes, attrs)
        except InvalidCall:
            continue
        valid += 1
        seen = hiding(rng, shapes)
        ranges = {
            name: tuple(
                (dim, dim) if dim >= 0 else (rng.randint(0, size), rng.choice((-1, size, size + 3)))
                for dim, size in zip(shape, shapes[name], strict=True)
            )
            for name, shape in seen.items()
        }
        for output, info in zip(subject.place(seen, attrs, len(true), ranges), true.values(), strict=True):
            assert output.dtype == info.dtype
            assert all(dim in (-1, size) for dim, size in zip(output.shape, info.shape, strict=True)), seen
            if output.shape != info.shape:
                for (least, most), size in zip(output.ranges, info.shape, strict=True):
                    assert least <= size <= (size if most == -1 else most), ranges

        seen = {name: rng.choice((shape, (-2,))) for name, shape in seen.items()}
        for output, info in zip(subject.place(seen, attrs, len(true)), true.values(), strict=True):
            if output.shape != (-2,):
                assert all(dim in (-1, size) for dim, size in zip(output.shape, info.shape, strict=True)), seen
    assert valid > ROUNDS // 4


@pytest.mark.parametrize(("name", "text", "attrs"), CALLS)
def test_a_dim_that_no_hidden_size_changes_stays_known(subject_of, name, text, attrs):
    subject, rng = subject_of(name), random.Random(text)
    dims = subject.dims(text)
    for _ in range(ROUNDS // 2):
        letters = drawn(rng, 2)
        seen = hiding(rng, sized(dims, letters))
        shown = "".join(dim for name in dims for dim, size in zip(dims[name], seen[name], strict=True) if size >= 0)
        others = [{key: size if key in shown else other for key, size in letters.items()} for other in (2, 3, 13)]
        possible = [[info.shape for info in subject.outputs(sized(dims, each), attrs).values()] for each in others]
        expected = [
            tuple(sizes[0] if len(set(sizes)) == 1 else -1 for sizes in zip(*shapes, strict=True))
            for shapes in zip(*possible, strict=True)
        ]
        assert [output.shape for output in subject.place(seen, attrs, len(expected))] == expected, seen


@pytest.mark.parametrize(
    ("name", "shapes", "attrs", "expected"),
    [
        ("reduce_sum", {"x": (-2,)}, {"axes": (), "keep_dims": False}, ()),
        ("reduce_sum", {"x": (-2,)}, {"axes": (0,), "keep_dims": False}, (-2,)),
        ("transpose", {"x": (-2,)}, {"perm": (1, 0)}, (-1, -1)),
        ("concat_d", {"x[0]": (-2,), "x[1]": (3, 4)}, {"concat_dim": 1}, (3, -1)),
        ("grouped_block_quant", {"x": (-2,), "group_index": (-2,)}, {}, (-1, -1)),
        ("add", {"x1": (-2,), "x2": (3,)}, {}, (-2,)),
    ],
)
def test_an_unknown_rank_hides_only_what_depends_on_it(subject_of, name, shapes, attrs, expected):
    assert subject_of(name).place(shapes, attrs)[0].shape == expected


def test_bounds_pass_to_the_outputs_though_the_ends_of_a_range_are_no_valid_calls(subject_of):
    (output,) = subject_of("swi_glu").place({"x": (-1, -1)}, {"dim": 1}, ranges={"x": ((1, -1), (1, 9))})
    assert output.ranges == ((0, -1), (0, 4))
    shapes, ranges = {"x1": (-1,), "x2": (-1,)}, {"x1": ((1, 8),), "x2": ((1, 4),)}
    assert subject_of("add").place(shapes, {}, ranges=ranges)[0].ranges == ((0, 8),)


@pytest.mark.parametrize(
    ("name", "shapes", "attrs", "reason"),
    [
        ("add", {"x1": (-1, 2), "x2": (3,)}, {}, "Add: the known dims fit no valid call"),
        ("reduce_sum", {"x": (-1, 2)}, {"axes": (2,)}, "ReduceSum: the known dims fit no valid call"),
        ("add", {"x1": (4, 2), "x2": (3,)}, {}, "Add: the shapes of x1 and x2 do not broadcast"),
    ],
)
def test_a_node_that_cannot_be_valid_is_refused_in_canns_log(subject_of, name, shapes, attrs, reason):
    with pytest.raises(NodeRefusedError, match=rf"\[ERROR\] OP: {reason}"):
        subject_of(name).place(shapes, attrs)


def test_a_dtype_of_the_ai_cpu_is_in_the_prototype_and_goes_there(subject_of):
    graph = subject_of("log").graph
    placed = graph.place([Edge(DType.FLOAT64, (-1, 3))])
    assert (placed.engine, placed.outputs) == ("aicpu", (Edge(DType.FLOAT64, (-1, 3)),))
    assert graph.place([Edge(DType.FLOAT32, (-1, 3))]).engine == "aicore"
    with pytest.raises(NodeRefusedError, match="prototype does not allow"):
        graph.place([Edge(DType.INT32, (3,))])
