"""Every check of the simulated AI Core, shown by a kernel that breaks its rule and by the same kernel mended."""

import re
from contextlib import nullcontext
from pathlib import Path

import numpy as np
import pytest

from opgen.hardware.socs import find_chip
from opgen.sim import CompileError, Simulator, SimulatorFault, Tensor, build_operator
from opgen.sim.compiler import read_sources

FOLDER = Path(__file__).parent / "broken"


def read_mistakes(name, sign, start=0):
    """For each name: the signed line that selects it, the kind of its fault, and that fault's line and file."""
    path = FOLDER / "op_kernel" / name
    text = path.read_text()

    def line(position):
        return text.count("\n", 0, position) + 1

    return {
        match[1]: (start + sign * line(match.start()), match[2], line(match.end()), path)
        for match in re.finditer(r"^MISTAKE\((\w+)\).*?// ([a-z-]+)$", text, re.MULTILINE | re.DOTALL)
    }


MISTAKES = read_mistakes("mistakes.h", 1) | read_mistakes("hand_written_mistakes.h", -1)
MISTAKES |= read_mistakes("sorting_mistakes.h", 1, 10000)


@pytest.fixture(scope="module")
def simulator():
    with Simulator(build_operator(FOLDER, find_chip("ascend910b"))) as simulator:
        yield simulator


def run(simulator, name, wrong, **options):
    x, y = np.arange(256, dtype=np.float32), np.empty(256, np.float32)
    result = simulator.launch([Tensor(x)], [Tensor(y, "out")], {"line": MISTAKES[name][0], "wrong": wrong}, **options)
    np.testing.assert_array_equal(y, x)
    return result.check()


@pytest.mark.parametrize("name", MISTAKES)
def test_a_mistake_is_a_fault_at_its_line(simulator, name):
    assert run(simulator, name, wrong=False).warnings == ()
    with pytest.raises(SimulatorFault) as caught:
        run(simulator, name, wrong=True)
    fault, (_, kind, line, file) = caught.value, MISTAKES[name]
    assert (fault.kind, Path(fault.file), fault.line) == (kind, file, line), str(fault)


def test_a_hazard_names_both_parties(simulator):
    with pytest.raises(SimulatorFault) as caught:
        run(simulator, "ComputeBeforeTheLoadEnds", wrong=True)
    assert f"mistakes.h:{MISTAKES['ComputeBeforeTheLoadEnds'][2] - 2}" in caught.value.message
    assert "MTE2_V" in caught.value.message


@pytest.mark.parametrize("name", ["VectorReadAfterWrite", "VectorWriteAfterRead", "ScalarReadBeforeTheComputeEnds"])
def test_auto_sync_orders_the_vector_and_scalar_pipes(simulator, name):
    assert run(simulator, name, wrong=True, auto_sync=True).warnings == ()


@pytest.mark.parametrize("name", ["ComputeBeforeTheLoadEnds", "StoreBeforeTheComputeEnds", "TwoLoadsIntoOneBuffer"])
def test_auto_sync_does_not_order_copies(simulator, name):
    with pytest.raises(SimulatorFault, match=MISTAKES[name][1]):
        run(simulator, name, wrong=True, auto_sync=True)


def test_allocator_padding_makes_a_short_overrun_a_warning(simulator):
    warnings = run(simulator, "LoadPastTheEnd", wrong=True, padded_allocations=True).warnings
    assert [(warning.kind, warning.line) for warning in warnings] == [("gm-padding", MISTAKES["LoadPastTheEnd"][2])]
    with pytest.raises(SimulatorFault, match="gm-out-of-bounds"):
        run(simulator, "LoadBeforeTheStart", wrong=True, padded_allocations=True)


def test_sync_all_needs_the_batch_schedule_mode():
    sources = {
        path: text.replace("SetScheduleMode(1)", "SetScheduleMode(0)") for path, text in read_sources(FOLDER).items()
    }
    with (
        Simulator(build_operator(sources, find_chip("ascend910b"))) as simulator,
        pytest.raises(SimulatorFault, match=r"deadlock.*SetScheduleMode"),
    ):
        run(simulator, "ReadOfAnotherCoreWithoutSyncAll", wrong=False)


def test_a_mixed_kernel_needs_a_workspace():
    sources = with_mistake("KERNEL_TASK_TYPE_DEFAULT(KERNEL_TYPE_MIX_AIV_1_0);")
    host = sources["op_host/broken.cpp"]
    sources["op_host/broken.cpp"] = host.replace("Sizes(1)[0] = ", "Sizes(1)[0] = data->wrong ? 0 : ")
    tensors = [Tensor(np.zeros(256, np.float32))], [Tensor(np.zeros(256, np.float32), "out")]
    with Simulator(build_operator(sources, find_chip("ascend910b"))) as simulator:
        assert simulator.launch(*tensors, {"line": 0, "wrong": False}).status == 0
        with pytest.raises(SimulatorFault, match=r"mistakes\.h:2: bad-argument.*workspace"):
            simulator.launch(*tensors, {"line": 0, "wrong": True})


