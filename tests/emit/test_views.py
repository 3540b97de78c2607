"""The views, assignments and lists of the language against the golden, on random calls of any rank and axes.

The generated checks must refuse exactly the calls that the golden refuses, and the ops that each function becomes must
give the golden's elements. One small program holds the host code of all the formulas.
"""

import random
import subprocess
from dataclasses import dataclass

import numpy as np
import pytest

from opgen.dtypes import DType
from opgen.emit import library
from opgen.emit.host import call, graph_node
from opgen.emit.host.members import members_of
from opgen.emit.host_expression import host_statements
from opgen.formula import analyse
from opgen.formula.functions import FUNCTIONS
from opgen.formula.host import MEMBER
from opgen.formula.host_values import HostValues
from opgen.formula.operator import Operator
from opgen.formula.ops import Kind, kind_of
from opgen.formula.shapes import shape_of
from opgen.spec.loader import parse_spec
from opgen.verify.golden import InvalidCall, TensorInfo, evaluate, plan_call

SPEC = """\
spec: 1
name: Case{index}
inputs: {{x: float64, b: float64}}
outputs: {{y: float64}}
attrs: {{n: {{type: int}}, k: {{type: int}}, p: {{type: ints}}, q: {{type: ints}}}}
compute: |
  {formula}
"""
FORMULAS = [
    "y = expand_dims(x, p) + expand_dims(b, (-1, -3)).size",
    "y = squeeze(x, p) if k else squeeze(x)",
    "y = swapaxes(x, n, k)",
    "y = swapaxes(x, 2, 0).T if k > 0 else x.mT",
    "y = flip(x, p) if k > 0 else flip(x, n if k else None)",
    "y = broadcast_to(x, p) + full(q, n)",
    "y = tile(x, p) if k else tile(x, (n, 1, 2))",
    "y = repeat(sum(x, axis=p), n, axis=k)",
    "y = repeat(x, n)",
    "y = roll(x, p, q)",
    "y = roll(x, (n, 1), (k, -1)) if n else roll(x, p)",
    "u, v, w = split(x, p, axis=k)\n  y = concatenate((w, v, u), axis=k)",
    "y = concatenate(flip(split(x, p, axis=k), k), axis=k)",
    "y = x[n::k]",
    "y = x[:, ..., 1:] if k > 0 else x[:, :]",
    "y = x + 1\n  y[n:, ..., None] = b\n  y[k] += y[0]",
    "y = x[None]\n  y[None] = b",
    "y = zeros([1] * n + [d + k for d in x.shape[::k] if d != 2])",
    "y = full([p[i] * j for i in range(n) for j in q[:1]], int(k / 2 + len([d / 2 for d in p if d > 0])))",
    "t = [d + n for d in x.shape]\n  y = zeros([(d + n) * len(t) + (d + n) * t[0] for d in x.shape])",
    "h, w = x.shape\n  y = reshape(x, (w, h))",
    "y = sum(softmax(x, p) * x - log_softmax(x, p), axis=p) + logsumexp(x, p, keepdims=k)",
    "y = var(x, p, correction=n) if k > 0 else std(x, n, k)",
    "y = relu(x - 9) + silu(x) + softplus(x, 0.5, n) + gelu(x / 9, 'tanh' if k else 'none')",
    "y = sum(reshape(x, [1] * (k + 16) + [-1]))",
    "i = cast(b, int32) - 2\n  y = x[n, ..., i, None] if k > 0 else x[1:, i, i[None]] if k else take(x, i, n)",
    "i = cast(b, int32) - 2\n  y = x * 1\n  y[..., i, :] = b\n  add.at(y[::-1], (i, ..., [0]), 1)",
    "i = argsort(x, n, descending=k)\n  y = cummax(take_along_axis(x, i, n), k)\n  put_along_axis(y, i, b, -1, 'add')",
    "y = tril(topk(x, n, k)[0], n)[..., None] + arange(n, 3 * k, 2)",
    "y = pad(x, zip(p, q), 'reflect') if k > 0 else pad(x, n) if k else pad(x, ((n, 1), (0, 7)), 'wrap')",
    "y = sliding_window_view(x, p, q) if k > 0 else sliding_window_view(x, (n, 1), (k, -1))",
]
CALLS = 150
MAIN = """
#include <iostream>

opcall::Shape Read()
{
    size_t length = 0;
    std::cin >> length;
    opcall::Shape items(length);
    for (int64_t& item : items) std::cin >> item;
    return items;
}

void Write(const opcall::Shape& dims)
{
    for (const int64_t dim : dims) std::cout << dim << " ";
    std::cout << "|";
}

template <typename Call, typename Node, typename InKernel>
void Answer(InKernel inKernel)
{
    Call call;
    call.xShape = Read(), call.bShape = Read(), call.p = Read(), call.q = Read();
    std::cin >> call.n >> call.k;
    Call partly = call;
    partly.xShape = Read();
    Write(Node(partly, partly).outputs[0].Value());
    const char* error = call.Resolve();
    Write(call.yShape);
    Write(inKernel(call));
    std::cout << (error == nullptr ? "" : error) << "\\n";
}
"""


