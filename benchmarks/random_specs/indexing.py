"""Lines with indices: counters, gathers, scatters and searches."""

from collections.abc import Sequence

from benchmarks.random_specs.draft import HOST_NUMBERS, Draft, Unfit, Value
from benchmarks.random_specs.examples import Shape, common, members, names_in

# Most are valid on a short axis. On a long one they crowd at its ends, so many are equal.
_NEAR_THE_ENDS, _ANYWHERE = [-7, 9], [-100_000, 100_000]


def _axis(draft: Draft, value: Value) -> int:
    if not (rank := draft.rank(value)):
        raise Unfit
    return draft.random.choice([0, 0, -1, -1, draft.any_axis(rank)])


def _subscript(axis: int, *items: object) -> str:
    """What stands between the brackets, for items from this axis on. One index alone could pick members of a list."""
    around = [*[":"] * axis, *items, "..."] if axis >= 0 else ["...", *items, *[":"] * (-axis - len(items))]
    return ", ".join(map(str, around))


def counter(draft: Draft) -> None:
    value = draft.pick()
    axis = _axis(draft, value)
    size, rest = draft.size(value, axis), f"{value}.shape[{axis}:][1:]"
    kind, arguments = draft.random.choice(
        [
            ("I", size),
            ("I", f"{size}, dtype=int32"),
            ("I", f"n, n + 3 * {size}, 3"),
            ("I", f"{size}, 0, -1, dtype=int32"),
            ("F", f"0.5, {size}"),
        ]
    )
    like = f"blank(({value}.shape[{axis}], *(1,) * len({rest})))"
    places = draft.add(kind, f"reshape(arange({arguments}), ({size}, *[1] * len({rest})))", like)
    if value.kind == "B" or draft.chance(0.4):
        draft.add(value.kind, f"where({places} % 3 < 1, {value}, {HOST_NUMBERS[value.kind][0]})", str(value))
    else:
        draft.add("F" if "F" in (kind, value.kind) else "I", f"{value} + {places}", str(value))


def triangle(draft: Draft) -> None:
    value = draft.pick()
    if draft.rank(value) < 2:
        raise Unfit
    name, diagonal = draft.random.choice(["tril", "triu"]), draft.random.choice(["0", "-1", "n", "-n", "40"])
    draft.add(value.kind, f"{name}({value}, {diagonal})", str(value))