def with_mistake(statement):
    block = f"if (line == 0) {{\n{statement}\n}}\n"
    others = dict.fromkeys(("op_kernel/hand_written_mistakes.h", "op_kernel/sorting_mistakes.h"), "")
    return read_sources(FOLDER) | others | {"op_kernel/mistakes.h": block}


def test_the_310p_lacks_data_copy_pad():
    sources = with_mistake("DataCopyPad(y, a, DataCopyExtParams(1, 4, 0, 0, 0));")
    tensors = [Tensor(np.zeros(256, np.float32))], [Tensor(np.zeros(256, np.float32), "out")]
    with Simulator(build_operator(sources, find_chip("ascend310p"))) as simulator:
        assert simulator.launch(*tensors, {"line": 1, "wrong": True}).status == 0
        with pytest.raises(SimulatorFault, match=r"mistakes\.h:2: unsupported"):
            simulator.launch(*tensors, {"line": 0, "wrong": True})


@pytest.mark.parametrize("notice", ["", "// Generated by opgen\n"])
def test_only_a_hand_written_sort_may_start_inside_a_repeat(notice):
    sources = with_mistake("Sort32(fresh, a[wrong ? 8 : 32], Payloads(), 1);")
    tensors = [Tensor(np.zeros(256, np.float32))], [Tensor(np.zeros(256, np.float32), "out")]
    marked = {path: notice + text for path, text in sources.items()}
    line = 2 + bool(notice)
    with Simulator(build_operator(marked, find_chip("ascend910b"))) as simulator:
        assert simulator.launch(*tensors, {"line": 0, "wrong": False}).warnings == ()
        with pytest.raises(SimulatorFault, match=rf"mistakes\.h:{line}: misaligned") if notice else nullcontext():
            (warning,) = simulator.launch(*tensors, {"line": 0, "wrong": True}).warnings
            assert (warning.kind, warning.line) == ("misaligned", line)


@pytest.mark.parametrize(
    "statement",
    [
        "double wide = 1; stored = wide;",
        "stored = a.GetValue(0) * 0.5;",
        "half h = 1.0f; stored = h + h;",
        "Adds(a, b, 1, kShare);",
        "PipeBarrier<PIPE_S>();",
        "ScalarCast<float, int32_t, RoundMode::CAST_ODD>(1.0f);",
        "Sigmoid(a.ReinterpretCast<int32_t>(), b.ReinterpretCast<int32_t>());",
    ],
)
def test_what_the_device_compiler_refuses_does_not_compile(statement):
    with pytest.raises(CompileError, match=r"mistakes\.h:2"):
        build_operator(with_mistake(statement), find_chip("ascend910b"))


SCATTERS = {
    "equal offsets": ("offsets.SetValue(1, wrong ? 0 : 4)", "b", "overlap"),
    "an offset inside an element": ("offsets.SetValue(1, wrong ? 6 : 8)", "b", "misaligned"),
    "an offset past the buffer": ("offsets.SetValue(1, wrong ? 512 : 508)", "b", "ub-out-of-bounds"),
    "an unwritten offset": ("wrong ? void() : offsets.SetValue(1, 4)", "b", "undefined-data"),
    "over its source": ("offsets.SetValue(1, 4)", "wrong ? a : b", "overlap"),
}


def test_only_the_950_scatters_and_only_to_distinct_places():
    blocks = (
        f"if (line == {at}) {{ const auto offsets = fresh[64].ReinterpretCast<uint32_t>(); offsets.SetValue(0, 0);"
        f"{second}; PipeBarrier<PIPE_ALL>(); Scatter({target}, a, offsets, 0, 2); }}"
        for at, (second, target, _) in enumerate(SCATTERS.values())
    )
    sources = with_mistake("") | {"op_kernel/mistakes.h": "\n".join(blocks)}
    sources["op_host/broken.cpp"] = sources["op_host/broken.cpp"].replace("ascend310p", "ascend950")
    tensors = [Tensor(np.zeros(256, np.float32))], [Tensor(np.zeros(256, np.float32), "out")]
    with Simulator(build_operator(sources, find_chip("ascend950"))) as simulator:
        for at, (*_, kind) in enumerate(SCATTERS.values()):
            assert simulator.launch(*tensors, {"line": at, "wrong": False}).status == 0
            with pytest.raises(SimulatorFault, match=rf"mistakes\.h:{at + 1}: {kind}"):
                simulator.launch(*tensors, {"line": at, "wrong": True})
    with (
        Simulator(build_operator(sources, find_chip("ascend910b"))) as simulator,
        pytest.raises(SimulatorFault, match="unsupported"),
    ):
        simulator.launch(*tensors, {"line": 0, "wrong": False})
