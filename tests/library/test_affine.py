"""Both rows tilers and their runtime, on random views, against numpy. `--affine-calls N` makes a longer run."""

import math
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import pytest

from opgen.dtypes import DType
from opgen.emit.library import with_library
from opgen.errors import AclnnError
from opgen.hardware.socs import find_chip
from opgen.schedule.rows.least_ub import StageSize, least_ub_bytes
from opgen.sim import IntArray, Simulator, SparseTensor, Tensor, TensorList, build_operator
from opgen.sim.compiler import read_sources

RESHAPE, BROADCAST, TRANSPOSE, SLICE, PIECE, PIECES = range(6)
END = 1 << 62
CHIP = find_chip("ascend910b")
WIDTHS = (1, 2, 4, 8, 16)


@pytest.fixture(scope="module")
def simulator():
    sources = read_sources(Path(__file__).parent / "affine")
    with Simulator(build_operator(with_library(sources, "scratch"), CHIP)) as simulator:
        yield simulator


def viewed(array, steps):
    """With a first axis for the pieces. The last is that of an element's bytes."""
    view = array[None]
    for step, a in steps:
        if step == RESHAPE:
            view = view.reshape(len(view), *a, array.shape[-1], copy=False)
        elif step == BROADCAST:
            view = np.broadcast_to(view, (len(view), *a, array.shape[-1]))
        elif step == TRANSPOSE:
            view = view.transpose(0, *(axis + 1 for axis in a), -1)
        elif step == SLICE:
            view = view[(slice(None),) * (a[0] + 1) + (slice(*a[1:]),)]
        elif step == PIECE:
            view = np.split(view, a[1], a[0] + 1)[a[2]]
        else:
            before, after = view.shape[1 : a[0] + 1], view.shape[a[0] + 2 :]
            size = view.shape[a[0] + 1] // a[1]
            view = np.moveaxis(view[0].reshape(*before, a[1], size, *after, copy=False), a[0], 0)
    return view


@dataclass
class Call:
    source: list
    target: list
    axes: list | None = None  # that are summed
    width: int = 4
    totals: bool = False
    loops: bool = False
    spares: int = 0
    ub_bytes: int = CHIP.ub_safe
    choices: list = field(default_factory=lambda: [0, 0, 0, 0])  # buffers, tile_elements, max_cores and is_even

    def launch(self, simulator, x, y, sums, total, **options):
        def encoded(steps):
            return [len(steps), *(word for step, a in steps for word in (step, len(a), *a))]

        axes = self.axes or []
        head = [self.width, self.axes is not None, self.spares, self.totals, self.loops, self.ub_bytes, *self.choices]
        words = [*head, *encoded(self.source), len(axes), *axes, *encoded(self.target)]
        arguments = (
            [TensorList(x)],
            [TensorList(y), TensorList(sums), total],
            {"settings": IntArray(list(map(int, words)))},
        )
        (launch,) = simulator.launch(*arguments, plan=True, run_kernels=False).check().launches
        # With the cores named, the simulator lets a view write only a part of its output.
        return simulator.launch(*arguments, cores=range(launch.block_dim), **options)

    def data(self, random, shape):
        if self.axes is None:
            return random.integers(0, 256, (*shape, self.width), np.uint8)
        return random.integers(-9, 10, (*shape, 1)).astype(np.float32).view(np.uint8)  # whose sums are exact

    def check(self, simulator, shapes, **options):
        """For each member, the shapes of x and y."""
        random = np.random.default_rng(0)
        x, y = ([self.data(random, pair[side]) for pair in shapes] for side in (0, 1))
        wanted, wanted_sums, wanted_total = [each.copy() for each in y], [], np.zeros(1, np.float32)
        for source, target in zip(x, wanted, strict=True):
            values = viewed(source, self.source)
            viewed(target, self.target)[...] = values
            if self.axes is None:
                wanted_sums.append(np.zeros(1, np.float32))
                continue
            values = values[0].copy().view(np.float32)[..., 0]
            wanted_sums.append(np.asarray(values.sum(tuple(self.axes))))
            if self.totals:
                wanted_total = values.sum(tuple(set(range(values.ndim)) - set(self.axes))).reshape(-1)
        sums, total = [np.zeros_like(each) for each in wanted_sums], np.zeros_like(wanted_total)
        outputs = ([Tensor(each, "inout") for each in arrays] for arrays in (y, sums))
        result = self.launch(simulator, list(map(Tensor, x)), *outputs, Tensor(total, "inout"), **options).check()
        for found, expected in zip((*y, *sums, total), (*wanted, *wanted_sums, wanted_total), strict=True):
            np.testing.assert_array_equal(found, expected)
        return result