def _counts(draft: Draft, value: Value, axis: int) -> list[int]:
    """A number of indices for each call."""
    counts = []
    for example, shapes in zip(draft.examples, draft.shapes(f"blank({value}.shape[{axis}])"), strict=True):
        size = max(members(shapes or (1,)))[0]
        counts.append(draft.random.choice([0, 3] if example.name == "empty" else [1, 5, size // 2 + 1, size + 1]))
    return counts


def _indices(draft: Draft, value: Value, axis: int, shapes: Sequence[Shape | None]) -> Value:
    """For an axis of the value: a new input of these shapes, or integers that are worked out from one."""
    random, size = draft.random, draft.size(value, axis)
    if draft.chance(0.08):
        given = draft.new_input("F", shapes)
        return draft.add("I", f"cast({given}, int32)", str(given))
    given = draft.new_input("I", shapes, dtype=random.choice(["int32", "int64"]))
    draft.values.remove(given)  # other lines would seldom suit its range
    near = [f"{given}", f"{given}", f"where({given} < 0, {size}, {given})", f"{given} // 2 + n"]
    wide = [f"{given} % {size}", f"{given} % (2 * {size} + 4) - {size} - 2"]
    draft.ranges[given.name], forms = random.choice([(_NEAR_THE_ENDS, near), (_ANYWHERE, wide)])
    text = random.choice(forms)
    return draft.add("I", text, f"({given}, {value})[0]" if value.name in names_in(text) else str(given))


def _whole_slices(draft: Draft, value: Value) -> tuple[str, str]:
    """A subscript that picks by one tensor of indices or two, and an expression with the shape of what it picks."""
    random, axis = draft.random, _axis(draft, value)
    known = draft.chance(0.2) and draft.other("I", lambda other: f"taken({value}, {axis}, {other})", value)
    if known and known.outer in ("", value.outer):
        return _subscript(axis, known), f"taken({value}, {axis}, {known})"
    rest = random.choice([(), (), (), (1,), (2,)])
    shapes = [(count, *rest) for count in _counts(draft, value, axis)]
    first = _indices(draft, value, axis, shapes)
    if draft.rank(value) < 2 or draft.chance(0.75):
        return _subscript(axis, first), f"taken({value}, {axis}, {first})"
    second = random.choice([f"{first} // 2", f"{first} % 3", f"flip({first})"])
    if draft.rank(value) > 2 and draft.chance(0.3):  # apart, so that their axes come first
        return f"{first}, :, {second}", f"taken(swapaxes({value}, 1, 2), 0, {first}, {first})"
    axis = min(axis, -2 if axis < 0 else draft.rank(value) - 2)
    return _subscript(axis, first, second), f"taken({value}, {axis}, {first}, {first})"


def _along(draft: Draft, value: Value) -> tuple[str, str, str]:
    """Indices of the value's own rank, their axis, and an expression with the shape of what they pick."""
    axis = _axis(draft, value)
    indices = draft.chance(0.5) and draft.other("I", lambda other: f"taken_along({value}, {other}, {axis})", value)
    if not indices or indices.outer not in ("", value.outer):
        ones, shapes = draft.random.choice([None, None, 0, -1]), []
        for each, count in zip(draft.shapes(value), _counts(draft, value, axis), strict=True):
            sizes = list(common(each or ()))
            if -len(sizes) <= axis < len(sizes):
                sizes[axis if ones is None else ones] = 1
                sizes[axis] = count
            shapes.append(None if each is None else tuple(sizes))
        indices = _indices(draft, value, axis, shapes)
    spelled = draft.attr("axis", "int", lambda _: axis, value) if draft.chance(0.2, "attr axes") else str(axis)
    return str(indices), spelled, f"taken_along({value}, {indices}, {axis})"


def gather(draft: Draft) -> None:
    value = draft.pick()
    if draft.chance(0.5):
        subscript, like = _whole_slices(draft, value)
        draft.add(value.kind, f"{value}[{subscript}]", like)
    elif draft.chance(0.75):
        indices, axis, like = _along(draft, value)
        draft.add(value.kind, f"take_along_axis({value}, {indices}, axis={axis})", like)
    else:
        shapes, axis = [(count,) for count in _counts(draft, value, 0)], draft.axis(value)
        picks = _indices(draft, value, -1, shapes)
        draft.add(value.kind, f"take({value}, {picks}, axis={axis})", f"taken({value}, {axis}, {picks})")


def scatter(draft: Draft) -> None:
    base = draft.pick()
    statement, like = scatter_into(draft, base)
    draft.change_copy(base, statement, like)


def scatter_into(draft: Draft, base: Value) -> tuple[str, str]:
    """The statement with {} for its target's name, and an expression with the shape of the result."""
    random = draft.random
    combine = random.choice(["none", "none", "max", "min"] + ["none", "add", "add", "multiply"] * (base.kind != "B"))
    if draft.chance(0.6):
        subscript, region = _whole_slices(draft, base)
        function = {"max": "maximum", "min": "minimum"}.get(combine, combine)
        index, picked = subscript.replace(":", "slice(None)"), f"{base}[{subscript}]"
        statement = f"{{}}[{subscript}] = @" if combine == "none" else f"{function}.at({{}}, ({index}), @)"
    else:
        indices, axis, region = _along(draft, base)
        picked = f"take_along_axis({base}, {indices}, axis={axis})"
        statement = f'put_along_axis({{}}, {indices}, @, axis={axis}, reduce="{combine}")'
    if not draft.fits(region):
        raise Unfit
    known = draft.other(base.kind, lambda other: f"assigned({base}, {region}, {other})", base)
    if draft.chance(0.15):
        value, shaped = random.choice(HOST_NUMBERS[base.kind]), "0"
    elif draft.chance(0.2):  # it reads what the statement overwrites
        value, shaped = f"flip({picked})", region
    elif known and known.outer in ("", base.outer) and draft.chance(0.8):
        value = shaped = str(known)
    else:
        value = shaped = draft.operand_for(region, base.kind, base.outer)
    value = f"clip({value}, -1.25, 1.25)" if (combine, base.kind) == ("multiply", "F") else value
    return statement.replace("@", value), f"assigned({base}, {region}, {shaped})"


def search(draft: Draft) -> None:
    value = draft.pick("FI")
    lengths = [(draft.random.choice([0, 1] if each.name == "empty" else [1, 7, 300]),) for each in draft.examples]
    given, side = draft.new_input(value.kind, lengths), draft.random.choice(["left", "right"])
    rising = draft.random.choice([f"sort({given})", f"cummax({given}, axis=0)", f"cumsum({given} > 0, axis=0) - 4"])
    draft.add("I", f'searchsorted({rising}, {value}, side="{side}")', str(value))