@dataclass(frozen=True)
class Drawn:
    shapes: dict
    attrs: dict
    seen: tuple  # of x, by a graph

    def text(self):
        lists = [*self.shapes.values(), self.attrs["p"], self.attrs["q"]]
        numbers = [number for items in lists for number in (len(items), *items)]
        return " ".join(map(str, [*numbers, self.attrs["n"], self.attrs["k"], len(self.seen), *self.seen]))


def drawn(rng):
    def number():
        return rng.choice((0, 0, 1, 1, 1, 2, 2, 3, -1, -1, -2, -3, 7))

    x = tuple(rng.choice((0, 1, 1, 1, 2, 2, 3, 3, 4)) for _ in range(rng.choice((0, 1, 2, 2, 2, 3, 3, 4))))
    b = tuple(rng.choice((1, 1, 1, 2)) for _ in range(rng.choice((0, 0, 1, 2, 4))))
    p, q = (tuple(number() for _ in range(rng.choice((0, 1, 1, 2, 2, 3)))) for _ in "pq")
    p = rng.choice((p, p, p, (2, *x)))
    seen = rng.choice((x, (-2,), tuple(rng.choice((size, -1)) for size in x)))
    return Drawn({"x": x, "b": b}, {"n": number(), "k": number(), "p": p, "q": q}, seen)


def in_kernel(operator, members):
    """The output's shape, as a kernel would work it out."""
    (typed,) = operator.analysis.formulas.values()
    lines, (code,) = host_statements([shape_of(typed.outputs["y"])], members.variables("call."), members.scope())
    text = " ".join([*lines, f"return {code};"])
    assert "[&]" not in text or "JoinedMembers" in text
    return text.replace("[[maybe_unused]]", "__attribute__((unused))")


@pytest.fixture(scope="module")
def answers(tmp_path_factory):
    folder, files, operators, main = tmp_path_factory.mktemp("views"), {}, {}, []
    for index, formula in enumerate(FORMULAS):
        file = parse_spec(SPEC.format(index=index, formula=formula))
        assert not file.problems
        operator = operators[formula] = Operator(folder, file.spec, analyse(file.spec), {})
        files |= call.files(operator, members := members_of(operator)) | graph_node.files(operator, members)
        types = f"opcall::Case{index}Call, opgraph::Case{index}Node"
        shape = f"[](const opcall::Case{index}Call& call) -> opcall::Shape {{ {in_kernel(operator, members)} }}"
        main.append(f"for (int at = 0; at < {CALLS}; ++at) Answer<{types}>({shape});")
    source = "\n".join([*(f'#include "{path}"' for path in files), MAIN, "int main() {", *main, "}"])
    for path, text in (library.with_library(files, "copied") | {"main.cpp": source}).items():
        (folder / path).parent.mkdir(exist_ok=True)
        (folder / path).write_text(text)
    flags = ["-std=c++11", "-pedantic", "-Wall", "-Wextra", "-Wshadow", "-Werror", "-D_GLIBCXX_ASSERTIONS"]
    subprocess.run(["c++", *flags, "main.cpp", "-o", "main"], cwd=folder, check=True)
    calls = {formula: [drawn(rng) for _ in range(CALLS)] for formula in FORMULAS for rng in [random.Random(formula)]}
    text = "\n".join(each.text() for own in calls.values() for each in own)
    lines = iter(
        subprocess.run([folder / "main"], input=text, check=True, capture_output=True, text=True).stdout.split("\n")
    )
    return {formula: (operators[formula], [(each, next(lines)) for each in own]) for formula, own in calls.items()}