def random_domain(random):
    rank = random.choice([0, 1, 1, 2, 2, 2, 3, 3, 3, 4, 5, 9])
    sizes, left = [], int(random.choice([200, 5000, 60000]))
    for _ in range(rank):
        size = random.choice([1, 2, 3, 8, 32, 64, int(random.integers(1, left + 1)), int(random.integers(1, 100))])
        sizes.append(int(min(size, left, 3 if rank > 5 else END)))
        left //= sizes[-1]
    if sizes and random.random() < 0.06:
        sizes[random.integers(rank)] = 0
    return [int(size) for size in random.permutation(sizes)]


def random_view(random, domain, pieces, *, may_repeat):
    """The shape of a buffer, and steps from it to the domain."""
    sizes = [1 if may_repeat and random.random() < 0.15 else size for size in domain]
    repeats, steps = sizes != domain, []
    if pieces:
        sizes[pieces[0]] *= pieces[1]
        steps.append((PIECES, pieces))
    for axis in random.permutation(len(sizes))[:3]:
        size, kind = sizes[axis], random.integers(6)
        if kind == 0:
            sizes[axis] *= 2
            steps.insert(0, (PIECE, [axis, 2, random.integers(2)]))
        elif kind < 4 and size > 0:
            step, first = random.choice([1, -1, -1, -1, 2, -2, 3]), random.choice([0, 0, 1, 5])
            last = first + (size - 1) * abs(step)
            sizes[axis] = int(last + 1 + random.choice([0, 0, 2]))
            bounds = (first, last + 1) if step > 0 else (last, first - 1 if first else -END)
            steps.insert(0, (SLICE, [axis, *bounds, step]))
    if random.random() < 0.4:
        order = random.permutation(len(sizes))
        steps.insert(0, (TRANSPOSE, list(order)))
        sizes = [sizes[axis] for axis in np.argsort(order)]
    return [math.prod(sizes)], [(RESHAPE, sizes), *steps, *([(BROADCAST, domain)] if repeats else [])]


def random_call(random):
    domain = random_domain(random)
    reduces, loops = random.random() < 0.4, random.random() < 0.4
    count = int(random.choice([2, 3])) if domain and not reduces and random.random() < 0.25 else 0
    views = [
        random_view(random, domain, count and [random.integers(len(domain)), count], may_repeat=side == 0)
        for side in (0, 1)
    ]
    axes = [axis for axis in range(len(domain)) if random.random() < 0.5] if reduces else None
    call = Call(views[0][1], views[1][1], axes, 4 if reduces else int(random.choice(WIDTHS)), loops=loops)
    call.totals = reduces and not loops and math.prod(domain[axis] for axis in axes) < 4000 and random.random() < 0.5
    is_small = math.prod(domain) <= 500
    tile = random.choice([0, 0, 0, 100, 1000, *([1, 7] if is_small else [])])
    call.choices = [random.integers(3), tile, random.choice([0, 0, 1, 3]), random.integers(2)]
    if is_small and not call.totals and random.random() < 0.4:
        tiles = [call.width] * max(count, 1)
        call.spares = int(random.integers(4))
        spares = dict.fromkeys(("slots", "masks", "reserved_bytes", "carries"), call.spares)
        rows = {"reductions": reduces, "row_buffers": reduces + call.spares}
        size = StageSize(tiles, tiles, [4] * reduces, lane_bytes=4, **rows, **spares)
        call.ub_bytes = least_ub_bytes(size, max(call.choices[0], 1))
    return call, [(views[0][0], views[1][0])] * (2 if loops else 1)


