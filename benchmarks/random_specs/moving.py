"""Lines that move elements: views, joins, assignments, and what makes or takes a whole list."""

import math
from collections.abc import Callable

from benchmarks.random_specs.draft import HOST_NUMBERS, Draft, Unfit, Value
from benchmarks.random_specs.examples import Shape, Shapes, members

_SLICES = [
    "1:",
    ":-1",
    "1:-1",
    "::2",
    "0::2",
    "1::2",
    "::3",
    ":3",
    "2:",
    ":8",
    "-5:",
    "::-1",
    "::-1",
    "-2::-2",
    "9:0:-3",
]


def _index(draft: Draft, value: Value) -> str:
    """What stands between the brackets."""
    random, rank = draft.random, draft.rank(value)

    def item() -> str:
        if draft.chance(0.2, "attr axes"):
            draft.features.add("attr axes")
            start = draft.attr("start", "int", lambda _: random.choice([0, 1, 1, -1, -2]), value)
            step = draft.attr("step", "int", lambda _: random.choice([1, 2, 3, -1, -2]), value)
            return random.choice([f"::{step}", f"{start}::{step}", f"{start}:", start])
        return random.choice([*_SLICES, "0", "-1", "1", "None", ":"])

    items = [item() for _ in range(random.randint(1, max(min(rank, 2), 1)))]
    items = random.choice([[], ["..."], ["..."], [":"]]) + items
    # One index alone could pick members of a list.
    return ", ".join([*items, "..."] if value.outer == "list" and len(items) == 1 else items)


def _divisor(draft: Draft, size: int) -> int:
    return draft.random.choice([each for each in range(2, 9) if size % each == 0] or [1])


def _subscript(draft: Draft, value: Value) -> str:
    return f"{value}[{_index(draft, value)}]"


def _reshape(draft: Draft, value: Value) -> str:
    if not draft.rank(value):
        raise Unfit
    first, last, unit = draft.size(value, 0), draft.size(value, -1), draft.random.choice([2, 2, 3, 4])
    if draft.chance(0.15, "attr axes"):
        return f"reshape({value}, {draft.attr('shape', 'ints', lambda shape: _refactored(draft, shape), value)})"
    shapes = [
        "(-1,)",
        f"(-1, {last})",
        f"({first}, -1)",
        f"({last}, -1)",
        f"(-1, {unit})",
        f"(*{value}.shape[:-1], {last} // {unit}, {unit})",
        f"(*{value}.shape[:-1], {unit}, {last} // {unit})",
        f"({unit}, {first} // {unit}, *{value}.shape[1:])",
        f"(*{value}.shape[:-2], {value}.shape[-2] * {last})",
        f"{value}.shape[::-1]",
        f"{draft.pick()}.shape",
    ]
    return f"reshape({value}, {draft.random.choice(shapes)})"


def _refactored(draft: Draft, shape: Shape) -> list[int]:
    return draft.random.sample([_divisor(draft, math.prod(shape)), -1], 2)


def _transpose(draft: Draft, value: Value) -> str:
    random, rank = draft.random, draft.rank(value)
    if rank < 2:
        raise Unfit
    if draft.chance(0.2, "attr axes"):
        draft.features.add("attr axes")
        order = draft.attr("perm", "ints", lambda shape: random.sample(range(len(shape)), len(shape)), value)
        return f"transpose({value}, {order})"
    if draft.chance(0.25):
        return f"swapaxes({value}, {draft.axis(value)}, {draft.axis(value)})"
    order = str(tuple(random.sample(range(rank), rank)))
    return random.choice([f"transpose({value})", f"transpose({value}, {order})", f"{value}.T", f"{value}.mT"])


def _piece(draft: Draft, value: Value) -> str:
    parts = draft.random.choice(["2", "2", "3", "[1]", "[2, -1]", "[n, n + 2]"])
    return f"split({value}, {parts}, axis={draft.axis(value)})[{draft.random.randint(0, 1)}]"


def _strided_slice(draft: Draft, value: Value) -> str:
    step = draft.random.choice([1, 2, -1, -3])
    begin, end = (draft.random.randint(0, 1), 1000) if step > 0 else (-1, draft.random.choice([0, -1000]))
    return f"strided_slice({value}, [{begin}], [{end}], [{step}], axes=[{draft.axis(value)}])"


def _axis_of_one(draft: Draft, value: Value) -> str:
    if draft.chance(0.5):
        return f"expand_dims({value}, {draft.axis(value, 1)})"
    return f"squeeze({value}, axis={draft.axis(value)})" if draft.chance(0.7) else f"squeeze({value})"


def _repeated(draft: Draft, value: Value) -> str:
    random, times = draft.random, draft.random.choice(["2", "3", "n % 3 + 1"])
    match random.randrange(5):
        case 0:
            return f"broadcast_to({value}, ({times}, *{value}.shape))"
        case 1:
            return f"broadcast_to({value}[..., None], (*{value}.shape, {times}))"
        case 2:
            return f"repeat({value}, {times}, axis={draft.axis(value) if draft.chance(0.8) else None})"
        case 3 if "attr axes" not in draft.without:
            reps = draft.attr("reps", "ints", lambda _: random.choices([1, 2], k=random.randint(1, 3)), value)
            return f"tile({value}, {reps})"
    return f"tile({value}, {random.choice([times, f'({times}, 1)', f'(2, {times})'])})"


