"""Operators on several ranks, and the faults that the simulator finds between ranks."""

import re
from contextlib import closing
from pathlib import Path

import ml_dtypes
import numpy as np
import pytest

import opgen
from opgen import pipeline
from opgen.cli import main
from opgen.hardware.socs import find_chip
from opgen.spec.finding import find_spec
from opgen.verify.cases.computation import Computation
from opgen.verify.data.ranges import typical_values
from opgen.verify.harness import Harness
from opgen.verify.sizes import form_with_shapes

CASES = Path(__file__).parent / "cases" / "quant_all_reduce.csv"
SUM = """\
spec: 1
name: Summed
socs: [ascend950]
ranks: [2, 3]
dtypes: {T: [float32]}
inputs: {x: T}
outputs: {y: T}
compute: y = all_reduce(x)
"""


@pytest.fixture(scope="module")
def op():
    with opgen.load("quant_all_reduce") as loaded:
        yield loaded


@pytest.mark.parametrize("ranks", [2, 4, 8])
@pytest.mark.parametrize("mx", [False, True], ids=["float32", "e8m0"])
def test_every_rank_gets_the_sum_of_all(op, ranks, mx):
    """Small integers and powers of two make the sum exact in any order."""
    random = np.random.default_rng(ranks)
    x = random.integers(-4, 5, (ranks, 5, 1152)).astype(ml_dtypes.float8_e5m2 if mx else np.int8)
    scales = 2.0 ** random.integers(-3, 4, (ranks, 5, 18, 2) if mx else (ranks, 5, 9))
    wanted = (x.astype(np.float64) * np.repeat(scales.reshape(ranks, 5, -1), 32 if mx else 128, -1)).sum(0)
    inputs = list(x), list(scales.astype(ml_dtypes.float8_e8m0fnu if mx else np.float32))
    for found in op(*inputs, output_dtype="float32"), op.golden(*inputs, output_dtype="float32"):
        np.testing.assert_array_equal(found, [wanted] * ranks)


def bytes_sent(op, shapes):
    """By one of two ranks in one round, apart from its flags."""
    form = form_with_shapes(op.spec, next(iter(op._harness.support)), {}, shapes)
    (launch,) = op._harness.plan(form).check().launches
    sent = sum(each.moved_bytes for each in launch.gm_ranges if each.written and "window" in each.tensor)
    flags = 2 * 4 * launch.block_dim
    return sent - flags


def test_ranks_send_their_quantised_data(op):
    x, scales = np.ones((16, 1024), np.int8), np.ones((16, 8), np.float32)
    assert bytes_sent(op, {"x": x.shape}) == x.nbytes + scales.nbytes


def test_a_sum_that_is_used_in_two_ways_is_sent_once(write_spec):
    spec = SUM.replace("{x: T}", "{x: T, gain: T, bias: T}").replace(
        "y = all_reduce(x)", "y = all_reduce(x) * gain + (all_reduce(x) + bias)"
    )
    shapes = {"x": (16, 1024), "gain": (1024,), "bias": (16, 1)}
    x, gain, bias = (np.arange(np.prod(shape), dtype=np.float32).reshape(shape) % 7 for shape in shapes.values())
    with opgen.load(write_spec(spec)) as op:
        assert bytes_sent(op, shapes) == x.nbytes
        np.testing.assert_array_equal(op([x, x], [gain, gain], [bias, bias]), [2 * x * gain + 2 * x + bias] * 2)


def test_the_api_says_what_is_wrong_with_the_ranks(op):
    x, scales = np.ones((1, 1024), np.int8), np.ones((1, 8), np.float32)
    with pytest.raises(TypeError, match="'x' must be a list, with one for each rank"):
        op(x, scales)
    with pytest.raises(ValueError, match="2 or 4 or 8 ranks, but got arrays for 3"):
        op([x] * 3, [scales] * 3)
    with pytest.raises(ValueError, match="'x' must have 2 arrays of one shape"):
        op([x, np.vstack([x, x])], [scales] * 2)


def test_the_demo_case_file_runs_whole_or_by_line(opgen_test):
    report = opgen_test("quant_all_reduce", "--cases", CASES)
    assert (report["passed"], report["skipped"]) == (3, 0), report["failures"]
    (case,) = opgen_test("quant_all_reduce", "--cases", CASES, "--line", 3)["cases"]
    assert re.match(r"x: float8_e5m2\[3, 1024\].*bfloat16, 4 ranks", case["description"])


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("int8_t", "int8", "input_tensor_type: unknown type 'int8'"),
        ("-128 127", "127", "input_tensor_range: expected two rising numbers"),
        ("2,sum", "2,max", "reduce_op: expected sum"),
    ],
)
def test_a_bad_demo_row_is_named(old, new, message, tmp_path, capsys):
    (path := tmp_path / "cases.csv").write_text(CASES.read_text().replace(old, new))
    assert main(["test", "quant_all_reduce", "--cases", str(path)]) == 2
    assert f"cases.csv:2: {message}" in capsys.readouterr().err


