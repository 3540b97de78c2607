"""The cost model against the published times, and the causes that it must tell apart."""

import statistics
from dataclasses import replace

import pytest

from benchmarks import calibration
from opgen.hardware.socs import find_chip
from opgen.perf.machine import machine_of
from opgen.perf.replay import replay


@pytest.fixture(scope="module", params=calibration.SOCS)
def published(request):
    return machine_of(find_chip(request.param)), calibration.measurements(request.param)


def test_the_median_error_is_within_its_target(published):
    machine, rows = published
    assert statistics.median(abs(row.error(machine)) for row in rows) <= calibration.MOST_MEDIAN_ERROR


def test_the_add_ladder_is_in_order(published):
    machine, rows = published
    assert sum(row.name.startswith("ladder") for row in rows) >= 4
    assert calibration.ladder_is_in_order(rows, machine)


@pytest.mark.parametrize(
    ("slower", "faster"),
    [
        ("misaligned reads", "reads of 64 x 2 KiB"),
        ("reads of 128 B", "reads of 64 x 128 B"),
        ("four reads past L2", "four reads within L2"),
    ],
)
def test_alignment_size_and_reuse_each_count(published, slower, faster):
    machine, rows = published
    times = {row.name: row.estimate(machine) for row in rows if row.name in (slower, faster)}
    assert times[slower] > 1.03 * times[faster]


def test_no_pipe_does_two_things_at_once_and_every_instruction_runs(published):
    machine, rows = published
    launch = next(row.launch for row in rows if row.name == "ladder: double buffering")
    events, replayed = launch.trace.events, replay(launch, machine, spans=True)
    for pipe in (1, 4, 5):
        begins, ends = replayed.spans[(events["core"] == 3) & (events["pipe"] == pipe) & (events["kind"] == 0)].T
        assert (ends > begins).all()
        assert (begins[1:] >= ends[:-1] - 1e-9).all()
        assert ends[-1] <= replayed.cores["end"][3] + 1e-9


def test_a_smaller_chip_is_slower(published):
    machine, rows = published
    smaller = replace(machine, chip=replace(machine.chip, clock_mhz=machine.chip.clock_mhz // 2))
    row = next(row for row in rows if row.name == "ladder: double buffering")
    assert not smaller.is_calibrated
    assert row.estimate(smaller) == pytest.approx(2 * row.estimate(machine), rel=0.05)
