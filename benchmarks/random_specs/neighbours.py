"""Lines in which an element depends on others along an axis: scans, order, padding and windows."""

from benchmarks.random_specs import computing
from benchmarks.random_specs.draft import HOST_NUMBERS, Draft, Unfit

# For each kind of operand: the result's kind, and the call up to its axis.
_SCANS = {
    "F": [("F", f"{name}({{}}") for name in ("cumsum", "cumsum", "cummax", "cummin")]
    + [("F", "cumprod(clip({}, -1.25, 1.25)"), ("I", "cumsum({} > 0")],
    "I": [("I", f"{name}({{}}") for name in ("cumsum", "cumsum", "cumprod", "cummax", "cummin")],
    "B": [("I", "cumsum({}"), ("B", "cummax({}"), ("B", "cummin({}")],
}


def scan(draft: Draft) -> None:
    value = draft.pick()
    kind, call = draft.random.choice(_SCANS[value.kind])
    if draft.chance(0.05):
        draft.add(kind, f"{call.format(value)})", f"reshape({value}, -1)")
    else:
        axis = draft.axis(value)
        draft.add(kind, f"{call.format(value)}, axis={axis})", f"along({value}, {axis})")


def order(draft: Draft) -> None:
    random, value = draft.random, draft.pick()
    axis, way = draft.axis(value), random.choice(["True", "False", "flag"])
    if draft.chance(0.5):
        name, kind = random.choice([("sort", value.kind), ("argsort", "I")])
        draft.add(kind, f"{name}({value}, axis={axis}, descending={way})", f"along({value}, {axis})")
        return
    size = f"{value}.shape[{axis}]"
    count = random.choice([f"({size} + 1) // 2", f"minimum({size}, {random.choice([1, 3, 40])})", size])
    names = draft.new_name("best"), draft.new_name("place")
    draft.write(f"{', '.join(names)} = topk({value}, {count}, axis={axis}, largest={way})")
    for name, kind in random.sample(list(zip(names, (value.kind, "I"), strict=True)), random.choice([1, 2])):
        draft.add(kind, name, f"taken({value}, {axis}, blank(({count},)))")


def pad(draft: Draft) -> None:
    random, value = draft.random, draft.pick()
    mode = random.choice(["constant", "constant", "edge", "reflect", "wrap"])
    pairs = [
        f"({random.choice('0012n9')}, {random.choice('0012n')})"
        for _ in range(min(draft.rank(value), random.randint(1, 2)))
    ]
    if not pairs:
        raise Unfit
    others = f"[(0, 0)] * ({value}.ndim - {len(pairs)})"
    own = f"[{', '.join(pairs)}]"
    widths = random.choice([f"{others} + {own}", f"{own} + {others}", pairs[0], "1"])
    fill = f", constant_values={random.choice(HOST_NUMBERS[value.kind])}" * (mode == "constant" and draft.chance(0.6))
    draft.add(value.kind, f'pad({value}, {widths}, mode="{mode}"{fill})', f'pad({value}, {widths}, mode="{mode}")')


def window(draft: Draft) -> None:
    """Often it has a stride, and is then reduced."""
    random, value = draft.random, draft.pick()
    if draft.rank(value) > 1 and draft.chance(0.3):
        size, axis = (
            f"({random.choice('123')}, {random.choice('23n')})",
            random.choice(["(-2, -1)", "(0, -1)", "(1, 0)"]),
        )
    else:
        size, axis = random.choice(["1", "2", "3", "n", "9"]), draft.axis(value)
    steps = random.choice(["", "", "[..., ::2]", "[..., ::2, :]", "[::3, ...]"])
    windows = draft.add(value.kind, f"sliding_window_view({value}, {size}, axis={axis}){steps}")
    if draft.chance(0.6):
        computing.reduction(draft, windows, "-1")