def elements(root, arrays, attrs):
    """What the graph says, by numpy."""
    known = {}

    def of(value, host):
        if (value, host) not in known:
            known[value, host] = computed(value, host)
        return known[value, host]

    def computed(value, host):
        if kind_of(value) is Kind.HOST and not (value.op == "cast" and isinstance(value.type, DType)):
            return host(value)
        if value.op == "if":
            return of(value.args[1 if host(value.args[0]) else 2], host)
        if value.op == "join":
            members = [of(value.args[0], host.at(MEMBER, at)) for at in range(host(value.args[2]))]
            return np.concatenate(members, host(value.args[1]))
        if value.op == "assign":
            base, stored = (np.array(of(arg, host)) for arg in value.args[:2])
            places = viewed(value.args[2], value.args[0], np.arange(base.size).reshape(base.shape), host)
            flat = base.reshape(-1)
            flat[places] = stored.reshape(stored.shape[max(stored.ndim - places.ndim, 0) :])
            return flat.reshape(base.shape)
        if value.op == "scatter":
            base, stored = (np.array(of(arg, host)) for arg in value.args[:2])
            source, axes, *indices = value.args[2].args
            numbered = viewed(source, value.args[0], np.arange(1, 1 + base.size).reshape(base.shape), host)
            places = gather(numbered, host(axes), *(of(index, host) for index in indices))
            flat = np.append(0, base)  # the first takes what is out of range
            stored = np.broadcast_to(stored.reshape(stored.shape[max(stored.ndim - places.ndim, 0) :]), places.shape)
            (getattr(np, value.value).at if value.value else np.put)(flat, places, stored)
            return flat[1:].reshape(base.shape)
        args = [of(arg, host) for arg in value.args]
        if value.op == "cast":
            return np.asarray(args[0]).astype(value.type.value)
        if value.op == "scan":
            accumulate = {"sum": np.add, "prod": np.multiply, "max": np.maximum, "min": np.minimum}[value.value]
            return accumulate.accumulate(np.atleast_1d(args[0]), args[1][0]).reshape(args[0].shape)
        if value.op == "sort":
            keys, axis, count, descends = args
            order = np.take(np.argsort(-keys if descends else keys, axis, stable=True), range(count), axis)
            return order if value.value == "indices" else np.take_along_axis(keys, order, axis)
        if value.op == "input":
            return arrays[value.value]
        if value.op == "reduce":
            extra = {"initial": -np.inf} if value.value == "max" else {}
            axes = args[1] if np.ndim(args[0]) else ()
            return getattr(np, value.value)(args[0], axes, keepdims=args[2], **extra)
        if value.op in FUNCTIONS and not hasattr(np, value.op):
            return np.vectorize(FUNCTIONS[value.op].fold, otypes=[float])(*args)
        return (NUMPY.get(value.op) or getattr(np, value.op))(*args)

    def viewed(region, base, array, host):
        if region is base:
            return array
        operand = viewed(region.args[0], base, array, host)
        return (NUMPY.get(region.op) or getattr(np, region.op))(operand, *map(host, region.args[1:]))

    return of(root, HostValues(lambda leaf: arrays[leaf.value].shape if leaf.op == "shape" else attrs[leaf.value]))


def strided(array, axes, *bounds):
    index = [slice(None)] * array.ndim
    for axis, *own in zip(axes, *bounds, strict=True):
        index[axis] = slice(*own)
    return array[(*index, ...)]


def gather(source, axes, *indices):
    rest = [1 if axis in np.mod(axes, source.ndim) else size for axis, size in enumerate(source.shape)]
    shape = np.broadcast_shapes(rest, *(index.shape for index in indices))
    places, is_inside = list(np.indices(rest, sparse=True)), np.ones(shape, bool)
    for axis, index in zip(axes, indices, strict=True):
        places[axis] = index
        is_inside &= (-source.shape[axis] <= index) & (index < source.shape[axis])
    result = np.zeros(shape, source.dtype)
    result[is_inside] = source[tuple(np.broadcast_to(each, shape)[is_inside] for each in places)]
    return result


NUMPY = {
    "iota": np.arange,
    "gather": gather,
    "window": lambda array, axis, size: np.lib.stride_tricks.sliding_window_view(array, size, axis),
    "slice": lambda array, *args: strided(array, *([arg] for arg in args)),
    "strided": strided,
    "concatenate": lambda axis, *pieces: np.concatenate(pieces, axis),
}


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize("formula", FORMULAS)
def test_checks_shapes_and_elements_are_the_goldens(answers, formula):
    (operator, calls), valid = answers[formula], 0
    (typed,) = operator.analysis.formulas.values()
    for each, line in calls:
        *shapes, error = line.split("|")
        in_graph, shape, by_loops = (tuple(map(int, dims.split())) for dims in shapes)
        infos = {name: TensorInfo(dims, DType.FLOAT64) for name, dims in each.shapes.items()}
        try:
            planned = plan_call(operator.spec, infos, each.attrs)
        except InvalidCall as reason:
            assert error, (each, reason)
            continue
        valid += 1
        assert (error, shape, by_loops) == ("", planned.shape, planned.shape), each
        assert in_graph == (-2,) or all(dim in (-1, size) for dim, size in zip(in_graph, shape, strict=True)), each
        assert in_graph == shape or each.seen != each.shapes["x"], each
        arrays = {name: np.arange(1.0, 1 + np.prod(dims)).reshape(dims) for name, dims in each.shapes.items()}
        found, expected = elements(typed.outputs["y"], arrays, each.attrs), evaluate(planned, arrays)["y"]
        np.testing.assert_allclose(found, expected, rtol=1e-9, atol=1e-9, strict=True, err_msg=str(each))
    assert valid >= CALLS // 15