def test_random_views(simulator, request):
    for seed in range(request.config.getoption("--affine-calls")):
        call, shapes = random_call(np.random.default_rng(seed))
        try:
            call.check(simulator, shapes)
        except Exception as error:
            error.add_note(f"seed {seed}: {call} on {shapes}")
            raise


@pytest.mark.parametrize("loops", [False, True])
@pytest.mark.parametrize("axes", [None, [], range(16), range(0, 16, 2)])
def test_sixteen_axes_that_do_not_merge(simulator, axes, loops):
    source = [(RESHAPE, [2, 1] * 8), (BROADCAST, [2] * 16)]
    call = Call(source, [(RESHAPE, [2] * 16)], axes and list(axes), loops=loops)
    call.check(simulator, [([256], [1 << 16])])


def test_an_idle_core_joins_the_waits_of_those_that_share_a_row(simulator):
    (launch,) = Call([], [], [1], choices=[0, 0, 6, 0]).check(simulator, [([2, 200_000],) * 2], trace=True).launches
    readers = {each.core for each in launch.gm_ranges if each.tensor.startswith("x") and each.moved_bytes > 1000}
    assert len(readers) == launch.block_dim - 1 > 2


@pytest.mark.parametrize("loops", [False, True])
@pytest.mark.parametrize("step", [1, -1])
def test_strides_and_offsets_past_32_bits(simulator, step, loops):
    x, y = (SparseTensor((3, (1 << 32) + 64, 1), DType.UINT8) for _ in range(2))
    corner = [(SLICE, [1, -40, END, 1])]
    call = Call([*corner, (SLICE, [0, -END * step, END * step, step])], corner, width=1, loops=loops)
    x.array[:, -40:] = call.data(np.random.default_rng(0), (3, 40))
    unused = [Tensor(np.zeros(1, np.float32), "inout") for _ in range(2)]
    call.launch(simulator, [x], [y], unused[:1], unused[1]).check()
    np.testing.assert_array_equal(y.array[:, -40:], x.array[::step, -40:])


def test_totals_that_do_not_fit_are_an_error(simulator):
    with pytest.raises(AclnnError, match="561002"):
        Call([], [], [1], totals=True).check(simulator, [([2, 30_000],) * 2])


def test_a_loop_gives_a_big_member_many_cores_and_small_ones_one_each(simulator):
    shapes = [[3], [2, 5], [0, 4], [1, 2, 3], [64, 4096], [7]]
    call = Call([(SLICE, [0, END, -END, -1])], [], loops=True)
    (launch,) = call.check(simulator, [(shape, shape) for shape in shapes], trace=True).launches
    cores = [{each.core for each in launch.gm_ranges if each.tensor == f"y[{member}]"} for member in range(6)]
    assert cores == [{0}, {1}, set(), {2}, set(range(3, 19)), {19}]


def test_a_loop_skips_the_members_that_a_view_does_not_fit(simulator):
    call = Call([(RESHAPE, [-1, 4])], [(RESHAPE, [2, 4])], width=1, loops=True)
    x = [np.ones((size, 1), np.uint8) for size in (8, 7, 12, 8, 8)]
    y = [np.zeros((size, 1), np.uint8) for size in (8, 8, 8, 9, 8)]
    unused = [Tensor(np.zeros(1, np.float32), "inout") for _ in range(6)]
    outputs = [Tensor(each, "inout") for each in y]
    call.launch(simulator, list(map(Tensor, x)), outputs, unused[:5], unused[5]).check()
    assert [each.sum() for each in y] == [8, 0, 0, 0, 8]