def faults_of(compiled, old, new):
    """The kinds of fault that calls back to back meet, over some seeds, once the kernel is changed."""
    (files,) = pipeline.render([compiled]).values()
    header = files["op_kernel/opgen_ranks.h"]
    assert old in header
    files["op_kernel/opgen_ranks.h"] = header.replace(old, new)
    kinds = set()
    with closing(Harness(compiled.operator, files, find_chip("ascend950"))) as harness:
        form = form_with_shapes(harness.spec, next(iter(harness.support)), {}, {"x": (300,)})
        case = Computation("", form, typical_values(harness.spec), then=[form] * 3)
        for seed in range(6):
            try:
                kinds.add(case.run(harness, np.random.default_rng(seed)).status)
            except opgen.KernelFault as fault:
                kinds.add(fault.kind)
    return kinds


@pytest.mark.parametrize(
    ("old", "new", "kinds"),
    [
        ("++round_;", "++round_;", {"passed"}),
        ("turn <= ranks_", "turn < ranks_ - rank_", {"deadlock"}),
        ("- round_) >= 0", "- round_) >= -9", {"rank-race", "undefined-data"}),
        (" + round_ % 2", "", {"rank-race"}),
        ("WaitFor<HardEvent::MTE3_S>();", "", {"rank-race", "hazard"}),
    ],
    ids=["unchanged", "flag-never-set", "no-wait", "one-half", "flag-before-data"],
)
def test_a_broken_exchange_is_a_fault(old, new, kinds, write_spec):
    found = faults_of(pipeline.compile_spec(write_spec(SUM)), old, new)
    assert found, "no seed ran"
    assert found <= kinds


def test_a_window_that_is_too_small_is_a_fault_and_the_next_call_works():
    compiled = pipeline.compile_spec(find_spec("quant_all_reduce"))
    with closing(opgen.api.open_harness(compiled, find_chip("ascend950"))) as harness:
        form = form_with_shapes(harness.spec, next(iter(harness.support)), {}, {"x": (1, 1024)})
        with pytest.raises(opgen.KernelFault, match="Trap"):
            harness.plan(form, window_mb=1)
        assert harness.plan(form).status == 0


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("ranks: [2, 3]", "", "all_reduce needs 'ranks'"),
        ("all_reduce(x)", "x", "must depend on an all_reduce"),
        ("[ascend950]", "[ascend910b]", r"write socs: \[ascend950\]"),
        ("outputs:", "attrs: {group: {type: int}}\noutputs:", "gets 'group' from opgen"),
    ],
)
def test_a_spec_with_ranks_is_checked(old, new, message, write_spec):
    with pytest.raises(opgen.SpecError, match=message):
        pipeline.compile_spec(write_spec(SUM.replace(old, new)))


def test_a_rank_sends_its_own_single_element(write_spec, opgen_test):
    spec = SUM.replace("{x: T}", "{x: T, gain: {dtype: T, shape: [1]}}").replace("(x)", "(x * gain) + x")
    report = opgen_test(write_spec(spec), "--case", "*/*")
    assert report["ok"], report["failures"]


MIXED = """\
spec: 1
name: MixedRanks
socs: [ascend950]
ranks: [2, 3]
inputs:
  x: {dtype: float32, shape: [B, H]}
  grads: {dtype: float32, list: true}
  weight: {dtype: float32, scalar: true}
outputs:
  x: float32
  dots: float32
  means: {dtype: float32, list: true}
compute: |
  total = all_reduce(x)
  dots = all_reduce(sum(x * total, axis=-1) * weight)[::-1]
  means = all_reduce(grads) / 2
  x = x - total
"""


def test_any_formula_may_stand_before_between_and_after_the_sums(write_spec):
    random = np.random.default_rng(0)
    x = random.integers(-4, 5, (3, 7, 300)).astype(np.float32)
    grads = [[random.integers(-4, 5, shape).astype(np.float32) for shape in ((5, 3), (0,), (), (700,))] for _ in x]
    weights = [1.0, 2.0, -3.0]
    with opgen.load(write_spec(MIXED)) as op:
        updated, dots, means = op(list(x.copy()), grads, weights)
    np.testing.assert_array_equal(updated, x - x.sum(0))
    np.testing.assert_array_equal(dots, [np.einsum("rbh,bh,r->b", x, x.sum(0), weights)[::-1]] * 3)
    for own in means:
        for found, members in zip(own, zip(*grads, strict=True), strict=True):
            np.testing.assert_array_equal(found, sum(members) / 2)
