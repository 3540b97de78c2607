"""A graph's node runs where a single call would, and has names and defaults that CANN's build can take."""

import math
import re

import numpy as np
import pytest

from opgen import pipeline, sim
from opgen.dtypes import DType
from opgen.errors import SpecError
from opgen.hardware.socs import find_chip
from opgen.sim.graph import Edge, GraphCompiler

F16, F32 = DType.FLOAT16, DType.FLOAT32
CHIP = find_chip("ascend910b")
LAMBDA = r"""
spec: 1
name: Lambda
dtypes: {T: {aicore: [float16], aicpu: [float32]}, S: [float16]}
inputs: {x: {dtype: T, shape: [..., H]}, bias: {dtype: S, optional: true, shape: [H]}}
outputs: {y: T}
attrs:
  src: {type: float, default: .inf}
  src_: {type: float, default: 0.123456789}
  errno: {type: str, choices: ['a "b" = \c', plain], default: 'a "b" = \c'}
  list: {type: floats, default: [1.0, .nan]}
  steps: {type: ints, default: [1, 2]}
  kernel_name: {type: bool, default: true}
require:
  - src > 1 and src_ > 0.1234567 and src_ < 0.1234569 and list[1] != list[1] and kernel_name
fallback:
  when: H > 100 or errno == "plain" or src < 5 or len(steps) > 2 or (bias is not None and H == 3)
compute: y = minimum(x, src)
"""
LISTS = """
spec: 1
name: Lists
dtypes: {T: [float32]}
inputs: {x: {dtype: T, list: true}, k: {dtype: T, optional: true, shape: []}, w: {dtype: T, list: true}}
outputs: {y: {dtype: T, list: true}}
fallback: {when: len(w) > 2 or k is not None}
compute: y = x + w
"""


@pytest.fixture(scope="module")
def rendered(write_spec):
    return pipeline.render([pipeline.compile_spec(write_spec(text)) for text in (LAMBDA, LISTS)])


@pytest.fixture(scope="module")
def graph(rendered):
    with GraphCompiler(rendered["lambda"], CHIP) as graph:
        assert graph.built.warnings == ""
        yield graph


@pytest.mark.parametrize(
    ("x", "bias", "attrs", "engine"),
    [
        (Edge(F16, (2, 100)), None, {}, "aicore"),
        (Edge(F16, (2, 101)), None, {}, "aicpu"),
        (Edge(F16, (-1, 100)), None, {}, "aicore"),
        (Edge(F16, (2, -1)), None, {}, "aicpu"),  # it may meet the condition
        (Edge(F16, (-2,)), Edge(F16, (8,)), {}, "aicore"),
        (Edge(F16, (3,)), None, {}, "aicore"),
        (Edge(F16, (3,)), Edge(F16, (3,)), {}, "aicpu"),
        (Edge(F16, (8,)), None, {"errno_": "plain"}, "aicpu"),
        (Edge(F16, (8,)), None, {"src__": 4.0}, "aicpu"),
        (Edge(F16, (8,)), None, {"steps": (1, 2, 3)}, "aicpu"),
        (Edge(F32, (8,)), None, {}, "aicpu"),  # the graph compiler would cast it to float16
    ],
)
def test_a_node_goes_to_the_engine_that_the_spec_chooses(graph, x, bias, attrs, engine):
    """The spec's `require` also holds the prototype's defaults to their exact values."""
    assert graph.place([x, bias], attrs).engine == engine


def test_fallback_sees_lists_and_a_0_d_optional_input(rendered):
    one = Edge(F32, (-1,))
    with GraphCompiler(rendered["lists"], CHIP) as graph:
        calls = [(2, None), (3, None), (2, Edge(F32, ()))]
        engines = [graph.place([[one] * count, k, [one] * count], members=count).engine for count, k in calls]
    assert engines == ["aicore", "aicpu", "aicpu"]


def test_the_op_def_holds_nothing_that_breaks_canns_python(rendered):
    definition = rendered["lambda"]["op_host/lambda_def.cpp"]
    assert re.findall(r'Attr\("(\w+)"\)\.AttrType\((\w+)\)', definition) == [
        *((name, "REQUIRED") for name in ("src__", "src_", "errno_", "list_")),
        *((name, "OPTIONAL") for name in ("steps", "kernel_name_")),
    ]
    assert '"opInterface.value", "lambda_op"' in definition
    assert "void lambda_op(" in rendered["lambda"]["op_kernel/lambda.cpp"]


def test_both_engines_get_the_renamed_attrs_and_tiling_logs_its_refusal(rendered):
    lists = [sim.FloatArray((1.0, math.nan)), sim.IntArray((1, 2))]
    with sim.Simulator(sim.build_operator(rendered["lambda"], CHIP)) as simulator:
        for limit, engine in ((6.0, "aicore"), (4.0, "aicpu")):
            x, y = np.arange(8, dtype=np.float16), np.zeros(8, np.float16)
            arguments = [sim.Tensor(x), None, limit, 0.123456789, 'a "b" = \\c', *lists, True, sim.Tensor(y, "out")]
            (launch,) = simulator.call("aclnnLambda", arguments).launches
            assert (launch.engine, y.tolist()) == (engine, np.minimum(x, limit).tolist())
        attrs = {"src__": 0.0, "src_": 0.0, "errno_": "plain", "list_": lists[0]}
        refused = simulator.launch([sim.Tensor(x), None], [sim.Tensor(y, "out")], attrs)
        assert "[ERROR] OP: Lambda: the call must satisfy" in refused.message


@pytest.mark.parametrize(
    ("name", "inputs", "message"),
    [
        ("TensorDesc", "{x: float32}", r"op.yaml:2:7: an operator cannot be called 'TensorDesc'"),
        ("Step", "{x: float32, x_ref: float16}", r"op.yaml:3:22: CANN gives DTYPE_X_REF to the updated 'x'"),
    ],
)
def test_a_name_that_nothing_can_stand_in_for_is_a_spec_error(write_spec, name, inputs, message):
    with pytest.raises(SpecError, match=message):
        pipeline.compile_spec(
            write_spec(f"spec: 1\nname: {name}\ninputs: {inputs}\noutputs: {{x: float32}}\ncompute: x = x + 1\n")
        )
