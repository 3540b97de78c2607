"""Cases for operators whose attrs are a permutation or a slice, and the refusals of any attr that picks elements."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

from opgen.dtypes import DType
from opgen.verify.cases.case import Case, Refusal, refusal_of
from opgen.verify.cases.far_rows import far_row_cases
from opgen.verify.cases.subject import Subject
from opgen.verify.forms import Form, Shape
from opgen.verify.golden import InvalidCall
from opgen.verify.roles import Role, attr_roles, attrs_used_as, has_index_attrs
from opgen.verify.sizes import Setting, Wish
from opgen.verify.values import AnyBits

_LEAST, _MOST = DType.INT64.limits
# A shape, what is done to it, and the cores that tiling is told of.
_PERMUTATIONS: dict[str, tuple[Shape, Shape, int | None]] = {
    "tiles": ((131, 389), (1, 0), 1),
    "one": ((1, 1), (1, 0), None),
    "identity": ((5, 7, 19), (0, 1, 2), None),
    "empty": ((3, 0, 5), (2, 0, 1), None),
    "tall": ((3001, 3), (1, 0), 2),
    "wide": ((3, 3001), (1, 0), 2),
    "aligned": ((3, 64, 128), (0, 2, 1), None),
    "3-wide-runs": ((43, 37, 3), (1, 0, 2), 2),
    "long-runs": ((5, 7, 601), (1, 0, 2), 3),
    "rotated": ((11, 13, 17), (1, 2, 0), None),
    "reversed": ((11, 13, 17), (-1, -2, -3), None),
    "unit-axes": ((7, 1, 9, 1), (3, 2, 1, 0), None),
    "merging": ((3, 5, 7, 11), (2, 3, 0, 1), None),
    "rank-8": ((2, 3, 2, 3, 2, 3, 2, 5), (7, 5, 3, 1, 6, 4, 2, 0), None),
    "rank-8-runs": ((3, 2, 3, 2, 3, 2, 3, 5), (6, 0, 5, 1, 4, 2, 3, 7), 3),
}
_LARGE_PERMUTATIONS: dict[str, tuple[Shape, Shape, int | None]] = {
    "all-cores": ((3, 257, 521), (2, 0, 1), None),
    "over-a-tile": ((2, 3, 70001), (1, 0, 2), 2),
}
_Slices = Mapping[int, tuple[int, int, int]]  # begin, end and step, by axis
_ALL, _BACK = (0, _MOST, 1), (-1, _LEAST, -1)
_SLICES: dict[str, tuple[Shape, _Slices, int | None]] = {
    "tiles": ((263, 389), {0: (1, -1, 1), 1: (3, -5, 1)}, 1),
    "whole": ((5, 67), {0: _ALL, 1: _ALL}, None),
    "one": ((5, 67), {0: (4, 5, 1), 1: (-1, _MOST, 1)}, None),
    "empty": ((5, 67), {0: (3, 3, 1)}, None),
    "crossed": ((5, 67), {1: (9, 2, 1)}, None),
    "clamped": ((5, 67), {0: (-99, 99, 2), 1: (99, -99, -3)}, None),
    "huge-steps": ((5, 67), {0: (1, _MOST, _MOST), 1: (-2, _LEAST, _LEAST)}, None),
    "rows": ((301, 67), {0: (2, 299, 3)}, 2),
    "3-wide": ((3001, 7), {-1: (2, 5, 1)}, 2),
    "column": ((3001, 7), {1: (3, 4, 1)}, None),
    "every-second": ((9, 2003), {-1: (1, _MOST, 2)}, 2),
    "sparse": ((3, 20011), {1: (5, _MOST, 301)}, None),
    "backwards": ((37, 531), {0: _BACK, 1: _BACK}, 2),
    "middle": ((5, 43, 37), {-2: (40, 1, -3)}, None),
    "axes-out-of-order": ((7, 9, 19), {2: (1, 17, 3), 0: (5, 0, -2)}, None),
    "rank-8": ((3,) * 7 + (5,), {axis: (0, 3, 2) if axis % 2 else (2, 0, -1) for axis in range(8)}, None),
}
_LARGE_SLICES: dict[str, tuple[Shape, _Slices, int | None]] = {
    "all-cores": ((521, 1031), {0: (0, _MOST, 2), 1: (7, -7, 1)}, None),
    "over-a-tile": ((2, 140003), {1: (-2, 0, -2)}, 1),
}
_SIZES = {"negative": -1, "zero": 0, "greatest": _MOST, "least": _LEAST}  # each is wrong for some count or step
_FAR_ROWS = (1 << 17) + 3


def shape_cases(subject: Subject, *, every_shape: bool, thorough: bool) -> Iterator[Case]:
    roles = attr_roles(subject.spec)
    plans: dict[str, tuple[Shape, dict[Role, Any], int | None]] = {}
    far: tuple[Shape, dict[Role, Any]]
    if "permutation" in roles:
        for kind, (shape, order, cores) in (_PERMUTATIONS | (_LARGE_PERMUTATIONS if thorough else {})).items():
            plans[f"permute-{kind}"] = shape, {"permutation": order}, cores
        far = (_FAR_ROWS, 128, 256), {"permutation": (0, 2, 1)}
    if roles.keys() & {"begin", "end", "steps"}:
        for kind, (shape, slices, cores) in (_SLICES | (_LARGE_SLICES if thorough else {})).items():
            plans[f"slice-{kind}"] = shape, _slice_attrs(slices, len(shape), "axes" in roles), cores
        far = (_FAR_ROWS, 33, 1024), _slice_attrs({2: (3, 1003, 1)}, 3, "axes" in roles)
    for name, (shape, given, cores) in list(plans.items())[: None if every_shape else 1]:
        if form := _form(subject, shape, given):
            call = subject.harness.accepts(form)
            values = dict.fromkeys(form.inputs, AnyBits()) if call and call.only_moves else {}
            yield subject.case(name, form, values, core_count=cores)
        else:
            yield from subject.instead(name, subject.literal(shape, _setting(subject, given)))
    if thorough and (form := _form(subject, *far)):
        yield from far_row_cases(subject, "far-offset", form)


def _slice_attrs(slices: _Slices, rank: int, names_axes: bool) -> dict[Role, Any]:
    if not names_axes:
        by_axis = {axis % rank: bounds for axis, bounds in slices.items()}
        slices = {axis: by_axis.get(axis, _ALL) for axis in range(max(by_axis) + 1)}
    begin, end, steps = zip(*slices.values(), strict=True)
    return {"begin": begin, "end": end, "steps": steps, "axes": tuple(slices)}


def _setting(subject: Subject, given: Mapping[Role, Any]) -> Setting:
    return subject.setting.with_attrs(
        {name: given[role] for role, name in attr_roles(subject.spec).items() if role in given}
    )


def _form(subject: Subject, shape: Shape, given: Mapping[Role, Any]) -> Form | None:
    wish, setting = Wish.like(shape), _setting(subject, given)
    return subject.solve(replace(wish, may_be_empty=True), setting, move_attrs=False)


def refusal_cases(subject: Subject) -> Iterator[Case]:
    """One attr of a valid call goes wrong."""
    harness, roles = subject.harness, attr_roles(subject.spec)
    form = subject.form
    if has_index_attrs(subject.spec):
        valid = _form(subject, (6, 6), {"permutation": (1, 0), **_slice_attrs({0: _ALL, 1: _ALL}, 2, True)})
        form = valid if valid and harness.accepts(valid) else form
    rank = max(len(info.shape) for info in (*form.inputs.values(), *harness.predict(form).outputs.values()))
    wrong: dict[Role, dict[str, Any]] = {
        "axis": {"high": rank, "low": -rank - 1, "huge": 1 << 32, "least": _LEAST},
        "parts": {"zero": 0, "negative": -1, "uneven": 1009},
        "positions": {},
        "permutation": {"repeated": (1, -1), "high": (0, 2), "low": (-3, 1), "short": (0,), "long": (1, 0, 2)},
        "begin": {"short": (0,)},
        "end": {"long": (6, 6, 6)},
        "steps": {"zero": (1, 0), "short": (1,)},
        "axes": {"repeated": (1, -1), "high": (0, 2), "low": (-3, 1), "short": (0,)},
    }
    changes = {name: wrong[role] for role, name in roles.items()}
    for name in attrs_used_as(subject.spec, "extent", "shape"):
        is_list = subject.spec.attrs[name].type == "ints"
        changes[name] = {how: (*form.attrs[name][:-1], size) if is_list else size for how, size in _SIZES.items()}
    for name, values in changes.items():
        for how, value in values.items():
            changed = replace(form, attrs={**form.attrs, name: value})
            try:
                harness.predict(changed)
            except InvalidCall as reason:
                refusal = refusal_of(harness, f"{subject.label}/{how}-{name}", changed, reason, form)
                # A permutation of the wrong length has two faults, and the log may name either.
                yield replace(refusal, logged="") if how == "long" and isinstance(refusal, Refusal) else refusal
