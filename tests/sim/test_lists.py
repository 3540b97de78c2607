"""Lists of tensors, from aclTensorList to the words that a kernel reads."""

from pathlib import Path

import numpy as np
import pytest

from opgen.hardware.socs import find_chip
from opgen.sim import Simulator, SimulatorFault, Tensor, TensorList, build_operator

WORDS, GET_DESC, GET_SIZE, ONE_TOO_MANY = range(4)
MIXED = [(2, 3), (), (0, 4), (5,), (1, 2, 3)]


@pytest.fixture(scope="module")
def simulator():
    with Simulator(build_operator(Path(__file__).parent / "lists", find_chip("ascend910b"))) as simulator:
        yield simulator


def lists(shapes):
    generator = np.random.default_rng(0)
    x = [Tensor(generator.random(shape, np.float32)) for shape in shapes]
    return TensorList(x), TensorList([Tensor(np.empty(shape, np.float32), "out") for shape in reversed(shapes)])


def assert_reversed(x, y):
    for source, target in zip(x.members, reversed(y.members), strict=True):
        np.testing.assert_array_equal(target.array, source.array)


@pytest.mark.parametrize(("on_ai_cpu", "copies"), [(False, 1), (False, 200), (True, 1), (True, 100)])
def test_members_of_any_rank_and_size_reach_the_kernel(simulator, on_ai_cpu, copies):
    x, y = lists(MIXED * copies)
    (launch,) = simulator.call("aclnnReverse", [x, on_ai_cpu, y]).check().launches
    assert launch.engine == ("aicpu" if on_ai_cpu else "aicore")
    assert_reversed(x, y)


def test_too_many_inputs_overflow_the_ai_cpus_key(simulator):
    x, y = lists([(1,)] * 501)
    with pytest.raises(SimulatorFault, match=r"launch-arguments.*501 input tensors"):
        simulator.call("aclnnReverse", [x, True, y])


def test_a_launch_refuses_a_list_with_no_members(simulator):
    result = simulator.call("aclnnReverse", [TensorList([]), False, TensorList([])])
    assert (result.status, result.message) == (561000, "x is a list with no members.")


def test_every_allocation_for_a_list_can_fail(simulator):
    x, y = lists(MIXED)
    steps = simulator.call("aclnnReverse", [x, False, y]).steps
    statuses = [simulator.call("aclnnReverse", [x, False, y], failing_step=step + 1).status for step in range(steps)]
    assert statuses == [561101, *[561103] * (len(MIXED) + 1), 561000]


@pytest.mark.parametrize(
    ("reader", "sound", "message"),
    [
        (GET_DESC, [(2, 3), (0, 4), (5, 1)], "GetDesc: it needs members of one rank above 0, and member 1"),
        (GET_SIZE, [(7,)], "GetSize: under aclnn it gives 1, but the list has 5 members"),
    ],
)
def test_the_vendors_reader_serves_only_some_lists(simulator, reader, sound, message):
    x, y = lists(sound)
    simulator.launch([x], [y], {"reader": reader}).check()
    assert_reversed(x, y)
    x, y = lists(MIXED)
    with pytest.raises(SimulatorFault, match=message):
        simulator.launch([x], [y], {"reader": reader})


def test_an_index_past_the_last_member_is_a_fault(simulator):
    x, y = lists(MIXED)
    with pytest.raises(SimulatorFault, match="GetDataPtr: the index of a member"):
        simulator.launch([x], [y], {"reader": ONE_TOO_MANY})