def _turned(draft: Draft, value: Value) -> str:
    shift, axes = draft.random.choice(["1", "-3", "n", "37"]), draft.some_axes(draft.rank(value))
    if draft.chance(0.6):
        return draft.random.choice([f"flip({value}, ", f"roll({value}, {shift}, "]) + f"axis={draft.axis(value)})"
    shifts = [draft.random.randint(-4, 4) for _ in axes]
    several = [f"flip({value}, axis={tuple(axes)})", f"roll({value}, {shifts}, axis={axes})"] if axes else []
    return draft.random.choice([f"flip({value})", f"roll({value}, {shift})", *several])


_VIEWS: dict[Callable[[Draft, Value], str], float] = {
    _subscript: 5,
    _reshape: 4,
    _transpose: 3,
    _piece: 2,
    _strided_slice: 0.5,
    _axis_of_one: 1,
    _repeated: 2,
    _turned: 2,
}


def view(draft: Draft) -> None:
    value = draft.pick()
    (write,) = draft.random.choices(list(_VIEWS), list(_VIEWS.values()))
    draft.add(value.kind, write(draft, value))


def join(draft: Draft) -> None:
    value, name = draft.pick(), draft.random.choice(["concatenate", "concatenate", "stack"])
    axis, pieces = draft.axis(value, name == "stack"), [str(value)]

    def joined(*more: object) -> str:
        return f"{name}(({', '.join([*pieces, *map(str, more)])}), axis={axis})"

    for _ in range(draft.random.choice([1, 1, 1, 2])):
        piece = draft.other(value.kind, joined, value) if draft.chance(0.7) else None
        pieces.insert(draft.random.randint(0, len(pieces)), str(piece or _new_piece(draft, value, name, axis)))
    draft.add(value.kind, joined())


def _new_piece(draft: Draft, value: Value, name: str, axis: str) -> Value:
    if name == "concatenate" and draft.chance(0.7):
        like = f"split({value}, [{draft.random.choice([1, 3, -1, 8])}], axis={axis})[0]"
    else:
        like = str(value)
    if draft.in_loop or draft.chance(0.3):
        if draft.chance(0.5):
            return draft.add(value.kind, like if value.kind == "B" else f"{like} * 2", like)
        dtype, number = draft.dtypes[value.kind][0], draft.random.choice(HOST_NUMBERS[value.kind])
        text = draft.random.choice([f"zeros({like}.shape, {dtype})", f"full({like}.shape, {number}, {dtype})"])
        return draft.add(value.kind, text, like)
    return draft.new_input(value.kind, draft.shapes(like))


def assignment(draft: Draft) -> None:
    base = draft.pick()
    statement, like = store_into(draft, base)
    draft.change_copy(base, statement, like)


def store_into(draft: Draft, base: Value) -> tuple[str, str]:
    """The statement with {} for its target's name, and an expression with the shape of the result."""
    index = _index(draft, base) if draft.chance(0.95) else "..."
    region, kind = f"{base}[{index}]", base.kind
    if not draft.fits(region):
        raise Unfit

    def like(value: object) -> str:
        return f"assigned({base}, {region}, {value})"

    known = draft.other(kind, like, base)
    if draft.chance(0.2):
        value = draft.random.choice(HOST_NUMBERS[kind])
    elif draft.chance(0.3):  # it reads what the statement overwrites
        value = draft.random.choice([f"flip({region})", f"flip({base})[{index}]", f"roll({base}, 1)[{index}]"])
    elif known and known.outer in ("", base.outer) and draft.chance(0.8):
        value = str(known)
    else:
        value = draft.operand_for(region, kind, base.outer)
    operator = draft.random.choice(["", "", "", "^" if kind == "B" else "+", "*"])
    return f"{{}}[{index}] {operator}= {value}", like(value)


def list_of_pieces(draft: Draft) -> None:
    value = draft.pick(outer="")
    if not draft.rank(value):
        raise Unfit
    axis = draft.random.choice([0, -1])
    if draft.chance(0.3):
        draft.add(value.kind, f"unstack({value}, axis={axis})", outer="list")
    else:
        count = draft.attr("count", "int", lambda shape: _divisor(draft, shape[axis] if shape else 1), value)
        draft.add(value.kind, f"split({value}, {count}, axis={axis})", outer="list")


def list_joined(draft: Draft) -> None:
    value, name = draft.pick(outer="list"), draft.random.choice(["concatenate", "stack"])
    draft.add(value.kind, f"{name}({value}, axis={draft.axis(value, name == 'stack')})", outer="")


def as_list(draft: Draft, shapes: list[Shape]) -> list[Shapes]:
    """Members that together have about as many elements: all of one shape, or unequal along one axis or two."""
    random, lists = draft.random, list[Shapes]()
    unequal = random.choice([(), (), (0,), (0,), (-1,), (0, -1)])
    for example, shape in zip(draft.examples, shapes, strict=True):
        count, sizes = random.choice([1, 2] if example.name == "ones" else [2, 3, 3, 5, 9]), list(shape)
        if (longest := max(shape)) > 200:
            sizes[shape.index(longest)] = longest // count // 12 * 12 + longest % 12
        changes = [0, 0, 1, 2] if example.name == "empty" else [1, 1, 2]
        lists.append([])
        for _ in range(count):
            member = list(sizes)
            for axis in unequal:
                member[axis] = sizes[axis] * random.choice(changes) + (example.name != "empty") * random.choice([0, 12])
            members(lists[-1]).append(tuple(member))
    return lists
